// Signing in with a key.

import { get, sleep } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { enter, lapse, session } from "../core/session.js";
import { focus, form, labelled, problem } from "./parts.js";

const RETRY_MS = 1500;

/** The sign-in that is under way, with the `trouble` that holds it up. */
let trying = null;

async function keyOf({ secret }, own) {
  if (!/^[!-~]+$/.test(secret)) throw new Error("That is not a key: paste all of one, from pdk_ on");
  while (trying === own) {
    try {
      return await get("key", { secret });
    } catch (error) {
      if (!error.mayPass) throw error;
      own.trouble = `${error.message}. Trying again…`;
    }
    redraw();
    await sleep(RETRY_MS);
  }
}

/** `then` runs once the service has accepted the secret. It waits for a service that is away. */
export async function signIn(credentials, then) {
  const own = (trying = { trouble: null });
  session.notice = null;
  redraw();
  const { key, error } = await keyOf(credentials, own).then((key) => ({ key }), (error) => ({ error }));
  if (trying !== own) return;
  trying = null;
  if (key) {
    enter(credentials, key);
    then();
  } else if (error.status === 401) lapse(credentials.linked);
  else session.notice = error.message;
  redraw();
}

export function signInView(then) {
  if (trying) return h("main.gate", { key: "trying" }, problem(trying.trouble) || h("p.loading", "Signing in…"));
  return h("main.gate", { key: "gate" },
    form("form.card.padded.stack", ({ secret }) => signIn({ secret: secret.value.trim(), linked: false }, then),
      h("img", { src: "console/icon.svg", alt: "", width: 36, height: 36 }),
      h("h1", "Sign in to Perdure"),
      h("p.muted", "Open the link that the service printed when it started, or paste a key from whoever runs it."),
      problem(session.notice),
      labelled("Key", h("input", { name: "secret", type: "password", autocomplete: "off", required: true, placeholder: "pdk_…", mounted: focus })),
      h("button.primary", "Sign in"),
      h("small", "The key is kept in this tab only.")));
}
