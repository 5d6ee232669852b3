// The tree of names. Its rows are one flat list, so any depth is safe, and a branch is fetched when it opens.

import { get } from "../common/api.js";
import { button, h, keys } from "../common/dom.js";
import { go, link } from "../common/route.js";
import { problem } from "../common/tasks.js";
import { counted, number } from "../common/wording.js";

const DEEPEST_INDENT = 24;
const MOST_ROWS_OPENED_UNASKED = 30;

export class Tree {
  #paths = new WeakMap();
  #loaded = new WeakMap();

  /** `detail(path)` gives what stands after a row's count. */
  constructor(label, detail) {
    this.detail = detail;
    this.element = h("div.tree", {
      role: "tree",
      "aria-label": label,
      onkeydown: (event) => this.#onKey(event),
      onfocusin: ({ target }) => this.#makeTabStop(target.closest(".row")),
    });
  }

  get isEmpty() {
    return !this.element.firstElementChild;
  }

  /** Show the top of the whole structure, or the paths that `find` describes. */
  async showTop(find, signal) {
    const first = await get("structure", { find }, signal);
    this.#replaceRows(this.#rowsOf(first, { find }, 1, 0));
    if (!find) await this.#openWhileSmall(signal);
  }

  /** Show just these paths, each of which comes after its parent. */
  showPaths(paths) {
    const byParent = Map.groupBy(paths, (path) => path.parent);
    const under = (id, level) => (byParent.get(id) ?? []).map((path) => ({ path, level })).reverse();
    const rows = [];
    for (const waiting = under(0, 1); waiting.length;) {
      const { path, level } = waiting.pop();
      rows.push(this.#row(path, level));
      if (byParent.has(path.id)) rows.at(-1).ariaExpanded = true;
      waiting.push(...under(path.id, level + 1));
    }
    this.#replaceRows(rows);
  }

  #replaceRows(rows) {
    this.element.replaceChildren(...rows);
    this.#makeTabStop(rows[0]);
  }

  async #openWhileSmall(signal) {
    for (let level = 1; ; level++) {
      const rows = [...this.element.querySelectorAll(`[aria-level="${level}"][aria-expanded]`)];
      const gain = rows.reduce((sum, row) => sum + this.#paths.get(row).children, 0);
      if (signal.aborted || !gain || this.element.childElementCount + gain > MOST_ROWS_OPENED_UNASKED * 2)
        return;
      await Promise.all(rows.map((row) => this.#toggle(row)));
      if (this.element.childElementCount > MOST_ROWS_OPENED_UNASKED) return;
    }
  }

  #rowsOf({ paths, total }, source, level, offset) {
    const rows = paths.map((path) => this.#row(path, level));
    const next = offset + paths.length;
    if (next < total) {
      const more = button(`${number(total - next)} more`, () => this.#extend(row, source, next), {
        tabindex: -1,
      });
      const row = this.#bareRow(level, h("span.lead.more", {}, more));
      rows.push(row);
    }
    return rows;
  }

  #bareRow(level, ...content) {
    const row = h("div.row", { role: "treeitem", "aria-level": level, tabindex: -1 }, content);
    row.style.setProperty("--level", Math.min(level, DEEPEST_INDENT) - 1);
    return row;
  }

  #row(path, level) {
    const twisty = h("span.twisty", { onclick: () => this.#toggle(row), "aria-hidden": "true" });
    const name = queryButton(path, "name", path.name);
    const above = path.above && h("span.above", { title: path.above }, h("bdi", {}, `${path.above}/`));
    const count = h("span.count", { "aria-label": counted(path.count, "element") }, number(path.count));
    const row = this.#bareRow(level, h("span.lead", {}, twisty, above, name), count, this.detail(path));
    if (path.children) row.ariaExpanded = false;
    this.#paths.set(row, path);
    return row;
  }

  async #fetchRows(source, level, offset) {
    return this.#rowsOf(await get("structure", { ...source, offset }), source, level, offset);
  }

  #extend(moreRow, source, offset) {
    return attempt(moreRow, async () => {
      const rows = await this.#fetchRows(source, levelOf(moreRow), offset);
      moreRow.replaceWith(...rows);
      rows[0]?.focus();
    });
  }

  async #toggle(row) {
    if (!row.ariaExpanded || row.ariaBusy) return;
    if (row.ariaExpanded === "true") {
      const inside = [];
      while (levelOf(row.nextElementSibling) > levelOf(row))
        inside.push(this.element.removeChild(row.nextElementSibling));
      row.ariaExpanded = false;
      this.#makeTabStop(row);
      // Rows that `showPaths` chose are not the whole branch, so opening it again fetches that.
      if (this.#loaded.has(row)) this.#loaded.set(row, inside);
      return;
    }
    await attempt(row, async () => {
      const source = { parent: this.#paths.get(row).id };
      const rows = this.#loaded.get(row) ?? (await this.#fetchRows(source, levelOf(row) + 1, 0));
      this.#loaded.set(row, rows);
      row.after(...rows);
      row.ariaExpanded = true;
    });
  }

  #makeTabStop(row) {
    this.element.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
    row?.setAttribute("tabindex", 0);
  }

  /** Right opens a row, and then moves on along its attributes and sample. */
  #onKey(event) {
    const row = event.target.closest(".row");
    const stops = [row, ...row.querySelectorAll(".detail :is(button, a)")];
    const place = stops.indexOf(event.target);
    keys({
      ArrowDown: () => row.nextElementSibling?.focus(),
      ArrowUp: () => row.previousElementSibling?.focus(),
      Home: () => this.element.firstElementChild.focus(),
      End: () => this.element.lastElementChild.focus(),
      ArrowRight: () =>
        row.ariaExpanded === "false" && !place ? this.#toggle(row) : stops[place + 1]?.focus(),
      ArrowLeft: () => {
        if (place > 0) stops[place - 1].focus();
        else if (row.ariaExpanded === "true") this.#toggle(row);
        else parentOf(row)?.focus();
      },
      Enter: () => !place && row.querySelector("button")?.click(),
    })(event);
  }
}

function levelOf(row) {
  return Number(row?.ariaLevel ?? 0);
}

function parentOf(row) {
  let above = row;
  while (above && levelOf(above) >= levelOf(row)) above = above.previousElementSibling;
  return above;
}

/** A failure is shown in the row, until anything in the tree is tried again. */
async function attempt(row, work) {
  for (const stale of row.parentElement?.querySelectorAll(".problem") ?? []) stale.remove();
  row.ariaBusy = true;
  try {
    await work();
  } catch (error) {
    row.append(problem(error));
  }
  row.ariaBusy = null;
}

function queryButton(path, className, label) {
  const start = ({ currentTarget }) =>
    attempt(currentTarget.closest(".row"), async () =>
      go("query", await get("structure/query", { path: path.id })),
    );
  return button(label, start, { class: className, tabindex: -1, title: `Query ${label}` });
}

/** A row's attributes, each of which starts a query, and its sample, which opens the document. */
export function attributesAndSample({ attributes, more_attributes: more, sample }) {
  return h(
    "span.detail",
    {},
    attributes.map((attribute) => queryButton(attribute, "attribute", attribute.name)),
    more > 0 && h("span.cut", {}, `and ${number(more)} more`),
    sample &&
      h(
        "a.sample",
        { href: link("document", { at: sample.element }), tabindex: -1, dir: "auto" },
        sample.text,
      ),
  );
}
