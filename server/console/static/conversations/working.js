// A conversation's live Mission: its answer as it is written, what it is doing, and what it asks.

import { h, redraw } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { follow, watch } from "../core/live.js";
import { missionLink } from "../core/routes.js";
import { may } from "../core/session.js";
import { missionCards } from "../deciding/cards.js";
import { Steering } from "../deciding/steering.js";
import { isPiece } from "../missions/journal.js";
import { progressOf } from "../missions/progress.js";
import { waitNotice } from "../missions/waits.js";
import { badge } from "../parts/parts.js";
import { GrowingText } from "../reading/markdown.js";

const FRAME_MS = 80;
// After these, what the agent has written is not the answer.
const TAKEN_BACK = ["model.failed", "tool.called", "attempt.failed", "attempt.rejected", "plan.requested", "goal.revised"];

export class Working {
  #growing = new GrowingText();
  /** The one Task of a direct request, whose result is the answer. */
  #speaker = null;
  #reply = { call: null, text: "" };
  #tool = null;
  #frame = null;

  /** `changed` is called when the Mission has news other than text. */
  constructor(life, id, changed) {
    this.id = id;
    this.mission = watch(life, `missions/${id}`, 5000);
    this.cards = missionCards(life, id, this.mission.refresh);
    this.steering = new Steering(life, id, this.mission.refresh);
    follow(life, id, (events) => {
      for (const event of events) this.#hear(event);
      if (!events.every(isPiece)) {
        this.mission.refresh();
        changed();
      }
      this.#frame ??= setTimeout(() => {
        this.#frame = null;
        redraw();
      }, FRAME_MS);
    });
  }

  #hear({ type, data }) {
    if (type === "plan.created" || type === "plan.revised") this.#speaker = data.reason === "direct" ? data.tasks[0]?.id : null;
    if (type.startsWith("tool.")) this.#tool = type === "tool.called" ? data.tool : null;
    if (!this.#speaker || (data.task && data.task !== this.#speaker)) return;
    const call = `${data.call}/${data.try}`;
    if (type === "model.text") this.#reply = { call, text: (this.#reply.call === call ? this.#reply.text : "") + data.text };
    else if (type === "model.replied" && data.text) this.#reply = { call, text: data.text };
    else if (TAKEN_BACK.includes(type) && (type !== "model.failed" || this.#reply.call === call)) this.#reply = { call: null, text: "" };
  }

  #doing(mission) {
    const { done, all } = progressOf(mission);
    if (this.#tool) return `Calling ${this.#tool}`;
    if (all > 1) return done < all ? `${number(done)} of ${count(all, "Task")} done` : "Writing the answer";
    return this.#reply.text ? "Writing" : "Working";
  }

  view() {
    const mission = this.mission.value;
    const isMoving = mission && !mission.waiting_on && !mission.ended_at;
    return [
      this.#reply.text && h("div.said.assistant.writing", this.#growing.view(this.#reply.text)),
      mission && [waitNotice(mission), this.cards(mission)],
      h("div.row.origin", { tabindex: -1 },
        isMoving && badge("running", this.#doing(mission)),
        h("a.quiet", { href: missionLink(this.id) }, "Watch the work"),
        mission && !mission.ended_at && may("start") && h("button.plain", { onclick: () => this.steering.cancel() }, "Cancel the Mission")),
    ];
  }
}
