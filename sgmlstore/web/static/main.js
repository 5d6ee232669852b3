// Shows the view that the address names. A view is built once, and keeps its state while it is hidden.

import { get } from "./common/api.js";
import { fill } from "./common/dom.js";
import { here } from "./common/route.js";
import { tasksFor } from "./common/tasks.js";
import { counted } from "./common/wording.js";
import { extractView } from "./extract/view.js";
import { queryView } from "./query/view.js";
import { documentView } from "./reader/view.js";
import { searchView } from "./search/view.js";
import { structureView } from "./structure/view.js";

const BUILDERS = new Map([
  ["structure", structureView],
  ["query", queryView],
  ["search", searchView],
  ["extract", extractView],
  ["document", documentView],
]);

const main = document.querySelector("main");
const views = new Map();

/** `change` is "again" to show the same address afresh, or "followed" if the view itself has amended it. */
function showView(overview, change) {
  const { view: asked, values } = here();
  const name = BUILDERS.has(asked) ? asked : "structure";
  if (!views.has(name)) {
    views.set(name, BUILDERS.get(name)(overview));
    main.append(views.get(name).element);
  }
  for (const [other, view] of views) view.element.hidden = other !== name;
  for (const tab of document.querySelectorAll("[data-view]")) {
    tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    if (tab.ariaCurrent) tab.href = location.hash || "#structure";
  }
  const view = views.get(name);
  if (change === "again" || (change !== "followed" && view.shown !== location.hash)) view.show(values);
  view.shown = location.hash;
  document.title = `${view.title?.() || name[0].toUpperCase() + name.slice(1)} · sgmlstore`;
  if (change !== "followed" && !view.element.contains(document.activeElement)) view.focus?.();
}

// The token has become a cookie by now. It stays out of bookmarks and shared addresses.
history.replaceState(history.state, "", location.pathname + location.hash);

tasksFor(main)(async () => {
  const overview = await get("overview");
  const totals = ["document", "element", "path"].map((noun) => counted(overview[`${noun}s`], noun));
  fill(document.querySelector("#totals"), totals.join(" · "));
  fill(main);
  addEventListener("hashchange", (event) => showView(overview, event.detail));
  showView(overview);
});
