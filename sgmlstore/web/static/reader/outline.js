// The outline of the document's headings. A long one shows only the branches around the reader's place.

import { get } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { tasksFor } from "../common/tasks.js";

const MOST_SHOWN_WHOLE = 40;

export class Outline {
  element = h("nav.scroll.outline", { "aria-label": "Outline" });
  /** The entry of the section that the reader is in. */
  current = null;
  #entries = [];
  #isWhole = true;
  #root = null;
  #run = tasksFor(this.element);

  constructor(addressOf) {
    this.addressOf = addressOf;
  }

  /** `onLoad` is called with whether there is anything to show. */
  load({ root }, onLoad) {
    if (root === this.#root) return;
    [this.#root, this.#entries, this.current] = [root, [], null];
    fill(this.element);
    this.#run(async (signal) => {
      const { entries, is_whole: isWhole } = await get("outline", { at: root }, signal);
      let parent = null;
      for (const entry of entries) {
        while (parent && parent.level >= entry.level) parent = parent.parent;
        parent = Object.assign(entry, { parent, depth: parent ? parent.depth + 1 : 0 });
      }
      [this.#entries, this.#isWhole] = [entries, isWhole];
      onLoad(entries.length > 1);
    });
  }

  follow(id) {
    const current = this.#entries.findLast(({ at }) => at <= id) ?? this.#entries[0];
    if (!current || current === this.current) return;
    this.current = current;
    const open = new Set([null]);
    for (let entry = current; entry; entry = entry.parent) open.add(entry);
    const isShort = this.#entries.length <= MOST_SHOWN_WHOLE;
    const links = this.#entries
      .filter(({ parent }) => isShort || open.has(parent))
      .map((it) => this.#link(it));
    const { scrollTop } = this.element;
    fill(this.element, links, !this.#isWhole && h("p.cut", {}, "Some headings are left out."));
    this.element.scrollTop = scrollTop;
    const shown = this.element.querySelector("[aria-current]").offsetTop - scrollTop;
    if (shown < 0 || shown > this.element.clientHeight - 40)
      this.element.scrollTop += shown - this.element.clientHeight / 3;
  }

  #link(entry) {
    const options = { href: this.addressOf(entry), "aria-current": entry === this.current && "location" };
    const link = h("a", { ...options, dir: "auto" }, entry.title);
    link.style.setProperty("--depth", entry.depth);
    return link;
  }
}
