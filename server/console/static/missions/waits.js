// Why a Mission or a Task is not moving, and sending the event that one waits for.

import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { drafts, idFor } from "../core/drafts.js";
import { REASONS, elapsed, hold, moment } from "../core/format.js";
import { may } from "../core/session.js";
import { sentence } from "../core/wording.js";
import { acknowledge, ask } from "../parts/overlays.js";
import { field, labelled, told } from "../parts/parts.js";
import { asWritten } from "../reading/markdown.js";

/** For a Task's wait, as the journal has it. */
export function waitSentence({ on, name, until }) {
  if (on === "timer" && until) return `It sleeps until ${moment(until)}.`;
  if (!name) return `It ${hold(on)}.`;
  return `It waits for the ${on} ${name}${until ? `, until ${moment(until)} at the latest` : ""}.`;
}

function detailOf({ reason, detail, name, until }) {
  if (["timer", "event", "workflow"].includes(reason)) return waitSentence({ on: reason, name, until });
  if (reason === "no_worker") return "No worker is running for it. Nothing is lost, and it goes on when one is.";
  return detail && told(sentence(detail));
}

function eventData(text) {
  try {
    return text.trim() ? JSON.parse(text, asWritten) : undefined;
  } catch {
    throw new Error("The data is not JSON: correct it, or leave the box empty");
  }
}

function askForEvent(mission, name) {
  const draft = `${mission}/event ${name}`;
  ask({
    title: `Send the event ${name}`,
    about: "The Mission goes on as if this had come from outside. It approves nothing.",
    fields: labelled("Data, if any", field("textarea", draft, { name: "data", class: "code", rows: 4, spellcheck: "false" }), "As JSON."),
    button: "Send the event",
    async send({ data }) {
      const content = `${draft}/${data.value}`;
      acknowledge(await post(`missions/${mission}/notify`, { name, data: eventData(data.value), id: idFor(content) }), "Sent.");
      for (const each of [draft, content]) drafts.delete(each);
    },
  });
}

export const eventButton = (mission, name) =>
  may("start") && h("button", { onclick: () => askForEvent(mission, name) }, "Send the event…");

export function waitNotice({ id, waiting_on: waiting, interactions }) {
  // An open Interaction has a card, which says more.
  if (!waiting || (waiting.reason === "person" && interactions?.length)) return null;
  const detail = detailOf(waiting);
  return h("div.notice.held.row.spread.wait",
    h("p", h("b", REASONS[waiting.reason] ?? "Waiting"), waiting.since && ` for ${elapsed(waiting.since)}`, detail && [". ", detail]),
    waiting.reason === "event" && waiting.name && eventButton(id, waiting.name));
}
