// The frame around every page, and which page an address means.

import { conversationPage } from "./conversations/conversation.js";
import { h, printable, redraw, show } from "./core/dom.js";
import { number } from "./core/format.js";
import { watch } from "./core/live.js";
import { route } from "./core/routes.js";
import { keepScroll, restoreScroll } from "./core/scroll.js";
import { leave, may, session, storedCredentials, takeLinkedCredentials } from "./core/session.js";
import { inboxPage } from "./deciding/inbox.js";
import { ledgerPage } from "./deciding/ledger.js";
import { listPage } from "./missions/list.js";
import { missionPage } from "./missions/mission.js";
import { startPage } from "./missions/start.js";
import { dismiss, overlays } from "./parts/overlays.js";
import { empty } from "./parts/parts.js";
import { signIn, signInView } from "./parts/signin.js";
import { themeButton } from "./parts/theme.js";
import { spendPage } from "./spend/spend.js";
import { trialsPage } from "./trials/list.js";
import { trialPage } from "./trials/report.js";
import { schedulesPage } from "./waiting/schedules.js";
import { waitingPage } from "./waiting/waiting.js";

let signedIn, waiting, page;

/** `open` gets the page's life and what `path` has captured. `tab` is the link under which the page belongs. */
const PAGES = [
  { path: /^$/, tab: "", open: (life) => listPage(life) },
  { path: /^new$/, tab: "", scope: "start", open: () => startPage() },
  { path: /^missions\/([\w.:-]+)$/, tab: "", open: (life, id) => missionPage(life, id, waiting) },
  { path: /^conversations\/([\w.:-]+)$/, tab: "", open: (life, id) => conversationPage(life, id, waiting) },
  { path: /^inbox$/, tab: "inbox", open: (life) => inboxPage(life, waiting) },
  { path: /^effects$/, tab: "effects", open: (life) => ledgerPage(life) },
  { path: /^waiting$/, tab: "waiting", open: (life) => waitingPage(life) },
  { path: /^schedules$/, tab: "schedules", open: (life) => schedulesPage(life) },
  { path: /^spend$/, tab: "spend", open: (life) => spendPage(life) },
  { path: /^trials$/, tab: "trials", open: (life) => trialsPage(life) },
  { path: /^trials\/([\w.:-]+)$/, tab: "trials", open: (life, id) => trialPage(life, id) },
];

const TABS = [
  ["", "Missions"],
  ["inbox", "Inbox"],
  ["effects", "Effects"],
  ["waiting", "Waiting"],
  ["schedules", "Schedules"],
  ["spend", "Spend"],
  ["trials", "Trials"],
];

const notice = (title, ...more) => ({ title: () => title, view: () => h("div.page", h("div.card", empty(title, ...more))) });

function pageFor(path, life) {
  const found = PAGES.find((each) => each.path.test(path));
  if (!found) return notice("There is no such page", h("a", { href: "#/" }, "See the Missions"));
  const { scope = "read", tab, open } = found;
  if (!may(scope)) {
    const start = may("start") && h("a.button", { href: "#/new" }, "New Mission");
    return notice("This key may not do that", `Sign in with one that has the scope ${scope}.`, start);
  }
  return { tab, ...open(life, ...path.match(found.path).slice(1)) };
}

function turn() {
  const { path } = route();
  if (session.key && page?.path !== path) {
    page?.life.abort();
    dismiss();
    const life = new AbortController();
    page = { path, life, ...pageFor(path, life.signal) };
  }
  redraw();
}

function begin() {
  signedIn = new AbortController();
  if (may("read")) waiting = watch(signedIn.signal, "inbox?limit=0", 8000);
  turn();
}

session.onleave = () => {
  signedIn?.abort();
  page?.life.abort();
  page = waiting = null;
  dismiss();
  redraw();
};

function bar() {
  const count = waiting?.value?.count;
  const link = ([to, label]) =>
    h("a", { href: `#/${to}`, "aria-current": to === page.tab ? "page" : null },
      label, to === "inbox" && count > 0 && h("span.count.held", { title: "Waiting for an answer" }, number(count)));
  const { org, name, scopes } = session.key;
  return h("header.bar",
    h("button.skip", { onclick: () => document.querySelector("main").focus() }, "Skip to the content"),
    h("span.brand", h("img", { src: "console/icon.svg", alt: "", width: 22, height: 22 }), h("span", "Perdure")),
    may("read") && h("nav.tabs", { "aria-label": "Console" }, TABS.map(link)),
    h("span.who.cut", { title: `Scopes: ${scopes.join(", ")}` }, name, " in ", h("b", org)),
    themeButton(),
    h("button.plain", { onclick: leave }, "Sign out"));
}

function opened(main) {
  restoreScroll(location.hash);
  main.focus({ preventScroll: true });
}

function view() {
  document.title = printable(page ? `${page.title()} · Perdure` : "Perdure");
  if (!page) return signInView(begin);
  return [bar(), h("main", { key: `page ${page.path}`, tabindex: -1, mounted: opened }, page.view()), overlays()];
}

addEventListener("hashchange", ({ oldURL }) => {
  const left = new URL(oldURL).hash;
  // Somebody whose link has lapsed goes on where they were.
  const linked = takeLinkedCredentials(session.key || left.startsWith("#key=") ? "" : left);
  if (linked) {
    if (session.key) leave();
    signIn(linked, begin);
  } else {
    keepScroll(left);
    turn();
  }
});

show(document.getElementById("root"), view);
const credentials = takeLinkedCredentials() ?? storedCredentials();
if (credentials) signIn(credentials, begin);
