// Lighting up the values of records in the document, each field in its colour.

import { HUES } from "./widgets.js";

export function light(reader, records, fields, lesson) {
  for (const element of reader.pane.querySelectorAll(".lit, .rejected")) {
    element.classList.remove("lit", "rejected");
    delete element.dataset.hue;
  }
  const parts = Array.from({ length: HUES }, () => new Highlight());
  for (const { field, element: id, text } of records.flatMap(({ values }) => values)) {
    const element = reader.byId.get(id);
    if (!element) continue;
    const hue = fields.indexOf(field) % HUES;
    const range = text && partOf(element, text);
    if (range) parts[hue].add(range);
    else if (!element.classList.contains("lit")) {
      element.classList.add("lit");
      element.dataset.hue = hue;
    }
  }
  parts.forEach((highlight, hue) => CSS.highlights.set(`hue-${hue}`, highlight));
  for (const { element: id } of lesson.wrong.flatMap(({ values }) => values)) {
    const element = reader.byId.get(id);
    if (element && !element.classList.contains("lit")) element.classList.add("rejected");
  }
}

/** Where a value stands in an element's text, white space aside; null if it is all of it, or an attribute. */
function partOf(element, value) {
  const squeezed = (text) => text.replace(/\s+/g, "");
  const [whole, wanted] = [squeezed(element.textContent), squeezed(value)];
  const start = whole === wanted ? -1 : whole.indexOf(wanted);
  if (start < 0) return null;
  const range = new Range();
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let seen = 0;
  while (texts.nextNode()) {
    for (const { index } of texts.currentNode.data.matchAll(/\S/g)) {
      if (seen === start) range.setStart(texts.currentNode, index);
      if (++seen === start + wanted.length) {
        range.setEnd(texts.currentNode, index + 1);
        return range;
      }
    }
  }
  return null;
}
