// Highlighting the values of records in the document, each field in its colour.

import { HUES } from "../common/widgets.js";
import { storedTexts } from "../reader/generated.js";

export function highlight(pane, records, rule) {
  for (const element of pane.element.querySelectorAll(".lit, .rejected")) {
    element.classList.remove("lit", "rejected");
    delete element.dataset.hue;
  }
  const parts = Array.from({ length: HUES }, () => new Highlight());
  for (const { field, element: id, text, length } of records.flatMap(({ values }) => values)) {
    const element = pane.byId.get(id);
    if (!element) continue;
    const hue = rule.fields.indexOf(field) % HUES;
    const range = !length && partOf(element, text);
    if (range) parts[hue].add(range);
    else if (!element.classList.contains("lit")) {
      element.classList.add("lit");
      element.dataset.hue = hue;
    }
    element.closest("details")?.setAttribute("open", "");
  }
  parts.forEach((part, hue) => CSS.highlights.set(`hue-${hue}`, part));
  for (const { element: id } of rule?.rejections.flatMap(({ values }) => values) ?? []) {
    const element = pane.byId.get(id);
    if (element && !element.classList.contains("lit")) element.classList.add("rejected");
  }
}

/** Where a value stands in an element's text, white space aside; null if it is all of it, or an attribute. */
function partOf(element, value) {
  const squeezed = (text) => text.replace(/\s+/g, "");
  const texts = [...storedTexts(element)];
  const [whole, wanted] = [squeezed(texts.map(({ data }) => data).join("")), squeezed(value)];
  const start = whole === wanted ? -1 : whole.indexOf(wanted);
  if (start < 0) return null;
  const range = new Range();
  let seen = 0;
  for (const text of texts) {
    for (const { index } of text.data.matchAll(/\S/g)) {
      if (seen === start) range.setStart(text, index);
      if (++seen === start + wanted.length) {
        range.setEnd(text, index + 1);
        return range;
      }
    }
  }
  return null;
}
