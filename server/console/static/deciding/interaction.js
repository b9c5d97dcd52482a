// An Interaction as a card on which it can be answered.

import { post } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { moment } from "../core/format.js";
import { missionLink } from "../core/routes.js";
import { drafts, may } from "../core/session.js";
import { KINDS } from "../kinds.js"; // The server writes this module.
import { argumentList, editable, hidesSomething } from "../parts/arguments.js";
import { acknowledge } from "../parts/overlays.js";
import { Action, field, focus, form, mark, problem } from "../parts/parts.js";

const FRESH_MS = 700;

const nameOf = (mission, item) => `${mission.id}/${item.id}`;

function prompt({ prompt, tool, why }) {
  // An approval's prompt has the arguments again, but cut short.
  if (why == null) return h("div.prose", prompt);
  return [h("p.asks", "Run ", h("code", tool), " with these arguments?"), why && h("div.prose", why)];
}

function checked(text) {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`The arguments are not JSON (${error.message}): correct them, or discard the edit`);
  }
  if (!text.trim().startsWith("{")) throw new Error("The arguments are not an object: put them between { and }");
  return text;
}

/** The cards of one page. `changed` is called after each try at an answer. */
export class InteractionCards {
  #states = new Map();

  constructor(changed) {
    this.changed = changed;
  }

  #state(name) {
    if (!this.#states.has(name)) {
      const state = { action: new Action(), editing: false, answered: false, fresh: true };
      this.#states.set(name, state);
      setTimeout(() => {
        state.fresh = false;
        redraw();
      }, FRESH_MS);
    }
    return this.#states.get(name);
  }

  #send(mission, item, answer) {
    const name = nameOf(mission, item);
    const state = this.#state(name);
    state.action.run(async () => {
      try {
        acknowledge(await post(`missions/${mission.id}/answer`, { interaction: item.id, answer: answer() }), "Answered.");
      } finally {
        this.changed(mission.id);
      }
      state.answered = true;
      for (const part of ["text", "arguments"]) drafts.delete(`${name}/${part}`);
    });
  }

  #controls(mission, item) {
    const name = nameOf(mission, item);
    const state = this.#state(name);
    const busy = { "aria-disabled": state.action.busy || state.fresh };
    const send = (answer) => this.#send(mission, item, answer);
    // A click that was aimed elsewhere can land on a card that has just appeared, or that moves up in a double click.
    const meant = ({ detail: clicks }) => clicks === 0 || (clicks === 1 && !state.fresh);
    const choice = (label, answer, kind) =>
      h("button", { type: "button", class: kind, ...busy, onclick: (event) => meant(event) && send(answer) }, label);
    const edit = (editing) => (event) => {
      const card = event.target.closest("article");
      state.editing = editing;
      drafts.delete(`${name}/arguments`);
      redraw(() => editing || card.querySelector(".edit").focus());
    };

    const spec = KINDS[item.kind];
    if (spec.takes_text) {
      return form("form.stack", ({ text }) => send(() => text.value),
        item.options.length > 0 && h("div.row", item.options.map((option) => choice(option, () => option))),
        h("div.row",
          field("textarea", `${name}/text`, { name: "text", rows: 1, required: true, "aria-label": "Your answer", placeholder: "Your answer" }),
          h("button.primary", busy, "Answer")));
    }
    if (state.editing) {
      const initial = editable(item.arguments);
      const props = { name: "edited", class: "code", initial, spellcheck: "false", "aria-label": "Arguments as JSON", mounted: focus };
      return form("form.stack", ({ edited }) => send(() => checked(edited.value)),
        field("textarea", `${name}/arguments`, { ...props, rows: Math.min(16, initial.split("\n").length) }),
        h("div.row",
          h("button.primary", busy, "Approve as edited"),
          h("button", { type: "button", onclick: edit(false) }, "Discard the edit")));
    }
    const noted = (option) => () => [option, drafts.get(`${name}/text`)?.trim()].filter(Boolean).join(": ");
    const { note_label: label, note_help: help } = spec;
    return h("div.row",
      spec.options.map((option, index) => choice(option.label, noted(option.word), !index && spec.suggests_first && "primary")),
      spec.takes_arguments && item.arguments && h("button.edit", { onclick: edit(true) }, "Edit arguments"),
      label && field("input", `${name}/text`, { "aria-label": help ?? label, placeholder: label }),
      help && h("small.wide", `${help}.`));
  }

  /** A card that is `gone` no longer waits, and only keeps its place. */
  card(mission, item, { named = false, gone = false } = {}) {
    const name = nameOf(mission, item);
    const { action, answered } = this.#state(name);
    const { title, scopes, options } = KINDS[item.kind];
    const aboutPlan = options.some(({ action }) => action === "approve_plan");
    const settled = answered || gone;
    const allowed = scopes.some((scope) => may(scope));
    let footer = h("p.muted", `This key cannot answer it: sign in with one that has the scope ${scopes.join(" or ")}.`);
    if (settled) footer = h("p.outcome", answered ? "You answered this." : "This no longer waits for an answer.");
    else if (allowed) footer = this.#controls(mission, item);
    return h("article.card.interaction", { key: name, class: settled && "settled", tabindex: -1, "aria-label": title },
      h("header.row",
        mark(settled ? "completed" : "waiting"),
        h("h2", title),
        named && h("a.cut", { href: missionLink(mission.id) }, mission.title || mission.id),
        item.task && h("a.quiet", { href: missionLink(mission.id, { task: item.task }) }, `Task ${item.task}`),
        named && aboutPlan && h("a.quiet", { href: missionLink(mission.id) }, "See the plan")),
      prompt(item),
      item.arguments && argumentList(item.arguments),
      item.arguments && hidesSomething(item.arguments) &&
        h("p.notice.held", "These arguments hold invisible characters, shown here by their codes. The tool gets them as they are."),
      item.refused_edit && !settled && !action.error && h("p.notice.held", `The last edit was refused: ${item.refused_edit}`),
      item.expires_at && !settled && h("p.muted", `On ${moment(item.expires_at)} it takes the answer “${item.default}”.`),
      footer,
      problem(action.error));
  }
}
