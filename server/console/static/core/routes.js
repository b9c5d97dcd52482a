// The address's fragment says what is shown, so every view can be linked to, reloaded and gone back to.

import { query } from "./api.js";
import { redraw } from "./dom.js";

export function route() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
  return { path, values: Object.fromEntries(new URLSearchParams(search)) };
}

export const missionLink = (id, values = {}) => `#/missions/${id}${query(values)}`;

/** The address of this page with some values changed. */
export const amended = (values) => `#/${route().path}${query({ ...route().values, ...values })}`;

/** Changes values without adding to the history. */
export function amend(values, then) {
  history.replaceState(null, "", amended(values));
  redraw(then);
}

export function go(link) {
  location.hash = link;
}
