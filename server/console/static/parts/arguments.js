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

const isNested = (value) => value !== null && typeof value === "object" && !JSON.isRawJSON?.(value);

// Each name and each value has a box of its own, so right-to-left letters in one cannot reorder its neighbours.
function shown(value) {
  if (typeof value === "string") return h("span.string", exposed(value));
  const entries = isNested(value) ? Object.entries(value) : [];
  if (!entries.length) return JSON.stringify(value);
  const name = (key) => (Array.isArray(value) ? `[${key}]` : exposed(key));
  return h("dl", entries.map(([key, each]) => h("div", h("dt", name(key)), h("dd", shown(each)))));
}

export const argumentList = (values) => h("div.arguments", shown(values));

const member = (value, key) => (Object.hasOwn(value, key) ? value[key] : undefined);

/** The place and the two values of each difference. */
function differences(before, after, place) {
  if (!isNested(before) || !isNested(after) || Array.isArray(before) !== Array.isArray(after)) {
    return JSON.stringify(before) === JSON.stringify(after) ? [] : [[place, before, after]];
  }
  const within = (key) => (Array.isArray(before) ? `${place}[${key}]` : place ? `${place}.${key}` : key);
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].flatMap((key) => differences(member(before, key), member(after, key), within(key)));
}

/** What an edit changed. */
export function changeList(before, after) {
  const text = (value) => exposed(JSON.stringify(value));
  function change([place, was, now]) {
    const name = h("code", exposed(place));
    if (was === undefined) return h("li", "Added ", name, " as ", h("ins", text(now)));
    if (now === undefined) return h("li", "Left out ", name, ", which was ", h("del", text(was)));
    return h("li", "Changed ", name, " from ", h("del", text(was)), " to ", h("ins", text(now)));
  }
  const found = differences(before, after, "");
  return found.length > 0 && h("ul.bare.changes", found.map(change));
}
