// What the org's model calls have used and cost, by day and by one thing more.

import { get, query, save } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { watch } from "../core/live.js";
import { amend, route } from "../core/routes.js";
import { paged } from "../missions/records.js";
import { say } from "../parts/overlays.js";
import { empty, loaded, select, table } from "../parts/parts.js";
import { chart } from "./chart.js";

const DAY_MS = 86_400_000;
const SERIES = 5;
const PERIODS = [7, 30, 90, 365];
// Each with its name, and what to call the calls that have none.
const GROUPS = {
  model: ["Model", "No model"],
  app: ["App", "Unnamed App"],
  agent: ["Agent", "No named agent"],
  user: ["User", "No user, or erased"],
  release: ["Release", "No release"],
  trial: ["Kind of work", "Live Missions"],
};
// The service counts by the day in UTC.
const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", timeZone: "UTC" });
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

const tokensOf = (row) => row.input_tokens + row.output_tokens;
const money = (amount) =>
  amount > 0 && amount < 0.0001 ? "<0.0001" : amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: amount < 1 ? 4 : 2 });
const withoutPrice = (calls) => calls > 0 && `and ${count(calls, "call")} with no price`;
const MEASURES = {
  cost: { name: "Cost", of: (row) => row.cost ?? 0, written: money },
  tokens: { name: "Tokens", of: tokensOf, written: SHORT.format },
  calls: { name: "Model calls", of: (row) => row.model_calls, written: SHORT.format },
};

function chosen() {
  const { days, by } = route().values;
  const length = PERIODS.find((each) => String(each) === days) ?? 30;
  const dates = Array.from({ length }, (_, index) => new Date(Date.now() - (length - 1 - index) * DAY_MS).toISOString().slice(0, 10));
  return { dates, by: Object.hasOwn(GROUPS, by) ? by : "model" };
}

function nameOf(row, by) {
  if (!row[by]) return GROUPS[by][1];
  return { trial: "Trials", release: String(row[by]).slice(0, 12) }[by] ?? row[by];
}

function daily({ dates, by, days }, groups, measure) {
  const named = groups.slice(0, groups.length > SERIES + 1 ? SERIES : groups.length);
  const series = [...named.map((row) => nameOf(row, by)), ...(named.length < groups.length ? ["Others"] : [])];
  const columns = new Map(dates.map((date) => [date, { label: DAY.format(new Date(date)), amounts: series.map(() => 0), unpriced: 0 }]));
  for (const row of days.rows) {
    const place = named.findIndex((group) => group[by] === row[by]);
    if (measure === MEASURES.cost) columns.get(row.day).unpriced += row.unpriced_calls;
    // A group may have no price, or have made its first call between the two requests.
    if (place >= 0 || series.length > named.length) columns.get(row.day).amounts[place < 0 ? SERIES : place] += measure.of(row);
  }
  return [
    chart([...columns.values()].map((column) => ({ ...column, note: withoutPrice(column.unpriced) })), series, measure.written, `${measure.name} for each day. The table below has the totals.`),
    h("ul.bare.row.legend", series.map((name, index) => h("li.key", h("span.swatch", { class: `series-${index}` }), h("span.cut", name)))),
  ];
}

const costOf = (row) => (row.cost === null ? h("span.muted", "No price") : money(row.cost));

function breakdown(groups, by, measure) {
  const most = measure.of(groups[0]) || 1;
  const unpriced = (row) => row.cost !== null && row.unpriced_calls > 0 && h("div", h("small", withoutPrice(row.unpriced_calls)));
  const row = (group, index) =>
    h("tr",
      h("td.main", nameOf(group, by)),
      h("td.extra.share", measure.of(group) > 0 && h("span", { class: `series-${Math.min(index, SERIES)}`, style: { width: `${(100 * measure.of(group)) / most}%` } })),
      h("td.figure.extra", number(group.model_calls)),
      h("td.figure", number(tokensOf(group))),
      h("td.figure", costOf(group), unpriced(group)));
  const headings = [GROUPS[by][0], [h("span.unseen", `${measure.name} as a bar`), "extra"], ["Calls", "figure extra"], ["Tokens", "figure"], ["Cost", "figure"]];
  return paged(groups, (some) => table(`Spend by ${GROUPS[by][0].toLowerCase()}`, headings, some.map(row)));
}

const figure = (name, value, note) => h("div.card.padded", h("dt", name), h("dd", h("b", value), note && h("small", note)));

function report(found) {
  const { total, rows } = found.groups;
  if (!rows.length) return h("div.card", empty("No model calls in these days"));
  const { measure: asked } = route().values;
  const offered = Object.keys(MEASURES).filter((name) => name !== "cost" || total.cost !== null);
  const shown = offered.includes(asked) ? asked : offered[0];
  const measure = MEASURES[shown];
  const groups = rows.toSorted((a, b) => measure.of(b) - measure.of(a));
  return [
    h("dl.figures",
      figure("Cost", total.cost === null ? "Unknown" : money(total.cost), total.unpriced_calls > 0 && `Without ${count(total.unpriced_calls, "call")} with no price`),
      figure("Model calls", number(total.model_calls)),
      figure("Tokens in", number(total.input_tokens), total.cached_tokens > 0 && `${number(total.cached_tokens)} of them cached`),
      figure("Tokens out", number(total.output_tokens))),
    h("section.card.padded.stack", { "aria-label": "By day" },
      h("div.row.spread", h("h2", `${measure.name} by day`), select("Measure", shown, offered.map((name) => [name, MEASURES[name].name]), (name) => amend({ measure: name }))),
      daily(found, groups.filter((group) => measure.of(group) > 0), measure)),
    breakdown(groups, found.by, measure),
  ];
}

export function spendPage(life) {
  const path = ({ dates }, by, ending = "") => `usage${ending}${query({ by, since: dates[0], until: dates.at(-1) })}`;
  const spend = watch(life, async () => {
    const asked = chosen();
    const [days, groups] = await Promise.all([["day", asked.by], [asked.by]].map((by) => get(path(asked, by), { signal: life })));
    return { ...asked, days, groups };
  }, 30_000);

  function view() {
    const asked = chosen();
    const { dates, by } = asked;
    const isCurrent = spend.value?.by === by && spend.value.dates.length === dates.length;
    spend.refreshOn(`${dates.length} ${by}`);
    const download = () => save(path(asked, ["day", by], ".csv"), `spend-${dates.at(-1)}.csv`).catch((error) => say(error.message));
    return h("div.page",
      h("header.heading",
        h("div", h("h1", "Spend"), h("p.muted", "Of Missions and trials, in the currency of the models' prices. Days begin at midnight UTC.")),
        h("div.row",
          select("Period", dates.length, PERIODS.map((days) => [days, `Last ${days} days`]), (days) => amend({ days })),
          select("Group by", by, Object.entries(GROUPS).map(([name, [label]]) => [name, `By ${label === "App" ? label : label.toLowerCase()}`]), (name) => amend({ by: name })),
          h("button", { onclick: download }, "Download CSV"))),
      loaded({ error: spend.error, value: isCurrent && spend.value }, report));
  }
  return { title: () => "Spend", view };
}
