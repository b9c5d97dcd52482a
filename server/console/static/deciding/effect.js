// One call that changed the outside world, or was kept from it: its arguments, who decided, and what an undo did.

import { h } from "../core/dom.js";
import { instant } from "../core/format.js";
import { missionLink } from "../core/routes.js";
import { sentence } from "../core/wording.js";
import { argumentList, changeList } from "../parts/arguments.js";
import { badge, prose } from "../parts/parts.js";

export const STATUSES = {
  happened: "Happened",
  started: "Under way",
  unknown: "Outcome unknown",
  failed: "Failed",
  not_happened: "Did not happen",
  undoing: "Being undone",
  undone: "Undone",
};

export const callArguments = (values) => (Object.keys(values).length ? argumentList(values) : h("p.muted", "It has no arguments."));

// The id of a direct Mission's only Task says nothing about it.
const DIRECT_TASK = "answer";

export const taskLink = (mission, task) =>
  h("a.quiet", { href: missionLink(mission, { task }) }, task === DIRECT_TASK ? "Its Task" : ["Task ", h("code", task)]);

export function statusBadge({ status, undo }) {
  if (undo?.status === "unknown") return badge("unknown", "May have been undone");
  if (undo?.status === "not_undone" && status === "happened") return badge("waiting", "Still in force");
  return badge(status, STATUSES[status]);
}

export function decidedBy({ approved, by, edited, expired, time }) {
  if (expired) return approved ? "Approved by default, since nobody answered in time" : "Not run, since nobody approved it in time";
  const verb = approved ? (edited ? "Edited and approved" : "Approved") : "Denied";
  return [`${verb} by `, h("b", by ?? "somebody unnamed"), time && h("span.muted", ` · ${instant(time)}`)];
}

function undoLine({ status, time, reason }) {
  const what = { undoing: "The undo began", undone: "Undone", not_undone: "Not undone", unknown: "The undo was tried" }[status];
  return h("p", h("b", what), time && h("span.muted", ` · ${instant(time)}`), reason && [h("br"), sentence(reason.replace(/^ToolError: /, ""))]);
}

/** `here` is the Mission whose page this is, if any. */
const heading = (status, call, here) =>
  h("header.row",
    status,
    h("code", call.tool),
    h("span.row.standing",
      call.user && h("span", "For ", h("b", call.user)),
      call.app && h("span", `App ${call.app}`),
      call.mission !== here && h("a", { href: missionLink(call.mission, { tab: "effects" }) }, `Mission ${call.mission}`),
      h("span", taskLink(call.mission, call.task), call.attempt > 1 && `, attempt ${call.attempt}`),
      h("time", { datetime: call.time }, instant(call.time))));

export const effectEntry = (effect, here) =>
  h("li.effect",
    heading(statusBadge(effect), effect, here),
    callArguments(effect.arguments),
    h("div.account",
      effect.approval && h("p", decidedBy(effect.approval)),
      effect.proposed_arguments && changeList(effect.proposed_arguments, effect.arguments),
      effect.result && h("div", h("small", "Result"), prose(effect.result, 400)),
      effect.undo ? undoLine(effect.undo) : effect.note && h("div.prose.muted", sentence(effect.note))));

export const deniedEntry = (call, here) =>
  h("li.effect",
    heading(badge("denied"), call, here),
    callArguments(call.arguments),
    h("div.account",
      h("p", call.approval ? decidedBy(call.approval) : "Denied by the App's policy"),
      call.reason && h("div", h("small", "Reason"), prose(call.reason, 400))));
