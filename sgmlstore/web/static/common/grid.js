// A table of rows, and the pager beneath it.

import { button, h } from "./dom.js";
import { counted, number } from "./wording.js";

const LONGEST_WORD = 24;
const SHORTEST_PROSE = 60;

export function grid(headings, rows) {
  const holdsNumbers = (column) => rows.some((cells) => cells[column].classList.contains("number"));
  const heading = (label, column) => h(holdsNumbers(column) ? "th.number" : "th", { scope: "col" }, label);
  const head = h("tr", {}, headings.map(heading));
  const body = rows.map((cells) => h("tr", {}, cells));
  return h("table.grid", {}, h("thead", {}, head), h("tbody", {}, body));
}

/** A cell's text, and what was left out of it. */
export function cellText({ text, length }) {
  return [text, length && h("span.cut", {}, ` ${number(length)} characters in all`)];
}

/** `wrap(cell, text)` may put an element's text into a link. Formatted text keeps its lines and spaces. */
export function gridCell(cell, wrap, isFormatted = false) {
  if (!cell) return h("td.missing", { "aria-label": "missing" });
  return h("td", { class: isFormatted ? "formatted" : kindOf(cell), dir: "auto" }, content(cell, wrap));
}

function content(cell, wrap) {
  if (cell.items) {
    const items = cell.items.map((item) => h("li", {}, item && content(item, wrap)));
    const size = (cell.length || !items.length) && h("span.cut", {}, counted(cell.length ?? 0, "item"));
    return [h("ul.items", {}, items), size];
  }
  if (kindOf(cell) === "path")
    cell = { ...cell, text: cell.text.split(/(?=\/)/).map((step) => [h("wbr"), step]) };
  if (!cell.element) return cellText(cell);
  return wrap(cell, cell.text ? cellText(cell) : h("span.cut", {}, "no text"));
}

/** A path or an address may break anywhere, so that it leaves the room to prose. */
function kindOf({ number: isNumber, text = "" }) {
  if (isNumber) return "number";
  if (text.length > LONGEST_WORD && /^\S*\/\S*$/.test(text)) return "path";
  return text.length > SHORTEST_PROSE && "prose";
}

/** Previous and Next. It stays in place while pages come and go, so it keeps the keyboard's focus. */
export function pager(onOffset) {
  let page = { offset: 0, shown: 0 };
  let counting = null;
  const step = (label, target) =>
    button(label, ({ currentTarget }) => currentTarget.ariaDisabled !== "true" && onOffset(target()));
  const previous = step("Previous", () => Math.max(page.offset - page.size, 0));
  const next = step("Next", () => page.offset + page.size);
  const range = h("span", { role: "status" });
  const element = h("div.pager", { hidden: true }, range, previous, next);

  function showRange() {
    const { offset, shown, more } = page;
    const end = offset + shown;
    let total = page.total ?? (more ? null : end);
    if (total !== null) total = number(total);
    else if (counting?.total > end)
      total = `${counting.is_exact ? "" : "at least "}${number(counting.total)}`;
    range.textContent = shown ? `${number(offset + 1)}–${number(end)}${total ? ` of ${total}` : ""}` : "";
  }

  /** `answer` is the server's, with `more`, `page_rows` and perhaps `total`. */
  function show(offset, shown, { more, page_rows: size, total }) {
    page = { offset, shown, more, size, total };
    showRange();
    previous.ariaDisabled = !offset;
    next.ariaDisabled = !more;
    previous.hidden = next.hidden = !offset && !more;
    element.hidden = !offset && !shown;
  }

  /** A total that was counted apart from the pages, as `{total, is_exact}`; null forgets it. */
  function showTotal(found) {
    counting = found;
    showRange();
  }
  return { element, show, showTotal, hide: () => show(0, 0, {}) };
}
