// One case of a trial: the original on the left, and what the candidate made of it on the right.

import { h } from "../core/dom.js";
import { clip, cost, duration, tokens } from "../core/format.js";
import { missionLink } from "../core/routes.js";
import { argumentList } from "../parts/arguments.js";
import { badge, told } from "../parts/parts.js";
import { resultView } from "../reading/result.js";

export const FINDINGS = { different: ["unknown", "Different"], incomplete: ["skipped", "Incomplete"], same: ["completed", "Same"] };
const DIFFERENCES = {
  added: ["Only the candidate calls ", "It made no such call"],
  dropped: ["Only the original called ", "It would make no such call"],
  changed: ["Other arguments for ", ""],
  not_reached: ["The trial stopped before ", "It did not get this far"],
};

export const modelLabelled = (score) => score.by_model && h("span.count", { title: "A model gave these scores" }, "model-labelled");

/** A heading, and beneath it both sides. On a narrow screen, each side says which it is. */
const pair = (title, original, trial) =>
  h("div.pair",
    title && h("h3", title),
    h("div", h("b.side", "Original"), original),
    h("div", h("b.side", "Candidate"), trial));

function differenceView({ kind, tool, original, trial, fields, had_failed: hadFailed }) {
  const [title, lack] = DIFFERENCES[kind];
  const only = (values, keeps) => Object.entries(values).filter(([name]) => keeps(kind !== "changed" || fields.includes(name)));
  const list = (entries) => entries.length > 0 && argumentList(Object.fromEntries(entries));
  const side = (values, tone) =>
    values ? [h("div.differs", { class: tone }, list(only(values, (differs) => differs)) || "No such argument"), list(only(values, (differs) => !differs))] : h("p.muted", lack);
  return pair([title, h("code", tool), kind === "changed" && `: ${fields.join(", ")}`], [side(original, "bad"), hadFailed && h("p.muted", "That call failed, and changed nothing.")], side(trial, "busy"));
}

function standing(run) {
  if (!run) return h("p.muted", "It was never run, or has been deleted.");
  return h("p.row.summary",
    run.stop ? badge("skipped", "Stopped") : badge(run.status),
    h("span", duration(run.seconds * 1000)),
    tokens(run.usage) && h("span", `${tokens(run.usage)} tokens`),
    cost(run.usage) && h("span", `cost ${cost(run.usage)}`),
    run.mission && h("a.quiet", { href: missionLink(run.mission) }, "Open"));
}

function ending(run, name) {
  if (run?.answer) return resultView(name, run.answer, { folds: true });
  const why = run?.stop?.detail ?? run?.error;
  return why && h("div.prose.muted", told(why));
}

const scoreView = ({ value, note }) => h("p", h("b", value === null ? "No score" : value.toFixed(2)), note && h("span.muted", ` ${note}`));

export function caseView({ id, finding, note, effects, original, trial, scores }) {
  const request = clip((original ?? trial)?.request ?? id, 300);
  return h("article.card.case", { key: id, "aria-label": request },
    h("header.row", badge(...FINDINGS[finding]), h("h2", request)),
    note && h("p.notice.flush", told(note)),
    h("div.sides", pair(null, standing(original), standing(trial))),
    effects.map(differenceView),
    (original || trial) && pair("Answer", ending(original, `${id}-original`), ending(trial, `${id}-candidate`)),
    scores.map((score) => pair([score.name, " ", modelLabelled(score)], scoreView(score.original), scoreView(score.trial))));
}
