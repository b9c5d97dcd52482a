// Keeping a page up to date for as long as its `life`, an AbortSignal, lasts. A hidden tab asks for nothing, since a
// browser has only six connections to one server for all its tabs.

import { get, parse, request, sleep } from "./api.js";
import { redraw } from "./dom.js";

async function inSight(life) {
  while (document.hidden && !life.aborted) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
  return !life.aborted;
}

/**
 * The latest `value` of a path or a loader, and the `error` of the last try. `every` may depend on the value.
 * A view calls `refreshOn` with whatever the value depends on, and it is loaded again when that has changed.
 */
export function watch(life, source, every = null) {
  const load = typeof source === "string" ? () => get(source, { signal: life }) : source;
  let wake, basis;
  const refresh = () => wake?.();
  function refreshOn(key) {
    if (key !== basis) refresh();
    basis = key;
  }
  const watched = { value: null, error: null, refresh, refreshOn };
  (async () => {
    while (await inSight(life)) {
      const asked = new Promise((resolve) => (wake = resolve));
      try {
        [watched.value, watched.error] = [await load(), null];
      } catch (error) {
        watched.error = error;
      }
      redraw();
      const usual = typeof every === "function" ? every(watched.value) : every;
      const pause = watched.error?.mayPass ? 2000 : watched.value && usual;
      await Promise.all([sleep(300), pause ? Promise.race([asked, sleep(pause)]) : asked]);
    }
  })();
  return watched;
}

/** A `watch` of a list whose filter `wanted` gives as text. Each look at it has no value that another filter found. */
export function watchFiltered(life, wanted, load, every = null) {
  const watched = watch(life, async () => {
    const asked = wanted();
    return { asked, found: await load(asked) };
  }, every);
  return {
    refresh: watched.refresh,
    look() {
      watched.refreshOn(wanted());
      return { value: watched.value?.asked === wanted() ? watched.value.found : null, error: watched.error };
    },
  };
}

async function* batches(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    // The service sends each event as one line of JSON.
    yield lines.filter((line) => line.startsWith("data:")).map((line) => parse(line.slice(5)));
  }
}

/** Gives `hear` each of a Mission's events once and in order, across lost connections. EventSource has no headers. */
export async function follow(life, mission, hear) {
  let last = 0;
  while (await inSight(life)) {
    const connection = new AbortController();
    document.addEventListener("visibilitychange", () => connection.abort(), { signal: connection.signal });
    try {
      const signal = AbortSignal.any([life, connection.signal]);
      const response = await request(`missions/${mission}/events`, { signal, headers: { "Last-Event-ID": last } });
      if (response.status === 204) return;
      for await (const events of batches(response)) {
        last = events.at(-1)?.sequence ?? last;
        hear(events);
      }
    } catch (error) {
      if (error.mayPass === false) return;
    } finally {
      connection.abort();
    }
    await sleep(1000);
  }
}
