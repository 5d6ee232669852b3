// Work that fills a part of the page.

import { fill, h } from "./dom.js";

export function problem(error) {
  return h("p.problem", { role: "alert" }, error.message);
}

/**
 * Gives a function that runs `work(signal)` while `element` is marked busy.
 * Each run aborts the one before, so a slow old answer never replaces a newer one.
 */
export function tasksFor(element, onFailure = (error) => fill(element, problem(error))) {
  let latest = null;
  return async (work) => {
    latest?.abort();
    const own = (latest = new AbortController());
    element.setAttribute("aria-busy", "true");
    try {
      await work(own.signal);
    } catch (error) {
      if (!own.signal.aborted) onFailure(error);
    } finally {
      if (own === latest) element.removeAttribute("aria-busy");
    }
  };
}
