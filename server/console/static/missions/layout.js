// Where each Task and each line of a plan's picture goes. The picture grows downward and never sideways, so nothing
// has to shrink: a level that is too wide wraps inside a frame, and a long chain winds from side to side.

const MARGIN = 20;
const GAP = 20;
const FRAME = { padding: 10, caption: 24, gap: 6 };
const WIDTH = { least: 150, cramped: 130, most: 216 };
const MANY = 40;
const LONG_CHAIN = 5;

/** The Tasks by level, each with only those `sources` that no other of its dependencies implies. */
function levelled(tasks) {
  const nodes = new Map(tasks.map((task, index) => [task.id, { task, bit: 1n << BigInt(index), targets: [], level: 0 }]));
  const dependants = new Map([...nodes.values()].map((node) => [node, []]));
  for (const node of nodes.values()) {
    const ids = new Set(node.task.parent ? [node.task.parent] : node.task.depends_on);
    node.sources = [...ids].map((id) => nodes.get(id)).filter(Boolean);
    node.unmet = node.sources.length;
    for (const source of node.sources) dependants.get(source).push(node);
  }
  const levels = [];
  const ready = [...nodes.values()].filter((node) => !node.unmet);
  for (const node of ready) {
    const implied = node.sources.reduce((bits, source) => bits | source.above, 0n);
    node.above = node.sources.reduce((bits, source) => bits | source.bit, implied);
    node.sources = node.sources.filter((source) => !(implied & source.bit));
    for (const source of node.sources) source.targets.push(node);
    (levels[node.level] ??= []).push(node);
    for (const next of dependants.get(node)) {
      next.level = Math.max(next.level, node.level + 1);
      if (!--next.unmet) ready.push(next);
    }
  }
  return levels;
}

/** How many levels from this one on are single Tasks that lead only to each other. */
function chainLength(levels, from) {
  const leadsOn = ([node, other], [next, rival] = []) =>
    !other && next && !rival && node.targets.length === 1 && next.sources.length === 1 && !next.task.parent;
  let length = 1;
  while (leadsOn(levels[from + length - 1], levels[from + length])) length++;
  return length;
}

const middle = (box) => box.x + box.width / 2;
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

class Picture {
  boxes = new Map();
  frames = [];
  lines = [];
  /** Each has the boxes that a line must go around to pass it. */
  #bands = [];

  constructor(tasks, width) {
    this.compact = tasks.length > MANY;
    this.width = width;
    this.room = width - 2 * MARGIN;
    const least = this.compact && this.room < 3 * WIDTH.cramped ? WIDTH.cramped : WIDTH.least;
    this.columns = Math.max(1, Math.floor((this.room + GAP) / (least + GAP)));
    [this.tall, this.step] = this.compact ? [28, 28] : [52, 34];
    this.height = MARGIN;
    const levels = levelled(tasks);
    for (let at = 0; at < levels.length; ) {
      const length = chainLength(levels, at);
      const winds = length >= LONG_CHAIN && this.columns > 1;
      const nodes = winds ? levels.slice(at, at + length).flat() : levels[at];
      const top = this.height;
      const obstacles = winds ? this.#chain(nodes) : nodes.length > this.columns ? this.#frame(nodes) : this.#row(nodes);
      for (const node of nodes) node.band = this.#bands.length;
      this.#bands.push({ top, bottom: this.height, obstacles });
      this.height += this.step;
      at += winds ? length : 1;
    }
    this.height += MARGIN - this.step;
    this.#connect(levels.flat());
  }

