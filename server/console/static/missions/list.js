// The org's Missions, newest first.

import { get, query } from "../core/api.js";
import { h } from "../core/dom.js";
import { REASONS, ago, capital, cost, elapsed, moment, tokens } from "../core/format.js";
import { watch } from "../core/live.js";
import { amend, amended, missionLink, route } from "../core/routes.js";
import { may } from "../core/session.js";
import { badge, empty, form, loaded, select, table } from "../parts/parts.js";

const PAGE = 25;
const STATUSES = ["running", "paused", "completed", "failed", "cancelled"];
const TYPED = ["user", "conversation", "app"];
const FILTERS = ["status", "waiting_on", ...TYPED];

export function pager(next) {
  const later = route().values.before;
  return (later || next) &&
    h("nav.row.end", { "aria-label": "Pages" },
      later && h("a.button", { href: amended({ before: null }) }, "Newest"),
      next && h("a.button", { href: amended({ before: next }) }, "Older"));
}

export function statusLabel({ status, waiting_on, needs_attention, shortfall_count }) {
  if (shortfall_count) return badge("waiting", "Completed with shortfalls");
  if (status !== "running") return badge(status);
  if (waiting_on) return badge("waiting", REASONS[waiting_on.reason] ?? "Waiting");
  return needs_attention ? badge("waiting", "Running, and needs a person") : badge(status);
}

const row = (mission, priced) =>
  h("tr", { key: mission.id },
    h("td.main",
      h("a.title", { href: missionLink(mission.id) }, mission.title || mission.id),
      h("small", [mission.id, mission.app, mission.user].filter(Boolean).join(" · "))),
    h("td.state", statusLabel(mission)),
    h("td.extra.muted", { title: moment(mission.created_at) }, ago(mission.created_at)),
    h("td.extra.figure", elapsed(mission.created_at, mission.ended_at)),
    h("td.extra.figure", tokens(mission.usage)),
    priced && h("td.extra.figure", cost(mission.usage)));

function filters(values) {
  const narrow = (changes) => amend({ ...changes, before: null });
  const typed = (elements) => narrow(Object.fromEntries(TYPED.map((name) => [name, elements[name].value.trim()])));
  const clear = ({ target: { form } }) => {
    for (const name of TYPED) form.elements[name].value = "";
    narrow(Object.fromEntries(FILTERS.map((name) => [name, null])));
  };
  return form("form.row.filters", typed,
    select("Status", values.status ?? "", [["", "Any status"], ...STATUSES.map((each) => [each, capital(each)])], (status) => narrow({ status })),
    select("Waiting on", values.waiting_on ?? "", [["", "Waiting or not"], ...Object.entries(REASONS)], (waiting_on) => narrow({ waiting_on })),
    TYPED.map((name) => h("input", { name, initial: values[name], "aria-label": capital(name), placeholder: capital(name) })),
    h("button", "Filter"),
    FILTERS.some((name) => values[name]) && h("button.plain", { type: "button", onclick: clear }, "Clear"));
}

function found({ missions, before }, values) {
  if (!missions.length) {
    const how = may("start") && h("a.button", { href: "#/new" }, "Start the first one");
    return [
      h("div.card", Object.keys(values).length
        ? empty("No Mission matches", "A user, a conversation and an App must be named in full.")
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
  const wanted = () => {
    const { values } = route();
    return query({ ...Object.fromEntries([...FILTERS, "before"].map((name) => [name, values[name]])), limit: PAGE });
  };
  let asked = wanted();
  const page = watch(life, () => get(`missions${(asked = wanted())}`, { signal: life }), 4000);

  function view() {
    const { values } = route();
    if (asked !== wanted()) page.refresh();
    return h("div.page",
      h("header.heading", h("h1", "Missions"), may("start") && h("a.button.primary", { href: "#/new" }, "New Mission")),
      filters(values),
      h("div.stack", { tabindex: -1 }, loaded(page, (value) => found(value, values))));
  }
  return { title: () => "Missions", view };
}
