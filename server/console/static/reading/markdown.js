// Markdown. The service parses it into a tree, and only the elements that are named here are built from that.

import { post } from "../core/api.js";
import { h, redraw } from "../core/dom.js";

const MOST = { characters: 500_000, texts: 1000, kept: 3000 };
const AGAIN_MS = 3000;
const PLAIN = new Set(["p", "ul", "ol", "blockquote", "em", "strong", "s", "code", "br", "hr", "thead", "tbody", "tr"]);
const ADDRESS = /(https?:\/\/[^\s<>"]*[^\s<>".,;:!?')\]])/;

/** A link says where it leads, whatever its text claims. Nothing but the web and mail is linked. */
function link(href, label, said) {
  const url = URL.canParse(href) && new URL(href);
  if (!["http:", "https:", "mailto:"].includes(url.protocol)) return [label, href && href !== said && h("span.where", ` (${href})`)];
  // A mail link may carry further recipients and a text.
  const where = url.host || url.pathname + url.search;
  const isEvident = said === where || (url.host && `${said}/`.startsWith(`${url.origin}/`));
  return [
    h("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" }, label),
    !isEvident && h("span.where", ` (${where})`),
  ];
}

const withLinks = (text) => text.split(ADDRESS).map((part, index) => (index % 2 ? link(part, part, part) : part));

const textOf = (node) => (typeof node === "string" ? node : node.children.map(textOf).join(""));

/** In code and inside a link, an address stays `literal`. */
function built(node, literal = false) {
  if (typeof node === "string") return literal ? node : withLinks(node);
  const { tag, href, align, number } = node;
  const children = node.children.map((child) => built(child, literal || ["a", "img", "code", "pre"].includes(tag)));
  if (PLAIN.has(tag)) return h(tag, children);
  if (/^h[1-6]$/.test(tag)) return h(`h${Math.min(6, Number(tag[1]) + 2)}`, children);
  switch (tag) {
    case "a":
      return link(href, children, textOf(node));
    case "img": {
      // Fetching it would tell its server whatever the model has put into the address.
      const label = `Picture, not loaded${textOf(node) && `: ${textOf(node)}`}`;
      return literal || href.startsWith("data:") ? label : link(href, label, label);
    }
    case "li":
      return h("li", { value: number }, children);
    case "th":
    case "td":
      // An id or a date would be broken at its hyphen.
      return h(/^\S{0,24}$/.test(textOf(node)) ? `${tag}.whole` : tag, { class: ["right", "center"].includes(align) && align }, children);
    case "table":
      return h("div.grid", { tabindex: 0 }, h("table", children));
    case "pre":
      return h("pre", { tabindex: 0 }, children);
    default:
      return children;
  }
}

const verbatim = (text, kind) => h("div.prose", { class: kind }, text);

/** By text: its view, or null while the service is being asked. */
const views = new Map();
const wanted = [];

function nextBatch() {
  let room = MOST.characters;
  const over = wanted.findIndex((text, index) => (room -= text.length) < 0 || index >= MOST.texts);
  return wanted.splice(0, over < 0 ? wanted.length : over);
}

function forget(texts) {
  for (const text of texts) views.delete(text);
  redraw();
}

async function parse(texts) {
  try {
    const trees = await post("markdown", { texts });
    texts.forEach((text, index) => views.set(text, trees[index] ? h("div.markdown", built(trees[index])) : verbatim(text)));
  } catch (error) {
    for (const text of texts) views.set(text, verbatim(text));
    if (error.mayPass) setTimeout(() => forget(texts), AGAIN_MS);
  }
  redraw();
}

/** Null until the service has parsed it. All that one drawing wants is asked for together. */
function parsed(text) {
  if (text.length > MOST.characters) return verbatim(text);
  if (!views.has(text)) {
    if (views.size >= MOST.kept) views.delete(views.keys().next().value);
    views.set(text, null);
    if (wanted.push(text) === 1) {
      queueMicrotask(() => {
        while (wanted.length) parse(nextBatch());
      });
    }
  }
  return views.get(text);
}

/** A reviver for JSON, with which every digit stays as it was written. */
export const asWritten = (_, value, context) => (typeof value === "number" && context ? JSON.rawJSON(context.source) : value);

/** A typed answer, set out on lines. Markdown would take its backslashes and stars for its own. */
export function asJson(text) {
  try {
    return /^\s*[[{]/.test(text) ? JSON.stringify(JSON.parse(text, asWritten), null, 2) : null;
  } catch {
    return null;
  }
}

export function markdown(text) {
  const json = asJson(text);
  return json ? h("div.markdown", h("pre", { tabindex: 0 }, json)) : (parsed(text) ?? verbatim(text, "unparsed"));
}

/** A text that is still being written. Its finished paragraphs are rendered, and the rest follows as it is. */
export class GrowingText {
  #shown = { text: "", view: null };
  #asked = null;

  view(text) {
    if (!text.startsWith(this.#asked ?? this.#shown.text)) [this.#shown, this.#asked] = [{ text: "", view: null }, null];
    const finished = text.slice(0, text.lastIndexOf("\n\n") + 1);
    if (finished.length > this.#shown.text.length) this.#asked ??= finished;
    const view = this.#asked && parsed(this.#asked);
    if (view) {
      views.delete(this.#asked);
      [this.#shown, this.#asked] = [{ text: this.#asked, view }, null];
    }
    return h("div.stack", this.#shown.view, verbatim(text.slice(this.#shown.text.length).trimStart()));
  }
}
