// A form that narrows a list. The address holds what is applied, and the boxes are drawn from it.

import { h } from "../core/dom.js";
import { amend, route } from "../core/routes.js";
import { form } from "./parts.js";

export const DATES = [
  { name: "from", label: "From", type: "date" },
  { name: "to", label: "To", type: "date" },
];

/** The local midnight that begins a day, or one some days later. */
function midnight(day, later = 0) {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + later);
  return time.toJSON();
}

/** The service's filter for the `DATES` in the address. Both days are included. */
export function period() {
  const { from, to } = route().values;
  return { since: from && midnight(from), before: to && midnight(to, 1) };
}

/**
 * Each field has a `name` and a `label`, and `options` as pairs or an input's `type`. `position` names the values that
 * say where in the list one is, which a new filter drops. Gives the form's view.
 */
export function filterForm(fields, position = []) {
  const typed = new Map();
  let address = location.hash;

  const shown = (name) => typed.get(name) ?? route().values[name] ?? "";
  const set = (valueOf) => {
    const values = [...fields.map(({ name }) => [name, valueOf(name)]), ...position.map((name) => [name, null])];
    typed.clear();
    amend(Object.fromEntries(values));
  };
  const apply = () => set((name) => shown(name).trim());

  function control({ name, label, options, type }) {
    const props = { name, chosen: shown(name), oninput: ({ target }) => typed.set(name, target.value) };
    const box = options
      ? h("select", { ...props, onchange: apply }, options.map(([value, text]) => h("option", { key: value, value }, text)))
      : h("input", { ...props, type, autocomplete: "off" });
    return h("label.field", { key: name, class: type === "search" && "wide" }, h("small", label), box);
  }

  return () => {
    if (address !== location.hash) typed.clear();
    address = location.hash;
    return form("form.narrowing", apply,
      fields.map(control),
      h("div.row",
        h("button", "Filter"),
        fields.some(({ name }) => route().values[name]) && h("button.plain", { type: "button", onclick: () => set(() => null) }, "Clear")));
  };
}
