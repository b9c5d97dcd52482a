// An answer or a result: rendered, and with buttons to copy it, save it and see it as it was written.

import { saveBlob } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { say } from "../parts/overlays.js";
import { asJson, markdown } from "./markdown.js";

const LONG = { characters: 2500, lines: 40 };

/** The names of the results that are shown as their source, and of those that are unfolded. */
const [asSource, unfolded] = [new Set(), new Set()];

const toggle = (names, name) => () => {
  if (!names.delete(name)) names.add(name);
  redraw();
};

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    say("Copied.");
  } catch {
    say("This browser does not let the page copy. Select the text, or download it.");
  }
}

/** `name` tells it from others, and names its file. With `folds`, only the start of a long one is shown at first. */
export function resultView(name, text, { folds = false } = {}) {
  const isLong = folds && (text.length > LONG.characters || text.split("\n").length > LONG.lines);
  const save = () => saveBlob(text, `${name}.${asJson(text) ? "json" : "md"}`);
  return h("div.result",
    h("div", { class: isLong && !unfolded.has(name) && "folded" }, asSource.has(name) ? h("div.prose.code", text) : markdown(text)),
    h("div.row.actions",
      isLong && h("button", { onclick: toggle(unfolded, name) }, unfolded.has(name) ? "Show less" : "Show all"),
      h("button.plain", { onclick: () => copy(text) }, "Copy"),
      h("button.plain", { onclick: save }, "Download"),
      h("button.plain", { "aria-pressed": asSource.has(name), onclick: toggle(asSource, name) }, "Source")));
}
