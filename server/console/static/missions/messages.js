// The messages that a model is sent and returns, shown letter for letter.

import { parse } from "../core/api.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { argumentList } from "../parts/arguments.js";
import { mark, prose } from "../parts/parts.js";

const ROLES = { system: "Instructions", user: "To the model", assistant: "Model", tool: "Tool result" };
const AROUND = 120;
const EXCERPTS = 5;

export const draftView = (draft) =>
  draft &&
  h("section.draft", { key: "draft" },
    h("h3", draft.text ? "Writing" : "Thinking"),
    h("div.tail", { class: !draft.text && "muted" }, h("div.prose", draft.text || draft.reasoning)));

export function callView(name, given) {
  let shown;
  try {
    shown = argumentList(parse(given));
  } catch {
    // A model may well send what is not JSON.
    shown = prose(String(given));
  }
  return h("div.call", h("p", "Calls ", h("code", name)), shown);
}

const folded = (name, text) =>
  h("details", h("summary", `${name}, ${count(text.length, "character")}`), h("div.prose.muted", text));

const reasoningOf = (message) => [message.reasoning_content, message.reasoning].find((each) => typeof each === "string") ?? "";

/** All that a search looks through. */
export const textOf = ({ message, tool }) =>
  [reasoningOf(message), message.content, tool, ...(message.tool_calls ?? []).map((call) => `${call.function.name} ${call.function.arguments}`)]
    .filter(Boolean)
    .join("\n");

/** The places where a text has what is `sought`, a global pattern. They may lie in a part that is folded away. */
function excerpts(text, sought) {
  const found = [...text.matchAll(sought)];
  const excerpt = ({ 0: match, index }) => {
    const [from, to] = [Math.max(0, index - AROUND), index + match.length];
    return h("p", from > 0 && "…", text.slice(from, index), h("mark", match), text.slice(to, to + AROUND), to + AROUND < text.length && "…");
  };
  return found.length > 0 && h("div.found", found.slice(0, EXCERPTS).map(excerpt), found.length > EXCERPTS && h("small", `and ${found.length - EXCERPTS} more`));
}

/** `line` has the `message` and, in a transcript, its `tool` and whether it `failed`. `call` goes before its text. */
export function messageView(line, { sought, call, open = false } = {}) {
  const { message, tool, failed } = line;
  const { role, content, tool_calls: calls = [], images = [] } = message;
  const reasoning = reasoningOf(message);
  const refusal = role === "tool" ? "Tool error" : "Refused reply";
  return h("li.message", { class: [role in ROLES && role, failed && "bad"].filter(Boolean).join(" ") },
    h("div", h("h3", failed && mark("failed"), failed ? refusal : (ROLES[role] ?? role)), tool && h("code.muted", tool)),
    h("div.stack",
      sought && excerpts(textOf(line), sought),
      call,
      reasoning && folded("Reasoning", reasoning),
      content && (role === "system" && !open ? folded("The system prompt", content) : prose(content)),
      images.map(({ name, width, height }) => h("p.muted", `With the picture ${name}, ${width} by ${height} pixels`)),
      calls.map((each) => callView(each.function.name, each.function.arguments))));
}
