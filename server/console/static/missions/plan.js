// The Plan tab: a version's picture, and beside it the chosen Task or the Mission's own facts.

import { h, redraw } from "../core/dom.js";
import { capital, cost, count, duration, moment, stateOf, tally, tokens, words } from "../core/format.js";
import { amend, amended, missionLink, route } from "../core/routes.js";
import { may } from "../core/session.js";
import { badge, empty, facts, form, mark, prose, select } from "../parts/parts.js";
import { resultView } from "../reading/result.js";
import { timeOf, waitedFor } from "./durations.js";
import { Graph } from "./graph.js";
import { meter } from "./items.js";
import { withDelegated } from "./journal.js";
import { labelsOf } from "./labels.js";
import { draftView } from "./messages.js";
import { isCarriedOver, itemsOf } from "./progress.js";
import { SHORTFALLS } from "./shortfalls.js";
import { eventButton, waitSentence } from "./waits.js";

const SEARCHABLE = 12;
const LISTED = 12;
const CAUSES = { failure: "after a failure", goal: "for a revised goal", review: "after its review", handover: "at the agent's request" };

const section = (title, content) => content && h("section", { key: title }, h("h3", title), content);
const bullets = (lines) => lines?.length > 0 && h("ul", lines.map((line) => h("li", line)));

/** The failed Tasks that this one depends on, however indirectly. */
function blockers(task, tasks) {
  const byId = new Map(tasks.map((each) => [each.id, each]));
  const above = new Set(task.depends_on);
  for (const id of above) for (const next of byId.get(id)?.depends_on ?? []) above.add(next);
  return tasks.filter((each) => above.has(each.id) && each.status === "failed");
}

/** Why a Task waits, was skipped or fell short. */
function whyOf(task, wait) {
  if (task.shortfall) return SHORTFALLS[task.shortfall];
  if (wait && (wait.name || wait.until || !task.why)) return waitSentence(wait);
  return task.why && capital(task.why.replace(" (max_concurrency)", ""));
}

function aboutMission(mission, journal) {
  const { origin } = mission;
  const next = journal.events.filter(({ type }) => type === "follow_up.started").map(({ data }) => data.mission);
  return [
    section("Goal", prose(mission.goal ?? mission.title)),
    draftView(journal.drafts.get("")),
    facts({
      Started: moment(mission.created_at),
      Route: mission.custom_route ?? mission.route,
      App: mission.app,
      User: mission.user,
      Conversation: mission.conversation && h("a", { href: `#/conversations/${mission.conversation}` }, mission.conversation),
      Schedule: mission.schedule && h("a", { href: "#/schedules" }, mission.schedule),
      Origin: origin && [`${capital(origin.relation.replace("_", "-"))} of `, h("a", { href: missionLink(origin.mission) }, origin.mission)],
      "Follow-up": next.length > 0 && next.map((id) => h("a", { href: missionLink(id) }, id, " ")),
      Release: mission.release && h("code", mission.release.slice(0, 12)),
    }),
    mission.tasks.length > 0 && h("p.muted", "Choose a Task for its brief, its result and its transcript."),
  ];
}

