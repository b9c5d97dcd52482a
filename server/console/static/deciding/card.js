// An Interaction as a card: what is asked, what a decision needs, and what became of it.

import { h } from "../core/dom.js";
import { clip, count, instant, moment, waited } from "../core/format.js";
import { missionLink } from "../core/routes.js";
import { forPerson, withLocalTimes } from "../core/wording.js";
import { KINDS } from "../kinds.js"; // The server writes this module.
import { changeList, hidesSomething } from "../parts/arguments.js";
import { badge, mark, prose } from "../parts/parts.js";
import { markdown } from "../reading/markdown.js";
import { controls, nameOf } from "./controls.js";
import { callArguments, decidedBy, statusBadge, taskLink } from "./effect.js";

const PLAN_SHOWN = 8;

function stateOf({ status, answer }) {
  if (status === "withdrawn") return "cancelled";
  if (!answer?.applied) return "waiting";
  return answer.declines ? "denied" : "completed";
}

function verdict({ kind, status, answer }) {
  if (status === "withdrawn") return "This no longer needs an answer, because its Mission has moved on or ended.";
  if (answer.expired && answer.declines) return "Nobody answered in time, so it did not go ahead.";
  const outcome = KINDS[kind].options.find(({ word }) => word === answer.choice)?.outcome ?? "Answered";
  if (answer.expired) return `${outcome} by default, since nobody answered in time.`;
  return `${answer.arguments ? "Edited and approved" : outcome} by ${answer.by ?? "somebody unnamed"}`;
}

function outcome({ item, cameSecond }) {
  const answer = item.status === "answered" ? item.answer : null;
  return h("div.outcome", { role: "status" },
    h("p", h("b", verdict(item)), answer?.time && h("span.muted", ` · ${instant(answer.time)}`)),
    answer?.text && h("div.prose", answer.text),
    answer?.arguments && changeList(item.arguments, answer.arguments),
    cameSecond && answer && h("p.notice.held", "That answer came first, so the one that you just gave changed nothing."),
    answer && !answer.applied && h("p.muted", "It takes effect when a worker picks it up."));
}

// What a model asks is its own words. The other prompts are Perdure's.
const promptOf = ({ kind, prompt }) => (kind === "question" || kind === "review" ? prompt : forPerson(prompt));

function question(item) {
  const { kind, tool, why } = item;
  if (why == null) return kind === "question" ? h("div.asks", markdown(item.prompt)) : h("div.prose.asks", promptOf(item));
  if (item.status === "answered" && item.answer.arguments) return h("p.asks", "The call of ", h("code", tool), ", as it was edited:");
  // The prompt has the arguments again, but cut short.
  const [start, end] = KINDS[kind].takes_arguments ? ["Run ", " with these arguments?"] : ["Did this call of ", " take effect?"];
  return h("p.asks", start, h("code", tool), end);
}

const earlierCall = (call) =>
  h("li.stack",
    h("p.row", statusBadge(call), h("code", call.tool), instant(call.time), h("a", { href: missionLink(call.mission, { tab: "effects" }) }, call.mission)),
    call.arguments ? callArguments(call.arguments) : h("p", "It was made for another user."),
    call.result && h("div.prose", `It returned: ${clip(call.result, 300)}`),
    call.approval && h("p", decidedBy(call.approval)));

const earlierCalls = (calls) =>
  calls.length > 0 && h("section.notice.held.stack", { "aria-label": "Earlier calls" },
    h("b", `This may repeat ${calls.length > 1 ? "these earlier calls" : "an earlier call"}`),
    h("ul.bare.stack", calls.map(earlierCall)));

function plannedTask({ id, title, instruction, status, depends_on: needs, agent, for_each: forEach, writes }) {
  const facts = [
    status !== "pending" && `Kept: ${status}`,
    agent && `By ${agent}`,
    needs.length > 0 && `After ${needs.join(", ")}`,
    forEach && `Once for each item of ${forEach}`,
    writes.length > 0 && `Changes ${writes.join(", ")}`,
  ];
  return h("li", h("code", id), prose(instruction ?? title, 400), h("small", facts.filter(Boolean).join(" · ")));
}

function plan(tasks) {
  const [first, rest] = [tasks.slice(0, PLAN_SHOWN), tasks.slice(PLAN_SHOWN)];
  return tasks.length > 0 && h("section.planned", { "aria-label": "Tasks of the plan" },
    h("ol", first.map(plannedTask)),
    rest.length > 0 && h("details", h("summary", count(rest.length, "more Task")), h("ol", { start: PLAN_SHOWN + 1 }, rest.map(plannedTask))));
}

const context = (item, named) =>
  h("p.row.about",
    named && item.user && h("span", "For ", h("b", item.user)),
    named && item.app && h("span", `App ${item.app}`),
    item.task && taskLink(item.mission, item.task));

function holdUps({ status, paused, has_worker: hasWorker }) {
  return status !== "withdrawn" && [paused && badge("paused", "The Mission is paused"), !hasWorker && badge("waiting", "No worker serves it")];
}

const finalArguments = (item) => (item.status === "answered" && item.answer.arguments) || item.arguments;

/** Enough to tell one folded card from another. */
const gist = (item) =>
  item.tool ? h("code.cut", `${item.tool} ${clip(JSON.stringify(finalArguments(item) ?? {}), 200)}`) : h("span.cut", clip(promptOf(item), 200));

/** A short request is its own title, which must then not be cut. A longer one is quoted below its title. */
const isTitleWhole = ({ request, title }) => request === title;

function body(card, named) {
  const { item, isOpen } = card;
  const values = finalArguments(item);
  return [
    context(item, named),
    named && !isTitleWhole(item) && h("blockquote", { "aria-label": "Request" }, prose(item.request, 600)),
    question(item),
    values && callArguments(values),
    values && hidesSomething(values) &&
      h("p.notice.held", "These arguments hold invisible characters, shown here by their codes. The tool gets them as they are."),
    earlierCalls(item.earlier),
    item.why && h("div.prose", withLocalTimes(item.why)),
    plan(item.plan),
    isOpen && item.refused_edit && !card.action.error && h("p.notice.held", `The last edit was refused: ${item.refused_edit}`),
    isOpen && item.expires_at && h("p.muted", `On ${moment(item.expires_at)} it takes the answer “${item.default}”.`),
  ];
}

/** A card that is `named` says whose it is, for a page that shows those of many Missions. */
export function cardView(card, { named = false } = {}) {
  const { item, isOpen, folded } = card;
  const { title } = KINDS[item.kind];
  return h("article.card.interaction", { key: nameOf(item), class: !isOpen && (folded ? "settled folded" : "settled"), tabindex: -1, "aria-label": title },
    h("header.row",
      mark(stateOf(item)),
      h("h2", title),
      named && h(isTitleWhole(item) ? "a.request" : "a.cut", { href: missionLink(item.mission) }, item.title || item.mission),
      folded && gist(item),
      h("span.row.standing",
        !folded && holdUps(item),
        isOpen && h("time", { datetime: item.asked_at, title: `Asked ${instant(item.asked_at)}` }, `Waiting for ${waited(item.asked_at)}`))),
    !folded && body(card, named),
    isOpen ? controls(card) : outcome(card),
    folded && h("details", h("summary", "Details"), h("div.stack", body(card, named))),
    card.action.problem());
}
