// Time, divided into work and waiting. Every tab takes its durations from here, so that they agree.

import { duration } from "../core/format.js";

// Every step takes a moment to be handed on, which nobody would call a wait.
const LEAST_WAIT_MS = 100;

/** A span as pieces, each with what it waited `on`, or with `otherwise` between the waits. */
export function divided(span, waits, now, otherwise = null) {
  const pieces = [];
  const end = span.end ?? now;
  let at = span.start;
  const reach = (to, on) => {
    if (to > at) pieces.push({ start: at, end: (at = to), on });
  };
  for (const wait of waits.toSorted((a, b) => a.start - b.start)) {
    if (wait.start >= end || (wait.end ?? now) <= Math.max(at, wait.start)) continue;
    reach(wait.start, otherwise);
    reach(Math.min(end, wait.end ?? now), wait.on);
  }
  reach(end, otherwise);
  return pieces;
}

/** From when the attempt could have started until it ended. */
export const piecesOf = (attempt, journal) => [
  ...divided({ start: attempt.ready, end: attempt.start }, journal.waits, journal.now, "start"),
  ...divided(attempt, [...attempt.waits, ...attempt.pauses], journal.now),
];

export function total(pieces) {
  const sums = { worked: 0, waited: 0 };
  for (const { start, end, on } of pieces) sums[on ? "waited" : "worked"] += end - start;
  return sums;
}

/** Over all of a Task's attempts, or null if it has had none. */
export function timeOf(task, journal) {
  const attempts = journal.attemptsAt.get(task);
  return attempts ? total(attempts.flatMap((attempt) => piecesOf(attempt, journal))) : null;
}

export const waitedFor = ({ waited }) => waited >= LEAST_WAIT_MS && duration(waited);
