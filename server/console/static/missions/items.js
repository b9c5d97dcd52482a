// The Items tab: for a Task that runs once for each item of a list, every item and what came of it.

import { h, redraw } from "../core/dom.js";
import { clip, count, duration, number, stateOf, tally, words } from "../core/format.js";
import { amend, missionLink, route } from "../core/routes.js";
import { badge, empty, look, mark, select, table, told } from "../parts/parts.js";
import { timeOf } from "./durations.js";
import { itemsOf } from "./progress.js";
import { paged } from "./records.js";

const SHOWN = 240;

export const fannedOut = ({ tasks }) => tasks.filter((task) => task.for_each && task.status !== "superseded");

/** One bar, with a part for each state that the items are in. */
export function meter(items) {
  const counts = tally(items);
  return h("div.meter", { role: "img", "aria-label": counts.map(([state, many]) => `${many} ${words(state)}`).join(", ") },
    counts.map(([state, many]) => h("span", { key: state, class: look(state), style: { "flex-grow": String(many) } })));
}

export function itemsTab(journal) {
  let search = "";
  const oninput = ({ target }) => {
    search = target.value;
    redraw();
  };

  return (mission) => {
    const { values } = route();
    const lists = fannedOut(mission);
    const chosen = mission.tasks.find((task) => task.id === values.task);
    const parent = lists.find((task) => task === chosen || task.id === chosen?.parent) ?? lists[0];
    const items = itemsOf(mission, parent.id);
    const wanted = search.trim().toLowerCase();
    const found = items.filter((task) =>
      (!values.state || stateOf(task) === values.state) && `${task.item}\n${task.result ?? task.error ?? ""}`.toLowerCase().includes(wanted));
    const counts = new Map([...(values.state ? [[values.state, 0]] : []), ...tally(items)]);
    const chip = ([state, many]) =>
      h("button.chip", { key: state, "aria-pressed": state === values.state, onclick: () => amend({ state: state === values.state ? null : state }) },
        mark(state), `${number(many)} ${words(state)}`);
    const row = (task) => {
      const time = timeOf(task.id, journal);
      return h("tr", { key: task.id },
        h("td.half", h("a.title", { href: missionLink(mission.id, { tab: "transcripts", task: task.id }) }, clip(task.item, SHOWN))),
        h("td", badge(stateOf(task))),
        h("td.half.muted", task.result ? clip(task.result, SHOWN) : task.error && told(clip(task.error, SHOWN))),
        h("td.figure.extra", time && duration(time.worked)));
    };
    const nothing = items.length ? empty("No item matches") : empty("No items", `They appear here when Task ${parent.for_each} has listed them.`);
    return h("div.stack.items",
      h("div.card.padded.stack",
        h("div.row.spread",
          lists.length > 1 ? select("Task", parent.id, lists.map((task) => [task.id, task.title || task.id]), (task) => amend({ task, state: null })) : h("h2", parent.title || parent.id),
          h("span.muted", `${count(items.length, "item")} from `, h("a.quiet", { href: missionLink(mission.id, { task: parent.for_each }) }, parent.for_each))),
        items.length > 0 && meter(items),
        h("div.row", [...counts].map(chip), h("div.find", h("input", { type: "search", initial: search, oninput, "aria-label": "Find an item", placeholder: "Find an item" })))),
      found.length ? paged(found, (some) => table("Items", ["Item", "Status", "Result", ["Worked", "figure extra"]], some.map(row))) : h("div.card", nothing));
  };
}
