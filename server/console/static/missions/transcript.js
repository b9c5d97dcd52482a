// The Transcripts tab: one attempt turn by turn, the reply that is being written, and how the attempt ended.

import { get, query } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { watch } from "../core/live.js";
import { amend, missionLink, route } from "../core/routes.js";
import { badge, empty, loaded, mark, prose, select, told } from "../parts/parts.js";
import { resultView } from "../reading/result.js";
import { purposeOf } from "./calls.js";
import { callView, draftView, messageView, textOf } from "./messages.js";
import { isCarriedOver } from "./progress.js";
import { SHORTFALLS } from "./shortfalls.js";

const PAGE = 25;
const VERDICTS = {
  accepted: ["completed", "Accepted"],
  rejected: ["rejected", "Rejected"],
  failed: ["failed", "Failed"],
  stuck: ["failed", "Failed, and another attempt would too"],
  fatal: ["failed", "Failed, and ended the Mission"],
  skipped: ["skipped", "Skipped, since its condition does not hold"],
  escalated: ["completed", "Handed to the planner"],
  stopped: ["cancelled", "Stopped before it had finished"],
};

const callLink = (mission, call, label) => h("a.quiet", { href: missionLink(mission, { tab: "calls", call }) }, label);
const errorsIn = (turn) => turn.messages.filter((line) => line.failed).length;

function compactionView({ first_turn: first, tokens_before: before, tokens_after: after, notes }) {
  const replaced = notes === "kept" ? "Words stand in for older pictures" : `A summary stands in for the turns before turn ${first}`;
  return h("p.notice.busy.flush", h("b", "Compacted. "), `${replaced} from here on. The prompt went from ${number(before)} tokens to ${number(after)}.`);
}

function turnView({ number: turn, messages, call, compaction }, mission, sought) {
  const reply = messages.find((line) => line.message.role === "assistant");
  // An executor makes its calls itself, and its result comes after them.
  const isExecutor = !reply?.message.tool_calls && messages.some((line) => line.tool);
  const lines = isExecutor && reply ? [...messages.filter((line) => line !== reply), reply] : messages;
  return h("li.turn", { key: turn },
    compaction && compactionView(compaction),
    h("header.row.spread", h("h2", `Turn ${turn}`), call && callLink(mission, call, "What the model was sent")),
    h("ol.bare", lines.map((line) => messageView(line, { sought, call: isExecutor && line.tool && callView(line.tool, line.arguments) }))));
}

function verdictView({ mission, attempt, verdict: { status, text, shortfall }, other_calls: calls }, task) {
  const isJudged = calls.some((call) => call.operation === "evaluate" && !call.error);
  const [state, label] = shortfall ? ["fell_short", "Fell short"] : VERDICTS[status];
  const said = { completed: () => resultView(`${mission}-${task}-${attempt}`, text, { folds: true }), failed: () => h("div.prose", told(text)) };
  return h("section.stack.verdict", { "aria-label": "Verdict" },
    h("h2", badge(state, status === "accepted" && isJudged && !shortfall ? "Accepted by the evaluator" : label)),
    shortfall && h("p", SHORTFALLS[shortfall]),
    text && (said[shortfall ? "completed" : state]?.() ?? prose(text)));
}

/** One attempt as it grows. Its earlier turns never change, so only its last is read again. */
class OpenAttempt {
  turns = [];
  /** The first turn that is shown. It never moves on by itself, so that what is being read stays. */
  from = null;
  #life = new AbortController();
  #views = new WeakMap();

