// The form that starts a Mission.

import { post, upload } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { drafts, newId } from "../core/drafts.js";
import { size } from "../core/format.js";
import { go, missionLink } from "../core/routes.js";
import { may } from "../core/session.js";
import { say } from "../parts/overlays.js";
import { Action, field, focus, form, labelled } from "../parts/parts.js";

const TEXTS = ["request", "id", "user", "conversation"];

const files = () => drafts.get("new/files") ?? [];

export function startPage() {
  const action = new Action();
  let tried = null;

  const start = (elements) =>
    action.run(async () => {
      const order = Object.fromEntries(TEXTS.map((name) => [name, elements[name].value.trim() || undefined]));
      order.files = [];
      for (const file of files()) order.files.push(await upload(file));
      // If the reply is lost, sending the same again joins the Mission and starts no second one.
      if (tried?.order !== JSON.stringify(order)) tried = { order: JSON.stringify(order), id: newId() };
      const mission = await post("missions", { ...order, id: order.id ?? tried.id });
      for (const name of [...TEXTS, "files"]) drafts.delete(`new/${name}`);
      if (may("read")) go(missionLink(mission.id));
      else say(`Started ${mission.id}. This key lacks the scope read, so it cannot follow it.`);
    });

  function attach({ target }) {
    drafts.set("new/files", [...new Map([...files(), ...target.files].map((file) => [file.name, file])).values()]);
    target.value = "";
    redraw();
  }

  const attached = (file) =>
    h("li.row", { key: file.name },
      h("code", file.name),
      h("span.muted", size(file.size)),
      h("button.plain", {
        type: "button",
        "aria-label": `Remove ${file.name}`,
        onclick() {
          drafts.set("new/files", files().filter((each) => each !== file));
          redraw();
        },
      }, "Remove"));

  const text = (tag, name, props) => field(tag, `new/${name}`, { name, ...props });

  const view = () =>
    h("div.page.slim",
      h("header.heading", h("h1", "New Mission")),
      form("form.card.padded.stack", start,
        labelled("Request", text("textarea", "request", { rows: 6, required: true, mounted: focus, placeholder: "What is to be done?" })),
        h("div.stack", { tabindex: -1 },
          h("div.row",
            h("label.button", "Attach files", h("input.unseen", { type: "file", multiple: true, onchange: attach })),
            h("small", "They are put into the Mission's workspace.")),
          files().length > 0 && h("ul.bare", files().map(attached))),
        h("details",
          h("summary", "Id, user and conversation"),
          h("div.columns",
            labelled("Id", text("input", "id"), "By default a new one."),
            labelled("User", text("input", "user"), "For whom it runs."),
            labelled("Conversation", text("input", "conversation"), "It sees the earlier turns."))),
        action.problem(),
        h("div.row.end", h("button.primary", { "aria-disabled": action.busy }, action.busy ? "Starting…" : "Start Mission"))));
  return { title: () => "New Mission", view };
}
