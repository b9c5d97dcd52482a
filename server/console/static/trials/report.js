// A trial's report: how many cases differ, what the candidate costs, and each original beside its trial.

import { get, post, query } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital, cost, count, moment, number } from "../core/format.js";
import { watch } from "../core/live.js";
import { amend, amended, route } from "../core/routes.js";
import { may } from "../core/session.js";
import { waitNotice } from "../missions/waits.js";
import { ask } from "../parts/overlays.js";
import { empty, loaded, mark, table, told } from "../parts/parts.js";
import { FINDINGS, caseView, modelLabelled } from "./case.js";
import { candidateName, trialStatus } from "./list.js";

const PAGE = 20;
const DIRECTIONS = { higher: "Higher", lower: "Lower", equal: "Equal", unclear: "Cannot tell", too_few: "Too few to tell", not_compared: "A trial runs no tools" };

/** Rounded outwards, since "0% to 0%" would claim a proof. */
const range = (low, high) => `${Math.floor(100 * low)}% to ${Math.ceil(100 * high)}%`;

const rateView = (name, { count: many, of, low, high }) =>
  h("div.card.padded", h("dt", name), h("dd", h("b", `${number(many)} of ${number(of)}`), of > 0 && h("small", `${range(low, high)} of such Missions`)));

function measures(report) {
  const row = (name, { original, trial, low, high, direction }, written) => {
    const [value, signed] = [(amount) => (amount === null ? "Unknown" : written(amount)), (amount) => `${amount < 0 ? "−" : "+"}${written(Math.abs(amount))}`];
    return h("tr",
      h("td.main", name),
      h("td.figure", value(original)),
      h("td.figure", value(trial)),
      h("td", DIRECTIONS[direction], low !== null && direction !== "equal" && h("small.range", `${signed(low)} to ${signed(high)}`)));
  };
  return table("Means", ["Mean of a case", ["Original", "figure"], ["Candidate", "figure"], "Difference"], [
    row("Cost", report.cost, (amount) => cost({ cost: amount })),
    row("Tokens", report.tokens, (amount) => number(Math.round(amount))),
    row("Time", report.seconds, (seconds) => `${seconds.toFixed(1)}s`),
    report.scores.map((score) =>
      row([score.name, " ", modelLabelled(score), score.unscored > 0 && h("small", ` ${number(score.unscored)} not scored`)], score, (amount) => amount.toFixed(2))),
  ]);
}

function tools({ tools: all }) {
  const row = ({ tool, added, dropped, changed, not_reached: unreached }) =>
    h("tr", h("td.main", h("code", tool)), [added, dropped, changed, unreached].map((many) => h("td.figure", { class: !many && "muted" }, number(many))));
  const headings = ["Effects of", ...["Added", "Dropped", "Changed", "Not reached"].map((name) => [name, "figure"])];
  return all.length ? table("Effects that differ", headings, all.map(row)) : h("div.card", empty("No effect differs"));
}

function cases(report) {
  const { finding, offset } = report.asked;
  const all = finding ? report[finding].count : report.trial.done;
  const chip = ([name, [state]]) =>
    h("button.chip", { key: name, "aria-pressed": name === finding, onclick: () => amend({ finding: name === finding ? null : name, from: null }) },
      mark(state), `${number(report[name].count)} ${name}`);
  const step = (label, to) => h("a.button", { key: label, href: amended({ from: to }) }, label);
  return [
    h("div.row.spread",
      h("div.row", { role: "group", "aria-label": "Findings" }, Object.entries(FINDINGS).map(chip)),
      report.trial.done > 0 && h("small", "Each range above is a 95% interval.")),
    report.cases.length ? report.cases.map(caseView) : h("div.card", empty(report.trial.done ? "No such case" : "No case is done yet")),
    all > PAGE && h("nav.row.end", { "aria-label": "Pages" },
      offset > 0 && step("Previous", Math.max(0, offset - PAGE)),
      offset + PAGE < all && step("Next", offset + PAGE)),
  ];
}

function spent({ spent: { cost: priced, tokens, unpriced_calls: unpriced } }) {
  const without = unpriced > 0 && ` and ${count(unpriced, "call")} with no price`;
  return [h("span", h("b", number(tokens)), " tokens"), priced !== null && h("span", "cost ", h("b", cost({ cost: priced })), without)];
}

export function trialPage(life, id) {
  const chosen = () => {
    const { finding, from } = route().values;
    return { finding: Object.hasOwn(FINDINGS, finding) ? finding : null, offset: Math.max(0, parseInt(from) || 0) };
  };
  const report = watch(life, async () => {
    const asked = chosen();
    return { ...(await get(`trials/${id}/report${query({ ...asked, limit: PAGE })}`, { signal: life })), asked };
  }, (value) => !value?.trial.ended_at && 3000);

  const cancel = () =>
    ask({
      title: "Cancel this trial?",
      about: "No more of its cases run. The report keeps those that are done.",
      button: "Cancel the trial",
      danger: true,
      send: () => post(`trials/${id}/cancel`).finally(report.refresh),
    });

  function page(value) {
    const { trial, notes } = value;
    return [
      h("header.heading",
        h("div",
          h("h1", `Trial: ${candidateName(trial.candidate)}`),
          h("p.row.summary",
            h("span", { role: "status" }, trialStatus(trial)),
            h("code", id),
            h("span", h("b", `${number(trial.done)} of ${number(trial.cases)}`), " cases done"),
            spent(trial),
            h("span", moment(trial.created_at)))),
        trial.status === "running" && may("start") && h("button", { onclick: cancel }, "Cancel")),
      waitNotice(trial),
      notes.length > 0 && h("section.notice.held", { "aria-label": "Notes" }, notes.map((note) => h("p", told(capital(note))))),
      trial.done > 0 && [
        h("dl.figures",
          rateView("Different effects or status", value.different),
          rateView("Newly failed", value.newly_failed),
          rateView("Newly completed", value.newly_completed),
          rateView("Other answer", value.changed_answers)),
        h("div.halves", tools(value), measures(value)),
      ],
      cases(value),
    ];
  }

  function view() {
    report.refreshOn(JSON.stringify(chosen()));
    const missing = () => h("div.card", empty("There is no such trial", "It may have been deleted.", h("a", { href: "#/trials" }, "See the trials")));
    return h("div.page", report.error?.status === 404 ? missing() : loaded(report, page));
  }
  return { title: () => "Trial", view };
}
