// The picture of a plan. It is one stop for the Tab key, and the arrow keys move within it.

import { h, redraw } from "../core/dom.js";
import { clip, count, duration, hold, stateOf, tally, words } from "../core/format.js";
import { look, mark } from "../parts/parts.js";
import { layOut, neighbour } from "./layout.js";

const placed = ({ x, y, width, height }) => ({ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });

function progress(task, time) {
  if (stateOf(task) === "waiting") return hold(task.waiting);
  if (stateOf(task) === "fell_short") return "fell short";
  const worked = ["running", "completed"].includes(task.status) && time && duration(time.worked);
  return [worked || task.status, task.attempts > 1 && `attempt ${task.attempts}`].filter(Boolean).join(" · ");
}

export class Graph {
  #element = null;
  #width = 0;
  #cursor = null;
  #shape = null;
  #picture = null;
  #sizes = new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width) return;
    this.#width = Math.floor(contentRect.width);
    requestAnimationFrame(() => redraw());
  });

  #node(id) {
    return this.#element?.querySelector(`[data-task="${CSS.escape(id)}"]`);
  }

  reveal(id) {
    this.#cursor = id;
    redraw(() => this.#node(id)?.scrollIntoView({ block: "nearest" }));
  }

  #mounted(element, selected) {
    this.#sizes.disconnect();
    this.#sizes.observe((this.#element = element));
    this.#width = element.clientWidth;
    if (selected) this.reveal(selected);
    else redraw();
  }

  #move(event) {
    const from = !event.altKey && !event.metaKey && event.target.dataset.task;
    const id = from && neighbour(this.#picture, from, event.key);
    if (!id) return;
    event.preventDefault();
    this.#node(id).focus();
  }

  /** Of a Task, `matches` says whether a search has found it, `note` whether it is `new` or `kept`, and `time` what it took. */
  view(tasks, options) {
    return h("div.graph", {
      role: "group",
      "aria-label": "Tasks. The arrow keys move between them",
      tabindex: -1,
      mounted: (element) => this.#mounted(element, options.selected),
      onkeydown: (event) => this.#move(event),
    }, this.#width > 0 && this.#canvas(tasks, options));
  }

  #canvas(tasks, { selected, choose, matches, note, time, labels }) {
    const shape = JSON.stringify([this.#width, tasks.map((task) => [task.id, task.parent, task.depends_on])]);
    if (shape !== this.#shape) [this.#shape, this.#picture] = [shape, layOut(tasks, this.#width)];
    const { boxes, frames, lines, width, height, compact } = this.#picture;
    const byId = new Map(tasks.map((task) => [task.id, task]));
    const chosen = byId.get(selected);
    const stop = [this.#cursor, selected].find((id) => boxes.has(id)) ?? boxes.keys().next().value;
    const needs = (a, b) => a.parent === b.id || a.depends_on.includes(b.id);

    const line = ({ path, head, delegated, links, pairs, ids }) => {
      const kind = [delegated ? "delegated" : links < pairs && "some", ids.has(selected) && "lit"].filter(Boolean).join(" ");
      return [h("path.line", { d: path, class: kind }), h("path.head", { d: head, class: kind })];
    };
    const frame = (box) =>
      h("div.frame", { style: placed(box) },
        h("b", `${count(box.ids.length, "Task")} side by side`),
        tally(box.ids.map((id) => byId.get(id))).map(([state, number]) => ` · ${number} ${words(state)}`));
    const node = (task) => {
      const state = stateOf(task);
      const related = chosen && (needs(task, chosen) || needs(chosen, task));
      const detail = [(task.parent && !task.item && task.agent) || task.id, progress(task, time(task)), note(task) === "new" && "new"].filter(Boolean).join(" · ");
      const [title, isKept] = [clip(labels.get(task.id), 100), note(task) === "kept"];
      return h("button.node", {
        key: task.id,
        class: [look(state), task.parent && !task.item && "delegated", isKept && "kept", related && "related", !matches(task) && "faded"].filter(Boolean).join(" "),
        style: placed(boxes.get(task.id)),
        tabindex: task.id === stop ? 0 : -1,
        title: `${title}\n${detail}`,
        "data-task": task.id,
        "aria-label": `${title}, ${state}${isKept ? ", kept" : ""}${task.parent ? `, ${task.item ? "an item of" : "delegated by"} ${task.parent}` : ""}`,
        "aria-pressed": task === chosen,
        onclick: () => choose(task === chosen ? null : task.id),
        onfocus: () => {
          this.#cursor = task.id;
          redraw();
        },
      }, mark(state), h("span.cut", title), isKept && h("span.tag", "kept"), !compact && h("small.cut", detail));
    };
    return h("div.canvas", { class: compact && "compact", style: { height: `${height}px` } },
      h("svg.lines", { width, height, "aria-hidden": true }, lines.map(line)),
      frames.map(frame),
      tasks.filter((task) => boxes.has(task.id)).map(node));
  }
}
