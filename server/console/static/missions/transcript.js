// The Transcripts tab: every message of one attempt, and the reply that is being written.

import { parse } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { watch } from "../core/live.js";
import { amend, route } from "../core/routes.js";
import { argumentList } from "../parts/arguments.js";
import { empty, loaded, prose, select } from "../parts/parts.js";

const PAGE = 100;
const ROLES = { system: "Instructions", user: "To the agent", assistant: "Agent", tool: "Tool result" };

export const draftView = (draft) =>
  draft &&
  h("section.draft", { key: "draft" },
    h("h3", draft.text ? "Writing" : "Thinking"),
    h("div.tail", { class: !draft.text && "muted" }, h("div.prose", draft.text || draft.reasoning)));

function call({ function: { name, arguments: given } }) {
  let shown;
  try {
    shown = argumentList(parse(given));
  } catch {
    // A model may well send what is not JSON.
    shown = prose(String(given));
  }
  return h("div.call", h("p", "Calls ", h("code", name)), shown);
}

function message(each, index) {
  const text = typeof each.content === "string" ? each.content : each.content && JSON.stringify(each.content, null, 2);
  const reasoning = each.reasoning_content ?? each.reasoning;
  const folded = (name, content) => h("details", h("summary", `${name}, ${count(content.length, "character")}`), h("div.prose.muted", content));
  return h("li.message", { key: index, class: each.role in ROLES && each.role },
    h("h3", ROLES[each.role] ?? each.role),
    h("div.stack",
      typeof reasoning === "string" && reasoning && folded("Reasoning", reasoning),
      text && (each.role === "system" ? folded("The system prompt", text) : prose(text)),
      each.tool_calls?.map(call)));
}

export function transcriptTab(life, id, journal) {
  let open = null;

  function opened(task, attempt) {
    const path = `missions/${id}/tasks/${task}/transcript?attempt=${attempt}`;
    if (open?.path !== path) {
      open?.life.abort();
      const own = new AbortController();
      const signal = AbortSignal.any([life, own.signal]);
      open = { path, life: own, seen: journal.latest.get(task), messages: watch(signal, path) };
    }
    if (open.seen !== journal.latest.get(task)) open.messages.refresh();
    open.seen = journal.latest.get(task);
    return open.messages;
  }

  return (mission) => {
    const { values } = route();
    const begun = mission.tasks.filter((task) => task.attempts);
    const task = begun.find((each) => each.id === values.task) ?? begun[0];
    if (!task) return h("div.card", empty("No transcript yet", "Each attempt at a Task has one, from the moment it starts."));
    const attempts = Array.from({ length: task.attempts }, (_, index) => index + 1);
    const attempt = attempts.find((each) => String(each) === values.attempt) ?? task.attempts;
    const most = Number(values.messages) || PAGE;
    const pick = (changes) => amend({ task: task.id, attempt: null, messages: null, ...changes });
    const draft = attempt === task.attempts && draftView(journal.drafts.get(task.id));
    const list = (messages) => {
      const from = Math.max(0, messages.length - most);
      return h("div.card", { tabindex: -1 },
        from > 0 && h("div.row.tools", h("button", { onclick: () => amend({ messages: most + PAGE }) }, `Show earlier messages (${number(from)} more)`)),
        h("ol.bare", { key: open.path, "aria-label": "Messages" },
          messages.slice(from).map((each, index) => message(each, from + index)),
          draft && h("li.message", h("h3", ROLES.assistant), draft)),
        !messages.length && !draft && empty("This attempt has no messages"));
    };
    return h("div.stack",
      h("div.row",
        select("Task", task.id, begun.map((each) => [each.id, `${each.id}: ${each.title}`]), (chosen) => pick({ task: chosen })),
        task.attempts > 1 && select("Attempt", attempt, attempts.map((each) => [each, `Attempt ${each}`]), (chosen) => pick({ attempt: chosen }))),
      loaded(opened(task.id, attempt), list));
  };
}
