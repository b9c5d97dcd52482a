// What a Mission's events say that the Mission itself does not: its earlier plans, when each attempt ran and waited,
// and what models are writing at this moment.

const DRAFT_TAIL = 4000;
const ENDS = {
  "task.completed": "completed",
  "task.skipped": "skipped",
  "task.failed": "failed",
  "task.blocked": "blocked",
  "task.cancelled": "cancelled",
  "task.superseded": "superseded",
  "attempt.failed": "failed",
  "attempt.rejected": "rejected",
};
const MISSION_ENDS = ["mission.completed", "mission.failed", "mission.cancelled"];
const WORK = /^(model\.|tool\.(completed|failed))/;
// An attempt that takes longer than this to get going has queued for a worker.
const PROMPTLY_MS = 1000;

export const isPiece = ({ type }) => type === "model.text" || type === "model.reasoning";

export class Journal {
  /** All but the pieces of replies. */
  events = [];
  /** Each version. One that was replaced has its `tasks` as they stood then. */
  plans = [];
  /** The attempts, in the order in which they began. */
  attempts = [];
  /** The same, by Task. */
  attemptsAt = new Map();
  /** When the whole Mission waited: in the queue, paused, or for a person. */
  waits = [];
  /** When the Mission itself was at work: routing, planning and answering. */
  stages = [];
  /** By Task, or by "" for the Mission's own calls. */
  drafts = new Map();
  /** By Task: the sequence of its last event. */
  latest = new Map();
  /** By Task: its brief and state in the latest plan that has it. */
  tasks = new Map();
  /** The sequence of the last event that may have changed the list of model calls. */
  callNews = 0;
  #open = new Map();
  #idleSince = null;
  #lastTime = 0;
  /** By what will end it: a wait of the whole Mission. */
  #holding = new Map();
  /** By open Interaction: its Task. */
  #asking = new Map();

