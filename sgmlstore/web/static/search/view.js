// Search: a box with its options, and a page of hits or of the concordance.

import { post } from "../common/api.js";
import { button, fill, form, h } from "../common/dom.js";
import { pager } from "../common/grid.js";
import { go, link } from "../common/route.js";
import { problem, stoppableTasksFor } from "../common/tasks.js";
import { empty, emptyStore, switcher, toggle } from "../common/widgets.js";
import { counted } from "../common/wording.js";
import { facetLists, metadataFacets } from "./facets.js";
import { concordance, hitList } from "./hits.js";

const SYNTAX = [
  ["ink rollers", "any of the words, in any form"],
  ['"oil hole"', "the words side by side"],
  ["+ink -paper", "must have one, must not have the other"],
];

export function searchView(overview) {
  let asked = {};
  const inputs = {
    words: h("input.words", { type: "search", placeholder: "Words, or a question", "aria-label": "Words" }),
    within: h("input", {
      list: "names",
      placeholder: "other names",
      "aria-label": "Search in elements named",
    }),
    where: h("input", { placeholder: "a DQL condition, such as @lang = 'en'", "aria-label": "Where" }),
    facet: h("input", { placeholder: "a DQL value, such as @type", "aria-label": "Count by" }),
  };

  /** Search for what the boxes now hold, from the first page on. */
  function submit(changes = {}) {
    const typed = Object.fromEntries(Object.entries(inputs).map(([name, { value }]) => [name, value.trim()]));
    typed.within ||= units.find((unit) => unit.ariaPressed === "true")?.value;
    go("search", { ...asked, ...typed, offset: 0, ...changes });
  }
  const units = ["", ...overview.sections].map((name) =>
    button(name || "documents", () => submit({ within: name }), { value: name }),
  );
  const option = (name, label, title) => toggle(label, (isOn) => submit({ [name]: isOn && "1" }), { title });
  const options = {
    exact: option("exact", "Exact forms", "Find the words as they are written, and not their other forms"),
    plain: option("plain", "Plain text", "Take quotes, + and - as ordinary characters"),
  };
  const forms = switcher("Show", { "": "Hits", lines: "Concordance" }, (chosen) => submit({ form: chosen }));
  const [summary, results] = [h("div.summary", { role: "status" }), h("div.hits")];
  const facets = h("div.facets");
  const pages = pager((offset) => go("search", { ...asked, offset }));
  const { run, status } = stoppableTasksFor(results, "Searching", (error) => {
    showFound({ found: error.isStop ? empty("Stopped") : problem(error) });
    pages.hide();
  });

  const chosenValues = () => JSON.parse(asked.chosen ?? "[]");

  function showFound({ found, said, counts = [] }) {
    const choose = (chosen) => submit({ chosen: chosen.length && JSON.stringify(chosen) });
    fill(summary, said);
    fill(results, found);
    fill(facets, facetLists(counts, chosenValues(), choose));
  }

  async function find(signal) {
    const { words, within, where, plain, exact, facet } = asked;
    const offset = Number(asked.offset ?? 0);
    const request = { words, within, where, plain, exact, offset, chosen: chosenValues() };
    const isConcordance = asked.form === "lines";
    const counting = [...new Set([...metadataFacets(overview), ...(facet ? [facet] : [])])];
    const answer = await post(
      isConcordance ? "concordance" : "search",
      { ...request, facets: counting },
      signal,
    );
    const items = answer.lines ?? answer.hits;
    const nothing = empty("Nothing matches", h("p", {}, "Try other words, or look in whole documents."));
    showFound({
      found: items.length ? (isConcordance ? concordance : hitList)(items, { words, plain, exact }) : nothing,
      said: !isConcordance && summaryOf(answer, asked),
      counts: answer.facets,
    });
    pages.show(offset, items.length, answer);
    element.scrollTop = 0;
  }

  function show(values) {
    asked = values;
    for (const [name, input] of Object.entries(inputs)) input.value = values[name] ?? "";
    if (overview.sections.includes(values.within)) inputs.within.value = "";
    for (const unit of units) unit.ariaPressed = unit.value === (values.within ?? "");
    for (const [name, each] of Object.entries(options)) each.set(Boolean(values[name]));
    forms.choose(values.form ?? "");
    if (values.where || values.facet || values.exact || values.plain) more.open = true;
    run(async (signal) => {
      if (overview.documents && values.words?.trim()) return find(signal);
      showFound({ found: overview.documents ? syntaxHelp() : emptyStore(overview) });
      pages.hide();
    });
  }

  const more = h(
    "details.options",
    {},
    h("summary", {}, "Filters and options"),
    h("label", {}, h("span", {}, "Where"), inputs.where),
    h("label", {}, h("span", {}, "Count by"), inputs.facet),
    h("div.pills", {}, options.exact.element, options.plain.element),
  );
  const names = overview.names.map((value) => h("option", { value }));
  const box = form(
    "search-box",
    submit,
    h("div.asking", {}, inputs.words, h("button.primary", {}, "Search")),
    h(
      "div.pills.units",
      { role: "group", "aria-label": "What a hit is" },
      h("span", {}, "Find"),
      units,
      inputs.within,
    ),
    more,
    h("datalist", { id: "names" }, names),
  );
  const heading = h("div.found", {}, summary, status, forms.element);
  const element = h("div.view.search", {}, h("div.column", {}, box, heading, facets, results, pages.element));
  return {
    element,
    show,
    title: () => asked.words,
    focus: () => (asked.words ? results.querySelector(".opened") : inputs.words)?.focus(),
  };
}

function summaryOf({ total, interpretation, suggestion }, asked) {
  const corrected =
    suggestion && h("a", { href: link("search", { ...asked, words: suggestion, offset: 0 }) }, suggestion);
  return [
    h("p", {}, h("strong", {}, counted(total, "hit")), ` for ${interpretation}`),
    corrected && h("p.suggestion", {}, "Did you mean ", corrected, "?"),
  ];
}

function syntaxHelp() {
  const entries = SYNTAX.map(([written, meaning]) => [
    h("dt", {}, h("code", {}, written)),
    h("dd", {}, meaning),
  ]);
  return empty("Search the text of every document", h("dl.rules", {}, entries));
}
