// Structure: the tree of names, and the documents.

import { documentList } from "./document-list.js";
import { fill, h } from "./dom.js";
import { tasksFor } from "./tasks.js";
import { attributesAndSample, Tree } from "./tree.js";
import { empty, emptyStore, panel } from "./widgets.js";

export function structureView(overview) {
  if (!overview.documents) return { element: h("div.view", {}, emptyStore()), show() {} };

  const tree = new Tree("Element names", attributesAndSample);
  const body = h("div.scroll");
  const run = tasksFor(body);
  const find = h("input", {
    type: "search",
    placeholder: "Find a name",
    "aria-label": "Find a name",
    oninput: show,
  });

  function show() {
    run(async (signal) => {
      const found = await tree.showTop(find.value.trim(), signal);
      if (!signal.aborted) fill(body, found ? tree.element : empty("No element has such a name"));
    });
  }
  const advice = h(
    "div.panel-foot",
    {},
    "A name or an attribute starts a query. A sample opens its document.",
  );
  const names = panel("Element names", find, body, advice);
  return { element: h("div.view.structure", {}, names, documentList("Documents", "document")), show };
}
