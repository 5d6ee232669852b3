// What a search found: hits with their snippets, or the lines of a concordance.

import { h } from "../common/dom.js";
import { link } from "../common/route.js";

/** `search` is what the reader marks. */
export function hitList(hits, search) {
  const item = ({ element, passage, title, document, label, path, snippet }) => {
    const place = { at: element, passage, ...search };
    const marked = snippet.map(([text, isMatch]) => (isMatch ? h("mark", {}, text) : text));
    return h(
      "li.hit",
      {},
      h("h2", {}, opening(place, title || label)),
      h("p.place", { title: document }, h("span", {}, label), h("code", {}, path)),
      h("p.snippet", {}, opening(place, marked)),
    );
  };
  return h("ol", {}, hits.map(item));
}

export function concordance(lines, search) {
  const row = ({ left, match, right, element, nth, document, label, path }) =>
    h(
      "tr",
      {},
      h("td.source", { title: `${document}\n${path}` }, h("span", {}, h("bdi", {}, label))),
      h("td.left", {}, h("span", {}, h("bdi", {}, left.replace(/ $/, "\u00a0")))),
      h(
        "td.right",
        {},
        opening({ at: element, passage: element, skip: nth, ...search }, h("mark", {}, match)),
        right,
      ),
    );
  return h("table.concordance", {}, h("tbody", {}, lines.map(row)));
}

function opening(place, content) {
  // Coming back from the document puts the keyboard on the link that was followed.
  const onclick = ({ currentTarget }) => {
    for (const each of currentTarget.closest(".hits").querySelectorAll("a"))
      each.classList.toggle("opened", each === currentTarget);
  };
  return h("a", { href: link("document", place), onclick, dir: "auto" }, content);
}
