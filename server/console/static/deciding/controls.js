// The buttons and boxes with which an Interaction is answered.

import { h, redraw } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { may } from "../core/session.js";
import { KINDS } from "../kinds.js"; // The server writes this module.
import { editable } from "../parts/arguments.js";
import { field, form } from "../parts/parts.js";

export const nameOf = (item) => `${item.mission}/${item.id}`;

const textOf = (item) => `${nameOf(item)}/text`;
const editOf = (item) => `${nameOf(item)}/arguments`;

export function discardDrafts(item) {
  drafts.delete(textOf(item));
  drafts.delete(editOf(item));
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

const busy = (card) => ({ "aria-disabled": card.action.busy || card.fresh });

function choice(card, label, answer, kind) {
  // A click that was aimed elsewhere can land on a card that has just appeared, or that moves up in a double click.
  const meant = ({ detail: clicks }) => clicks === 0 || (clicks === 1 && !card.fresh);
  return h("button", { type: "button", class: kind, ...busy(card), onclick: (event) => meant(event) && card.send(answer) }, label);
}

/** An edit is open for as long as it has a draft. */
const toggleEdit = (item) => (event) => {
  const article = event.target.closest("article");
  if (!drafts.delete(editOf(item))) drafts.set(editOf(item), editable(item.arguments));
  redraw(() => article.querySelector(".edit").focus());
};

function textForm(card) {
  const { item } = card;
  return form("form.stack", ({ text }) => card.send(() => text.value),
    item.options.length > 0 && h("div.row.choices", item.options.map((option) => choice(card, option, () => option))),
    h("div.row",
      field("textarea", textOf(item), { name: "text", rows: 1, required: true, "aria-label": "Your answer", placeholder: "Your answer" }),
      h("button.primary", busy(card), "Answer")));
}

function editForm(card) {
  const { item } = card;
  const rows = Math.min(16, editable(item.arguments).split("\n").length);
  return form("form.stack", ({ edited }) => card.send(() => checked(edited.value)),
    field("textarea", editOf(item), { name: "edited", class: "code edit", rows, spellcheck: "false", autocapitalize: "off", "aria-label": "Arguments as JSON" }),
    h("div.row.choices",
      h("button.primary", busy(card), "Approve as edited"),
      h("button", { type: "button", onclick: toggleEdit(item) }, "Discard the edit")));
}

function options(card, spec) {
  const { item } = card;
  const { note_label: label, note_help: help } = spec;
  // Words beside an option that takes none may be a condition, which nothing would read.
  const noted = ({ word, label: chosen, takes_note: takesNote }) => () => {
    const note = drafts.get(textOf(item))?.trim();
    if (note && !takesNote) throw new Error(`“${chosen}” takes no note, and nothing was sent. Empty the box if you mean it`);
    return note ? `${word}: ${note}` : word;
  };
  const suggestsFirst = spec.suggests_first && !item.earlier.length;
  return h("div.row.answers",
    h("div.row.choices",
      spec.options.map((option, index) => choice(card, option.label, noted(option), !index && suggestsFirst && "primary"))),
    label && field("input", textOf(item), { "aria-label": label, placeholder: label }),
    spec.takes_arguments && item.arguments && h("button.edit", { onclick: toggleEdit(item) }, "Edit arguments"),
    help && h("small.wide", `${help}.`));
}

export function controls(card) {
  const spec = KINDS[card.item.kind];
  if (!spec.scopes.some((scope) => may(scope))) {
    return h("p.muted", `This key cannot answer it: sign in with one that has the scope ${spec.scopes.join(" or ")}.`);
  }
  if (spec.takes_text) return textForm(card);
  return drafts.has(editOf(card.item)) ? editForm(card) : options(card, spec);
}
