// A call's arguments, shown so that what a person reads is what the tool gets: whole, and with nothing invisible.

import { codePoint, h } from "../core/dom.js";

const HIDDEN = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/gu;

const exposed = (text) =>
  text.split(HIDDEN).map((part, index) => (index % 2 ? h("mark", { title: "An invisible character" }, codePoint(part)) : part));

const escaped = (character) =>
  character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join("");

/** The same JSON, with each invisible character as an escape. */
export const editable = (values) => JSON.stringify(values, null, 2).replace(HIDDEN, escaped);

export const hidesSomething = (values) => JSON.stringify(values).search(HIDDEN) >= 0;

// Each name and each value has a box of its own, so right-to-left letters in one cannot reorder its neighbours.
function shown(value) {
  if (typeof value === "string") return h("span.string", exposed(value));
  const entries = value && typeof value === "object" && !JSON.isRawJSON?.(value) ? Object.entries(value) : [];
  if (!entries.length) return JSON.stringify(value);
  const name = (key) => (Array.isArray(value) ? `[${key}]` : exposed(key));
  return h("dl", entries.map(([key, each]) => [h("dt", name(key)), h("dd", shown(each))]));
}

export const argumentList = (values) => h("div.arguments", shown(values));
