// The stored documents, a page at a time, each a link to a view.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { pager } from "./grid.js";
import { link } from "./route.js";
import { tasksFor } from "./tasks.js";
import { empty, metadata, panel } from "./widgets.js";
import { counted } from "./wording.js";

export function documentList(title, view) {
  const list = h("div.scroll");
  const run = tasksFor(list);
  const find = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter the documents",
    oninput: () => load(0),
  });
  const pages = pager(load);

  function load(offset) {
    run(async (signal) => {
      const answer = await get("documents", { find: find.value, offset }, signal);
      const items = answer.documents.map((each) => item(each, view));
      fill(
        list,
        items.length ? h("ul.documents", {}, items) : empty("No document has such a name or metadata"),
      );
      list.scrollTop = 0;
      pages.show(offset, items.length, answer);
    });
  }
  load(0);
  return panel(title, find, list, h("div.panel-foot", {}, pages.element));
}

function item({ name, label, meta, root, root_name: rootName, syntax, elements }, view) {
  const facts = `${syntax.toUpperCase()} · ${rootName} · ${counted(elements, "element")}`;
  const lines = [
    h("strong", {}, label),
    h("small", {}, facts),
    meta.length > 0 && h("small", {}, metadata(meta)),
  ];
  return h("li", {}, h("a", { href: link(view, { at: root }), title: name }, lines));
}
