// Requests to the service. Addresses are relative, so that a proxy may serve it all under a prefix.

import { leave, session } from "./session.js";

export class Problem extends Error {
  constructor(status, detail) {
    super(detail.charAt(0).toUpperCase() + detail.slice(1));
    this.status = status;
    this.mayPass = status === 0 || status === 429 || status >= 500;
  }
}

const unreachable = () => new Problem(0, "the service does not answer: check that `perdure serve` is running");

export async function request(path, { secret = session.secret, headers, ...options } = {}) {
  let response;
  try {
    response = await fetch(`v1/${path}`, { ...options, headers: { ...headers, Authorization: `Bearer ${secret}` } });
  } catch {
    throw unreachable();
  }
  if (response.ok) return response;
  const told = await response.json().catch(() => null);
  const problem = new Problem(response.status, String(told?.detail ?? `HTTP ${response.status} came back: try again`));
  if (response.status === 401 && secret === session.secret) leave(problem.message);
  throw problem;
}

// A number such as an account's would be rounded, and so be shown and sent back as another.
const exact = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value;

export const parse = (text) => JSON.parse(text, /\d{16}/.test(text) ? exact : undefined);

async function json(path, options) {
  const response = await request(path, options);
  const text = await response.text().catch(() => Promise.reject(unreachable()));
  return parse(text);
}

export const query = (values) => {
  const text = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return text && `?${text}`;
};

export const get = json;

export const post = (path, body = {}) =>
  json(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const upload = (file) =>
  json(`files${query({ name: file.name })}`, {
    method: "POST",
    headers: { "Content-Type": "application/octet-stream" },
    body: file,
  });

/** A plain link cannot carry the key. */
export async function download(mission, name) {
  const parts = name.split("/");
  const response = await request(`missions/${mission}/artifacts/${parts.map(encodeURIComponent).join("/")}`);
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: parts.at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
