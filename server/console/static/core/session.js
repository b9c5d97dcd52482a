// The key that this tab is signed in with.

import { drafts } from "./drafts.js";

const STORED = "perdure.key";
const STALE_KEY = "This key is unknown, expired or revoked. Ask whoever runs the service for another.";
const STALE_LINK =
  "This link has expired, or is from before the service was restarted. Open the new link, which the service printed when it last started.";

/** `linked` says that the secret came in the link that the service printed. */
export const session = { secret: null, key: null, linked: false, notice: null, onleave() {} };

let draftsOf = null;

export const may = (scope) => session.key.scopes.some((each) => each === scope || each === "admin");

// A browser that blocks storage throws on any use of it. The key then lasts until the page is loaded again.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export const storedCredentials = () => withStorage((storage) => JSON.parse(storage.getItem(STORED)));

/** The secret in the address, if there is one. The address is `instead` afterwards. */
export function takeLinkedCredentials(instead = "") {
  if (!location.hash.startsWith("#key=")) return null;
  const secret = new URLSearchParams(location.hash.slice(1)).get("key");
  history.replaceState(null, "", location.pathname + instead);
  return { secret, linked: true };
}

export function enter({ secret, linked }, key) {
  // Whoever comes back with a new key finds their drafts, and nobody else does.
  const who = `${key.org}/${key.name}`;
  if (who !== draftsOf) drafts.clear();
  draftsOf = who;
  Object.assign(session, { secret, key, linked, notice: null });
  withStorage((storage) => storage.setItem(STORED, JSON.stringify({ secret, linked })));
}

function end(notice) {
  Object.assign(session, { secret: null, key: null, notice });
  withStorage((storage) => storage.removeItem(STORED));
  session.onleave();
}

export function leave() {
  drafts.clear();
  end(null);
}

/** The service no longer takes the key. */
export const lapse = (linked) => end(linked ? STALE_LINK : STALE_KEY);
