// A conversation as one page: what was said, the Mission that is at work, and a box for the next message.

import { get, query } from "../core/api.js";
import { h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { ago, capital, clip, moment } from "../core/format.js";
import { watch } from "../core/live.js";
import { missionLink } from "../core/routes.js";
import { may } from "../core/session.js";
import { statusLabel } from "../missions/list.js";
import { shortfallNotice } from "../missions/shortfalls.js";
import { Action, empty, loaded, prose, told } from "../parts/parts.js";
import { markdown } from "../reading/markdown.js";
import { Previews } from "../reading/preview.js";
import { resultView } from "../reading/result.js";
import { Composer } from "./composer.js";
import { Working } from "./working.js";

const NEAR_END = 80;
const TAKEN_AS = {
  guide: "Taken as guidance",
  revise_goal: "Added to the goal",
  follow_up: "Starts when the work under way has ended",
  status: "Taken as a question about progress",
  cancel: "Taken as a request to cancel",
  pause: "Taken as a request to pause",
  resume: "Taken as a request to resume",
  default: "Nobody answered, so this was assumed",
  held: "Sent. It waits for a worker to read it",
};

/** The exchanges that have been read. Only the last two can still change, so only they are read again. */
class Exchanges {
  all = [];
  before = null;

  constructor(life, id) {
    this.read = (values) => get(`conversations/${id}${query(values)}`, { signal: life });
  }

  async update() {
    const since = this.all.at(-2)?.time;
    const { exchanges, before } = await this.read({ since });
    // With a `before`, more has happened than one page holds.
    if (since && !before) this.all = [...this.all.slice(0, -2), ...exchanges];
    else [this.all, this.before] = [exchanges, before];
    return this;
  }

  async goBack() {
    const { exchanges, before } = await this.read({ before: this.before });
    [this.all, this.before] = [[...exchanges, ...this.all], before];
  }
}

/** Props for a scroller that stays at its end as it grows, unless the reader has scrolled away from there. */
function staysAtEnd() {
  let [element, isAtEnd, top] = [null, true, 0];
  const toEnd = () => {
    isAtEnd = true;
    element?.scrollTo(0, element.scrollHeight);
  };
  const sizes = new ResizeObserver(() => isAtEnd && toEnd());
  const mounted = (scroller) => {
    for (const each of [(element = scroller), scroller.firstChild]) sizes.observe(each);
  };
  const onscroll = () => {
    // The end may have moved on since a scroll that was meant to reach it.
    isAtEnd = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END || (isAtEnd && element.scrollTop >= top);
    top = element.scrollTop;
  };
  return { props: { mounted, onscroll }, toEnd };
}

export function conversationPage(life, id, waiting) {
  const exchanges = new Exchanges(life, id);
  const chat = watch(life, () => exchanges.update(), 4000);
  const [previews, earlier, scroller] = [new Previews(life), new Action(), staysAtEnd()];
  const heldName = `conversations/${id}/held`;
  const composer = new Composer(id, (message, { status, mission }) => {
    if (status === "queued") drafts.set(heldName, [...(drafts.get(heldName) ?? []), { ...message, mission }]);
    chat.refresh();
    scroller.toEnd();
  });
  let working = null;

  function keepWorking(mission) {
    if (working?.id === mission?.id) return;
    working?.life.abort();
    const own = new AbortController();
    const changed = () => [chat, waiting].forEach((each) => each.refresh());
    working = mission && Object.assign(new Working(AbortSignal.any([life, own.signal]), mission.id, changed), { life: own });
  }

  /** The messages that Temporal holds for a live Mission, and that the record therefore lacks. */
  function held({ mission, entries }) {
    const left = (drafts.get(heldName) ?? []).filter((each) => each.mission === mission.id && !entries.some((entry) => entry.id === each.id));
    return left.map(({ text, files }) => ({ role: "user", kind: "held", text, files: files.map((file) => file.name) }));
  }

  function entryView({ role, kind, text, time, by, files, fate, note }, mission, name) {
    const attached = files.length > 0 && h("div.row", files.map((file) => (mission ? previews.button(mission.id, file) : h("code", file))));
    if (role === "assistant") {
      const said = { error: () => h("div.notice.bad.prose", told(text)), question: () => markdown(text) }[kind]?.() ?? resultView(name, text);
      return h("div.said.assistant", h("h2.unseen", capital(kind)), said, attached);
    }
    const became = fate ? ["This did nothing", note && [": ", told(note)]] : TAKEN_AS[kind];
    return h("div.said.user",
      h("div.bubble", prose(text), attached),
      h("small", { title: time && moment(time) }, [by, time && ago(time)].filter(Boolean).join(" · "), became && [time && " · ", became]));
  }

  function exchangeView(exchange) {
    const { time, mission, origin, shortfalls } = exchange;
    const isLive = mission && mission.id === working?.id;
    const entries = [...exchange.entries, ...(isLive ? held(exchange) : [])];
    const isPlain = mission?.status === "running" || (mission?.status === "completed" && !shortfalls.length);
    const name = mission?.id ?? `turn-${Date.parse(time)}`;
    return h("li.stack", { key: mission?.id ?? time },
      origin?.relation === "retry" && h("p.divider", "Tried again"),
      entries.map((entry, index) => entryView(entry, mission, index === entries.length - 1 ? name : `${name}-${index + 1}`)),
      isLive && working.view(),
      mission && shortfallNotice({ id: mission.id, shortfalls }),
      mission && !isLive && h("p.row.origin", !isPlain && statusLabel(mission), h("a.quiet", { href: missionLink(mission.id) }, "See how it went")));
  }

  const said = ({ all, before }) => [
    before && h("div.row.divider", h("button", { "aria-disabled": earlier.busy, onclick: () => earlier.run(() => exchanges.goBack()) }, "Show earlier messages")),
    earlier.problem(),
    all.length ? h("ol.bare.stack", { "aria-label": "Messages" }, all.map(exchangeView)) : empty("A new conversation", "Each message can build on what was said and done before it."),
  ];

  const title = () => clip(exchanges.all.find((each) => each.mission)?.mission.title ?? "Conversation", 80);

  function view() {
    const last = exchanges.all.findLast((each) => each.mission)?.mission;
    keepWorking(last?.ended_at ? null : last);
    return h("div.chat",
      h("header.row", h("h1.cut", title()), last && h("a.quiet", { href: `#/${query({ conversation: id })}` }, "Its Missions")),
      h("div.log", { ...scroller.props, tabindex: 0, role: "group", "aria-label": "Conversation" }, h("div.stack", loaded(chat, said))),
      h("footer", chat.value && (may("start") ? composer.view(last?.user, Boolean(working)) : h("p.notice", "You are signed in to read, and cannot send messages."))),
      previews.view());
  }
  return { title, view };
}
