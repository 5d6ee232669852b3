// The table of records: those of the shown document, or of all.

import { get } from "./api.js";
import { button, fill, h } from "./dom.js";
import { link } from "./route.js";
import { tasksFor } from "./tasks.js";
import { downloads, empty, fieldChip, grid, gridCell, pager, panel, switcher } from "./widgets.js";
import { shortName, number } from "./wording.js";

const FORMATS = { csv: "CSV", json: "JSON" };

/** `onReject(index)` is called for a record of the shown document. */
export function recordsPanel(onReject) {
  let shown = {};
  let scope = "here";
  const body = h("div.scroll.records", { tabindex: 0 });
  const saving = h("div.downloads");
  const run = tasksFor(body);
  const pages = pager(load);
  const scopes = switcher("Records of", { here: "This document", all: "All documents" }, (chosen) => {
    scopes.choose((scope = chosen));
    load(0);
  });

  function load(offset) {
    const { rule, within, found } = shown;
    run(async (signal) => {
      fill(saving);
      if (!rule || (scope === "here" && !found)) {
        const advice = h(
          "p",
          {},
          "Every value like those that you name lights up, and its record appears here.",
        );
        fill(body, rule ? empty("Choose a document") : empty("No records yet", advice));
        pages.show(0, 0, {});
        return;
      }
      const isHere = scope === "here";
      const answer = isHere
        ? pageOf(found, offset)
        : await get("extract/records", { draft: rule.draft, offset }, signal);
      const rows = answer.records.map((record, index) =>
        row(record, isHere && (() => onReject(offset + index))),
      );
      const fields = rule.fields.map((field, index) => fieldChip(field, index));
      const limit =
        isHere &&
        found.more &&
        h("p.hint", {}, `The first ${number(found.records.length)} are shown. A download has all.`);
      fill(
        body,
        limit,
        rows.length
          ? grid(isHere ? [...fields, ""] : ["document", ...fields], rows)
          : empty("The rule finds no record here"),
      );
      body.scrollTop = 0;
      fill(
        saving,
        rows.length > 0 &&
          downloads("extract/download", { draft: rule.draft, within: isHere ? within : 0 }, FORMATS),
      );
      pages.show(offset, rows.length, answer, isHere ? found.records.length : undefined);
    });
  }

  /** `found` is the server's answer for the document whose top element is `within`. */
  function show(rule, within, found) {
    shown = { rule, within, found };
    load(0);
  }
  return {
    element: panel("Records", scopes.element, body, h("div.panel-foot", {}, saving, pages.element)),
    show,
  };
}

function pageOf({ records, page_rows }, offset) {
  return {
    records: records.slice(offset, offset + page_rows),
    more: offset + page_rows < records.length,
    page_rows,
  };
}

function row({ document, cells }, reject) {
  const showing = (cell, text) => h("a", { href: link("extract", { at: cell.element }) }, text);
  const values = cells.map((cell) => gridCell(cell, showing));
  if (!reject) return [h("td.source", { title: document }, shortName(document)), ...values];
  return [...values, h("td.tools", {}, button("Reject", reject, { class: "quiet" }))];
}
