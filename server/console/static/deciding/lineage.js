// The links between a Mission, its retries and its forks.

import { h } from "../core/dom.js";
import { missionLink } from "../core/routes.js";
import { badge } from "../parts/parts.js";

const SHOWN = 6;

export const retryOf = (relatives, id) =>
  relatives?.findLast(({ origin }) => origin?.relation === "retry" && origin.mission === id);

function relation(origin) {
  if (!origin) return "the original";
  return origin.relation === "retry" ? `retries ${origin.mission}` : `forked from ${origin.mission} at Task ${origin.task}`;
}

export function lineageLinks(relatives, here) {
  if (!relatives || relatives.length < 2) return null;
  const entry = ({ id, status, origin }) =>
    h("li.row", { key: id },
      badge(status),
      id === here ? h("b", { "aria-current": "page" }, id) : h("a", { href: missionLink(id) }, id),
      h("span.muted", relation(origin)));
  return h("nav.card.lineage", { "aria-label": "Retries and forks" },
    h("details", { open: relatives.length <= SHOWN },
      h("summary", `Retries and forks (${relatives.length - 1})`),
      h("ul.bare", relatives.map(entry))));
}
