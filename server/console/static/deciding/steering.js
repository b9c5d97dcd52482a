// The buttons and dialogs that steer a Mission.

import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { drafts, newId } from "../core/drafts.js";
import { watch } from "../core/live.js";
import { go, missionLink } from "../core/routes.js";
import { may } from "../core/session.js";
import { acknowledge, ask, say } from "../parts/overlays.js";
import { Action, field, labelled } from "../parts/parts.js";
import { whatStands } from "./effects.js";
import { lineageLinks, retryOf } from "./lineage.js";

const checkbox = (name, label) => h("label.row.check", h("input", { type: "checkbox", name }), label);

export class Steering {
  #action = new Action();
  /** The status that the last press of Pause or Resume asked for. */
  #wanted = null;
  #relatives;

  constructor(life, id, changed) {
    Object.assign(this, { id, changed });
    this.#relatives = watch(life, `missions/${id}/lineage`, 20_000);
  }

  async #signal(verb, body, done) {
    try {
      acknowledge(await post(`missions/${this.id}/${verb}`, body), done);
    } finally {
      this.changed();
    }
  }

  /** `find` picks the new Mission from the relatives, in case an earlier try or somebody else has started it. */
  async #derive(verb, body, find) {
    try {
      go(missionLink((await post(`missions/${this.id}/${verb}`, body)).id));
    } catch (error) {
      const started = error.status === 409 && find(await get(`missions/${this.id}/lineage`));
      if (!started) throw error;
      go(missionLink(started.id));
      say(`A ${verb} had been started already, with other choices. This is that ${verb}.`);
    }
  }

  /** `send` gets the text, and an id that is the same each time for that text, until it has succeeded. */
  #askForText({ label, required = true, send, ...dialog }) {
    const name = `${this.id}/${dialog.title}`;
    ask({
      ...dialog,
      fields: labelled(label, field("textarea", name, { name: "text", rows: 4, required })),
      async send({ text }) {
        const [words, sending] = [text.value.trim(), `${name}/sending`];
        if (drafts.get(sending)?.words !== words) drafts.set(sending, { words, id: newId() });
        await send(words, drafts.get(sending).id);
        drafts.delete(name);
        drafts.delete(sending);
      },
    });
  }

  guide(task) {
    this.#askForText({
      title: task ? `Guide Task ${task}` : "Guide the Mission",
      about: `It reaches ${task ? "this Task's agent" : "the agents at work, and all later ones"}. The plan stays as it is.`,
      label: "Guidance",
      button: "Send guidance",
      send: (text, id) => this.#signal("guide", { text, task, id }, "Guidance added."),
    });
  }

  revise() {
    this.#askForText({
      title: "Revise the goal",
      about: "This is added to the goal, and the Mission plans again at once. Work that still applies is kept.",
      label: "What changes",
      button: "Revise and plan again",
      send: (text, id) => this.#signal("revise_goal", { text, id }, "Goal revised."),
    });
  }

  fork(task) {
    this.#askForText({
      title: `Fork from Task ${task}`,
      about: "A new Mission does this Task again, and all that depends on it.",
      label: "Guidance, if any",
      required: false,
      button: "Fork",
      send: (text, id) =>
        this.#derive("fork", { id, from_task: task, guidance: text || null }, (relatives) => relatives.find((each) => each.id === id)),
    });
  }

  cancel() {
    ask({
      title: "Cancel this Mission?",
      about: "Its Tasks stop. What is finished is kept, and a retry can carry on from there.",
      fields: checkbox("undo", "First undo the effects that can be undone"),
      button: "Cancel the Mission",
      danger: true,
      send: ({ undo }) => this.#signal("cancel", { undo: undo.checked }, undo.checked ? "Undoing, then cancelling." : "Cancelled."),
    });
  }

  retry() {
    ask({
      title: "Retry this Mission?",
      about: "A new Mission carries on from the finished Tasks, and is told of the effects so far.",
      fields: checkbox("current", "Use the App as it is now, not as it was when this Mission began"),
      button: "Start the retry",
      send: ({ current }) =>
        this.#derive("retry", { release: current.checked ? "current" : "pinned" }, (relatives) => retryOf(relatives, this.id)),
    });
  }

  undo() {
    ask({
      title: "Undo this Mission's effects?",
      about: "Those that can be undone are reversed, the latest first. The tab Effects lists them.",
      button: "Undo the effects",
      danger: true,
      send: () => this.#signal("cancel", { undo: true }, "Undoing."),
    });
  }

  #afterEnd({ status, effects, undoing }) {
    if (status === "completed" || undoing) return null;
    const retry = retryOf(this.#relatives.value, this.id);
    if (retry) return h("a.button.primary", { href: missionLink(retry.id) }, "Open its retry");
    return [
      may("start") && h("button.primary", { key: "retry", onclick: () => this.retry() }, "Retry"),
      may("start") && effects.some((effect) => effect.status === "happened") &&
        h("button", { key: "undo", onclick: () => this.undo() }, "Undo effects"),
    ];
  }

  buttons(mission) {
    if (mission.ended_at) return this.#afterEnd(mission);
    if (!may("start") || mission.undoing) return null;
    // Each has a place of its own, so that the second half of a double click cannot take back the first.
    const button = (label, verb, wanted, done) => {
      const isIdle = mission.status === wanted;
      const onclick = () => isIdle || this.#action.run(() => {
        this.#wanted = wanted;
        return this.#signal(verb, {}, done);
      });
      return h("button", { class: verb === "resume" && !isIdle && "primary", "aria-disabled": isIdle || this.#action.busy, onclick }, label);
    };
    return [
      button("Pause", "pause", "paused", "Paused."),
      button("Resume", "resume", "running", "Resumed."),
      h("button", { onclick: () => this.guide() }, "Guide"),
      h("button", { onclick: () => this.revise() }, "Revise goal"),
      h("button", { onclick: () => this.cancel() }, "Cancel"),
    ];
  }

  notices(mission) {
    this.#relatives.refreshOn(mission.status);
    if (this.#action.unsure && (mission.status === this.#wanted || mission.ended_at)) this.#action.forget();
    return [this.#action.problem(), whatStands(mission), lineageLinks(this.#relatives.value, this.id)];
  }
}
