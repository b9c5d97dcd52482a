// The box for a conversation's next message.

import { post, sleep } from "../core/api.js";
import { h } from "../core/dom.js";
import { drafts, idFor } from "../core/drafts.js";
import { Attachments } from "../parts/attachments.js";
import { say } from "../parts/overlays.js";
import { Action, field, form } from "../parts/parts.js";

const TRIES = 3;
const AGAIN_MS = 1000;

/** The message has an id, so asking again after a lost reply only finds out what became of it. */
async function deliver(conversation, message) {
  for (let left = TRIES - 1; ; left--) {
    try {
      return await post(`conversations/${conversation}/messages`, message);
    } catch (error) {
      if (!error.mayPass || !left) throw error;
    }
    await sleep(AGAIN_MS);
  }
}

// On a touch screen there is no Shift, so Enter starts a line.
function sendOnEnter(event) {
  const isPlain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing);
  if (event.key !== "Enter" || !isPlain || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

export class Composer {
  #action = new Action();

  /** `sent` gets each message that was taken, and its receipt. */
  constructor(conversation, sent) {
    Object.assign(this, { conversation, sent, name: `conversations/${conversation}` });
    this.attachments = new Attachments(this.name);
  }

  #send(user) {
    const text = drafts.get(this.name)?.trim() ?? "";
    if (!text && !this.attachments.files.length) return;
    this.#action.run(async () => {
      const files = await this.attachments.uploaded();
      // Other words are another message.
      const content = `${this.name}/${JSON.stringify([text, files])}`;
      const message = { id: idFor(content), text, files, user };
      const receipt = await deliver(this.conversation, message);
      drafts.delete(content);
      if (["rejected", "late"].includes(receipt.status)) throw new Error(`That did nothing: ${receipt.detail}`);
      if (receipt.kind === "status") say(receipt.detail);
      drafts.delete(this.name);
      this.attachments.clear();
      this.sent(message, receipt);
    });
  }

  /** `user` is whom the conversation's Missions run for. `isLive` says that one of them is at work. */
  view(user, isLive) {
    const { busy } = this.#action;
    const placeholder = isLive ? "Add to the work under way, or ask for what comes next" : "What is to be done?";
    const onpaste = ({ clipboardData: { files, types } }) => {
      // A spreadsheet puts a picture of the copied cells beside their text.
      if (!types.includes("text/plain")) this.attachments.add(files);
    };
    return form("form.card.composer", () => this.#send(user),
      h("div", { onkeydown: sendOnEnter, onpaste },
        field("textarea", this.name, { rows: 2, "aria-label": "Message", placeholder, readonly: busy, chosen: drafts.get(this.name) ?? "" })),
      h("div", { tabindex: -1 }, this.attachments.list()),
      this.#action.problem(),
      h("div.row",
        this.attachments.button(),
        h("small.cut", user && `Sent for ${user}`),
        h("button.primary", { "aria-disabled": busy }, busy ? "Sending…" : "Send")));
  }
}
