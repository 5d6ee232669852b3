// The table of records: those of the shown document, or of all.

import { post } from "../common/api.js";
import { button, fill, h } from "../common/dom.js";
import { downloads } from "../common/downloads.js";
import { grid, gridCell, pager } from "../common/grid.js";
import { link } from "../common/route.js";
import { problem, stoppableTasksFor, tasksFor } from "../common/tasks.js";
import { empty, fieldChip, panel, switcher } from "../common/widgets.js";
import { number } from "../common/wording.js";
import { withOwnValues } from "./teaching.js";

const FORMATS = { csv: "CSV", json: "JSON", parquet: "Parquet" };

export function recordsPanel({ onReject, onRetry }) {
  let shown = {};
  let isAll = false;
  let offset = 0;
  let counted = null; // the rule whose records in all documents have been counted
  const body = h("div.scroll.records", { tabindex: 0 });
  const saving = downloads("rule/download", FORMATS);
  const pages = pager(turnTo);
  const count = tasksFor(pages.element, () => {}); // the records are right without a total
  const { run, status } = stoppableTasksFor(body, "Extracting", (error) => showInstead(problem(error, load)));
  const scopes = switcher("Records of", { here: "This document", all: "All documents" }, (chosen) => {
    scopes.choose(chosen);
    isAll = chosen === "all";
    turnTo(0);
  });

  function turnTo(first) {
    offset = first;
    body.scrollTop = 0;
    load();
  }

  function showInstead(content) {
    fill(body, content);
    saving.offer(null);
    pages.hide();
  }

  function load() {
    const { rule, within, found } = shown;
    const toCount = isAll ? rule?.json : null;
    if (toCount !== counted) count(() => pages.showTotal((counted = null)));
    saving.offer(null);
    run(async (signal) => {
      const obstacle = placeholder(rule, isAll ? {} : found, onRetry);
      if (obstacle) return showInstead(obstacle);
      const answer = isAll
        ? await post("rule/records", { rule: rule.json, offset }, signal)
        : pageOf(found, offset);
      // A rejection may have emptied the last page.
      if (offset && !answer.records.length) return turnTo(Math.max(offset - answer.page_rows, 0));
      const { scrollTop } = body;
      const limit = `The first ${number(answer.total ?? 0)} are shown. A download has all.`;
      fill(body, !isAll && found.more && h("p.hint", {}, limit), table(rule, answer.records));
      body.scrollTop = scrollTop;
      saving.offer(answer.records.length > 0 && { rule: rule.json, within: isAll ? 0 : within });
      pages.show(offset, answer.records.length, answer);
      if (!isAll || !answer.more || counted) return;
      counted = toCount;
      count(async (counting) => pages.showTotal(await post("rule/total", { rule: rule.json }, counting)));
    });
  }

  function table({ fields }, records) {
    if (!records.length) return empty("The rule finds no record here");
    const opening = (cell, text) => h("a", { href: link("extract", { at: cell.element }) }, text);
    const row = (record) => [
      ...(isAll ? [h("td.source.path", { title: record.document }, record.label)] : []),
      ...fields.map((name) =>
        gridCell(
          record.values.find(({ field }) => field === name),
          opening,
        ),
      ),
      h(
        "td.tools",
        {},
        button("Reject", () => onReject(record), { class: "quiet" }),
      ),
    ];
    const headings = [
      ...(isAll ? ["document"] : []),
      ...fields.map((field, index) => fieldChip(field, index)),
      "",
    ];
    return grid(headings, (isAll ? withOwnValues(records) : records).map(row));
  }

  /** `found` is the server's answer for the document whose top element is `within`, or its `error`. */
  function show(rule, within, found) {
    const before = shown;
    shown = { rule, within, found };
    if (isAll && rule?.json === before.rule?.json) return;
    if (!rule || (!isAll && within !== before.within)) turnTo(0);
    else load();
  }
  const foot = h("div.panel-foot", {}, saving.element, pages.element);
  return { element: panel("Records", [status, scopes.element], body, foot), show };
}

/** What stands in place of the table while there is none. */
function placeholder(rule, found, onRetry) {
  const advice = h(
    "p",
    {},
    "Every value like those that you name is highlighted, and its record appears here.",
  );
  if (!rule) return empty("No records yet", advice);
  if (!found) return empty("Choose a document");
  if (found.error) return problem(found.error, onRetry);
  return found.isPending && h("p.advice", {}, "Extracting…");
}

function pageOf({ records, page_rows: size }, offset) {
  const total = records.length;
  return {
    records: records.slice(offset, offset + size),
    more: offset + size < total,
    page_rows: size,
    total,
  };
}
