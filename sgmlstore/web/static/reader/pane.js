// The scrolling text. It holds a few windows of the document around the reader's place, and slides with it.

import { get } from "../common/api.js";
import { button, fill, h } from "../common/dom.js";
import { problem, tasksFor } from "../common/tasks.js";
import { render } from "./rendering.js";

const MOST_WINDOWS = 8;
// In pixels: where the eye is below the pane's top; how near an end more is fetched; a block of a few lines.
const EYE_LEVEL = 56;
const NEAR_AN_END = 900;
const SMALL_BLOCK = 120;

export class Pane {
  byId = new Map();
  nodes = new WeakMap();
  windows = [];
  /** The element at eye level: its `id`, its `height`, and the `offset` from its top to that level. */
  place = null;
  #source = null;
  #unfolded = new Set();
  #seen = { top: 0, width: 0 };
  #ends = { earlier: h("div.onward"), later: h("div.onward") };
  #slides = tasksFor(this.#ends.later, () => {});

  /** `onRender` is called whenever the DOM is new, and `onMove` when the user has scrolled. */
  constructor({ addressOf, onRender, onMove }) {
    Object.assign(this, { addressOf, onRender, onMove });
    this.element = h("div.scroll.reading", { tabindex: 0, role: "document", "aria-label": "The document" });
    this.element.addEventListener("scroll", () => this.#scrolled(), { passive: true });
    this.element.addEventListener("toggle", ({ target }) => this.#toggled(target), { capture: true });
    new ResizeObserver(() => this.keepPlace()).observe(this.element);
  }

  /** Make sure that the text around an id is there. `search` says what to mark. */
  async load(document, at, search, signal) {
    const isSame = document.root === this.#source?.document.root && equal(search, this.#source.search);
    if (isSame && this.windows[0].first <= at && at <= this.windows.at(-1).last) return;
    const around = await get("window", { at, ...search }, signal);
    this.#slides(() => {}); // gives up a slide of the old windows
    this.#source = { document, search };
    this.#show([around]);
  }

  /** Scroll until an element's top is `offset` pixels above eye level; without an element, to the top. */
  scrollTo(element, offset = 0) {
    for (let fold = element; (fold = fold?.parentElement?.closest("details"));) fold.open = true;
    this.#setTop(element ? this.element.scrollTop + this.belowEyeLevel(element) + offset : 0);
    this.place = this.#findPlace();
    this.#slideIfNear("later");
    this.#slideIfNear("earlier");
  }

  belowEyeLevel(element) {
    return element.getBoundingClientRect().top - this.element.getBoundingClientRect().top - EYE_LEVEL;
  }

  /** Bring the same words back to eye level after the text has been laid out anew. */
  keepPlace() {
    const element = this.byId.get(this.place?.id);
    if (element && this.element.clientWidth && this.#seen.top > 0) {
      const { offset, height } = this.place;
      const scale = offset > 0 ? element.getBoundingClientRect().height / height : 1;
      this.#setTop(this.element.scrollTop + this.belowEyeLevel(element) + offset * scale);
    }
    this.#seen.width = this.element.clientWidth;
  }

  #setTop(top) {
    if (Math.abs(top - this.element.scrollTop) >= 1) this.element.scrollTop = top;
    this.#seen = { top: this.element.scrollTop, width: this.element.clientWidth };
  }

  #scrolled() {
    const { scrollTop: top, clientWidth: width } = this.element;
    if (!width || top === this.#seen.top || width !== this.#seen.width) return; // it was not the user
    const toward = top > this.#seen.top ? "later" : "earlier";
    this.#seen.top = top;
    this.place = this.#findPlace();
    this.onMove();
    this.#slideIfNear(toward);
  }

  #findPlace() {
    const { top, height: room } = this.element.getBoundingClientRect();
    const level = top + EYE_LEVEL;
    const reaches = (child) =>
      this.nodes.has(child) &&
      !child.matches(".headings, .unseen") &&
      child.getBoundingClientRect().bottom > level + 1;
    let place = null;
    for (let around = this.element.querySelector(".sheet"); around;) {
      around = [...around.children].find(reaches);
      const box = around?.getBoundingClientRect();
      if (!box || (place && box.top > level + room / 2)) break;
      place = { id: this.nodes.get(around).id, offset: level - box.top, height: box.height };
      if (box.height < SMALL_BLOCK) break;
    }
    return place;
  }

  #toggled(fold) {
    const id = this.nodes.get(fold)?.id;
    if (fold.open) this.#unfolded.add(id);
    else this.#unfolded.delete(id);
  }

  #slideIfNear(toward) {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    const distance = toward === "later" ? scrollHeight - scrollTop - clientHeight : scrollTop;
    const isIdle = !this.#ends.later.ariaBusy && !this.#ends[toward].querySelector(".problem");
    if (clientHeight && distance < NEAR_AN_END && isIdle) this.#slide(toward);
  }

  async #slide(toward) {
    const at = this.windows.at(toward === "later" ? -1 : 0)?.[toward];
    if (!at) return;
    let isAdded = false;
    await this.#slides(async (signal) => {
      try {
        this.#add(await get("window", { at, toward, ...this.#source.search }, signal), toward);
        isAdded = true;
      } catch (error) {
        if (!signal.aborted)
          fill(
            this.#ends[toward],
            problem(error, () => this.#slide(toward)),
          );
      }
    });
    if (!isAdded) return;
    this.#slideIfNear(toward);
    if (toward === "later" && this.windows.length < MOST_WINDOWS) this.#slideIfNear("earlier");
  }

  /** The text stays still on the screen. The farthest window goes, unless the reader is near it. */
  #add(added, toward) {
    const { scrollTop, scrollHeight } = this.element;
    const found = this.element.clientWidth ? this.#findPlace() : this.place;
    // An element that began before the windows has no fixed top.
    const place = found?.id >= this.windows[0].first ? found : null;
    const windows = toward === "later" ? [...this.windows, added] : [added, ...this.windows];
    if (place && windows.length > MOST_WINDOWS) {
      if (toward === "later" && place.id > windows[1].last) windows.shift();
      if (toward === "earlier" && place.id < windows.at(-2).first) windows.pop();
    }
    this.#show(windows);
    if (place)
      this.#setTop(this.element.scrollTop + this.belowEyeLevel(this.byId.get(place.id)) + place.offset);
    else this.#setTop(scrollTop + (toward === "later" ? 0 : this.element.scrollHeight - scrollHeight));
  }

  #show(windows) {
    const hadFocus = this.element.contains(document.activeElement);
    const { sheet, byId, nodes } = render(windows, this.#source.document, this.addressOf);
    Object.assign(this, { windows, byId, nodes });
    for (const id of this.#unfolded) byId.get(id)?.setAttribute("open", "");
    for (const [toward, label, window] of [
      ["earlier", "Show earlier", windows[0]],
      ["later", "Show more", windows.at(-1)],
    ])
      fill(this.#ends[toward], window[toward] && button(label, () => this.#slide(toward)));
    this.element.replaceChildren(this.#ends.earlier, sheet, this.#ends.later);
    if (hadFocus) this.element.focus({ preventScroll: true });
    this.onRender();
  }
}

function equal(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}
