// What a Mission's Tasks add up to.

const isDone = (task) => ["completed", "skipped"].includes(task.status);

/** Of the Tasks that its plan lists, how many there are, and how many are done with no shortfall. */
export function progressOf({ tasks }) {
  const planned = tasks.filter((task) => !task.parent && task.status !== "superseded");
  return { all: planned.length, done: planned.filter((task) => isDone(task) && !task.shortfall).length };
}

/** Whether a retry or a fork has taken the Task over, finished, from its original. */
export const isCarriedOver = (mission, task) =>
  ["retry", "fork"].includes(mission.origin?.relation) && !task.attempts && (isDone(task) || task.status === "failed");

export const itemsOf = ({ tasks }, id) => tasks.filter((task) => task.parent === id && task.item && task.status !== "superseded");
