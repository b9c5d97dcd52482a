// Columns of stacked amounts, one for each day, on a scale that starts at zero.

import { h } from "../core/dom.js";

const LABELS = 4;

/** From 0 to just above the highest value, in round steps. */
function scale(highest) {
  const rough = (highest || 1) / 4;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  return Array.from({ length: Math.ceil((highest || 1) / step) + 1 }, (_, index) => index * step);
}

const percent = (part, whole) => `${((100 * part) / whole).toFixed(2)}%`;

/** Each column has a `label`, perhaps a `note`, and its `amounts` in the order of `series`, which are names. `written` words an amount. */
export function chart(columns, series, written, description) {
  const sum = ({ amounts }) => amounts.reduce((a, b) => a + b, 0);
  const ticks = scale(Math.max(...columns.map(sum)));
  const top = ticks.at(-1);
  const every = Math.ceil(columns.length / LABELS);
  const column = (each, index) => {
    const parts = series.length > 1 ? each.amounts.map((amount, at) => amount > 0 && `${series[at]}: ${written(amount)}`) : [];
    return h("div.column", { key: each.label, title: [`${each.label}: ${written(sum(each))}`, ...parts, each.note].filter(Boolean).join("\n") },
      each.amounts.map((amount, at) => amount > 0 && h("span", { class: `series-${at}`, style: { height: percent(amount, top) } })),
      (columns.length - 1 - index) % every === 0 && h("small", each.label));
  };
  return h("div.chart", { role: "img", "aria-label": description },
    ticks.map((tick) => h("div.gridline", { style: { bottom: percent(tick, top) } }, h("small", written(tick)))),
    h("div.bars", columns.map(column)));
}
