// The org's trials: past Missions, run again on a candidate with nothing changed in the world.

import { h } from "../core/dom.js";
import { ago, moment, number } from "../core/format.js";
import { watch } from "../core/live.js";
import { badge, empty, loaded, table } from "../parts/parts.js";

const LISTED = 100;

export function candidateName({ app, code, release, channel, agents, model }) {
  const parts = [model && `model ${model}`, channel && `channel ${channel}`, ...agents, release && `release ${release.slice(0, 12)}`, code && "local code"];
  return `${app ?? "The App"} ${parts.some(Boolean) ? `with ${parts.filter(Boolean).join(", ")}` : "as it is now"}`;
}

export function trialStatus({ status, standing }) {
  if (status === "out_of_budget") return badge("waiting", "Out of budget");
  return status === "running" && standing ? badge("running", "Shadowing") : badge(status);
}

const row = (trial) =>
  h("tr", { key: trial.id },
    h("td.main", h("a.title", { href: `#/trials/${trial.id}` }, candidateName(trial.candidate)), h("small", [trial.id, trial.dataset].filter(Boolean).join(" · "))),
    h("td", trialStatus(trial)),
    h("td.figure.extra", `${number(trial.done)} of ${number(trial.cases)}`),
    h("td.figure", number(trial.different)),
    h("td.extra.muted", { title: moment(trial.created_at) }, ago(trial.created_at)));

export function trialsPage(life) {
  const trials = watch(life, `trials?limit=${LISTED}`, 5000);
  const list = (all) =>
    all.length
      ? [
          table("Trials", ["Candidate", "Status", ["Cases done", "figure extra"], ["Different", "figure"], ["Started", "extra"]], all.map(row)),
          all.length === LISTED && h("p.muted", `These are the latest ${LISTED}.`),
        ]
      : h("div.card", empty("No trials", "When your developers try a change before it goes live, its report appears here."));
  const view = () =>
    h("div.page",
      h("header.heading", h("div", h("h1", "Trials"), h("p.muted", "Past Missions, run again on a candidate. A trial changes nothing in the world."))),
      loaded(trials, list));
  return { title: () => "Trials", view };
}
