// The pieces that pages share.

import { whenServiceAnswers } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { capital, count, words } from "../core/format.js";
import { forPerson } from "../core/wording.js";

// Each state has a shape as well as a colour.
const MARKS = {
  good: "M5.2 8.2l2 2 3.6-4.2",
  bad: "M5.8 5.8l4.4 4.4m0-4.4l-4.4 4.4",
  held: "M8 4.6V8l2.2 1.4",
  paused: "M6.5 5.6v4.8m3-4.8v4.8",
  barred: "M3.6 12.4l8.8-8.8",
  over: "M5.4 8h5.2",
  busy: "M8 1.5A6.5 6.5 0 0 1 14.5 8",
};
const LOOKS = {
  good: ["completed", "happened"],
  bad: ["failed", "rejected", "denied"],
  held: ["waiting", "unknown", "fell_short"],
  barred: ["blocked"],
  paused: ["paused"],
  busy: ["running", "started", "undoing"],
  idle: ["pending"],
};

export const look = (state) => Object.keys(LOOKS).find((name) => LOOKS[name].includes(state)) ?? "over";

export const mark = (state) =>
  h("svg.mark", { class: look(state), viewBox: "0 0 16 16", "aria-hidden": true },
    h("circle", { cx: 8, cy: 8, r: 6.5 }),
    h("path", { d: MARKS[look(state)] }));

export const badge = (state, label = capital(words(state))) => h("span.badge", { class: look(state) }, mark(state), label);

export const empty = (title, ...more) => h("div.empty", h("h2", title), more.map((each) => each && h("p", each)));

/** For Perdure's own messages, which put names between backticks. */
export const told = (text) => forPerson(text).split("`").map((part, index) => (index % 2 ? h("code", part) : part));

export const problem = (text) => text && h("p.notice.bad", { role: "alert" }, told(text));

/** What `watch` has found, or why there is nothing yet. */
export function loaded({ value, error }, view) {
  const again = error?.mayPass ? `. ${value ? "This may be out of date. " : ""}Trying again…` : "";
  return [problem(error && error.message + again), value ? view(value) : !error && h("p.loading", "Loading…")];
}

export const facts = (pairs) =>
  h("dl.facts", Object.entries(pairs).map(([name, value]) => value && h("div", { key: name }, h("dt", name), h("dd", value))));

/** A heading is its text, or its text and its class. */
export const table = (label, headings, rows) =>
  h("div.card.scrolls",
    h("table", { "aria-label": label },
      h("thead", h("tr", headings.map((each) => [each].flat()).map(([text, kind]) => h("th", { class: kind, scope: "col" }, text)))),
      h("tbody", rows)));

const FOLDED = 1500;

/** Text from a model, a tool or a person, as it is. The end of a long one is folded away. */
export function prose(text, most = FOLDED) {
  if (text.length <= most * 1.2) return h("div.prose", text);
  const cut = text.lastIndexOf("\n", most) > most / 2 ? text.lastIndexOf("\n", most) : most;
  return h("div",
    h("div.prose", text.slice(0, cut)),
    h("details", h("summary", count(text.length - cut, "more character")), h("div.prose", text.slice(cut))));
}

/** A field whose text is kept under `name` in `drafts`. Ctrl+Enter sends its form. */
export const field = (tag, name, props = {}) =>
  h(tag, {
    autocomplete: "off",
    ...props,
    key: name,
    initial: drafts.get(name) ?? props.initial,
    oninput: ({ target }) => drafts.set(name, target.value),
    onkeydown(event) {
      if (tag === "textarea" && event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
    },
  });

export const labelled = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

export const select = (label, chosen, options, choose) =>
  h("select", { "aria-label": label, chosen, onchange: ({ target }) => choose(target.value) },
    options.map(([value, text]) => h("option", { key: value, value }, text)));

export const form = (selector, send, ...children) =>
  h(selector, { onsubmit: (event) => (event.preventDefault(), send(event.target.elements)) }, children);

/** One request at a time, and why the last one failed. Its buttons are never `disabled`, which would drop the focus. */
export class Action {
  busy = false;
  error = null;
  /** The last request met an outage, so nobody knows whether it arrived. `error` lasts only as long as the outage. */
  unsure = false;
  #runs = 0;

  async run(work) {
    if (this.busy) return;
    this.forget();
    this.busy = true;
    redraw();
    try {
      await work();
    } catch (error) {
      this.error = error.message;
      if (error.isOutage) this.#outlast();
    }
    this.busy = false;
    redraw();
  }

  /** For when the record has shown what became of it. */
  forget() {
    [this.error, this.unsure] = [null, false];
    this.#runs += 1;
  }

  async #outlast() {
    const run = this.#runs;
    this.unsure = true;
    await whenServiceAnswers();
    if (run === this.#runs) this.error = null;
    redraw();
  }

  problem() {
    if (this.error || !this.unsure) return problem(this.error);
    return h("p.notice.held", { role: "status" }, "No reply came to that. The service answers now, and it is safe to try again.");
  }
}

export const focus = (element) => element.focus();
