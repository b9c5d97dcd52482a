// What a completed Mission did not do.

import { h } from "../core/dom.js";
import { clip, number } from "../core/format.js";
import { missionLink } from "../core/routes.js";

const LISTED = 5;

export const SHORTFALLS = {
  gave_up: "The agent said that it could not do the work.",
  no_change: "A change was asked for, and the record shows none.",
  out_of_turns: "The agent ran out of turns, and gave what it had.",
};

/** With the Mission's `tasks`, each shortfall also has its Task's title and what its agent said. */
export function shortfallNotice({ id, shortfalls, route, tasks = [] }) {
  if (!shortfalls.length) return null;
  const byId = new Map(route === "direct" ? [] : tasks.map((task) => [task.id, task]));
  const line = ({ task: taskId, detail }) => {
    const task = byId.get(taskId);
    const said = task?.error ?? task?.result;
    return h("li",
      task && [h("a", { href: missionLink(id, { task: taskId }) }, task.title || taskId), ": "],
      detail,
      said && h("div.muted.cut", clip(said, 300)));
  };
  return h("section.notice.held.shortfalls", { "aria-label": "Shortfalls" },
    h("b", "Not everything was done"),
    h("ul", shortfalls.slice(0, LISTED).map(line)),
    shortfalls.length > LISTED && h("details", h("summary", `${number(shortfalls.length - LISTED)} more`), h("ul", shortfalls.slice(LISTED).map(line))));
}
