// Views describe the page with `h`, and `redraw` changes only what differs. So an element that stays keeps its focus,
// its selection and what was typed into it. Strings only ever become text nodes and attribute values.

const SVG = new Set(["svg", "path", "circle"]);
const UNPRINTABLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export const codePoint = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

/** Spells out the characters with which text could reorder a line. */
export const printable = (text) => text.replace(UNPRINTABLE, (character) => `‹${codePoint(character)}›`);

class View {
  constructor(tag, props, children) {
    Object.assign(this, { tag, props, children });
  }
}

/**
 * `h("a.quiet", {href}, "text")`. Besides attributes, `style` and `on…` handlers, the props may hold a `key` among
 * siblings, a field's `initial` text, a list's `chosen` value, and `mounted`, which gets the new element.
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const props = children[0]?.constructor === Object ? children.shift() : {};
  const names = [...classes, props.class].filter(Boolean).join(" ");
  return new View(tag, { ...props, class: names || null }, flattened(children, "", new Map()));
}

// An absent child keeps its place in the count, so that its siblings are still recognised.
function flattened(children, path, found) {
  children.forEach((child, index) => {
    const place = `${path}/${index}`;
    if (Array.isArray(child)) flattened(child, place, found);
    else if (child instanceof View) found.set(`${child.tag} ${child.props.key ?? place}`, child);
    else if (child || child === 0) found.set(place, String(child));
  });
  return found;
}

const drawn = new WeakMap();
let afterwards = [];

function create(view) {
  if (typeof view === "string") return document.createTextNode("");
  const { tag, props } = view;
  const element = document.createElementNS(`http://www.w3.org/${SVG.has(tag) ? "2000/svg" : "1999/xhtml"}`, tag);
  if (props.initial) element.value = props.initial;
  if (props.mounted) afterwards.push(() => props.mounted(element));
  return element;
}

function assign(element, name, value, old) {
  if (["key", "initial", "chosen", "mounted"].includes(name)) return;
  if (name.startsWith("on")) element[name] = value ?? null;
  else if (name === "style") {
    for (const part in { ...old, ...value }) {
      if (value?.[part] !== old?.[part]) element.style.setProperty(part, value?.[part] ?? "");
    }
  } else if (value == null || (value === false && !name.startsWith("aria-"))) element.removeAttribute(name);
  else element.setAttribute(name, printable(String(value)));
}

function update(node, view) {
  const before = drawn.get(node);
  if (typeof view === "string") {
    if (before !== view) node.data = printable(view);
    drawn.set(node, view);
    return;
  }
  // A page may keep the view of what does not change, such as the earlier turns of a long transcript.
  if (before?.view === view) return;
  const { props = {}, nodes: old = new Map() } = before ?? {};
  for (const name in { ...props, ...view.props }) {
    if (props[name] !== view.props[name]) assign(node, name, view.props[name], props[name]);
  }
  for (const [key, child] of old) if (!view.children.has(key)) child.remove();
  const nodes = new Map();
  let next = node.firstChild;
  for (const [key, child] of view.children) {
    const own = old.get(key) ?? create(child);
    update(own, child);
    if (own === next) next = next.nextSibling;
    else node.insertBefore(own, next);
    nodes.set(key, own);
  }
  if ("chosen" in view.props && node.value !== String(view.props.chosen)) node.value = view.props.chosen;
  drawn.set(node, { view, props: view.props, nodes });
}

let root, describe, due;

function draw() {
  due = false;
  const focused = [];
  for (let at = document.activeElement; root.contains(at); at = at.parentElement) focused.push(at);
  update(root, h("div", describe()));
  // Focus goes to a surrounding region, never to a neighbouring control that a second Enter would press.
  if (document.activeElement === document.body) {
    const heir = focused.find((each, depth) => each.isConnected && (!depth || each.hasAttribute("tabindex")));
    heir?.focus({ preventScroll: true });
  }
  const calls = afterwards;
  afterwards = [];
  for (const call of calls) call();
}

/** Draws the page again, once, however often it is asked in one go. `then` runs when it is drawn. */
export function redraw(then) {
  if (then) afterwards.push(then);
  if (!due) queueMicrotask(draw);
  due = true;
}

export function show(element, view) {
  [root, describe] = [element, view];
  redraw();
}
