// Search: a box, and a page of hits with their snippets.

import { get } from "./api.js";
import { button, fill, form, h } from "./dom.js";
import { go, link } from "./route.js";
import { tasksFor } from "./tasks.js";
import { empty, emptyStore, pager } from "./widgets.js";
import { shortName } from "./wording.js";

export function searchView(overview) {
  let asked = {};
  const words = h("input.words", {
    type: "search",
    placeholder: "Words, or a question",
    "aria-label": "Words",
  });
  const within = h("input", {
    list: "names",
    placeholder: "another name",
    "aria-label": "Search in elements named",
  });
  const submit = () => {
    const pressed = units.find((unit) => unit.ariaPressed === "true");
    go("search", { words: words.value, within: within.value.trim() || pressed?.value });
  };
  const units = ["", ...overview.sections].map((name) =>
    button(name || "documents", () => go("search", { words: words.value, within: name }), { value: name }),
  );
  const results = h("div.hits");
  const run = tasksFor(results);
  const pages = pager((offset) => go("search", { ...asked, offset }));

  function show(values) {
    asked = values;
    words.value = values.words ?? "";
    within.value = overview.sections.includes(values.within) ? "" : (values.within ?? "");
    for (const unit of units) unit.ariaPressed = unit.value === (values.within ?? "");
    const offset = Number(values.offset ?? 0);
    run(async (signal) => {
      if (!overview.documents || !words.value.trim()) {
        fill(results, overview.documents ? rules() : emptyStore());
        pages.show(0, 0, {});
        return;
      }
      const answer = await get("search", values, signal).catch((error) => {
        if (!signal.aborted) pages.show(0, 0, {});
        throw error;
      });
      const hits = answer.hits.map((each) => hit(each, values.words));
      fill(
        results,
        hits.length
          ? h("ol", {}, hits)
          : empty("Nothing matches", h("p", {}, "Try other words, or look in whole documents.")),
      );
      pages.show(offset, hits.length, answer);
      element.scrollTop = 0;
    });
  }

  const box = form(
    "search-box",
    submit,
    h("div.asking", {}, words, h("button.primary", {}, "Search")),
    h("div.units", { role: "group", "aria-label": "What a hit is" }, h("span", {}, "Find"), units, within),
    h(
      "datalist",
      { id: "names" },
      overview.names.map((value) => h("option", { value })),
    ),
  );
  const element = h("div.view.search", {}, h("div.column", {}, box, results, pages.element));
  return { element, show, focus: () => (asked.words ? results.querySelector(".opened") : words)?.focus() };
}

function rules() {
  const meanings = [
    ["ink rollers", "any of the words, in any form"],
    ['"oil hole"', "the words side by side"],
    ["+ink -paper", "must have one, must not have the other"],
  ];
  const list = h(
    "dl.rules",
    {},
    meanings.map(([written, meaning]) => [h("dt", {}, h("code", {}, written)), h("dd", {}, meaning)]),
  );
  return empty("Search the text of every document", list);
}

function hit({ element, quoted, title, document, path, snippet }, words) {
  // The top of a long document may be far from what was found in it.
  const isWhole = path.lastIndexOf("/") === 0;
  // Coming back from the document puts the keyboard on the link that was followed.
  const onclick = ({ currentTarget }) => {
    for (const each of currentTarget.closest("ol").querySelectorAll("a"))
      each.classList.toggle("opened", each === currentTarget);
  };
  const opening = (at, ...content) =>
    h("a", { href: link("document", { at, words }), onclick, dir: "auto" }, content);
  return h(
    "li.hit",
    {},
    h("h2", {}, opening(isWhole ? quoted : element, title || shortName(document))),
    h("p.place", { title: document }, h("span", {}, shortName(document)), h("code", {}, path)),
    h(
      "p.snippet",
      {},
      opening(
        quoted,
        snippet.map(([text, found]) => (found ? h("mark", {}, text) : text)),
      ),
    ),
  );
}
