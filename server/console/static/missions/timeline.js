// The Timeline tab: when each attempt ran and waited, the critical path, and what each Task used.

import { h } from "../core/dom.js";
import { capital, cost, count, duration, hold, number, stateOf, tokens, words } from "../core/format.js";
import { missionLink } from "../core/routes.js";
import { empty, look, mark, table } from "../parts/parts.js";
import { divided, piecesOf, timeOf, total, waitedFor } from "./durations.js";
import { criticalPath } from "./journal.js";
import { labelsOf } from "./labels.js";

const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400];
const WAITS = {
  pause: "Paused",
  start: "Waits for its turn to start",
  worker: "Waits for a worker",
  queue: "Queued behind other work, until it was routed",
};

function ticks(length) {
  const step = 1000 * (STEPS.find((seconds) => seconds * 5000 >= length) ?? 86400 * Math.ceil(length / 5000 / 86400));
  return Array.from({ length: Math.ceil((0.92 * length) / step) }, (_, index) => index * step);
}

/** What the Mission used outside its Tasks. */
function overhead({ usage, tasks }) {
  const rest = (name) => Math.max(0, tasks.reduce((left, task) => left - (task.usage?.[name] ?? 0), usage[name]));
  const names = ["input_tokens", "output_tokens", "model_calls", ...(usage.cost === null ? [] : ["cost"])];
  return Object.fromEntries(names.map((name) => [name, rest(name)]));
}

/** The time that the Mission spent outside its Tasks, from its request on. */
function ownPieces(mission, journal) {
  const admission = { start: Date.parse(mission.created_at), end: Date.parse(journal.events[0].time), on: "worker" };
  return [admission, ...journal.stages.flatMap((stage) => divided(stage, journal.waits, journal.now).map((piece) => ({ ...piece, name: stage.name })))];
}

export function timelineTab(mission, journal) {
  const { attempts } = journal;
  if (!attempts.length) return h("div.card", empty("No Task has started", "Each attempt appears here as a bar."));
  const start = Date.parse(mission.created_at);
  const length = Math.max(1, (mission.ended_at ? Date.parse(mission.ended_at) : journal.now) - start);
  const share = (ms) => `${Math.max(0, (100 * ms) / length).toFixed(2)}%`;
  const bar = ({ start: from, end, on }, kind, name) =>
    h("span.span", {
      class: on ? "wait" : kind,
      title: `${on ? (WAITS[on] ?? capital(hold(on))) : name}, ${duration(end - from)}`,
      style: { left: share(from - start), width: share(end - from) },
    });
  const critical = criticalPath(attempts);
  const priced = mission.usage.cost !== null;
  const figures = (time, usage) => [
    h("td.figure", duration(time.worked)),
    h("td.figure.extra.muted", waitedFor(time)),
    h("td.figure.extra", tokens(usage)),
    priced && h("td.figure.extra", cost(usage)),
  ];

  const [tasks, labels] = [new Map(mission.tasks.map((task) => [task.id, task])), labelsOf(mission.tasks)];
  const byParent = Map.groupBy([...journal.attemptsAt.keys()].filter((id) => tasks.has(id)), (id) => tasks.get(id).parent);
  const rows = (parent, depth) =>
    (byParent.get(parent) ?? []).flatMap((id) => {
      const [task, own] = [tasks.get(id), journal.attemptsAt.get(id)];
      const onPath = own.some((each) => critical.has(each));
      const bars = (attempt) => {
        const kind = `${look(attempt.outcome)}${critical.has(attempt) ? " critical" : ""}`;
        return piecesOf(attempt, journal).map((piece) => bar(piece, kind, `Attempt ${attempt.number}, ${words(attempt.outcome)}`));
      };
      const row = h("tr", { key: id, class: onPath && "critical" },
        h("td.name",
          h("a", { href: missionLink(mission.id, { task: id }), title: id, style: { "padding-left": `${depth}rem` } },
            mark(stateOf(task)), h("span.cut", labels.get(id)), onPath && h("span.unseen", ", on the critical path"))),
        h("td.track", h("div", own.map(bars))),
        figures(timeOf(id, journal), task.usage));
      return [row, ...rows(id, depth + 1)];
    });

  const own = ownPieces(mission, journal);
  const path = total([...critical].flatMap((attempt) => piecesOf(attempt, journal)));
  const { input_tokens, output_tokens, cached_tokens, model_calls } = mission.usage;
  const key = (kind, name) => h("span.key", h("span.span", { class: kind }), name);
  const axis = h("div", ticks(length).map((tick) => h("span", { style: { left: share(tick) } }, tick ? duration(tick).replace(/\.0| 0\w$/, "") : "0")));
  const headings = ["Task", [axis, "track"], ["Worked", "figure"], ["Waited", "figure extra"], ["Tokens", "figure extra"]];
  return h("div.stack.timeline",
    h("div.row.spread",
      h("p",
        h("b", "Critical path: "),
        `${count(new Set([...critical].map((each) => each.task)).size, "Task")}, with ${duration(path.worked)} of work`,
        waitedFor(path) && ` and ${waitedFor(path)} of waiting`),
      h("p.row.muted", key("critical", "Critical path"), key("", "Other work"), key("wait", "Waiting"), key("bad", "Failed"))),
    table("Timeline", [...headings, ...(priced ? [["Cost", "figure extra"]] : [])], [
      h("tr",
        h("td.name.muted", h("span.cut", "Routing, planning and answering")),
        h("td.track", h("div", own.map((piece) => bar(piece, "stage", piece.name)))),
        figures(total(own), overhead(mission))),
      rows(null, 0),
    ]),
    h("p.muted",
      `${count(model_calls, "model call")}: ${number(input_tokens)} tokens in`,
      cached_tokens !== null && ` (${number(cached_tokens)} cached)`,
      `, ${number(output_tokens)} out. `,
      priced ? `Cost ${cost(mission.usage)}.` : "No prices are configured, so there is no cost."));
}
