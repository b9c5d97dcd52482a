// Everything in the org that waits for a person.

import { get, query } from "../core/api.js";
import { h } from "../core/dom.js";
import { watch } from "../core/live.js";
import { route } from "../core/routes.js";
import { pager } from "../missions/list.js";
import { empty, loaded } from "../parts/parts.js";
import { InteractionCards } from "./interaction.js";

const PAGE = 25;
const FRESH_MS = 15_000;

export function inboxPage(life, waiting) {
  const { before } = route().values;
  const read = new Map();
  // A card keeps its place until the page is left, so that no other one slides under the pointer.
  const cards = new Map();

  async function whole(summary) {
    const [known, gist] = [read.get(summary.id), JSON.stringify(summary)];
    if (known?.gist === gist && Date.now() - known.at < FRESH_MS) return known.mission;
    const mission = await get(`missions/${summary.id}`, { signal: life });
    read.set(summary.id, { gist, mission, at: Date.now() });
    return mission;
  }

  const page = watch(life, async () => {
    const found = await get(`missions${query({ needs_attention: true, limit: PAGE, before })}`, { signal: life });
    const missions = await Promise.all(found.missions.map(whole));
    // Those that newer Missions have pushed off this page may well still wait.
    const last = found.before && Date.parse(found.before);
    for (const card of cards.values()) {
      const pushedOff = last && !card.gone && Date.parse(card.mission.created_at) < last;
      if (pushedOff) missions.push(await whole({ id: card.mission.id }));
    }
    for (const card of cards.values()) card.gone = true;
    for (const mission of missions) {
      for (const item of mission.interactions) cards.set(`${mission.id}/${item.id}`, { mission, item, gone: false });
    }
    return found;
  }, 3000);

  const interactionCards = new InteractionCards((id) => {
    read.delete(id);
    page.refresh();
    waiting.refresh();
  });

  const view = () =>
    h("div.page.slim",
      h("header.heading", h("div", h("h1", "Inbox"), h("p.muted", "Everything that waits for a person."))),
      loaded(page, (found) => [
        [...cards.values()].map(({ mission, item, gone }) => interactionCards.card(mission, item, { named: true, gone })),
        [...cards.values()].every((card) => card.gone) &&
          h("div.card", empty("Nothing waits for you", "Approvals, questions, unknown effects and spent budgets appear here.")),
        pager(found.before),
      ]));
  return { title: () => "Inbox", view };
}
