// One Mission. The service says how it stands, and its events say when to ask again.

import { h, redraw } from "../core/dom.js";
import { REASONS, capital, cost, elapsed, number, tokens } from "../core/format.js";
import { follow, watch } from "../core/live.js";
import { amended, route } from "../core/routes.js";
import { missionCards } from "../deciding/cards.js";
import { effectsTab } from "../deciding/effects.js";
import { Steering } from "../deciding/steering.js";
import { empty, loaded, prose, told } from "../parts/parts.js";
import { Journal, isPiece } from "./journal.js";
import { statusLabel } from "./list.js";
import { planTab } from "./plan.js";
import { artifactsTab, eventsTab } from "./records.js";
import { timelineTab } from "./timeline.js";
import { transcriptTab } from "./transcript.js";

const FRAME_MS = 100;
const SHORTFALLS = 10;

function figures(mission) {
  const planned = mission.tasks.filter((task) => !task.parent && task.status !== "superseded");
  const done = planned.filter((task) => ["completed", "skipped"].includes(task.status) && !task.shortfall);
  const figure = (value, name) => value && h("span", h("b", value), name);
  return [
    figure(planned.length > 0 && `${number(done.length)} of ${number(planned.length)}`, " Tasks done"),
    figure(elapsed(mission.created_at, mission.ended_at), ""),
    figure(tokens(mission.usage), " tokens"),
    cost(mission.usage) && h("span", "cost ", h("b", cost(mission.usage))),
  ];
}

function whyItWaits({ waiting_on: waiting, interactions }) {
  // An open Interaction has a card, which says more.
  if (!waiting || (waiting.reason === "person" && interactions.length)) return null;
  return h("p.notice.held",
    h("b", REASONS[waiting.reason] ?? "Waiting"),
    waiting.since && ` for ${elapsed(waiting.since)}`,
    waiting.detail && [": ", told(waiting.detail)]);
}

const shortfallNotice = ({ shortfalls, route }) =>
  shortfalls.length > 0 && h("section.notice.held", { "aria-label": "Shortfalls" },
    h("b", "Not everything was done"),
    shortfalls.slice(0, SHORTFALLS).map(({ task, detail }) => h("p", task && route !== "direct" && `Task ${task}: `, detail)),
    shortfalls.length > SHORTFALLS && h("p", `and ${number(shortfalls.length - SHORTFALLS)} more`));

const outcome = (title, kind, text) =>
  text && h("section.card.padded.stack.ending", { class: kind, "aria-label": title }, h("h2", title), prose(text));

export function missionPage(life, id, waiting) {
  const journal = new Journal();
  // No event says that a worker is missing, so a live Mission is also asked now and then.
  const mission = watch(life, `missions/${id}`, (value) => (!value?.ended_at || value.undoing) && 5000);
  const artifacts = watch(life, `missions/${id}/artifacts`);
  const temporal = watch(life, `missions/${id}/temporal`);
  const steering = new Steering(life, id, mission.refresh);
  const cards = missionCards(life, id, mission.refresh);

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
    timeline: (value) => timelineTab(value, journal),
    transcripts: transcriptTab(life, id, journal),
    effects: effectsTab(life, id),
    artifacts: (value) => artifactsTab(value, artifacts),
    events: eventsTab(journal),
  };

  function page(value) {
    const shown = Object.keys(tabs).find((name) => name === route().values.tab) ?? "plan";
    const counts = { effects: value.effects.length, artifacts: artifacts.value?.length };
    const tab = (name) =>
      h("a", { href: amended({ tab: name === "plan" ? null : name, rows: null }), "aria-current": name === shown ? "page" : null },
        capital(name), counts[name] > 0 && h("span.count", number(counts[name])));
    const url = temporal.value?.url;
    return [
      h("header.heading",
        h("div",
          h("h1", value.title || id),
          h("p.row.summary", h("span", { role: "status" }, statusLabel(value)), h("code", id), figures(value))),
        h("div.row", { tabindex: -1, role: "group", "aria-label": "Steering" }, steering.buttons(value))),
      steering.notices(value),
      whyItWaits(value),
      cards(value),
      shortfallNotice(value),
      outcome("Answer", value.shortfalls.length ? "held" : "good", value.answer),
      outcome("Error", "bad", value.error),
      h("nav.tabs.ruled", { "aria-label": "Mission" },
        Object.keys(tabs).map(tab),
        /^https?:/.test(url) && h("a.away", { href: url, target: "_blank", rel: "noreferrer" }, "Temporal UI", h("span", { "aria-hidden": true }, "↗"))),
      h("div.stack", { key: shown, tabindex: -1 }, tabs[shown](value)),
    ];
  }

  const missing = () => h("div.card", empty("There is no such Mission", told(mission.error.message), h("a", { href: "#/" }, "See the Missions")));
  return {
    title: () => mission.value?.title || id,
    view: () => h("div.page", mission.error?.status === 404 ? missing() : loaded(mission, page)),
  };
}
