// Labels by which Tasks can be told apart, where there is room for only the start of a title.

const MANY = 40;
// The characters that a box surely shows, in a large plan and in a small one.
const ROOM = { many: 14, few: 22 };
const WORD = /\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{M}\p{N}])+/gu;

// The service cuts a title short, and the difference may lie beyond the cut.
const whole = (task) => (task.title.endsWith("…") && (task.item || task.instruction)?.slice(0, 1000)) || task.title;

/** For each text, the words that not all of them have. */
function differences(texts) {
  const words = texts.map((text) => text.match(WORD) ?? []);
  const common = words.map((own) => new Set(own)).reduce((shared, own) => shared.intersection(own));
  return words.map((own) => own.filter((word) => !common.has(word)).join(" "));
}

function workOut(tasks) {
  const room = tasks.length > MANY ? ROOM.many : ROOM.few;
  const labels = new Map(tasks.map((task) => [task.id, task.title || task.id]));
  const places = new Map(tasks.map((task, index) => [task, `#${index + 1}`]));
  const ways = [
    (alike) => differences(alike.map(whole)),
    (alike) => alike.map((task) => task.id),
    (alike) => differences(alike.map((task) => task.id)),
    (alike) => alike.map((task) => places.get(task)),
  ];
  for (const tellApart of ways) {
    for (const alike of Map.groupBy(tasks, (task) => labels.get(task.id).slice(0, room)).values()) {
      if (alike.length === 1) continue;
      tellApart(alike).forEach((own, index) => labels.set(alike[index].id, [own, alike[index].title].filter(Boolean).join(" · ")));
    }
  }
  return labels;
}

const known = new WeakMap();

/** By id, each Task's title. One that begins like another's is preceded by what differs. */
export function labelsOf(tasks) {
  if (!known.has(tasks)) known.set(tasks, workOut(tasks));
  return known.get(tasks);
}
