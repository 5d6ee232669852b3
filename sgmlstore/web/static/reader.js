// A stored document, readable. It holds a few windows around where the user is, and slides as they scroll.

import { get } from "./api.js";
import { button, fill, h } from "./dom.js";
import { render } from "./rendering.js";
import { link } from "./route.js";
import { tasksFor } from "./tasks.js";
import { shortName } from "./wording.js";

const MOST_WINDOWS = 8;
const MARGIN = 48;

export class Reader {
  document = null;
  byId = new Map();
  stored = new WeakMap();
  #windows = [];
  #words = "";
  #target = null;
  #place = h("nav.trail", { "aria-label": "Place in the document" });
  #earlier = button("Show earlier", () => this.#slide("earlier"), { class: "onward" });
  #later = button("Show more", () => this.#slide("later"), { class: "onward" });

  /** `view` is where the steps of the path lead. `onRender` is called whenever the DOM is new. */
  constructor(view, tools, onRender = () => {}) {
    this.view = view;
    this.onRender = onRender;
    this.pane = h("div.scroll.reading", { tabindex: 0, role: "document", "aria-label": "The document" });
    this.run = tasksFor(this.pane);
    const toggleTags = () => (tags.ariaPressed = this.pane.classList.toggle("with-tags"));
    const tags = button("Tags", toggleTags, {
      "aria-pressed": "false",
      title: "Show names, attributes and hidden elements",
    });
    this.element = h(
      "section.panel.reader",
      {},
      h("div.panel-head", {}, this.#place, tags, tools),
      this.pane,
    );
    // The end loads by itself as it comes near; the start does when the user has scrolled up to it.
    const ends = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && this.#slideIfIdle("later"),
      { root: this.pane, rootMargin: "600px" },
    );
    ends.observe(this.#later);
    this.pane.addEventListener("scrollend", () => this.pane.scrollTop === 0 && this.#slideIfIdle("earlier"));
  }

  /** Show the document around an element, with the words of a search marked. */
  open(at, words = "") {
    return this.run(async (signal) => {
      const isShown =
        this.byId.get(at)?.isConnected &&
        words === this.#words &&
        !this.#windows[0].open.some(({ id }) => id === at);
      const [{ document, steps }, around] = await Promise.all([
        get("element", { id: at }, signal),
        isShown || get("window", { at, words }, signal),
      ]);
      this.document = document;
      this.#words = words;
      this.#target = at === document.root ? null : at;
      this.#showPlace(steps);
      if (isShown) this.#markTarget();
      else this.#show([around]);
      this.pane.scrollTo(0, 0);
      if (this.#target) this.pane.scrollTop = this.#top(this.byId.get(at)) - MARGIN;
    });
  }

  #showPlace(steps) {
    const { name } = this.document;
    const step = (each) =>
      h("a", { href: link(this.view, { at: each.element, words: this.#words }) }, each.step);
    fill(
      this.#place,
      h("strong", { title: name }, shortName(name)),
      h("span.steps", {}, steps.slice(-12).map(step)),
    );
    this.#place.lastChild.scrollLeft = this.#place.lastChild.scrollWidth;
  }

  #slideIfIdle(toward) {
    if (!this.pane.ariaBusy) this.#slide(toward);
  }

  #slide(toward) {
    const isLater = toward === "later";
    const at = this.#windows.at(isLater ? -1 : 0)?.[toward];
    if (!at) return;
    this.run(async (signal) => {
      const added = await get("window", { at, toward, words: this.#words }, signal);
      const windows = isLater
        ? [...this.#windows, added].slice(-MOST_WINDOWS)
        : [added, ...this.#windows].slice(0, MOST_WINDOWS);
      // An element that begins in a window which stays is held still on the screen.
      const staying = this.#windows.at(isLater ? -1 : 0).events;
      const isDrawn = (event) => event?.id && this.byId.get(event.id).getClientRects().length;
      const anchor = (isLater ? staying.findLast(isDrawn) : staying.find(isDrawn))?.id;
      const before = anchor && this.#top(this.byId.get(anchor));
      this.#show(windows);
      if (anchor) this.pane.scrollTop += this.#top(this.byId.get(anchor)) - before;
    });
  }

  #show(windows) {
    const { scrollTop } = this.pane;
    const hadFocus = this.pane.contains(document.activeElement);
    const events = [...windows[0].open, ...windows.flatMap((each) => each.events)];
    const { sheet, byId, stored } = render(events, this.document);
    Object.assign(this, { byId, stored });
    this.#windows = windows;
    fill(this.pane, windows[0].earlier && this.#earlier, sheet, windows.at(-1).later && this.#later);
    this.pane.scrollTop = scrollTop;
    if (hadFocus) this.pane.focus({ preventScroll: true });
    this.#markTarget();
    this.onRender();
  }

  #markTarget() {
    this.pane.querySelector(".target")?.classList.remove("target");
    this.byId.get(this.#target)?.classList.add("target");
  }

  #top(element) {
    return element.getBoundingClientRect().top - this.pane.getBoundingClientRect().top;
  }
}
