// Everything in the org that waits for a person, oldest first. As cards are answered, the next ones follow below them.

import { query } from "../core/api.js";
import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { watchFiltered } from "../core/live.js";
import { amend, route } from "../core/routes.js";
import { KINDS } from "../kinds.js"; // The server writes this module.
import { filterForm } from "../parts/filters.js";
import { empty, loaded } from "../parts/parts.js";
import { cardView } from "./card.js";
import { Cards } from "./cards.js";

const PAGE = 25;
const MOST = 200;
const FILTERS = [
  { name: "kind", label: "Kind", options: [["", "Any"], ...Object.entries(KINDS).map(([kind, { title }]) => [kind, title])] },
  { name: "user_contains", label: "User" },
  { name: "app", label: "App" },
];

const filter = () => Object.fromEntries(FILTERS.map(({ name }) => [name, route().values[name]]));
const limit = () => Math.min(MOST, Math.max(PAGE, parseInt(route().values.rows) || 0));

function tally({ count }) {
  const matching = query(filter()) ? " that match" : "";
  return count === 1 ? `1 thing${matching && " that matches"} waits for an answer.` : `${number(count)} things${matching} wait for an answer, oldest first.`;
}

const nothing = () =>
  h("div.card", query(filter())
    ? empty("Nothing that matches waits", "Clear the filter to see the rest.")
    : empty("Nothing waits for you", "Approvals, questions, unknown effects and spent budgets appear here."));

function rest({ count, items }, page) {
  const showMore = () => amend({ rows: limit() + PAGE }, page.refresh);
  return count > items.length && h("div.row.spread",
    h("p.muted", `${number(count - items.length)} more will follow as these are answered.`),
    limit() < MOST && h("button", { onclick: showMore }, "Show more"));
}

export function inboxPage(life, waiting) {
  const cards = new Cards(life, () => page.refresh());
  const page = watchFiltered(life, () => query(filter()), () => cards.load(filter(), limit()), 3000);
  const filters = filterForm(FILTERS, ["rows"]);

  const found = (value) => [
    !value.has_worker && h("p.notice.held",
      h("b", "No worker is running. "), "Your answers are kept, and take effect once whoever runs the service has started one."),
    cards.all.map((card) => cardView(card, { named: true })),
    value.count ? rest(value, page) : nothing(),
    cards.all.some((card) => !card.isOpen) && h("div.row.end", h("button", { onclick: () => cards.clearAnswered() }, "Clear the answered cards")),
  ];

  function view() {
    const seen = page.look();
    waiting.refreshOn(seen.value?.count);
    return h("div.page.slim",
      h("header.heading",
        h("div", h("h1", "Inbox"), h("p.muted", seen.value?.count ? tally(seen.value) : "Everything that waits for a person."))),
      filters(),
      h("div.stack.inbox", { tabindex: -1 }, loaded(seen, found)));
  }
  return { title: () => "Inbox", view };
}
