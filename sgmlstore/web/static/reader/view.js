// A document, opened at an element by a hit, a cell, a sample or a link.

import { button, h } from "../common/dom.js";
import { go } from "../common/route.js";
import { Reader } from "./reader.js";

export function documentView() {
  const reader = new Reader("document", [
    button("Extract from here", () => go("extract", { at: reader.at })),
    button("Back", () => history.back()),
  ]);
  return {
    element: h("div.view.document", {}, reader.element),
    show: (values) => reader.open(values),
    title: () => reader.title,
    focus: () => reader.pane.element.focus(),
  };
}
