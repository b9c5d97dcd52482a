// The tabs that list what a Mission has left behind: its artifacts and its events.

import { h, redraw } from "../core/dom.js";
import { clip, clock, moment, number, size } from "../core/format.js";
import { amend, missionLink, route } from "../core/routes.js";
import { argumentList } from "../parts/arguments.js";
import { empty, loaded, table } from "../parts/parts.js";
import { download } from "../reading/preview.js";

const PAGE = 200;
const KINDS = { input: "Attached", output: "Saved", file: "Written", overflow: "Too long for a prompt" };
// Positions and hashes identify an event to a program, and only get in a reader's way.
const UNTOLD = new Set(["clipped", "task", "turn", "call", "try", "effect", "message", "release", "sha256", "definition", "question"]);

const taskLink = (mission, task) => task && h("a.quiet", { href: missionLink(mission.id, { task }) }, task);
const time = (at) => h("td.muted.extra", { title: moment(at) }, clock(at));

/** The first rows of a long list, and a button for more. */
export function paged(all, list) {
  const most = Number(route().values.rows) || PAGE;
  return h("div.stack", { tabindex: -1 },
    list(all.slice(0, most)),
    all.length > most && h("div.row", h("button", { onclick: () => amend({ rows: most + PAGE }) }, `Show more (${number(all.length - most)} left)`)));
}

export function artifactsTab(mission, artifacts, previews) {
  const row = ({ name, kind, task, size: bytes, sha256 }) =>
    h("tr", { key: name },
      h("td.main", h("button.link", { title: `SHA-256 ${sha256}`, onclick: () => previews.open(mission.id, name) }, h("code", name))),
      h("td.extra.muted", KINDS[kind] ?? kind),
      h("td.extra", taskLink(mission, task)),
      h("td.figure", size(bytes)),
      h("td", h("button", { "aria-label": `Download ${name}`, onclick: () => download(mission.id, name) }, "Download")));
  const list = (some) => table("Artifacts", ["Name", ["Kind", "extra"], ["Task", "extra"], ["Size", "figure"], "File"], some.map(row));
  return loaded(artifacts, (all) =>
    all.length ? paged(all, list) : h("div.card", empty("No artifacts", "Files that are attached to the Mission, or saved by it, are listed here.")));
}

const gist = (data) =>
  Object.entries(data)
    .filter(([name, value]) => !UNTOLD.has(name) && value !== null && value !== "" && value !== false)
    .map(([name, value]) => `${name}=${clip(typeof value === "string" ? value : JSON.stringify(value), 80)}`)
    .join("  ");

export function eventsTab(journal) {
  const unfolded = new Set();
  let search = "";
  const oninput = ({ target }) => {
    search = target.value.trim().toLowerCase();
    redraw();
  };
  return (mission) => {
    const row = ({ sequence, type, time: at, data }) => {
      const ontoggle = ({ target }) => {
        unfolded[target.open ? "add" : "delete"](sequence);
        redraw();
      };
      return h("tr", { key: sequence },
        h("td.figure.muted.extra", sequence),
        time(at),
        h("td", h("code", type)),
        h("td.extra", taskLink(mission, data.task)),
        h("td.main",
          h("details", { ontoggle, open: unfolded.has(sequence) },
            h("summary.cut", gist(data) || "Data"),
            unfolded.has(sequence) && argumentList(data))));
    };
    const found = journal.events.filter(({ type, data }) => `${type} ${data.task ?? ""}`.toLowerCase().includes(search)).reverse();
    const headings = [["No.", "figure extra"], ["Time", "extra"], "Event", ["Task", "extra"], "Data"];
    return h("div.stack.events",
      h("div.row.filters", h("input", { type: "search", initial: search, oninput, "aria-label": "Type or Task", placeholder: "Type or Task" })),
      found.length ? paged(found, (some) => table("Events, newest first", headings, some.map(row))) : h("div.card", empty("No event matches")));
  };
}
