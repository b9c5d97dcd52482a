// Light or dark: the system's choice, until a person makes another.

import { h } from "../core/dom.js";

const STORED = "perdure.theme";
const { style } = document.documentElement;

try {
  style.colorScheme = localStorage.getItem(STORED) ?? "";
} catch {
  // Storage is blocked, so the system's choice stands.
}

function flip() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (style.colorScheme || system) === "dark" ? "light" : "dark";
  style.colorScheme = wanted === system ? "" : wanted;
  try {
    localStorage.setItem(STORED, style.colorScheme);
  } catch {
    // The choice lasts until the page is loaded again.
  }
}

export const themeButton = () =>
  h("button.plain.theme", { onclick: flip, title: "Switch light and dark", "aria-label": "Switch light and dark" },
    h("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, h("circle", { cx: 8, cy: 8, r: 6 }), h("path", { d: "M8 2a6 6 0 0 1 0 12z" })));
