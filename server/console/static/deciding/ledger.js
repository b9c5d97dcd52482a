// The effects of all the org's Missions, to search and to export.

import { get, query, save } from "../core/api.js";
import { h } from "../core/dom.js";
import { watchFiltered } from "../core/live.js";
import { amended, route } from "../core/routes.js";
import { DATES, filterForm, period } from "../parts/filters.js";
import { Action, empty, loaded } from "../parts/parts.js";
import { STATUSES, deniedEntry, effectEntry } from "./effect.js";

const PAGE = 50;
const FILTERS = [
  { name: "search", label: "Words in the call or its result", type: "search" },
  { name: "tool", label: "Tool" },
  { name: "status", label: "Status", options: [["", "Any but denied"], ...Object.entries(STATUSES), ["denied", "Denied"]] },
  { name: "user_contains", label: "User" },
  { name: "approved_by", label: "Approved by" },
  ...DATES,
];

function filter() {
  const { from, to, ...rest } = Object.fromEntries(FILTERS.map(({ name }) => [name, route().values[name]]));
  return { ...rest, ...period() };
}

const wanted = () => `effects${query({ ...filter(), limit: PAGE, cursor: route().values.cursor })}`;

function found({ effects, denied, cursor }) {
  const entries = [...effects.map((effect) => effectEntry(effect)), ...denied.map((call) => deniedEntry(call))];
  const isLater = route().values.cursor;
  const turn = (to, label) => h("a.button", { href: amended({ cursor: to }), onclick: () => scrollTo(0, 0) }, label);
  const nothing = query(filter()) || isLater
    ? empty("No effect matches", "A tool and an approver must be named in full.")
    : empty("No effects yet", "Each call that changes the outside world is listed here.");
  return [
    entries.length ? h("ol.card.bare.effects", { "aria-label": "Effects" }, entries) : h("div.card", nothing),
    (isLater || cursor) && h("nav.row.end", { "aria-label": "Pages" }, isLater && turn(null, "Newest"), cursor && turn(cursor, "Older")),
  ];
}

export function ledgerPage(life) {
  const page = watchFiltered(life, wanted, (path) => get(path, { signal: life }));
  const filters = filterForm(FILTERS, ["cursor"]);
  const exporting = new Action();
  const onclick = () => exporting.run(() => save(`effects.csv${query(filter())}`, "effects.csv"));

  function view() {
    return h("div.page",
      h("header.heading",
        h("div", h("h1", "Effects"), h("p.muted", "What the org's Missions did to the outside world, newest first. The status Denied lists what they were kept from doing.")),
        h("button", { "aria-disabled": exporting.busy, onclick }, exporting.busy ? "Exporting…" : "Export as CSV")),
      exporting.problem(),
      filters(),
      h("div.stack", { tabindex: -1 }, loaded(page.look(), found)));
  }
  return { title: () => "Effects", view };
}
