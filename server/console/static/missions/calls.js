// The Model calls tab: every call of a Mission, and for one of them what was sent, left out and returned.

import { saveBlob } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, clock, cost, count, moment, number, words } from "../core/format.js";
import { watch } from "../core/live.js";
import { amended, missionLink, route } from "../core/routes.js";
import { argumentList } from "../parts/arguments.js";
import { badge, empty, facts, loaded, prose, table, told } from "../parts/parts.js";
import { asJson } from "../reading/markdown.js";
import { messageView } from "./messages.js";
import { paged } from "./records.js";

const PURPOSES = {
  route: "Router",
  plan: "Planner",
  task: "Agent",
  evaluate: "Evaluator",
  aggregate: "Final answer",
  select: "Choice of agent",
  compact: "Compaction",
  critique: "Critic",
  classify: "Reading a message",
};

export const purposeOf = ({ operation }) => PURPOSES[operation] ?? capital(words(operation));

const isAnswered = ({ usage, error }) => usage.model_calls > 0 && !error;

function outcome(call, mission) {
  if (call.error) return badge("failed", "No usable reply");
  if (!isAnswered(call)) return mission.ended_at ? badge("cancelled", "Cut off") : badge("running", "Writing");
  return badge("completed", call.tries > 1 ? `Replied on try ${call.tries}` : "Replied");
}

const taskLink = ({ id }, { task, attempt }) =>
  task && h("a.quiet", { href: missionLink(id, { tab: "transcripts", task, attempt }) }, task, attempt > 1 && `, attempt ${attempt}`);

function callList(mission, calls) {
  if (!calls.length) return h("div.card", empty("No model call yet", "Each is listed here once the model has begun to reply."));
  const priced = calls.some((call) => cost(call.usage));
  const row = (call) =>
    h("tr", { key: call.number },
      h("td.main", h("div.row", h("a", { href: amended({ call: call.number }) }, `${call.number}. ${purposeOf(call)}`), taskLink(mission, call))),
      h("td.extra.muted", call.model),
      h("td", outcome(call, mission)),
      h("td.figure", number(call.usage.input_tokens)),
      h("td.figure.extra", number(call.usage.output_tokens)),
      priced && h("td.figure.extra", cost(call.usage)),
      h("td.muted.extra", { title: moment(call.time) }, clock(call.time)));
  const headings = ["Call", ["Model", "extra"], "Outcome", ["Tokens in", "figure"], ["Out", "figure extra"]];
  return paged(calls, (some) => table("Model calls", [...headings, ...(priced ? [["Cost", "figure extra"]] : []), ["Time", "extra"]], some.map(row)));
}

const part = (title, ...content) => h("section.card", { "aria-label": title }, h("h2.tools", title), content);

function returned({ reply, error }) {
  if (!reply) return h("p.padded", error ? told(error) : "Nothing has been recorded.");
  const { text = "", calls = [], reasoning = {}, truncated } = reply;
  const message = { ...reasoning, role: "assistant", content: asJson(text) ?? text, tool_calls: calls.map((call) => ({ function: call })) };
  return [
    truncated && h("p.notice.held.flush", "The reply ran into the limit on its length, and was cut off."),
    text || calls.length ? h("ol.bare", messageView({ message })) : h("p.padded", "The reply was empty."),
  ];
}

function sent({ messages, tools = [], ...options }) {
  const tool = ({ function: { name, description, parameters } }) =>
    h("details", h("summary", h("code", name)), h("div.stack", description && prose(description), h("div.prose.code.muted", JSON.stringify(parameters, null, 2))));
  return [
    h("ol.bare", messages.map((message) => messageView({ message }, { open: true }))),
    tools.length > 0 && h("div.message", h("h3", count(tools.length, "tool")), h("div", tools.map(tool))),
    Object.keys(options).length > 0 && h("div.message", h("h3", "Options"), h("details", h("summary", Object.keys(options).join(", ")), argumentList(options))),
  ];
}

function details(mission, call) {
  const { usage, left_out: leftOut } = call;
  const save = () => saveBlob(JSON.stringify(call, null, 2), `${mission.id}-call-${call.number}.json`);
  return h("div.split.call-record",
    h("div.stack",
      part("Returned", returned(call)),
      part("Left out", leftOut.length ? h("ul.padded", leftOut.map((each) => h("li", h("b", capital(each.part)), ": ", each.reason))) : h("p.padded.muted", "Nothing was left out.")),
      part("Sent", sent(call.request))),
    h("aside.card.padded.stack", { "aria-label": "Model call" },
      h("h2", `${call.number}. ${purposeOf(call)}`),
      outcome(call, mission),
      facts({
        Task: taskLink(mission, call),
        Model: call.profile === "default" ? call.model : `${call.model} (${call.profile})`,
        Time: moment(call.time),
        "Tokens in": `${number(usage.input_tokens)}${usage.cached_tokens ? ` (${number(usage.cached_tokens)} cached)` : ""}`,
        "Tokens out": number(usage.output_tokens),
        Window: `${number(call.window)} tokens`,
        Cost: cost(usage),
      }),
      h("div.row", h("button", { onclick: save }, "Download"))));
}

export function callsTab(life, id, journal) {
  let [calls, open] = [null, null];

  function opened(call) {
    if (open?.number !== call.number) {
      open?.life.abort();
      const own = new AbortController();
      open = { number: call.number, life: own, record: watch(AbortSignal.any([life, own.signal]), `missions/${id}/calls/${call.number}`) };
    }
    open.record.refreshOn(JSON.stringify(call));
    return open.record;
  }

  return (mission) => {
    calls ??= watch(life, `missions/${id}/calls`);
    calls.refreshOn(`${journal.callNews} ${mission.ended_at}`);
    return loaded(calls, (all) => {
      const index = all.findIndex((call) => String(call.number) === route().values.call);
      if (index < 0) return callList(mission, all);
      const step = (to, label) => to && h("a.button", { key: label, href: amended({ call: to.number }) }, label);
      return [
        h("nav.row", { "aria-label": "Model calls" }, h("a.button", { href: amended({ call: null }) }, "All calls"), step(all[index - 1], "Previous"), step(all[index + 1], "Next")),
        loaded(opened(all[index]), (call) => details(mission, call)),
      ];
    });
  };
}
