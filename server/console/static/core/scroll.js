// Coming back to the place where one was.

import { drafts } from "./drafts.js";

const LOADING_MS = 10_000;
const OWN_MOVES = ["wheel", "touchstart", "pointerdown", "keydown"];

// The browser would restore it before the page has loaded what makes it long enough.
history.scrollRestoration = "manual";

let restoring = null;

const nameOf = (address) => `scroll/${address.replace(/^#?\/?/, "")}`;

export const keepScroll = (address) => drafts.set(nameOf(address), scrollY);

/** Goes to where this address was left, as soon as the page is that long, unless the person moves first. */
export function restoreScroll(address) {
  restoring?.abort();
  const own = (restoring = new AbortController());
  const top = drafts.get(nameOf(address)) ?? 0;
  const growth = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) own.abort();
  });
  own.signal.addEventListener("abort", () => growth.disconnect());
  for (const type of OWN_MOVES) addEventListener(type, () => own.abort(), { signal: own.signal, passive: true });
  setTimeout(() => own.abort(), LOADING_MS);
  scrollTo(0, top);
  if (top) growth.observe(document.body);
}

/** The props for an element that scrolls by itself, and has its content when it is first drawn. */
export const keepsScroll = (name) => ({
  onscroll: ({ currentTarget }) => drafts.set(`scroll within/${name}`, currentTarget.scrollTop),
  mounted: (element) => (element.scrollTop = drafts.get(`scroll within/${name}`) ?? 0),
});
