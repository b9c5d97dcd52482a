// The key that this tab is signed in with, and what was typed under it.

const STORED = "perdure.key";

export const session = { secret: null, key: null, notice: null, onleave() {} };

/** Unsent text by its field's name, so that it outlasts a closed dialog or a look at another page. */
export const drafts = new Map();

export const may = (scope) => session.key.scopes.some((each) => each === scope || each === "admin");

// A browser that blocks storage throws on any use of it. The key then lasts until the page is loaded again.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export const storedSecret = () => withStorage((storage) => storage.getItem(STORED));

/** The secret in the address, if there is one. It is no longer there afterwards. */
export function takeLinkedSecret() {
  if (!location.hash.startsWith("#key=")) return null;
  const secret = new URLSearchParams(location.hash.slice(1)).get("key");
  history.replaceState(null, "", location.pathname);
  return secret;
}

export function enter(secret, key) {
  Object.assign(session, { secret, key, notice: null });
  withStorage((storage) => storage.setItem(STORED, secret));
}

export function leave(notice = null) {
  Object.assign(session, { secret: null, key: null, notice });
  withStorage((storage) => storage.removeItem(STORED));
  drafts.clear();
  session.onleave();
}
