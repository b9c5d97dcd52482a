// The cards of one page. Each shows what the service has on record, whatever this tab has sent.

import { get, post, query } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { number } from "../core/format.js";
import { watch } from "../core/live.js";
import { Action, problem } from "../parts/parts.js";
import { cardView } from "./card.js";
import { discardDrafts, nameOf } from "./controls.js";

const FRESH_MS = 700;
const ON_A_MISSION = 25;
const FOLDED_KEPT = 3;
const CROWD = 3;

/** An answer that no worker has applied may still be refused or overtaken. */
const isFinal = ({ status, answer }) => status === "withdrawn" || Boolean(answer?.applied);

class Card {
  action = new Action();
  /** It has only just appeared, so a click on it was aimed at something else. */
  fresh = true;
  /** This tab's answer came after another. */
  cameSecond = false;
  /** Its Mission has been pruned. */
  gone = false;
  folded = false;
  /** When this tab first saw that it was no longer open. */
  closedAt = null;
  #asOf = 0;

  constructor(changed) {
    this.changed = changed;
    setTimeout(() => {
      this.fresh = false;
      redraw();
    }, FRESH_MS);
  }

  get isOpen() {
    return this.item.status === "open";
  }

  /** `asOf` is when the item was asked for, since replies overtake each other. */
  take(item, asOf) {
    if (asOf < this.#asOf) return;
    [this.item, this.#asOf] = [item, asOf];
    if (this.isOpen) [this.folded, this.cameSecond] = [false, false];
    else this.action.forget();
    this.closedAt = this.isOpen ? null : (this.closedAt ?? asOf);
    if (isFinal(item)) discardDrafts(item);
  }

  async read(signal) {
    const asOf = performance.now();
    try {
      this.take(await get(`missions/${this.item.mission}/interactions/${this.item.id}`, { signal }), asOf);
    } catch (error) {
      if (error.status !== 404) throw error;
      this.gone = true;
    }
  }

  /** `answer` is a function, which may throw what is wrong with the form. */
  send(answer) {
    this.action.run(async () => {
      const body = { interaction: this.item.id, answer: answer() };
      const { receipt, error } = await post(`missions/${this.item.mission}/answer`, body)
        .then((receipt) => ({ receipt }), (error) => ({ error }));
      // If this fails too, the page's next look finds out.
      await this.read().catch(() => null);
      this.changed();
      if (error && this.isOpen) throw error;
      this.cameSecond = receipt?.status === "ignored" || error?.status === 409;
    });
  }
}

/** A card keeps its place once it is answered, so that no other one slides under the pointer. */
export class Cards {
  #cards = new Map();
  #filter = null;

  /** `changed` is called after each try at an answer. */
  constructor(life, changed) {
    Object.assign(this, { life, changed });
  }

  get all() {
    return [...this.#cards.values()].filter((card) => !card.gone);
  }

  /** Gives the inbox's page, after adding its cards and finding out what became of those that have left it. */
  async load(filter, limit) {
    const asOf = performance.now();
    const page = await get(`inbox${query({ ...filter, limit })}`, { signal: this.life });
    if (this.#filter !== query(filter)) this.#cards.clear();
    this.#filter = query(filter);
    const listed = new Set(page.items.map(nameOf));
    const left = this.all.filter(({ item }) => !listed.has(nameOf(item)) && !isFinal(item));
    await Promise.all(left.map((card) => card.read(this.life)));
    for (const item of page.items) {
      if (!this.#cards.has(nameOf(item))) this.#cards.set(nameOf(item), new Card(this.changed));
      this.#cards.get(nameOf(item)).take(item, asOf);
    }
    return page;
  }

  clearAnswered() {
    for (const [name, card] of this.#cards) if (!card.isOpen) this.#cards.delete(name);
    redraw();
  }
}

/** The view of one Mission's cards, which takes that Mission. */
export function missionCards(life, id, changed) {
  const cards = new Cards(life, () => {
    page.refresh();
    changed();
  });
  const page = watch(life, () => cards.load({ mission: id }, ON_A_MISSION), () => cards.all.some(({ item }) => !isFinal(item)) && 4000);

  return (mission) => {
    page.refreshOn([mission.status, ...mission.interactions.map((item) => item.id)].join());
    // With no button left to slide anywhere, what has been answered makes room for the Mission.
    if (!cards.all.some((card) => card.isOpen)) for (const card of cards.all) card.folded = true;
    const latest = cards.all.filter((card) => card.folded).sort((a, b) => a.closedAt - b.closedAt).slice(-FOLDED_KEPT);
    const shown = cards.all.filter((card) => !card.folded || latest.includes(card));
    const more = page.value ? page.value.count - page.value.items.length : 0;
    const isCrowded = shown.filter((card) => !card.folded).length > CROWD;
    return [
      page.error && !page.error.isOutage && mission.interactions.length > 0 && problem(page.error.message),
      isCrowded && page.value && h("p.muted", `Waiting for an answer: ${number(page.value.count)}. The list scrolls.`),
      shown.length > 0 && h("div.stack", { class: isCrowded && "crowded" },
        shown.map((card) => cardView(card)),
        more > 0 && h("p.muted", `${number(more)} more will follow as these are answered.`)),
    ];
  };
}
