// A query's rows: a page of them, their total, and the downloads.

import { post } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { downloads } from "../common/downloads.js";
import { cellText, grid, gridCell, pager } from "../common/grid.js";
import { go, link } from "../common/route.js";
import { stoppableTasksFor, tasksFor } from "../common/tasks.js";
import { empty, panel, switcher } from "../common/widgets.js";

const FORMATS = { csv: "CSV", json: "JSON", jsonl: "JSON Lines", parquet: "Parquet", markup: "Markup" };

export function resultsPanel({ onHints, onFailure }) {
  let asked = {};
  let isCounted = false;
  const body = h("div.scroll.results", { tabindex: 0 });
  const forms = switcher("Show rows as", { table: "Table", markup: "Markup" }, (form) =>
    go("query", { ...asked, form }),
  );
  const pages = pager((offset) => go("query", { ...asked, offset }));
  const saving = downloads("query/download", FORMATS);
  const count = tasksFor(pages.element, () => {}); // the rows are right without a total
  const { run, status } = stoppableTasksFor(body, "Running", (error) => {
    fill(body, empty(error.isStop ? "Stopped" : "No result"));
    pages.hide();
    saving.offer(null);
    if (!error.isStop) onFailure(error);
  });

  /** `isNew` unless it is another page or form of the same rows. Without a query, `placeholder` is shown. */
  function show(values, isNew, placeholder) {
    const { dql, form = "table" } = (asked = values);
    const offset = Number(values.offset ?? 0);
    forms.choose(form);
    if (isNew) {
      isCounted = false;
      count(() => pages.showTotal(null));
      pages.hide();
      saving.offer(null);
    }
    run(async (signal) => {
      if (!dql?.trim()) return void fill(body, placeholder);
      const answer = await post("query/rows", { dql, form, offset }, signal);
      fill(body, answer.rows.length ? (form === "table" ? asTable : asMarkup)(answer) : empty("No rows"));
      body.scrollTo(0, 0);
      onHints(answer.hints);
      saving.offer(answer.rows.length > 0 && { dql });
      pages.show(offset, answer.rows.length, answer);
      if (!answer.more || isCounted) return;
      isCounted = true;
      count(async (counting) => pages.showTotal(await post("query/total", { dql }, counting)));
    });
  }
  const foot = h("div.panel-foot", {}, saving.element, pages.element);
  return { element: panel("Rows", forms.element, body, foot), status, show };
}

function asTable({ columns, formatted, rows }) {
  const opening = (cell, text) => h("a", { href: link("document", { at: cell.element }) }, text);
  return grid(
    columns,
    rows.map((cells) => cells.map((cell, column) => gridCell(cell, opening, formatted[column]))),
  );
}

function asMarkup({ rows }) {
  const tinted = (text) =>
    text.split(/(<[^<>]*>)/).map((part, index) => (index % 2 ? h("span.tag", {}, part) : part));
  return rows.map(([cell]) => h("pre.markup", {}, cellText({ ...cell, text: tinted(cell.text) })));
}
