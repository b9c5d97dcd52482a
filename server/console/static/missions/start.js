// The form that starts a Mission.

import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { drafts, idFor } from "../core/drafts.js";
import { go, missionLink } from "../core/routes.js";
import { may } from "../core/session.js";
import { Attachments } from "../parts/attachments.js";
import { say } from "../parts/overlays.js";
import { Action, field, focus, form, labelled } from "../parts/parts.js";

const TEXTS = ["request", "id", "user"];

export function startPage() {
  const action = new Action();
  const attachments = new Attachments("new");

  const start = (elements) =>
    action.run(async () => {
      const order = Object.fromEntries(TEXTS.map((name) => [name, elements[name].value.trim() || undefined]));
      order.files = await attachments.uploaded();
      // If the reply is lost, sending the same again joins the Mission and starts no second one.
      const content = JSON.stringify(order);
      const mission = await post("missions", { ...order, id: order.id ?? idFor(`new/${content}`) });
      for (const name of [...TEXTS, content]) drafts.delete(`new/${name}`);
      attachments.clear();
      if (may("read")) go(missionLink(mission.id));
      else say(`Started ${mission.id}. This key lacks the scope read, so it cannot follow it.`);
    });

  const text = (tag, name, props) => field(tag, `new/${name}`, { name, ...props });

  const view = () =>
    h("div.page.slim",
      h("header.heading", h("h1", "New Mission")),
      form("form.card.padded.stack", start,
        labelled("Request", text("textarea", "request", { rows: 6, required: true, mounted: focus, placeholder: "What is to be done?" })),
        h("div.stack", { tabindex: -1 },
          h("div.row", attachments.button(), h("small", "They are put into the Mission's workspace.")),
          attachments.list()),
        h("details",
          h("summary", "Id and user"),
          h("div.columns", labelled("Id", text("input", "id"), "By default a new one."), labelled("User", text("input", "user"), "For whom it runs."))),
        action.problem(),
        h("div.row.end", h("button.primary", { "aria-disabled": action.busy }, action.busy ? "Starting…" : "Start Mission"))));
  return { title: () => "New Mission", view };
}
