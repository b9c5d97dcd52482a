// The service words its messages for terminals and programs too: "cause: remedy", with times in UTC.

import { capital, clock, instant } from "./format.js";

const COMMAND = /`perdure |`by`|(?<![\w-])--(?:app|workspace|mcp|skills|org|scope|current-release)\b/;
const CLAUSE_ENDS = /: |; |, or /g;
const TYPED_ANSWER = /\b(a)nswer 'retry'/gi;
const UTC_TIME = /\b(at|until) (?:(\d{4}-\d\d-\d\d) )?(\d\d:\d\d:\d\d) UTC\b/g;

/** One sentence, up to the clause that names a command. */
function withoutCommand(text) {
  const at = text.search(COMMAND);
  if (at < 0) return text;
  const end = [...text.slice(0, at).matchAll(CLAUSE_ENDS)].at(-1)?.index;
  return end ? text.slice(0, end) + text.match(/\.?\s*$/)[0] : "";
}

export const withLocalTimes = (text) =>
  text.replace(UTC_TIME, (whole, word, day, time) => {
    const found = Date.parse(`${day ?? new Date().toISOString().slice(0, 10)}T${time}Z`);
    return Number.isNaN(found) ? whole : `${word} ${day ? instant(found) : clock(found)}`;
  });

/** A message of the service's, for somebody who has only this page. */
export function forPerson(text) {
  const kept = text.split(/(?<=\.\s)/).map(withoutCommand).join("").trim();
  const withButtons = kept.replace(TYPED_ANSWER, (_, first) => `${first === "A" ? "Choose" : "choose"} Retry`);
  return withLocalTimes(withButtons || "that needs whoever runs the service");
}

export const sentence = (text) => capital(forPerson(text));
