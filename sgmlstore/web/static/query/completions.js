// The list of completions under the editor's cursor.

import { fill, h, keys } from "../common/dom.js";
import { number } from "../common/wording.js";

const LEAVING = ["ArrowLeft", "ArrowRight", "Home", "End", "PageUp", "PageDown"];
// These keys edit the text as usual, until the Down key has moved into the list.
const LIST_KEYS = ["ArrowUp", "Enter"];

export class Completions {
  #offered = [];
  #chosen = 0;
  #isEntered = false;
  #isStale = false;
  #acceptWhenFresh = false;

  constructor(input, onAccept) {
    this.input = input;
    this.onAccept = onAccept;
    this.element = h("ul.completions", {
      id: "completions",
      role: "listbox",
      "aria-label": "Completions",
      hidden: true,
    });
    input.setAttribute("aria-controls", this.element.id);
    input.ariaAutoComplete = "list";
    const whileOpen = keys({
      ArrowDown: () => this.#choose(this.#chosen + 1),
      ArrowUp: () => this.#choose(this.#chosen - 1),
      Tab: () => this.#accept(),
      Enter: () => this.#accept(),
      Escape: () => this.close(),
    });
    input.addEventListener("keydown", (event) => {
      if (this.element.hidden) return;
      this.#isEntered ||= event.key === "ArrowDown";
      if (LEAVING.includes(event.key) || (!this.#isEntered && LIST_KEYS.includes(event.key))) this.close();
      else whileOpen(event);
    });
    for (const type of ["blur", "pointerdown"]) input.addEventListener(type, () => this.close());
  }

  /** The text has changed, and a new list is on its way. */
  expire() {
    this.#isStale = true;
    this.#acceptWhenFresh = false;
  }

  open(completions, anchor) {
    const accept = this.#acceptWhenFresh;
    this.close();
    if (!completions.length || document.activeElement !== this.input) return;
    this.#offered = completions;
    fill(
      this.element,
      completions.map((completion, index) => this.#option(completion, index)),
    ).hidden = false;
    const room = this.input.offsetWidth - this.element.offsetWidth;
    this.element.style.left = `${Math.max(Math.min(anchor.offsetLeft, room), 0)}px`;
    this.element.style.top = `${anchor.offsetTop + anchor.offsetHeight}px`;
    this.#choose(0);
    if (accept) this.#accept();
  }

  close() {
    this.element.hidden = true;
    this.#isEntered = this.#isStale = this.#acceptWhenFresh = false;
    this.input.removeAttribute("aria-activedescendant");
  }

  #option({ text, kind, count }, index) {
    const onpointerdown = (event) => {
      event.preventDefault();
      this.#choose(index);
      this.#accept();
    };
    const label = h("span", { class: `dql-${kind === "element" ? "name" : kind}` }, text);
    return h(
      "li",
      { id: `completion-${index}`, role: "option", onpointerdown },
      label,
      h("small", {}, count ? number(count) : kind),
    );
  }

  #choose(index) {
    const options = [...this.element.children];
    this.#chosen = (index + options.length) % options.length;
    options.forEach((option, place) => (option.ariaSelected = place === this.#chosen));
    options[this.#chosen].scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", options[this.#chosen].id);
  }

  #accept() {
    if (this.#isStale) this.#acceptWhenFresh = true;
    else this.onAccept(this.#offered[this.#chosen]);
  }
}
