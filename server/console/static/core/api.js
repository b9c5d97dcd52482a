// Requests to the service. Addresses are relative, so that a proxy may serve it all under a prefix.

import { lapse, session } from "./session.js";
import { sentence } from "./wording.js";

export class Problem extends Error {
  constructor(status, detail) {
    super(sentence(detail));
    this.status = status;
    this.mayPass = status === 0 || status === 429 || status >= 500;
    /** Whatever was sent may or may not have arrived. */
    this.isOutage = status === 0 || status > 500;
  }
}

const unreachable = () => new Problem(0, "The service does not answer");

// The service words these for programs.
const WORDED = {
  401: "This key is unknown, expired or revoked",
  502: "The service does not answer",
  503: "The service is not available just now",
  504: "The service does not answer",
};

export async function request(path, { secret = session.secret, headers, ...options } = {}) {
  let response;
  try {
    response = await fetch(`v1/${path}`, { ...options, headers: { ...headers, Authorization: `Bearer ${secret}` } });
  } catch {
    throw unreachable();
  }
  if (response.ok) return response;
  const { status } = response;
  const told = await response.json().catch(() => null);
  if (status === 401 && secret === session.secret) lapse(session.linked);
  throw new Problem(status, String(WORDED[status] ?? told?.detail ?? `The service gave the error ${status}: try again`));
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function whenServiceAnswers() {
  const isWell = () => fetch("healthz", { cache: "no-store" }).then(({ ok }) => ok, () => false);
  while (!(await isWell())) await sleep(1500);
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
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value)));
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

export function saveBlob(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Downloads what a route gives. A plain link cannot carry the key. */
export const save = async (path, name) => saveBlob(await (await request(path)).blob().catch(() => Promise.reject(unreachable())), name);
