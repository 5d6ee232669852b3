// Work that fills a part of the page.

import { button, fill, h } from "./dom.js";

/** An error's message, with a button if the work can be tried again. */
export function problem(error, retry) {
  return h("p.problem", { role: "alert" }, h("span", {}, error.message), retry && button("Try again", retry));
}

/**
 * Gives a function that runs `work(signal)` while `element` is marked busy.
 * Each run aborts the one before, so a slow old answer never replaces a newer one.
 * `onFailure` is given the error, and a function that runs the same work again.
 */
export function tasksFor(element, onFailure = (error, retry) => fill(element, problem(error, retry))) {
  let latest = null;
  return async function run(work) {
    latest?.abort();
    const own = (latest = new AbortController());
    element.setAttribute("aria-busy", "true");
    try {
      await work(own.signal);
    } catch (error) {
      if (!own.signal.aborted) onFailure(error, () => run(work));
    } finally {
      if (own === latest) element.removeAttribute("aria-busy");
    }
  };
}

/** Like `tasksFor`, for work that may be slow. While it runs, `status` shows its seconds and a Stop button. */
export function stoppableTasksFor(element, label, onFailure) {
  const run = tasksFor(element, onFailure);
  const clock = h("span");
  const stop = () => run(() => Promise.reject(Object.assign(new Error("Stopped."), { isStop: true })));
  const status = h("span.running", { hidden: true }, clock, button("Stop", stop));
  let timer = null;
  // A browser keeps a page that was left, and its requests, in case the user comes back.
  addEventListener("pagehide", () => status.hidden || stop());

  const timed = (work) => async (signal) => {
    const started = Date.now();
    const tick = () => (clock.textContent = `${label}… ${Math.floor((Date.now() - started) / 1000)} s`);
    clearInterval(timer);
    const own = (timer = setInterval(tick, 250));
    tick();
    status.hidden = false;
    try {
      await work(signal);
    } finally {
      clearInterval(own);
      if (own === timer) status.hidden = true;
    }
  };
  return { status, run: (work) => run(timed(work)) };
}
