// What lies over the page: a dialog that asks for something, and a line that says what happened.

import { h, redraw } from "../core/dom.js";
import { Action, form, told } from "./parts.js";

let said = null;
let asking = null;
let dialogs = 0;

export function say(text) {
  const own = (said = { text });
  redraw();
  setTimeout(() => {
    if (said === own) said = null;
    redraw();
  }, 4000 + 40 * text.length);
}

/** Says what became of a message. One that was not taken is an error. */
export function acknowledge({ status, detail }, done) {
  if (status === "rejected" || status === "late") throw new Error(`That did nothing: ${detail}`);
  if (status === "queued") say("Sent. It takes effect when a worker picks it up.");
  else say(status === "applied" ? done : `Nothing changed: ${detail || "it was so already"}.`);
}

/** `send` gets the form's fields, and the dialog stays open with its error if it throws. */
export function ask({ title, about, fields, button, danger, send }) {
  const own = { key: ++dialogs, action: new Action() };
  const submit = (elements) =>
    own.action.run(async () => {
      try {
        await send(elements);
      } catch (error) {
        if (asking !== own) say(error.message);
        throw error;
      }
      own.element.close();
    });
  const onclose = () => {
    if (asking === own) asking = null;
    redraw();
  };
  own.view = () =>
    h("dialog", { key: own.key, "aria-label": title, onclose, mounted: (element) => (own.element = element).showModal() },
      form("form.stack", submit,
        h("h2", title),
        h("p.muted", about),
        fields,
        own.action.problem(),
        h("div.row.end",
          h("button", { type: "button", onclick: () => own.element.close() }, "Back"),
          h("button", { class: danger ? "danger" : "primary", "aria-disabled": own.action.busy }, button))));
  asking = own;
  redraw();
}

export function dismiss() {
  asking = null;
}

export const overlays = () => [asking?.view(), h("div.toast", { role: "status" }, said && h("p", told(said.text)))];
