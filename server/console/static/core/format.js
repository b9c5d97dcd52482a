// Numbers, times and Perdure's own words, as people read them.

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const words = (name) => name.replace(/[_-]/g, " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export const tokens = (usage) => (usage?.model_calls ? number(usage.input_tokens + usage.output_tokens) : "");
/** Prices are configured without a currency. */
export const cost = (usage) => usage?.cost?.toFixed(4) ?? "";

export function duration(ms) {
  const seconds = Math.max(0, ms) / 1000;
  for (const [size, unit, part, small] of [[86400, "d", 3600, "h"], [3600, "h", 60, "m"], [60, "m", 1, "s"]]) {
    if (seconds >= size) return `${Math.floor(seconds / size)}${unit} ${Math.floor((seconds % size) / part)}${small}`;
  }
  return `${seconds.toFixed(seconds < 10 ? 1 : 0)}s`;
}

export const elapsed = (start, end) => (start ? duration((end ? Date.parse(end) : Date.now()) - Date.parse(start)) : "");

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const SECOND = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

export const moment = (time) => DAY.format(new Date(time));
export const instant = (time) => SECOND.format(new Date(time));
export const clock = (time) => CLOCK.format(new Date(time));

export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes >= 24 * 60) return moment(time);
  return minutes < 1 ? "just now" : minutes < 60 ? `${minutes} min ago` : `${Math.floor(minutes / 60)} h ago`;
}

/** To the minute, so that it does not flicker. */
export function waited(since) {
  const minutes = Math.floor((Date.now() - Date.parse(since)) / 60_000);
  if (minutes < 60) return minutes < 1 ? "under a minute" : `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ${minutes % 60} min` : count(Math.floor(minutes / 1440), "day");
}

export function size(bytes) {
  if (bytes < 1024) return count(bytes, "byte");
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

export const REASONS = {
  person: "Waiting for a person",
  timer: "Waiting for a timer",
  event: "Waiting for an event",
  workflow: "Waiting for a workflow",
  paused: "Paused",
  effect: "Waiting for a call's deadline",
  queued: "Queued behind other work",
  no_worker: "Waiting for a worker",
  retry: "Trying again",
  release: "Waiting for a worker with its release",
  workflow_error: "Suspended by an error",
  temporal: "Waiting for Temporal",
};

const HOLDS = {
  person: "a person",
  delegate: "a delegate",
  items: "its items",
  write: "its turn to write",
  integration: "its integration",
  timer: "a timer",
  event: "an event",
  workflow: "a workflow",
  slot: "a slot",
};

export const hold = (on) => `waits for ${HOLDS[on] ?? words(on)}`;

/** Waiting and falling short are no statuses of a Task, but they are what someone who looks needs to know. */
export function stateOf({ status, waiting, shortfall }) {
  if (status === "completed" && shortfall) return "fell_short";
  return status === "running" && waiting ? "waiting" : status;
}

export function tally(tasks) {
  const counts = new Map();
  for (const task of tasks) counts.set(stateOf(task), (counts.get(stateOf(task)) ?? 0) + 1);
  const order = ["completed", "fell_short", "running", "waiting", "failed", "blocked", "pending"];
  const rank = ([state]) => (order.includes(state) ? order.indexOf(state) : order.length);
  return [...counts].sort((a, b) => rank(a) - rank(b));
}
