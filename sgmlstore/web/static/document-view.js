// A document, opened at an element by a hit, a cell or a sample.

import { button, h } from "./dom.js";
import { Reader } from "./reader.js";
import { link } from "./route.js";

export function documentView() {
  const extract = h("a.button", {}, "Extract from here");
  const reader = new Reader("document", [extract, button("Back", () => history.back())]);

  function show({ at, words }) {
    extract.href = link("extract", { at });
    reader.open(Number(at), words);
  }
  return { element: h("div.view.document", {}, reader.element), show, focus: () => reader.pane.focus() };
}
