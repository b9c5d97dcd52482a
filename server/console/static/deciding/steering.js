// The buttons and dialogs that steer a Mission.

import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, missionLink } from "../core/routes.js";
import { drafts, may } from "../core/session.js";
import { newId } from "../missions/start.js";
import { acknowledge, ask } from "../parts/overlays.js";
import { Action, field, labelled, problem } from "../parts/parts.js";

const checkbox = (name, label) => h("label.row.check", h("input", { type: "checkbox", name }), label);

export class Steering {
  #action = new Action();

  constructor(id, changed) {
    Object.assign(this, { id, changed });
  }

  async #signal(verb, body, done) {
    try {
      acknowledge(await post(`missions/${this.id}/${verb}`, body), done);
    } finally {
      this.changed();
    }
  }

  async #derive(verb, body) {
    go(missionLink((await post(`missions/${this.id}/${verb}`, body)).id));
  }

  #askForText({ label, required = true, send, ...dialog }) {
    const name = `${this.id}/${dialog.title}`;
    ask({
      ...dialog,
      fields: labelled(label, field("textarea", name, { name: "text", rows: 4, required })),
      async send({ text }) {
        await send(text.value.trim());
        drafts.delete(name);
      },
    });
  }

  guide(task) {
    this.#askForText({
      title: task ? `Guide Task ${task}` : "Guide the Mission",
      about: `It reaches ${task ? "this Task's agent" : "the agents at work, and all later ones"}. The plan stays as it is.`,
      label: "Guidance",
      button: "Send guidance",
      send: (text) => this.#signal("guide", { text, task }, "Guidance added."),
    });
  }

  revise() {
    this.#askForText({
      title: "Revise the goal",
      about: "This is added to the goal, and the Mission plans again at once. Work that still applies is kept.",
      label: "What changes",
      button: "Revise and plan again",
      send: (text) => this.#signal("revise_goal", { text }, "Goal revised."),
    });
  }

  fork(task) {
    const id = newId();
    this.#askForText({
      title: `Fork from Task ${task}`,
      about: "A new Mission does this Task again, and all that depends on it.",
      label: "Guidance, if any",
      required: false,
      button: "Fork",
      send: (text) => this.#derive("fork", { id, from_task: task, guidance: text || null }),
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
      fields: checkbox("current", "Use the current release, not the one that it was pinned to"),
      button: "Start the retry",
      send: ({ current }) => this.#derive("retry", { release: current.checked ? "current" : "pinned" }),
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

  buttons({ status, ended_at, effects, undoing }) {
    if (!may("start")) return null;
    if (ended_at) {
      const inForce = !undoing && effects.some((effect) => effect.status === "happened");
      return status !== "completed" && [
        h("button.primary", { key: "retry", onclick: () => this.retry() }, "Retry"),
        inForce && h("button", { key: "undo", onclick: () => this.undo() }, "Undo effects"),
      ];
    }
    const [verb, label, done] = status === "paused" ? ["resume", "Resume", "Resumed."] : ["pause", "Pause", "Paused."];
    const onclick = () => this.#action.run(() => this.#signal(verb, {}, done));
    return [
      h("button", { class: status === "paused" && "primary", "aria-disabled": this.#action.busy, onclick }, label),
      h("button", { onclick: () => this.guide() }, "Guide"),
      h("button", { onclick: () => this.revise() }, "Revise goal"),
      h("button", { onclick: () => this.cancel() }, "Cancel"),
    ];
  }

  problem() {
    return problem(this.#action.error);
  }
}
