// The Timeline tab: when each attempt ran and waited, the critical path, and what each Task used.

import { h } from "../core/dom.js";
import { capital, cost, count, duration, hold, number, stateOf, tokens, words } from "../core/format.js";
import { missionLink } from "../core/routes.js";
import { empty, look, mark, table } from "../parts/parts.js";
import { criticalPath } from "./journal.js";

const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400];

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

export function timelineTab(mission, journal) {
  const { attempts, stages } = journal;
  if (!attempts.length) return h("div.card", empty("No Task has started", "Each attempt appears here as a bar."));
  const start = Date.parse(mission.created_at);
  const now = mission.ended_at ? Date.parse(mission.ended_at) : Math.max(Date.now(), Date.parse(journal.events.at(-1).time));
  const length = Math.max(1, now - start);
  const share = (ms) => `${Math.max(0, (100 * ms) / length).toFixed(2)}%`;
  const lasted = (span) => (span.end ?? now) - span.start;
  const total = (spans) => spans.reduce((sum, span) => sum + lasted(span), 0);
  const bar = (span, kind, name) =>
    h("span.span", { class: kind, title: `${name}, ${duration(lasted(span))}`, style: { left: share(span.start - start), width: share(lasted(span)) } });
  const critical = criticalPath(attempts);
  const priced = mission.usage.cost !== null;
  const figures = (time, usage) => [h("td.figure", duration(time)), h("td.figure.extra", tokens(usage)), priced && h("td.figure.extra", cost(usage))];

  const tasks = new Map(mission.tasks.map((task) => [task.id, task]));
  const byTask = Map.groupBy(attempts.filter((each) => tasks.has(each.task)), (each) => each.task);
  const byParent = Map.groupBy(byTask.keys(), (id) => tasks.get(id).parent);
  const rows = (parent, depth) =>
    (byParent.get(parent) ?? []).flatMap((id) => {
      const [task, own] = [tasks.get(id), byTask.get(id)];
      const onPath = own.some((each) => critical.has(each));
      const row = h("tr", { key: id, class: onPath && "critical" },
        h("td.name",
          h("a", { href: missionLink(mission.id, { task: id }), title: id, style: { "padding-left": `${depth}rem` } },
            mark(stateOf(task)), h("span.cut", task.title || id), onPath && h("span.unseen", ", on the critical path"))),
        h("td.track", h("div", own.map((each) => [
          bar(each, `${look(each.outcome)}${critical.has(each) ? " critical" : ""}`, `Attempt ${each.number}, ${words(each.outcome)}`),
          each.waits.map((wait) => bar(wait, "wait", capital(hold(wait.on)))),
        ]))),
        figures(total(own), task.usage));
      return [row, ...rows(id, depth + 1)];
    });

  const path = [...critical];
  const waited = total(path.flatMap((each) => each.waits.filter((wait) => wait.on === "person")));
  const { input_tokens, output_tokens, cached_tokens, model_calls } = mission.usage;
  const key = (kind, name) => h("span.key", h("span.span", { class: kind }), name);
  const axis = h("div", ticks(length).map((tick) => h("span", { style: { left: share(tick) } }, tick ? duration(tick).replace(/\.0| 0\w$/, "") : "0")));
  return h("div.stack.timeline",
    h("div.row.spread",
      h("p",
        h("b", "Critical path: "),
        `${count(new Set(path.map((each) => each.task)).size, "Task")}, ${duration(total(path))} of ${duration(length)}`,
        waited > 0 && `, of which ${duration(waited)} waiting for a person`),
      h("p.row.muted", key("critical", "Critical path"), key("", "Other work"), key("wait", "Waiting"), key("bad", "Failed"))),
    table("Timeline", ["Task", [axis, "track"], ["Time", "figure"], ["Tokens", "figure extra"], ...(priced ? [["Cost", "figure extra"]] : [])], [
      h("tr",
        h("td.name.muted", h("span.cut", "Routing, planning and answering")),
        h("td.track", h("div", stages.map((stage) => bar(stage, "stage", stage.name)))),
        figures(total(stages), overhead(mission))),
      rows(null, 0),
    ]),
    h("p.muted",
      `${count(model_calls, "model call")}: ${number(input_tokens)} tokens in`,
      cached_tokens !== null && ` (${number(cached_tokens)} cached)`,
      `, ${number(output_tokens)} out. `,
      priced ? `Cost ${cost(mission.usage)}.` : "No prices are configured, so there is no cost."));
}
