// The org's Missions, newest first.

import { get, query } from "../core/api.js";
import { h } from "../core/dom.js";
import { newId } from "../core/drafts.js";
import { REASONS, ago, capital, cost, elapsed, moment, tokens } from "../core/format.js";
import { watchFiltered } from "../core/live.js";
import { amend, amended, go, missionLink, route } from "../core/routes.js";
import { may } from "../core/session.js";
import { DATES, filterForm, period } from "../parts/filters.js";
import { badge, empty, loaded, table } from "../parts/parts.js";

const PAGE = 25;
const STATUSES = ["running", "paused", "completed", "failed", "cancelled"];
const FELL_SHORT = "Completed with shortfalls";
const FIELDS = [
  { name: "search", label: "Words in the request or the answer", type: "search" },
  { name: "status", label: "Status", options: [["", "Any"], ...STATUSES.map((each) => [each, capital(each)]), ["fell_short", FELL_SHORT]] },
  { name: "waiting_on", label: "Waiting on", options: [["", "Any"], ...Object.entries(REASONS)] },
  { name: "user_contains", label: "User" },
  { name: "app", label: "App" },
  ...DATES,
];
// Other pages link to the list with these.
const LINKED = { conversation: "In the conversation", schedule: "Started by the schedule" };

export function pager(next) {
  const later = route().values.before;
  return (later || next) &&
    h("nav.row.end", { "aria-label": "Pages" },
      later && h("a.button", { href: amended({ before: null }) }, "Newest"),
      next && h("a.button", { href: amended({ before: next }) }, "Older"));
}

export function statusLabel({ status, waiting_on, needs_attention, shortfall_count }) {
  if (shortfall_count) return badge("waiting", FELL_SHORT);
  if (status !== "running") return badge(status);
  if (waiting_on) return badge("waiting", REASONS[waiting_on.reason] ?? "Waiting");
  return needs_attention ? badge("waiting", "Running, and needs a person") : badge(status);
}

const row = (mission, priced) =>
  h("tr", { key: mission.id },
    h("td.main",
      h("a.title", { href: missionLink(mission.id) }, mission.title || mission.id),
      h("small", [mission.id, mission.app, mission.user].filter(Boolean).join(" · "))),
    h("td.state", statusLabel(mission), mission.waiting_on?.until && h("div", h("small", `until ${moment(mission.waiting_on.until)}`))),
    h("td.extra.muted", { title: moment(mission.created_at) }, ago(mission.created_at)),
    h("td.extra.figure", elapsed(mission.created_at, mission.ended_at)),
    h("td.extra.figure", tokens(mission.usage)),
    priced && h("td.extra.figure", cost(mission.usage)));

function fixedFilters(values) {
  const chip = ([name, label]) =>
    values[name] && h("button.chip", { key: name, title: "Remove this filter", onclick: () => amend({ [name]: null, before: null }) },
      h("span.cut", `${label} ${values[name]}`), h("span", { "aria-hidden": true }, "×"));
  return h("div.row", { tabindex: -1 }, Object.entries(LINKED).map(chip));
}

/** The service's query for what the address asks. */
function wanted() {
  const { search, status, waiting_on, user_contains, app, conversation, schedule, before } = route().values;
  const outcome = status === "fell_short" ? { with_shortfalls: true } : { status };
  const days = period();
  return query({ search, ...outcome, waiting_on, user_contains, app, conversation, schedule, ...days, before: before ?? days.before, limit: PAGE });
}

function found({ missions, before }, values) {
  if (!missions.length) {
    const how = may("start") && h("a.button", { href: "#/new" }, "Start the first one");
    return [
      h("div.card", Object.keys(values).length
        ? empty("No Mission matches", "A match has all the words, each of them whole. An App must be named in full.")
        : empty("No Missions yet", "A Mission is one request, from its plan to its answer.", how)),
      pager(null),
    ];
  }
  const priced = missions.some((mission) => cost(mission.usage));
  const figures = ["Time", "Tokens", ...(priced ? ["Cost"] : [])].map((name) => [name, "extra figure"]);
  return [
    table("Missions", ["Mission", "Status", ["Started", "extra"], ...figures], missions.map((each) => row(each, priced))),
    pager(before),
  ];
}

export function listPage(life) {
  const filters = filterForm(FIELDS, ["before"]);
  const page = watchFiltered(life, wanted, (asked) => get(`missions${asked}`, { signal: life }), 4000);

  function view() {
    const { values } = route();
    return h("div.page",
      h("header.heading",
        h("h1", "Missions"),
        may("start") && h("div.row",
          h("button", { onclick: () => go(`#/conversations/${newId().replace("m-", "chat-")}`) }, "New conversation"),
          h("a.button.primary", { href: "#/new" }, "New Mission"))),
      filters(),
      fixedFilters(values),
      h("div.stack", { tabindex: -1 }, loaded(page.look(), (value) => found(value, values))));
  }
  return { title: () => "Missions", view };
}