  #place(node, x, y, width) {
    node.port = node.box = { x, y, width, height: this.tall };
    this.boxes.set(node.task.id, node.box);
    return node.box;
  }

  #row(nodes) {
    const width = Math.min(WIDTH.most, (this.room + GAP) / nodes.length - GAP);
    const left = (this.width - nodes.length * (width + GAP) + GAP) / 2;
    const pull = (node) => mean(node.sources.map((source) => middle(source.port)));
    const sorted = nodes.toSorted((a, b) => pull(a) - pull(b));
    const boxes = sorted.map((node, index) => this.#place(node, left + index * (width + GAP), this.height, width));
    this.height += this.tall;
    return boxes;
  }

  #frame(nodes) {
    const { padding, caption, gap } = FRAME;
    const width = (this.room - 2 * padding + gap) / this.columns - gap;
    const height = caption + Math.ceil(nodes.length / this.columns) * (this.tall + gap) - gap + 2 * padding;
    const frame = { x: MARGIN, y: this.height, width: this.room, height, ids: nodes.map((node) => node.task.id) };
    nodes.forEach((node, index) => {
      const [column, row] = [index % this.columns, Math.floor(index / this.columns)];
      this.#place(node, MARGIN + padding + column * (width + gap), frame.y + padding + caption + row * (this.tall + gap), width);
      node.port = frame;
    });
    this.frames.push(frame);
    this.height += height;
    return [frame];
  }

  #chain(nodes) {
    const width = (this.room + GAP) / this.columns - GAP;
    nodes.forEach((node, index) => {
      const [place, row] = [index % this.columns, Math.floor(index / this.columns)];
      const column = row % 2 ? this.columns - 1 - place : place;
      this.#place(node, MARGIN + column * (width + GAP), this.height + row * (this.tall + GAP), width);
    });
    this.height = nodes.at(-1).box.y + this.tall;
    return [{ x: MARGIN, width: this.room }];
  }

  /** All the dependencies between the same two boxes or frames are one line. */
  #connect(nodes) {
    const drawn = new Map();
    for (const node of nodes) {
      for (const source of node.sources) {
        if (!drawn.has(source.port)) drawn.set(source.port, new Map());
        const lines = drawn.get(source.port);
        if (!lines.has(node.port)) {
          const pairs = (source.port.ids?.length ?? 1) * (node.port.ids?.length ?? 1);
          lines.set(node.port, { ...this.#route(source, node), pairs, links: 0, ids: new Set(), delegated: true });
          this.lines.push(lines.get(node.port));
        }
        const line = lines.get(node.port);
        line.links++;
        line.ids.add(source.task.id).add(node.task.id);
        line.delegated &&= Boolean(node.task.parent) && !node.task.item;
      }
    }
  }

  #route(source, target) {
    const [from, to] = [source.port, target.port];
    if (from.y === to.y) {
      const way = Math.sign(to.x - from.x);
      const [start, end, y] = [middle(from) + (way * from.width) / 2, middle(to) - (way * to.width) / 2, to.y + to.height / 2];
      return { path: `M${start} ${y}H${end}`, head: `M${end} ${y}l${-6 * way} -3.5v7z` };
    }
    let [x, y] = [middle(from), from.y + from.height];
    let path = `M${x} ${y}`;
    const bend = (nextX, nextY) => `C${x} ${(y + nextY) / 2} ${nextX} ${(y + nextY) / 2} ${nextX} ${nextY}`;
    for (const { top, bottom, obstacles } of this.#bands.slice(source.band + 1, target.band)) {
      const hit = obstacles.find((box) => Math.abs(x - middle(box)) < (box.width + GAP) / 2 - 1);
      const side = hit && (Math.sign(x - middle(hit)) || Math.sign(middle(to) - x) || 1);
      const free = hit ? middle(hit) + (side * (hit.width + GAP)) / 2 : x;
      path += `${bend(free, top)}V${bottom}`;
      [x, y] = [free, bottom];
    }
    return { path: path + bend(middle(to), to.y - 6), head: `M${middle(to)} ${to.y}l-3.5 -6h7z` };
  }
}

export const layOut = (tasks, width) => new Picture(tasks, width);

/** The Task that an arrow key leads to. Left and right go on into the row before or after. */
export function neighbour({ boxes }, id, key) {
  const ordered = [...boxes].sort(([, a], [, b]) => a.y - b.y || a.x - b.x);
  const here = boxes.get(id);
  const index = ordered.findIndex(([each]) => each === id);
  const place = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: ordered.length - 1 }[key];
  if (place !== undefined) return ordered[place]?.[0] ?? id;
  const way = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (!way) return null;
  const distance = ([, box]) => Math.abs(box.y - here.y) * 1e4 + Math.abs(middle(box) - middle(here));
  return ordered.filter(([, box]) => (box.y - here.y) * way > 0).sort((a, b) => distance(a) - distance(b))[0]?.[0] ?? id;
}
