// What a person has typed, chosen or attached and not yet sent. It outlasts a closed dialog or a look at another page.

/** Any value, by a name that says to what it belongs. */
export const drafts = new Map();

export const newId = () =>
  `m-${[...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;

/** An id that stays the same until its draft is deleted, so that what is sent again after a lost reply counts once. */
export function idFor(name) {
  if (!drafts.has(name)) drafts.set(name, newId());
  return drafts.get(name);
}
