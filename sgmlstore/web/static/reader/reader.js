// A stored document, readable. The address, the path bar, the outline and the tab's title follow the reader.
//
// The address has `at`, the element that was asked for, and once the user has scrolled `top`, the one at eye level.
// A link adds an `anchor` to look up. A search adds its words, the `passage` to open at, and matches to `skip` there.

import { get } from "../common/api.js";
import { fill, h, keys } from "../common/dom.js";
import { follow, here, link } from "../common/route.js";
import { problem, tasksFor } from "../common/tasks.js";
import { metadata, toggle } from "../common/widgets.js";
import { Matches } from "./matches.js";
import { Outline } from "./outline.js";
import { Pane } from "./pane.js";

const FOLLOW_DELAY = 150; // in milliseconds; browsers limit how often the address may change
const MOST_STEPS = 12;

export class Reader {
  document = null;
  #target = null;
  #search = {};
  #address = null; // the one that this reader shows
  #timer = null;
  #wantsOutline;
  #trail = h("nav.trail", { "aria-label": "Place in the document" });
  #messages = h("div.messages");
  #outline = new Outline((entry) => this.#addressOf(entry));
  #outlineToggle = toggle("Outline", (isOn) => this.#showOutline((this.#wantsOutline = isOn)));
  #findSteps = tasksFor(this.#trail, () => {});

  /** `view` is the name in the address. In a reader for pointing at values, the text's links lead nowhere. */
  constructor(view, tools, { isForPointing = false, onRender = () => {}, onOpen = () => {} } = {}) {
    Object.assign(this, { view, onOpen });
    this.#wantsOutline = !isForPointing && matchMedia("(width >= 860px)").matches;
    this.pane = new Pane({
      addressOf: isForPointing ? null : (target) => this.#addressOf(target),
      onRender: () => (this.#markTarget(), this.matches.repaint(), onRender()),
      onMove: () => this.#followSoon(),
    });
    this.matches = new Matches(this.pane, (toward) => this.#stepToMatch(toward));
    this.run = tasksFor(this.pane.element, (error, retry) => fill(this.#messages, problem(error, retry)));
    const showTags = (isOn) => (this.pane.element.classList.toggle("with-tags", isOn), this.pane.keepPlace());
    const tags = toggle("Tags", showTags, { title: "Show names, attributes and hidden elements" });
    const stepKeys = keys({
      n: () => this.#stepToMatch("later"),
      "Shift+N": () => this.#stepToMatch("earlier"),
    });
    this.element = h(
      "section.panel.reader",
      { onkeydown: (event) => this.#search.words && stepKeys(event) },
      h(
        "div.panel-head",
        {},
        this.#trail,
        this.matches.element,
        this.#outlineToggle.element,
        tags.element,
        tools,
      ),
      this.#messages,
      h("div.reader-body", {}, this.#outline.element, this.pane.element),
    );
    this.#showOutline(false);
    // A click may leave this address, and Back must then return to the very place.
    addEventListener("click", () => this.#timer && this.#follow(), { capture: true });
  }

  get title() {
    return [this.#outline.current?.title, this.document?.label].filter(Boolean).join(" · ");
  }

  /** The element that the user is at. */
  get at() {
    return Number(here().values.top ?? this.#target ?? this.document?.root);
  }

  /** Show what the values of an address ask for. */
  open({ at, anchor, top, passage, skip, words, plain, exact }) {
    const [address, offset] = [location.hash, history.state?.offset];
    this.#address = null;
    return this.run(async (signal) => {
      const search = { words, plain, exact };
      const element = await get("element", { id: at, anchor }, signal);
      const found = passage && !top && (await get("match", { at: passage, skip, ...search }, signal));
      const match = found?.at && found.at <= element.last ? found : null;
      const first = Number(top ?? match?.at ?? passage ?? element.id);
      const isInside = first >= element.document.root && first <= element.document.last_id;
      this.#search = search;
      await this.pane.load(element.document, isInside ? first : element.id, search, signal);

      fill(this.#messages);
      [this.document, this.#address] = [element.document, address];
      this.#target = element.id === element.document.root ? null : element.id;
      this.#markTarget();
      this.matches.element.hidden = !words;
      const mark = this.matches.choose(match);
      if (top) this.pane.scrollTo(this.pane.byId.get(first), offset);
      else if (mark) this.#showMatch(mark, this.pane.byId.get(element.id));
      else this.pane.scrollTo(first !== element.document.root && this.pane.byId.get(first));
      const place = top || mark ? (this.pane.place?.id ?? element.id) : element.id;
      this.#outline.load(this.document, (hasEntries) => this.#outlineLoaded(hasEntries, place));
      this.#showPlace(place, place === element.id && element.steps);
      if (matchMedia("(width < 860px)").matches) this.#showOutline(false);
      this.onOpen();
    });
  }

  #addressOf({ at, anchor }) {
    return link(this.view, { at, anchor, ...this.#search });
  }

  #markTarget() {
    this.pane.element.querySelector(".target")?.classList.remove("target");
    this.pane.byId.get(this.#target)?.classList.add("target");
  }

  /** The start of the `hit` stays in sight if it is near enough. */
  #showMatch(mark, hit) {
    const room = this.pane.element.clientHeight;
    this.pane.scrollTo(mark, -room / 4);
    const isWhole = hit && this.pane.nodes.get(hit).id >= this.pane.windows[0].first;
    if (isWhole && this.pane.belowEyeLevel(mark) - this.pane.belowEyeLevel(hit) < room * 0.7)
      this.pane.scrollTo(hit);
  }

  #stepToMatch(toward) {
    this.run(async (signal) => {
      const match = await this.matches.find(toward, this.#search, signal);
      if (!match) return;
      await this.pane.load(this.document, match.at, this.#search, signal);
      fill(this.#messages);
      this.#showMatch(this.matches.choose(match));
      this.#follow();
    });
  }

  #outlineLoaded(hasEntries, place) {
    this.#outlineToggle.element.hidden = !hasEntries;
    this.#showOutline(hasEntries && this.#wantsOutline);
    this.#showPlace(here().values.top ?? place);
  }

  #showOutline(isOn) {
    this.#outline.element.hidden = !isOn;
    this.#outlineToggle.set(isOn);
    this.pane?.keepPlace();
  }

  #followSoon() {
    this.#timer ??= setTimeout(() => this.#follow(), FOLLOW_DELAY);
  }

  #follow() {
    clearTimeout(this.#timer);
    this.#timer = null;
    const { place } = this.pane;
    if (!place || location.hash !== this.#address) return;
    const { passage, skip, ...values } = here().values;
    follow(this.view, { ...values, top: place.id }, { offset: place.offset });
    this.#address = location.hash;
    this.#showPlace(place.id);
  }

  /** `steps` are those of the element's path, if they are known already. */
  #showPlace(id, steps) {
    this.#outline.follow(id);
    if (location.hash === this.#address) follow(this.view, here().values); // for the tab's title
    this.#findSteps(async (signal) => {
      steps ||= (await get("element", { id }, signal)).steps;
      const { name, label, meta } = this.document;
      const step = (each) => h("a", { href: this.#addressOf({ at: each.element }) }, each.step);
      const path = h("span.steps", {}, steps.slice(-MOST_STEPS).map(step));
      fill(this.#trail, h("span.name", {}, h("strong", { title: name }, label), metadata(meta)), path);
      path.scrollLeft = path.scrollWidth;
    });
  }
}
