// A Mission's files: saving one, and looking at one in a dialog. The service turns it into a picture, rows or text.

import { get, save } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { number } from "../core/format.js";
import { watch } from "../core/live.js";
import { say } from "../parts/overlays.js";
import { empty, loaded, select } from "../parts/parts.js";
import { markdown } from "./markdown.js";

const FIGURE = /^[-+(]?\p{Sc}?\d[\d.,\s]*%?\)?$/u;

const pathOf = (name) => name.split("/").map(encodeURIComponent).join("/");

export const download = (mission, name) =>
  save(`missions/${mission}/artifacts/${pathOf(name)}`, name.split("/").at(-1)).catch((error) => say(error.message));

function grid(rows) {
  const columns = Array.from({ length: Math.max(...rows.map((row) => row.length)) }, (_, column) =>
    rows.length > 1 && rows.slice(1).every((row) => !row[column] || FIGURE.test(row[column])) && "right");
  const line = (tag, row) => h("tr", columns.map((kind, column) => h(tag, { class: kind }, row[column])));
  return h("div.markdown", h("table", h("thead", line("th", rows[0])), h("tbody", rows.slice(1).map((row) => line("td", row)))));
}

function content({ kind, picture, rows, text, pages }, name, page) {
  if (kind === "picture") return h("img", { src: picture, alt: pages > 1 ? `Page ${page} of ${name}` : name });
  if (kind === "none") return empty("This file cannot be shown here", "Download it to open it in another program.");
  if (!rows.length && !text) return empty("There is nothing in it");
  if (kind === "table") return grid(rows);
  return kind === "markdown" ? markdown(text) : h("div.prose.code", text);
}

/** The dialog of one page. `view` goes anywhere in that page. */
export class Previews {
  #life;
  #shown = null;

  constructor(life) {
    this.#life = life;
  }

  open(mission, name) {
    const own = { mission, name, page: 1, life: new AbortController() };
    const signal = AbortSignal.any([this.#life, own.life.signal]);
    const load = async (page) => ({ ...(await get(`missions/${mission}/previews/${pathOf(name)}?page=${page}`, { signal })), page });
    own.preview = watch(signal, () => load(own.page));
    this.#shown = own;
    redraw();
  }

  /** A file's name as a button that opens it. */
  button(mission, name) {
    return h("button.chip.file", { key: name, type: "button", title: name, onclick: () => this.open(mission, name) }, h("span.cut", name));
  }

  #pager(own) {
    const { pages = 1, sheets = [] } = own.preview.value ?? {};
    // A page that cannot be drawn does not say how many there are.
    own.pages = Math.max(own.pages ?? 1, pages);
    const turn = (page) => {
      own.page = Math.min(own.pages, Math.max(1, Number(page)));
      own.preview.refresh();
      redraw();
    };
    if (sheets.length > 1) return select("Sheet", own.page, sheets.map((sheet, index) => [index + 1, sheet]), turn);
    return own.pages > 1 && [
      h("button", { onclick: () => turn(own.page - 1) }, "Previous"),
      h("span.muted", { role: "status" }, `Page ${own.page} of ${number(own.pages)}`),
      h("button", { onclick: () => turn(own.page + 1) }, "Next"),
    ];
  }

  view() {
    const own = this.#shown;
    if (!own) return null;
    const { mission, name, preview } = own;
    const onclose = () => {
      own.life.abort();
      this.#shown = null;
      redraw();
    };
    return h("dialog.preview", { key: `${mission}/${name}`, "aria-label": name, onclose, mounted: (element) => element.showModal() },
      h("header.row",
        h("h2.cut", name),
        h("button", { onclick: () => download(mission, name) }, "Download"),
        h("button", { autofocus: true, onclick: ({ target }) => target.closest("dialog").close() }, "Close")),
      h("div.sheet", { tabindex: 0, role: "group", "aria-label": "Preview", "aria-busy": preview.value?.page !== own.page },
        loaded(preview, (value) => content(value, name, value.page))),
      h("footer.row", this.#pager(own), preview.value?.is_cut && h("p.muted", "This is only its start. Download it to see the rest.")));
  }
}