export function planTab(journal, steering) {
  const graph = new Graph();
  let search = "";

  const choose = (task) => amend({ task }, () => task && graph.reveal(task));
  const matches = (task) => `${task.id} ${task.title} ${task.item ?? task.instruction} ${task.agent ?? ""}`.toLowerCase().includes(search);
  const chooseNext = (some) => choose(some[(some.findIndex((task) => task.id === route().values.task) + 1) % some.length]?.id);

  function aboutTask(mission, task, tasks, current) {
    const spec = current ? (journal.tasks.get(task.id) ?? {}) : task;
    const link = (each) => h("li", { key: each.id }, h("button.chip", { onclick: () => choose(each.id) }, mark(stateOf(each)), h("span.cut", each.id)));
    const links = (some) => some.length > 0 && [
      h("ul.bare.row", some.slice(0, LISTED).map(link)),
      some.length > LISTED && h("details", h("summary", `${some.length - LISTED} more`), h("ul.bare.row", some.slice(LISTED).map(link))),
    ];
    const wait = current && task.waiting && journal.waitOf(task.id);
    const why = whyOf(task, wait);
    const time = current && timeOf(task.id, journal);
    const items = current ? itemsOf(mission, task.id) : [];
    const unmet = tasks.filter((each) => task.depends_on.includes(each.id) && !["completed", "skipped"].includes(each.status));
    const held = !mission.ended_at && current && task.status === "pending" && unmet.length > 0;
    const steerable = current && !mission.trial && may("start");
    return [
      h("header.row.spread", badge(stateOf(task)), h("button.plain", { onclick: () => choose(null) }, "Close")),
      h("h2", task.title || task.id),
      why ? h("p.notice.held", why) : held && h("p.notice", "It starts when the Tasks that it depends on are complete."),
      isCarriedOver(mission, task) && h("p.notice", "It was carried over from the original Mission, and did not run again."),
      h("div.row",
        wait?.on === "event" && eventButton(mission.id, wait.name),
        (task.attempts > 0 || isCarriedOver(mission, task)) && h("a.button", { href: amended({ tab: "transcripts", attempt: current ? null : task.attempts }) }, "Transcript"),
        steerable && !mission.ended_at && ["pending", "running"].includes(task.status) &&
          h("button", { onclick: () => steering.guide(task.id) }, "Guide this Task"),
        steerable && mission.ended_at && (!task.parent || task.item) && h("button", { onclick: () => steering.fork(task.id) }, "Fork from here")),
      current && draftView(journal.drafts.get(task.id)),
      section("Blocked by the failure of", task.status === "blocked" && links(blockers(task, tasks))),
      section("Items", items.length > 0 && [meter(items), h("a", { href: amended({ tab: "items" }) }, `See all ${count(items.length, "item")}`)]),
      section("Result", task.result && resultView(`${mission.id}-${task.id}`, task.result, { folds: true })),
      section(task.status === "failed" ? "Error" : "Last failure", task.error && prose(task.error, 700)),
      section("Item", task.item && prose(task.item, 700)),
      section("Instruction", task.instruction && prose(task.instruction, 700)),
      section("Deliverable", spec.deliverable && prose(spec.deliverable, 700)),
      section("Acceptance", bullets(spec.acceptance)),
      section("Out of scope", bullets(spec.out_of_scope)),
      section("Condition", spec.when && prose(spec.when, 700)),
      section("Depends on", links(tasks.filter((each) => task.depends_on.includes(each.id)))),
      section(task.item ? "An item of" : "Delegated by", links(tasks.filter((each) => each.id === task.parent))),
      section("Delegated to", links(tasks.filter((each) => each.parent === task.id && !each.item))),
      facts({
        Id: h("code", task.id),
        Agent: task.agent || (task.selection && "dynamic"),
        Attempts: task.attempts > 1 && String(task.attempts),
        Worked: time && duration(time.worked),
        Waited: time && waitedFor(time),
        Tokens: tokens(task.usage),
        Cost: cost(task.usage),
        Writes: task.writes?.join(", "),
        Reads: task.reads?.join(", "),
      }),
    ];
  }

  function tools(mission, tasks, plan, kept) {
    const name = ({ version, reason }) =>
      [`Version ${version}`, CAUSES[reason], version === mission.plan_version && "current"].filter(Boolean).join(", ");
    const versions = journal.plans.map((each) => [each.version, name(each)]);
    const pick = (version) => amend({ plan: Number(version) === mission.plan_version ? null : version });
    const oninput = ({ target }) => {
      search = target.value.trim().toLowerCase();
      const first = search && tasks.find(matches);
      if (first) graph.reveal(first.id);
      else redraw();
    };
    return h("div.row.tools",
      versions.length > 1 && plan && select("Plan version", plan.version, versions, pick),
      tally(tasks).map(([state, number]) =>
        h("button.chip", { key: state, title: `Go to the next Task that is marked ${words(state)}`, onclick: () => chooseNext(tasks.filter((task) => stateOf(task) === state)) },
          mark(state), `${number} ${words(state)}`)),
      kept.length > 0 && h("button.chip", { title: "Go to the next Task that was kept from earlier work", onclick: () => chooseNext(kept) }, `${kept.length} kept`),
      (tasks.length > SEARCHABLE || search) &&
        form("form.find", () => chooseNext(tasks.filter(matches)),
          h("input", { type: "search", initial: search, oninput, "aria-label": "Find a Task", placeholder: "Find a Task" })));
  }

  return (mission) => {
    const { values } = route();
    const old = journal.plans.find((each) => each.tasks && String(each.version) === values.plan);
    const plan = old ?? journal.plans.at(-1);
    const planned = mission.tasks.filter((task) => !task.parent && task.status !== "superseded").map((task) => task.id);
    const tasks = old?.tasks ?? withDelegated(planned, mission.tasks);
    const chosen = [...tasks, ...(old ? [] : mission.tasks)].find((task) => task.id === values.task);
    const note = (task) => {
      if (isCarriedOver(mission, task) || (!task.parent && plan?.kept.has(task.id))) return "kept";
      return plan?.version > 1 && !task.parent && "new";
    };
    const time = (task) => !old && timeOf(task.id, journal);
    const nothing = mission.ended_at ? empty("It ended without a plan") : empty("No plan yet", "The Tasks appear here once the request is routed and planned.");
    return h("div.split",
      h("div.card", { tabindex: -1 },
        tasks.length ? [
          tools(mission, tasks, plan, tasks.filter((task) => note(task) === "kept")),
          old && h("p.notice.flush", `This is version ${old.version} as it stood when version ${old.version + 1} replaced it.`),
          graph.view(tasks, { selected: chosen?.id, choose, matches, note, time, labels: labelsOf(old?.tasks ?? mission.tasks) }),
        ] : nothing),
      h("aside.card.padded", { class: chosen && "chosen", tabindex: -1, "aria-label": chosen ? "Task" : "Mission" },
        h("div.stack", { key: chosen ? `task ${chosen.id}` : "mission" },
          chosen ? aboutTask(mission, chosen, tasks, !old) : aboutMission(mission, journal))));
  };
}
