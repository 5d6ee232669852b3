// Small parts that several views use.

import { apiUrl } from "./api.js";
import { button, h } from "./dom.js";
import { number } from "./wording.js";

// How many colours base.css has for telling names and fields apart.
export const HUES = 6;

export function empty(title, ...advice) {
  return h("div.empty", {}, h("strong", {}, title), advice);
}

export function emptyStore() {
  const command = h("code", {}, "sgmlstore load PATH");
  return empty("Nothing is stored yet", h("p", {}, "Run ", command, ", then reload this page."));
}

export function panel(title, tools, ...body) {
  const head = h("div.panel-head", {}, h("h2", {}, title), tools);
  return h("section.panel", { "aria-label": title }, head, body);
}

/** A row of buttons of which one is pressed. `choose(value)` presses one without calling `onChoice`. */
export function switcher(label, choices, onChoice) {
  const buttons = Object.entries(choices).map(([value, text]) =>
    button(text, () => onChoice(value), { value }),
  );
  const choose = (value) => buttons.forEach((each) => (each.ariaPressed = each.value === value));
  choose(buttons[0].value);
  return { element: h("div.switcher", { role: "group", "aria-label": label }, buttons), choose };
}

/** Previous and Next. It stays in place while pages come and go, so it keeps the keyboard's focus. */
export function pager(onOffset) {
  let page;
  const step = (label, target) =>
    button(label, ({ currentTarget }) => currentTarget.ariaDisabled !== "true" && onOffset(target()));
  const previous = step("Previous", () => Math.max(page.offset - page.size, 0));
  const next = step("Next", () => page.offset + page.size);
  const range = h("span", { role: "status" });
  const element = h("div.pager", { hidden: true }, range, previous, next);

  function show(offset, shown, { more, page_rows: size }, total = more || !shown ? null : offset + shown) {
    page = { offset, size };
    const span = shown ? `${number(offset + 1)}–${number(offset + shown)}` : "";
    range.textContent = total === null ? span : `${span} of ${number(total)}`;
    previous.ariaDisabled = !offset;
    next.ariaDisabled = !more;
    previous.hidden = next.hidden = !offset && !more;
    element.hidden = !offset && !shown;
  }
  return { element, show };
}

export function downloads(path, values, formats) {
  const links = Object.entries(formats).map(([format, label]) =>
    h(
      "a",
      { href: apiUrl(path, { ...values, format }), download: true, "aria-label": `Download ${label}` },
      label,
    ),
  );
  return [h("span", {}, "Download"), links];
}

/** A cell's text, and what was left out of it. */
export function cellText({ text, length }) {
  return [text, length && h("span.cut", {}, ` ${number(length)} characters in all`)];
}

export function grid(headings, rows) {
  const holdsNumbers = (column) => rows.some((cells) => cells[column].classList.contains("number"));
  const heading = (label, column) => h(holdsNumbers(column) ? "th.number" : "th", { scope: "col" }, label);
  const head = h("tr", {}, headings.map(heading));
  return h(
    "table.grid",
    {},
    h("thead", {}, head),
    h(
      "tbody",
      {},
      rows.map((cells) => h("tr", {}, cells)),
    ),
  );
}

/** `wrap` may put an element's text into a link. */
export function gridCell(cell, wrap) {
  if (!cell) return h("td.missing", { "aria-label": "missing" });
  const content = cell.element
    ? wrap(cell, cell.text ? cellText(cell) : h("span.cut", {}, "no text"))
    : cellText(cell);
  return h(cell.number ? "td.number" : "td", { dir: "auto" }, content);
}

/** A field's name in its colour; a button if it has an action. */
export function fieldChip(field, index, onclick) {
  const options = { class: "chip", "data-hue": index % HUES };
  return onclick ? button(field, onclick, options) : h("span", options, field);
}
