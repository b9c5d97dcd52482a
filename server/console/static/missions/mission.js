// One Mission. The service says how it stands, and its events say when to ask again.

import { h, redraw } from "../core/dom.js";
import { cost, elapsed, number, tokens } from "../core/format.js";
import { follow, watch } from "../core/live.js";
import { amended, missionLink, route } from "../core/routes.js";
import { may } from "../core/session.js";
import { missionCards } from "../deciding/cards.js";
import { effectsTab } from "../deciding/effects.js";
import { Steering } from "../deciding/steering.js";
import { empty, loaded, told } from "../parts/parts.js";
import { Previews } from "../reading/preview.js";
import { resultView } from "../reading/result.js";
import { callsTab } from "./calls.js";
import { fannedOut, itemsTab } from "./items.js";
import { Journal, isPiece } from "./journal.js";
import { statusLabel } from "./list.js";
import { planTab } from "./plan.js";
import { progressOf } from "./progress.js";
import { artifactsTab, eventsTab } from "./records.js";
import { shortfallNotice } from "./shortfalls.js";
import { timelineTab } from "./timeline.js";
import { transcriptTab } from "./transcript.js";
import { waitNotice } from "./waits.js";

const FRAME_MS = 100;
const FILES = 8;
const TABS = {
  plan: "Plan",
  items: "Items",
  timeline: "Timeline",
  transcripts: "Transcripts",
  calls: "Model calls",
  effects: "Effects",
  artifacts: "Artifacts",
  events: "Events",
};

function figures(mission) {
  const { done, all } = progressOf(mission);
  const figure = (value, name) => value && h("span", h("b", value), name);
  return [
    figure(all > 0 && `${number(done)} of ${number(all)}`, " Tasks done"),
    figure(elapsed(mission.created_at, mission.ended_at), " in all"),
    figure(tokens(mission.usage), " tokens"),
    cost(mission.usage) && h("span", "cost ", h("b", cost(mission.usage))),
  ];
}

const ending = (title, kind, ...content) =>
  h("section.card.padded.stack.ending", { class: kind, "aria-label": title }, h("h2", title), content);

function answerView({ id, answer, shortfalls }, artifacts, previews) {
  const made = (artifacts ?? []).filter(({ kind }) => kind === "output" || kind === "file");
  return ending("Answer", shortfalls.length ? "held" : "good",
    resultView(id, answer, { folds: true }),
    made.length > 0 && h("div.row",
      made.slice(0, FILES).map(({ name }) => previews.button(id, name)),
      made.length > FILES && h("a.quiet", { href: amended({ tab: "artifacts" }) }, `${number(made.length - FILES)} more`)));
}

/** Its answer and its transcripts read as if its calls had been made. */
const trialNotice = ({ trial, trial_of: original }) =>
  trial && h("p.notice.busy",
    h("b", "This is part of a trial, and changed nothing in the world. "),
    h("a", { href: `#/trials/${trial}` }, "See the report"),
    original && [", or ", h("a", { href: missionLink(original) }, "the original Mission")], ".");

export function missionPage(life, id, waiting) {
  const journal = new Journal();
  // No event says that a worker is missing, so a live Mission is also asked now and then.
  const mission = watch(life, `missions/${id}`, (value) => (!value?.ended_at || value.undoing) && 5000);
  const artifacts = watch(life, `missions/${id}/artifacts`);
  const temporal = watch(life, `missions/${id}/temporal`);
  const steering = new Steering(life, id, mission.refresh);
  const cards = missionCards(life, id, mission.refresh);
  const previews = new Previews(life);

  let frame = null;
  follow(life, id, (events) => {
    for (const event of events) journal.hear(event);
    const has = (...starts) => events.some(({ type }) => starts.some((start) => type.startsWith(start)));
    if (!events.every(isPiece)) mission.refresh();
    if (has("artifact.", "mission.", "task.completed")) artifacts.refresh();
    if (has("interaction.")) waiting.refresh();
    frame ??= setTimeout(() => {
      frame = null;
      redraw();
    }, FRAME_MS);
  });
  const ticking = setInterval(() => mission.value?.ended_at || document.hidden || redraw(), 1000);
  life.addEventListener("abort", () => clearInterval(ticking));

  const tabs = {
    plan: planTab(journal, steering),
    items: itemsTab(journal),
    timeline: (value) => timelineTab(value, journal),
    transcripts: transcriptTab(life, id, journal),
    calls: callsTab(life, id, journal),
    effects: effectsTab(life, id),
    artifacts: (value) => artifactsTab(value, artifacts, previews),
    events: eventsTab(journal),
  };

  function page(value) {
    const offered = Object.keys(TABS).filter((name) => name !== "items" || fannedOut(value).length);
    const shown = offered.find((name) => name === route().values.tab) ?? "plan";
    const counts = { effects: value.effects.length, artifacts: artifacts.value?.length };
    const tab = (name) =>
      h("a", { href: amended({ tab: name === "plan" ? null : name, rows: null, call: null }), "aria-current": name === shown ? "page" : null },
        TABS[name], counts[name] > 0 && h("span.count", number(counts[name])));
    const url = temporal.value?.url;
    return [
      h("header.heading",
        h("div",
          h("h1", value.title || id),
          h("p.row.summary", h("span", { role: "status" }, statusLabel(value)), h("code", id), figures(value))),
        !value.trial && h("div.row", { tabindex: -1, role: "group", "aria-label": "Steering" },
          value.ended_at && may("start") && h("a.button", { href: `#/conversations/${value.conversation}` }, "Follow up"),
          steering.buttons(value))),
      trialNotice(value),
      steering.notices(value),
      waitNotice(value),
      cards(value),
      shortfallNotice(value),
      value.answer && answerView(value, artifacts.value, previews),
      value.error && ending("Error", "bad", h("div.prose", told(value.error))),
      h("nav.tabs.ruled", { "aria-label": "Mission" },
        offered.map(tab),
        /^https?:/.test(url) && h("a.away", { href: url, target: "_blank", rel: "noreferrer" }, "Temporal UI", h("span", { "aria-hidden": true }, "↗"))),
      h("div.stack", { key: shown, tabindex: -1 }, tabs[shown](value)),
    ];
  }

  const missing = () => h("div.card", empty("There is no such Mission", "It may have been deleted, or belong to another org.", h("a", { href: "#/" }, "See the Missions")));
  return {
    title: () => mission.value?.title || id,
    view: () => h("div.page", mission.error?.status === 404 ? missing() : loaded(mission, page), previews.view()),
  };
}