  constructor(life, mission, task, asked) {
    const signal = AbortSignal.any([life, this.#life.signal]);
    Object.assign(this, { task, asked, attempt: asked });
    this.record = watch(signal, async () => {
      const first = this.turns.at(-1)?.number;
      const found = await get(`missions/${mission}/tasks/${task}/turns${query({ attempt: this.attempt, first })}`, { signal });
      this.turns = [...this.turns.slice(0, -1), ...found.turns];
      this.from ??= this.turns.at(-PAGE)?.number ?? 1;
      // A later attempt must not take its place either.
      this.attempt = found.attempt;
      return found;
    });
  }

  close() {
    this.#life.abort();
  }

  view(turn, mission, sought) {
    const key = String(sought);
    if (this.#views.get(turn)?.key !== key) this.#views.set(turn, { key, view: turnView(turn, mission, sought) });
    return this.#views.get(turn).view;
  }
}

export function transcriptTab(life, id, journal) {
  let [open, search, onlyErrors] = [null, "", false];

  function opened(task, asked) {
    if (open?.task !== task || open.asked !== asked) {
      open?.close();
      [open, onlyErrors] = [new OpenAttempt(life, id, task, asked), false];
    }
    open.record.refreshOn(journal.latest.get(task));
    return open.record;
  }

  function turnList(record) {
    const sought = search.trim() && new RegExp(search.trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "giu");
    const matches = (turn) => (!onlyErrors || errorsIn(turn)) && (!sought || turn.messages.some((line) => textOf(line).search(sought) >= 0));
    const isNarrowed = sought || onlyErrors;
    const turns = open.turns.filter(isNarrowed ? matches : (turn) => turn.number >= open.from);
    const showEarlier = () => {
      open.from = Math.max(1, open.from - PAGE);
      redraw();
    };
    const isLatest = record.mission === id && !record.verdict && record.attempt === record.attempts.at(-1);
    const draft = !isNarrowed && isLatest && draftView(journal.drafts.get(open.task));
    const others = record.other_calls.filter((call) => record.verdict || call.error || call.operation !== "task" || !open.turns.length);
    return h("div.card.turns", { tabindex: -1 },
      isNarrowed && h("p.tools.muted", { role: "status" }, `${number(turns.length)} of ${count(open.turns.length, "turn")} ${turns.length === 1 ? "matches" : "match"}`),
      !isNarrowed && open.from > 1 && h("div.row.tools", h("button", { onclick: showEarlier }, `Show earlier turns (${number(open.from - 1)} more)`)),
      h("ol.bare", { key: `${open.task}/${record.attempt}`, "aria-label": "Turns" }, turns.map((turn) => open.view(turn, record.mission, sought))),
      draft && h("div.message.assistant", h("div", h("h3", "Model")), draft),
      !open.turns.length && !draft && !record.verdict && empty("It has no messages yet"),
      others.length > 0 && h("p.row.other-calls", h("span.muted", "Other model calls:"), others.map((call) => callLink(record.mission, call.number, `${call.number}. ${purposeOf(call)}`))),
      record.verdict && verdictView(record, open.task));
  }

  function tools(tasks, record) {
    const errors = open.turns.reduce((sum, turn) => sum + errorsIn(turn), 0);
    const attempts = record?.attempts ?? [];
    const oninput = ({ target }) => {
      search = target.value;
      redraw();
    };
    const toggleErrors = () => {
      onlyErrors = !onlyErrors;
      redraw();
    };
    return h("div.row.filters",
      select("Task", open.task, tasks.map((each) => [each.id, `${each.id}: ${each.title}`]), (task) => amend({ task, attempt: null })),
      attempts.length > 1 && select("Attempt", record.attempt, attempts.map((each) => [each, `Attempt ${each}`]), (attempt) => amend({ task: open.task, attempt })),
      h("input", { type: "search", initial: search, oninput, "aria-label": "Search the transcript", placeholder: "Search" }),
      errors > 0 && h("button.chip", { "aria-pressed": onlyErrors, onclick: toggleErrors }, mark("failed"), count(errors, "error")));
  }

  return (mission) => {
    const { values } = route();
    const hasOne = (task) => task.attempts > 0 || isCarriedOver(mission, task);
    const find = (wanted) => mission.tasks.find((each) => each.id === wanted);
    const task = find(values.task) ?? find(open?.task) ?? mission.tasks.find((each) => each.attempts) ?? mission.tasks.find(hasOne);
    if (!task) return h("div.card", empty("No transcript yet", "Each attempt at a Task has one, from the moment it starts."));
    const record = opened(task.id, values.attempt);
    const shown = (value) => [
      value.mission !== id && h("p.notice", "This work was carried over from ", h("a", { href: missionLink(value.mission, { task: task.id }) }, value.mission), ", and this is its transcript there."),
      value.attempt ? turnList(value) : h("div.card", empty("This Task has not started", "It has a transcript from the moment it does.")),
    ];
    return h("div.stack", tools(mission.tasks.filter((each) => each === task || hasOne(each)), record.value), loaded(record, shown));
  };
}
