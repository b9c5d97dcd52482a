// Signing in with a key.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { enter, leave, session } from "../core/session.js";
import { Action, focus, form, labelled, problem, told } from "./parts.js";

const action = new Action();

/** `then` runs once the service has accepted the secret. */
export const signIn = (secret, then) =>
  action.run(async () => {
    session.notice = null;
    if (!/^[!-~]+$/.test(secret)) throw new Error("That is not a key: paste all of one, from pdk_ on");
    try {
      enter(secret, await get("key", { secret }));
    } catch (error) {
      if (error.status === 401) leave();
      throw error;
    }
    then();
  });

export const signInView = (then) =>
  h("main.gate", { key: "gate" },
    form("form.card.padded.stack", ({ secret }) => signIn(secret.value.trim(), then),
      h("img", { src: "console/icon.svg", alt: "", width: 36, height: 36 }),
      h("h1", "Sign in to Perdure"),
      h("p.muted", told("Open the link that `perdure serve` printed, or paste a key from `perdure keys create`.")),
      labelled("Key", h("input", { name: "secret", type: "password", autocomplete: "off", required: true, placeholder: "pdk_…", mounted: focus })),
      problem(action.error ?? session.notice),
      h("button.primary", { "aria-disabled": action.busy }, "Sign in"),
      h("small", "The key is kept in this tab only.")));
