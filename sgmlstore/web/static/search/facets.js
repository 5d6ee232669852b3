// The hits counted by their values. A click on a value keeps only the hits that have it.

import { button, h } from "../common/dom.js";
import { number } from "../common/wording.js";

const MOST_METADATA_FACETS = 4;

/** The facets that every search has: one for each key of the store's metadata. */
export function metadataFacets({ metadata_keys: keys }) {
  return keys.slice(0, MOST_METADATA_FACETS).map((key) => `META('${key.replaceAll("'", "''")}')`);
}

/** `chosen` is a list of `[facet, value]`, and `onChosen` is called with a new one. */
export function facetLists(facets, chosen, onChosen) {
  const pill = (facet, value, count) => {
    const isChosen = chosen.some((each) => each[0] === facet && each[1] === value);
    const others = chosen.filter((each) => each[0] !== facet);
    const label = [h("span", {}, String(value)), count !== undefined && h("small", {}, number(count))];
    return button(label, () => onChosen(isChosen ? others : [...others, [facet, value]]), {
      "aria-pressed": String(isChosen),
    });
  };
  const list = (facet, ...pills) =>
    h("div.pills.facet", { role: "group", "aria-label": facet }, h("code", {}, facet), pills);
  const counted = facets.filter(({ values }) => values.length);
  // A choice that leaves no hits has no counts, but is still shown so that it can be undone.
  const uncounted = chosen.filter(([facet]) => !counted.some((each) => each.facet === facet));
  return [
    counted.map(({ facet, values, more }) =>
      list(
        facet,
        values.map(({ value, count }) => pill(facet, value, count)),
        more > 0 && h("span.cut", {}, `and ${number(more)} more`),
      ),
    ),
    uncounted.map(([facet, value]) => list(facet, pill(facet, value))),
  ];
}