  /** The browser's clock may be behind the service's. */
  get now() {
    return Math.max(Date.now(), this.#lastTime);
  }

  /** What a Task is waiting for, if anything. */
  waitOf(task) {
    return this.#open.get(task)?.waits.findLast((wait) => wait.end === null);
  }

  hear(event) {
    const { type, data } = event;
    const time = Date.parse(event.time);
    const writer = data.task ?? "";
    this.#lastTime = time;
    this.#noteWaits(event, time);
    if (type.startsWith("model.") && !(isPiece(event) && this.drafts.has(writer))) this.callNews = event.sequence;
    if (isPiece(event)) return this.#piece(writer, event);
    this.events.push(event);
    this.latest.set(writer, event.sequence);
    if (type === "model.replied" || type === "model.failed" || type === "goal.revised") this.drafts.delete(writer);
    if (type === "mission.started" || type === "goal.revised" || type in ENDS) this.#idleSince = time;

    if (type === "plan.created" || type === "plan.revised") this.#adopt(data, time);
    else if (type === "task.delegated") this.#add({ ...data.spec, id: writer, parent: data.parent }, time);
    else if (type === "task.expanded") for (const spec of data.tasks) this.#add({ ...spec, parent: writer }, time);
    else if (type === "task.started") this.#begin(data, time);
    else if (type === "task.waiting" || type === "task.resumed") this.#wait(writer, data, time);
    else if (type in ENDS) this.#end(type, data, time);
    else if (MISSION_ENDS.includes(type)) {
      for (const task of [...this.#open.keys()]) this.#end("task.cancelled", { task }, time);
      if (type === "mission.completed") this.stages.push({ name: "Answering", start: this.#idleSince, end: time });
      for (const name of [...this.#holding.keys()]) this.#release(name, time);
      this.drafts.clear();
    }
  }

  #noteWaits({ type, data }, time) {
    const attempt = this.#open.get(data.task);
    // No event marks the end of the queue, so the first sign of work does.
    if (/^(model\.|task\.started|mission\.routed)/.test(type)) this.#release("queue", time);
    if (type === "mission.started" && data.queued) this.#hold("queue", "queue", time);
    if (type === "mission.paused") {
      this.#hold("pause", "pause", time);
      for (const each of this.#open.values()) each.pauses.push({ on: "pause", start: time, end: null });
    } else if (type === "mission.resumed" || type === "mission.undoing") {
      this.#release("pause", time);
      for (const each of this.#open.values()) for (const pause of each.pauses) pause.end ??= time;
    } else if (type === "interaction.opened") {
      if (data.task) this.#asking.set(data.interaction, data.task);
      else this.#hold(`/${data.interaction}`, "person", time);
    } else if (type === "interaction.answered" || type === "interaction.withdrawn") {
      const task = this.#asking.get(data.interaction);
      this.#asking.delete(data.interaction);
      this.#release(`/${data.interaction}`, time);
      if (this.waitOf(task)?.on === "person" && ![...this.#asking.values()].includes(task)) this.#wait(task, { on: "slot" }, time);
    }
    if (!attempt) return;
    // A call that is under way when the Mission is paused runs to its end.
    if (WORK.test(type) && attempt.pauses.at(-1)?.end === null) attempt.pauses.at(-1).start = time;
    if (type === "agent.selected" && !attempt.hasNews && time - attempt.start > PROMPTLY_MS) attempt.waits.push({ on: "worker", start: attempt.start, end: time });
    attempt.hasNews = true;
  }

  #hold(name, on, time) {
    this.waits.push({ on, start: time, end: null });
    this.#holding.set(name, this.waits.at(-1));
  }

  #release(name, time) {
    if (this.#holding.has(name)) this.#holding.get(name).end = time;
    this.#holding.delete(name);
  }

  /** `since` is when a Task was added, or its last attempt ended. */
  #add(spec, since) {
    const title = spec.item || spec.title || spec.instruction;
    this.tasks.set(spec.id, { ...spec, title, depends_on: spec.depends_on ?? [], status: "pending", since });
  }

  #piece(writer, { type, data }) {
    const call = `${data.call}/${data.try}`;
    if (this.drafts.get(writer)?.call !== call) this.drafts.set(writer, { call, text: "", reasoning: "" });
    const [draft, part] = [this.drafts.get(writer), type.slice("model.".length)];
    draft[part] = (draft[part] + data.text).slice(-DRAFT_TAIL);
  }

  #adopt({ version, reason, kept, tasks }, time) {
    const old = this.plans.at(-1);
    if (old) old.tasks = withDelegated(old.ids, [...this.tasks.values()]).map((task) => ({ ...task }));
    this.plans.push({ version, reason, kept: new Set(kept), ids: new Set(tasks.map((spec) => spec.id)) });
    this.stages.push({ name: old ? `Planning version ${version}` : "Routing and planning", start: this.#idleSince, end: time });
    for (const spec of tasks) {
      if (!this.plans.at(-1).kept.has(spec.id)) this.#add(spec, time);
    }
  }

  #begin({ task: id, attempt: number }, time) {
    const task = this.tasks.get(id) ?? {};
    const after = task.depends_on ?? [];
    const ready = Math.max(task.since ?? time, ...after.map((each) => this.tasks.get(each)?.since ?? 0));
    const attempt = { task: id, number, ready, start: time, end: null, outcome: "running", waits: [], pauses: [], after, parent: task.parent };
    this.attempts.push(attempt);
    this.attemptsAt.set(id, [...(this.attemptsAt.get(id) ?? []), attempt]);
    this.#open.set(id, attempt);
    Object.assign(task, { status: "running", attempts: number });
  }

  #wait(id, { on, name, until }, time) {
    const waits = this.#open.get(id)?.waits ?? [];
    if (waits.length) waits.at(-1).end ??= time;
    if (on) waits.push({ on, name, until, start: time, end: null });
  }

  #end(type, { task: id, result, reason, shortfall }, time) {
    this.#wait(id, {}, time);
    Object.assign(this.#open.get(id) ?? {}, { end: time, outcome: shortfall ? "fell_short" : ENDS[type] });
    this.#open.delete(id);
    this.drafts.delete(id);
    const task = this.tasks.get(id) ?? {};
    task.since = time;
    if (type.startsWith("attempt.")) Object.assign(task, { status: "pending", error: reason });
    else if (type === "task.completed") Object.assign(task, { status: "completed", result, shortfall, error: null });
    // A failed Task is superseded too, but its failure is why its plan was replaced.
    else if (type !== "task.superseded" || !["failed", "blocked"].includes(task.status)) task.status = ENDS[type];
  }
}

/** The Tasks with these ids, and those that they delegated. A caller comes before its delegates in `tasks`. */
export function withDelegated(ids, tasks) {
  const shown = new Set(ids);
  for (const task of tasks) if (shown.has(task.parent)) shown.add(task.id);
  return tasks.filter((task) => shown.has(task.id));
}

/** Back from the attempt that ended last, each time to the dependency or earlier attempt that it waited for longest. */
export function criticalPath(attempts) {
  const last = (some) => some.reduce((a, b) => (a && (a.end ?? Infinity) > (b.end ?? Infinity) ? a : b), null);
  const path = new Set();
  for (let at = last(attempts.filter((each) => !each.parent)); at; ) {
    path.add(at);
    const [needs, { start }] = [new Set([at.task, ...at.after]), at];
    at = last(attempts.filter((each) => needs.has(each.task) && each.end !== null && each.end <= start && !path.has(each)));
  }
  return path;
}
