// The Missions that wait for the world: for an event, a time or a workflow.

import { get, query } from "../core/api.js";
import { h } from "../core/dom.js";
import { duration, elapsed, moment } from "../core/format.js";
import { watch } from "../core/live.js";
import { missionLink, route } from "../core/routes.js";
import { pager } from "../missions/list.js";
import { eventButton } from "../missions/waits.js";
import { empty, loaded, table } from "../parts/parts.js";

const PAGE = 25;
const KINDS = {
  event: { tab: "For an event", named: "Event", until: "Gives up", none: "No Mission waits for an event" },
  timer: { tab: "For a time", until: "Wakes", none: "No Mission is asleep" },
  workflow: { tab: "For a workflow", named: "Workflow", none: "No Mission waits for a workflow" },
};

function deadline(until) {
  if (!until) return "Never";
  const left = Date.parse(until) - Date.now();
  return [moment(until), h("div", h("small", left > 0 ? `in ${duration(left)}` : "due now"))];
}

function found({ missions, before, reason }) {
  const kind = KINDS[reason];
  const row = ({ id, title, user, waiting_on: { name, since, until } }) =>
    h("tr", { key: id },
      h("td.main", h("a.title", { href: missionLink(id) }, title || id), h("small", [id, user].filter(Boolean).join(" · "))),
      kind.named && h("td.named", h("code", name)),
      h("td.extra.figure", elapsed(since)),
      kind.until && h("td.state", deadline(until)),
      reason === "event" && h("td.extra", eventButton(id, name)));
  const headings = ["Mission", kind.named, ["Has waited", "extra figure"], kind.until, reason === "event" && [h("span.unseen", "Action"), "extra"]];
  return [
    missions.length ? table(kind.tab, headings.filter(Boolean), missions.map(row)) : h("div.card", empty(kind.none)),
    pager(before),
  ];
}

export function waitingPage(life) {
  const chosen = () => Object.keys(KINDS).find((each) => each === route().values.for) ?? "event";
  const wanted = () => query({ waiting_on: chosen(), before: route().values.before, limit: PAGE });
  // To answer this, the service looks at each live Mission.
  const page = watch(life, async () => ({ reason: chosen(), ...(await get(`missions${wanted()}`, { signal: life })) }), 10_000);

  function view() {
    page.refreshOn(wanted());
    const tab = ([reason, kind]) => h("a", { href: `#/waiting?for=${reason}`, "aria-current": reason === chosen() ? "page" : null }, kind.tab);
    return h("div.page",
      h("header.heading", h("div", h("h1", "Waiting"), h("p.muted", "Missions that wait for the world. They need no person, and use no worker meanwhile."))),
      h("nav.tabs.ruled", { "aria-label": "What they wait for" }, Object.entries(KINDS).map(tab)),
      h("div.stack", { tabindex: -1 }, loaded({ error: page.error, value: page.value?.reason === chosen() && page.value }, found)));
  }
  return { title: () => "Waiting", view };
}
