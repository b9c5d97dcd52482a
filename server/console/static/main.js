// The frame around every page, and which page an address means.

import { h, printable, redraw, show } from "./core/dom.js";
import { watch } from "./core/live.js";
import { route } from "./core/routes.js";
import { leave, may, session, storedSecret, takeLinkedSecret } from "./core/session.js";
import { inboxPage } from "./deciding/inbox.js";
import { listPage } from "./missions/list.js";
import { missionPage } from "./missions/mission.js";
import { startPage } from "./missions/start.js";
import { dismiss, overlays } from "./parts/overlays.js";
import { empty } from "./parts/parts.js";
import { signIn, signInView } from "./parts/signin.js";
import { themeButton } from "./parts/theme.js";

const COUNTED = 20;

let signedIn, waiting, page;
let checking = false;

const notice = (title, ...more) => ({ title: () => title, view: () => h("div.page", h("div.card", empty(title, ...more))) });

function pageFor(path, life) {
  const scope = path === "new" ? "start" : "read";
  if (!may(scope)) {
    const start = may("start") && h("a.button", { href: "#/new" }, "New Mission");
    return notice("This key may not do that", `Sign in with one that has the scope ${scope}.`, start);
  }
  if (path === "") return listPage(life);
  if (path === "new") return startPage();
  if (path === "inbox") return inboxPage(life, waiting);
  const [, id] = path.match(/^missions\/([\w.:-]+)$/) ?? [];
  return id ? missionPage(life, id, waiting) : notice("There is no such page", h("a", { href: "#/" }, "See the Missions"));
}

function turn() {
  const { path, values } = route();
  const key = path === "inbox" ? `${path}?${values.before}` : path;
  if (session.key && page?.key !== key) {
    page?.life.abort();
    dismiss();
    const life = new AbortController();
    page = { key, life, ...pageFor(path, life.signal) };
  }
  redraw();
}

function begin() {
  signedIn = new AbortController();
  if (may("read")) waiting = watch(signedIn.signal, `missions?needs_attention=true&limit=${COUNTED}`, 8000);
  turn();
}

session.onleave = () => {
  signedIn?.abort();
  page?.life.abort();
  page = waiting = null;
  dismiss();
  redraw();
};

async function arrive(secret) {
  if (session.key) leave();
  checking = true;
  await signIn(secret, begin);
  checking = false;
  redraw();
}

function bar() {
  const { path } = route();
  const { missions = [], before } = waiting?.value ?? {};
  const link = (to, here, ...label) => h("a", { href: `#/${to}`, "aria-current": here ? "page" : null }, label);
  const { org, name, scopes } = session.key;
  return h("header.bar",
    h("button.skip", { onclick: () => document.querySelector("main").focus() }, "Skip to the content"),
    h("span.brand", h("img", { src: "console/icon.svg", alt: "", width: 22, height: 22 }), h("span", "Perdure")),
    may("read") && h("nav.tabs", { "aria-label": "Console" },
      link("", path !== "inbox", "Missions"),
      link("inbox", path === "inbox", "Inbox",
        missions.length > 0 && h("span.count.held", { title: "Missions that need a person" }, missions.length, before && "+"))),
    h("span.who.cut", { title: `Scopes: ${scopes.join(", ")}` }, name, " in ", h("b", org)),
    themeButton(),
    h("button.plain", { onclick: () => leave() }, "Sign out"));
}

function opened(main) {
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
}

function view() {
  document.title = printable(page ? `${page.title()} · Perdure` : "Perdure");
  if (!page) return checking ? h("p.loading", "Signing in…") : signInView(begin);
  return [bar(), h("main", { key: `page ${page.key}`, tabindex: -1, mounted: opened }, page.view()), overlays()];
}

addEventListener("hashchange", () => {
  const secret = takeLinkedSecret();
  if (secret) arrive(secret);
  else turn();
});

show(document.getElementById("root"), view);
const secret = takeLinkedSecret() || storedSecret();
if (secret) arrive(secret);
