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

export const isPiece = ({ type }) => type === "model.text" || type === "model.reasoning";

const fromSpec = (spec) => ({ ...spec, title: spec.item || spec.title || spec.instruction, depends_on: spec.depends_on ?? [] });

export class Journal {
  /** All but the pieces of replies. */
  events = [];
  /** Each version. One that was replaced has its `tasks` as they stood then. */
  plans = [];
  /** The attempts, in the order in which they began. */
  attempts = [];
  /** When the Mission itself was at work: routing, planning and answering. */
  stages = [];
  /** By Task, or by "" for the Mission's own calls. */
  drafts = new Map();
  /** By Task: the sequence of its last event. */
  latest = new Map();
  /** By Task: its brief and state in the latest plan that has it. */
  tasks = new Map();
  #open = new Map();
  #idleSince = null;

  hear(event) {
    const { type, data } = event;
    const time = Date.parse(event.time);
    const writer = data.task ?? "";
    if (isPiece(event)) return this.#piece(writer, event);
    this.events.push(event);
    this.latest.set(writer, event.sequence);
    if (type === "model.replied" || type === "model.failed" || type === "goal.revised") this.drafts.delete(writer);
    if (type === "mission.started" || type === "goal.revised" || type in ENDS) this.#idleSince = time;

    if (type === "plan.created" || type === "plan.revised") this.#adopt(data, time);
    else if (type === "task.delegated") this.tasks.set(writer, { ...fromSpec(data.spec), id: writer, parent: data.parent, status: "pending" });
    else if (type === "task.expanded") for (const spec of data.tasks) this.tasks.set(spec.id, { ...fromSpec(spec), parent: writer, status: "pending" });
    else if (type === "task.started") this.#begin(data, time);
    else if (type === "task.waiting" || type === "task.resumed") this.#wait(writer, data.on, time);
    else if (type in ENDS) this.#end(type, data, time);
    else if (MISSION_ENDS.includes(type)) {
      for (const task of [...this.#open.keys()]) this.#end("task.cancelled", { task }, time);
      if (type === "mission.completed") this.stages.push({ name: "Answering", start: this.#idleSince, end: time });
      this.drafts.clear();
    }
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
      if (!this.plans.at(-1).kept.has(spec.id)) this.tasks.set(spec.id, { ...fromSpec(spec), status: "pending" });
    }
  }

  #begin({ task: id, attempt: number }, time) {
    const task = this.tasks.get(id) ?? {};
    const attempt = { task: id, number, start: time, end: null, outcome: "running", waits: [] };
    this.attempts.push({ ...attempt, after: task.depends_on ?? [], parent: task.parent });
    this.#open.set(id, this.attempts.at(-1));
    Object.assign(task, { status: "running", attempts: number });
  }

  #wait(id, on, time) {
    const waits = this.#open.get(id)?.waits ?? [];
    if (waits.length) waits.at(-1).end ??= time;
    if (on) waits.push({ on, start: time, end: null });
  }

  #end(type, { task: id, result, reason, shortfall }, time) {
    this.#wait(id, null, time);
    Object.assign(this.#open.get(id) ?? {}, { end: time, outcome: shortfall ? "fell_short" : ENDS[type] });
    this.#open.delete(id);
    this.drafts.delete(id);
    const task = this.tasks.get(id) ?? {};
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
