// The files that go with a request or a message. They are kept, like its text, until it is sent.

import { upload } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { size } from "../core/format.js";

export class Attachments {
  #name;

  constructor(name) {
    this.#name = `${name}/files`;
  }

  get files() {
    return drafts.get(this.#name) ?? [];
  }

  #keep(files) {
    drafts.set(this.#name, files);
    redraw();
  }

  /** A file replaces an earlier one of the same name. */
  add(files) {
    this.#keep([...new Map([...this.files, ...files].map((file) => [file.name, file])).values()]);
  }

  clear() {
    drafts.delete(this.#name);
  }

  async uploaded() {
    const stored = [];
    for (const file of this.files) stored.push(await upload(file));
    return stored;
  }

  button() {
    const onchange = ({ target }) => {
      this.add(target.files);
      target.value = "";
    };
    return h("label.button", "Attach files", h("input.unseen", { type: "file", multiple: true, onchange }));
  }

  list() {
    const remove = (file) => () => this.#keep(this.files.filter((each) => each !== file));
    return this.files.length > 0 && h("ul.bare", this.files.map((file) =>
      h("li.row", { key: file.name },
        h("code", file.name),
        h("span.muted", size(file.size)),
        h("button.plain", { type: "button", "aria-label": `Remove ${file.name}`, onclick: remove(file) }, "Remove"))));
  }
}
