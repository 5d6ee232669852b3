// Query: the editor, a page of rows, and how the query was understood.

import { send } from "./api.js";
import { button, fill, h } from "./dom.js";
import { Editor } from "./editor.js";
import { showExplanation } from "./explanation.js";
import { go, link } from "./route.js";
import { problem, tasksFor } from "./tasks.js";
import { cellText, downloads, empty, emptyStore, grid, gridCell, pager, panel, switcher } from "./widgets.js";

const FORMATS = { csv: "CSV", json: "JSON", jsonl: "JSON Lines", markup: "Markup" };

export function queryView(overview) {
  let asked = {};
  let explained = null;
  const submit = () => {
    explained = null;
    go("query", { dql: editor.text, form: asked.form });
  };
  const editor = new Editor(submit);
  const forms = switcher("Show rows as", { table: "Table", markup: "Markup" }, (form) =>
    go("query", { ...asked, form }),
  );
  const pages = pager((offset) => go("query", { ...asked, offset }));
  const [messages, saving] = [h("div.messages"), h("div.downloads")];
  const [results, meetings, sql] = ["results", "met", "statement"].map((name) =>
    h(`div.scroll.${name}`, { tabindex: 0 }),
  );
  const runRows = tasksFor(results, failed);
  const runExplanation = tasksFor(meetings, clearExplanation); // the rows report the same error

  function clearExplanation() {
    explained = null;
    fill(meetings, h("p.advice", {}, "Names meet at their lowest common element. Run a query to see where."));
    fill(sql, h("p.advice", {}, "The statement that the database runs."));
  }

  function clearRows(...content) {
    fill(results, content);
    fill(saving);
    pages.show(0, 0, {});
  }

  function failed(error) {
    clearRows(empty("No result"));
    fill(messages, problem(error));
    if (Number.isInteger(error.offset) && editor.text === asked.dql)
      editor.markMistake(error.offset, error.length);
  }

  async function loadRows(signal) {
    const { dql, form = "table" } = asked;
    const offset = Number(asked.offset ?? 0);
    const answer = await send("POST", "query/rows", { dql, form, offset }, signal);
    fill(results, answer.rows.length ? (form === "table" ? asTable : asMarkup)(answer) : empty("No rows"));
    results.scrollTo(0, 0);
    fill(
      messages,
      answer.hints.map((hint) => h("p.hint", {}, `Hint: ${hint}`)),
    );
    fill(saving, answer.rows.length > 0 && downloads("query/download", { dql }, FORMATS));
    pages.show(offset, answer.rows.length, answer);
  }

  function show(values) {
    const isNew = values.dql !== asked.dql || !explained;
    asked = values;
    forms.choose(values.form ?? "table");
    fill(messages);
    // Paging leaves alone what has been typed since.
    if (isNew) editor.text = values.dql ?? editor.text;
    if (!values.dql?.trim()) {
      runRows(() => clearRows(firstSteps(overview)));
      runExplanation(clearExplanation);
      return;
    }
    runRows(loadRows);
    if (!isNew) return;
    explained = values.dql;
    runExplanation(async (signal) => {
      showExplanation(meetings, sql, await send("POST", "query/explain", { dql: values.dql }, signal));
    });
  }

  const help = h("span.keys", {}, h("kbd", {}, "Ctrl+Enter"), " runs · ", h("kbd", {}, "Tab"), " completes");
  const actions = h("div.actions", {}, button("Run", submit, { class: "primary" }), help);
  const element = h(
    "div.view.query",
    {},
    h("section.panel.writing", {}, editor.element, messages, actions),
    panel("Rows", forms.element, results, h("div.panel-foot", {}, saving, pages.element)),
    h("div.side", {}, panel("Where the names met", null, meetings), panel("SQL", null, sql)),
  );
  return { element, show, focus: () => editor.input.focus() };
}

function firstSteps({ documents, queries }) {
  if (!documents) return emptyStore();
  const links = queries.map((dql) => h("li", {}, h("a", { href: link("query", { dql }) }, dql)));
  const advice = h(
    "p",
    {},
    "DQL is SQL's SELECT, with element names for tables and columns. Try one of these:",
  );
  return empty("Ask by element name", advice, h("ul.suggestions", {}, links));
}

function asTable({ columns, rows }) {
  const opening = (cell, text) => h("a", { href: link("document", { at: cell.element }) }, text);
  return grid(
    columns,
    rows.map((cells) => cells.map((cell) => gridCell(cell, opening))),
  );
}

function asMarkup({ rows }) {
  const tinted = (text) =>
    text.split(/(<[^<>]*>)/).map((part, index) => (index % 2 ? h("span.tag", {}, part) : part));
  return rows.map(([cell]) => h("pre.markup", {}, cellText({ ...cell, text: tinted(cell.text) })));
}
