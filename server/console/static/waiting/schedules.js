// The org's recurring Missions: when each runs next, how it last went, and a button to pause it.

import { post, query } from "../core/api.js";
import { h } from "../core/dom.js";
import { ago, count, moment } from "../core/format.js";
import { watch } from "../core/live.js";
import { missionLink } from "../core/routes.js";
import { may } from "../core/session.js";
import { statusLabel } from "../missions/list.js";
import { Action, badge, empty, facts, loaded, told } from "../parts/parts.js";

const UNITS = { Y: "year", D: "day", H: "hour", M: "minute", S: "second" };
const OVERLAPS = { skip: "The new run is skipped", queue: "The new run waits for it", allow: "Both run" };
const UPCOMING = 3;

/** From an interval such as `P1DT6H`, in which the service writes no months. */
const interval = (every) =>
  [...every.matchAll(/(\d+)([YDHMS])/g)].map(([, many, unit]) => count(Number(many), UNITS[unit])).join(" and ").replace(/^1 (?=\w+$)/, "");

export function schedulesPage(life) {
  const schedules = watch(life, "schedules", 15_000);
  const action = new Action();

  const set = (schedule, verb) =>
    action.run(async () => {
      try {
        Object.assign(schedule, await post(`schedules/${schedule.id}/${verb}`));
      } finally {
        schedules.refresh();
      }
    });

  // Each has a place of its own, so that the second half of a double click cannot take back the first.
  const button = (schedule, label, isIdle) =>
    h("button", { "aria-disabled": isIdle || action.busy, onclick: () => isIdle || set(schedule, label.toLowerCase()) }, label);

  function card(schedule) {
    const { id, title, paused, waiting_on: trouble, next_runs: next, last_run: last } = schedule;
    const state = paused ? badge("paused") : trouble ? badge("waiting", "Cannot start Missions") : badge("completed", "Active");
    return h("article.card.padded.stack", { key: id, "aria-label": id },
      h("header.heading",
        h("div", h("h2", title), h("p.row.summary", state, h("code", id), schedule.user && h("span", `for ${schedule.user}`))),
        h("div.row",
          h("a.button", { href: `#/${query({ schedule: id })}` }, "Its Missions"),
          may("start") && [button(schedule, "Pause", paused), button(schedule, "Resume", !paused)])),
      trouble && h("p.notice.held", trouble.reason === "no_worker" ? "No worker is running for it. Its runs wait until one is." : told(trouble.detail)),
      facts({
        Runs: schedule.cron ? [h("code", schedule.cron), ` in ${schedule.timezone}`] : `Every ${interval(schedule.every)}`,
        Next: next.length > 0 && next.slice(0, UPCOMING).map((time) => h("div", moment(time))),
        Last: last ? h("span.row", h("a", { href: missionLink(last.id), title: moment(last.created_at) }, ago(last.created_at)), statusLabel(last)) : "It has not run yet",
        "If one is live": OVERLAPS[schedule.overlap],
        Skipped: schedule.skipped > 0 && count(schedule.skipped, "run"),
      }));
  }

  const nothing = () => h("div.card", empty("No schedules", "A schedule starts a Mission again and again. Those that your developers create are listed here."));
  const view = () =>
    h("div.page.slim",
      h("header.heading", h("div", h("h1", "Schedules"), h("p.muted", "Missions that start by themselves. Their runs are shown in your own time."))),
      action.problem(),
      loaded(schedules, (all) => (all.length ? all.map(card) : nothing())));
  return { title: () => "Schedules", view };
}
