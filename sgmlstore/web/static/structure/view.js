// Structure: the tree of names, and the documents.

import { documentList } from "../common/document-list.js";
import { fill, h } from "../common/dom.js";
import { tasksFor } from "../common/tasks.js";
import { empty, emptyStore, panel } from "../common/widgets.js";
import { attributesAndSample, Tree } from "./tree.js";

export function structureView(overview) {
  if (!overview.documents) return { element: h("div.view", {}, emptyStore(overview)), show() {} };

  // The whole tree keeps its open branches while the found paths are shown in its place.
  const [whole, found] = ["Element names", "Paths found"].map(
    (label) => new Tree(label, attributesAndSample),
  );
  const body = h("div.scroll");
  const run = tasksFor(body);
  const find = h("input", {
    type: "search",
    placeholder: "Find a name, @attribute or path",
    "aria-label": "Find a name",
    oninput: refresh,
  });

  function refresh() {
    run(async (signal) => {
      const wanted = find.value.trim();
      const tree = wanted ? found : whole;
      if (wanted || whole.isEmpty) await tree.showTop(wanted, signal);
      if (!signal.aborted)
        fill(body, tree.isEmpty ? empty("No element, attribute or path is like that") : tree.element);
    });
  }
  refresh();
  const advice = h(
    "div.panel-foot",
    {},
    "A name or an attribute starts a query. A sample opens its document.",
  );
  const names = panel("Element names", find, body, advice);
  return { element: h("div.view.structure", {}, names, documentList("Documents", "document")), show() {} };
}
