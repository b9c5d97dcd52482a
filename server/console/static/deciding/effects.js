// What one Mission did to the outside world, and how much of it still stands.

import { h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { watch } from "../core/live.js";
import { missionLink } from "../core/routes.js";
import { paged } from "../missions/records.js";
import { empty, loaded } from "../parts/parts.js";
import { deniedEntry, effectEntry } from "./effect.js";

const IN_DOUBT = ["started", "unknown", "undoing"];

/** The tab's view, which takes the Mission. */
export function effectsTab(life, id) {
  let denied;
  return (mission) => {
    denied ??= watch(life, `missions/${id}/denied_calls`);
    denied.refreshOn([mission.status, mission.usage?.model_calls, ...mission.interactions.map((item) => item.id)].join());
    return loaded(denied, (calls) => {
      const entries = [
        ...mission.effects.map((effect) => [effect, () => effectEntry(effect, id)]),
        ...calls.map((call) => [call, () => deniedEntry({ ...call, mission: id }, id)]),
      ].sort(([a], [b]) => Date.parse(a.time) - Date.parse(b.time));
      if (!entries.length) return h("div.card", empty("No effects", "Each call that changes the outside world is listed here, and each that was denied."));
      return paged(entries, (some) => h("ol.card.bare.effects", { "aria-label": "Effects" }, some.map(([, entry]) => entry())));
    });
  };
}

function byTool(effects) {
  const counts = new Map();
  for (const { tool } of effects) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  return [...counts].map(([tool, times], index) => [index > 0 && ", ", h("code", tool), times > 1 && ` ${number(times)} times`]);
}

/** For a Mission that did not complete: what it has left in the world, and what an undo took back. */
export function whatStands({ id, status, ended_at: endedAt, effects, undoing }) {
  const inForce = effects.filter((effect) => effect.status === "happened");
  const inDoubt = effects.filter((effect) => IN_DOUBT.includes(effect.status));
  const undone = effects.filter((effect) => effect.status === "undone");
  const total = inForce.length + inDoubt.length + undone.length;
  if (!total || !(undoing || (endedAt && status !== "completed"))) return null;
  const share = `${number(undone.length)} of ${count(total, "effect")}`;
  let title = "Nothing that it did has been undone";
  if (undoing) title = `Undoing: ${share} reversed so far`;
  else if (effects.some((effect) => effect.undo)) title = `The undo reversed ${share}`;
  return h("section.notice", { class: undone.length === total ? "good" : "held", "aria-label": "What is still in force" },
    h("b", title),
    inForce.length > 0 && h("p", `${number(inForce.length)} still in force: `, byTool(inForce)),
    inDoubt.length > 0 && h("p", `${number(inDoubt.length)} may be in force: `, byTool(inDoubt)),
    h("p", h("a", { href: missionLink(id, { tab: "effects" }) }, "See each call")));
}
