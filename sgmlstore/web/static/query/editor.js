// The query editor: a transparent textarea over a coloured copy of its text. Offsets count code points.

import { post } from "../common/api.js";
import { Completions } from "./completions.js";
import { fill, h, keys } from "../common/dom.js";
import { tasksFor } from "../common/tasks.js";

export class Editor {
  #characters = [];
  #kinds = []; // of each character
  #mistake = null;
  #wordEnd = 0; // of the word that the completions are for
  #copy = h("pre", { "aria-hidden": "true" });
  #caret = h("span");
  #assist = tasksFor(this.#copy, () => this.#completions.close());
  #completions;

  constructor({ onRun, onEdit }) {
    this.onEdit = onEdit;
    const run = () => {
      this.#refresh(false);
      onRun();
    };
    this.input = h("textarea", {
      "aria-label": "Query",
      placeholder: "SELECT title FROM chapter WHERE para CONTAINS 'ink'",
      spellcheck: "false",
      autocapitalize: "off",
      oninput: (event) => this.#edited(event.inputType === "insertText" && /[^\s,)\]]$/.test(event.data)),
      onkeydown: keys({ "Control+Enter": run, "Control+ ": () => this.#refresh(true) }),
    });
    this.#completions = new Completions(this.input, (completion) => this.#accept(completion));
    this.element = h("div.editor", {}, this.#copy, this.input, this.#completions.element);
  }

  get text() {
    return this.input.value;
  }

  set text(text) {
    if (text !== this.text) this.input.value = text;
    this.#edited(false);
  }

  /** Underline a place until the next edit. */
  markMistake(offset, length) {
    this.#mistake = { start: offset, end: offset + Math.max(length, 1) };
    this.#paint();
  }

  get #cursor() {
    return [...this.text.slice(0, this.input.selectionEnd)].length;
  }

  /** Until the server has read the new text, the unedited parts keep their colours. */
  #edited(suggest) {
    const [before, now] = [this.#characters, [...this.text]];
    const firstChange = now.findIndex((character, index) => character !== before[index]);
    const same = firstChange < 0 ? now.length : firstChange;
    const growth = now.length - before.length;
    this.#kinds = now.map(
      (_, index) => this.#kinds[index < same ? index : Math.max(index - growth, same - 1)],
    );
    this.#characters = now;
    this.#mistake = null;
    this.#paint();
    this.#refresh(suggest);
    this.onEdit();
  }

  #refresh(suggest) {
    if (suggest) this.#completions.expire();
    else this.#completions.close();
    const cursor = this.#cursor;
    this.#assist(async (signal) => {
      const {
        lexemes,
        completions,
        word_end: wordEnd,
      } = await post("query/assist", { dql: this.text, cursor }, signal);
      this.#kinds = this.#characters.map(() => "");
      for (const [kind, start, end] of lexemes) this.#kinds.fill(kind, start, end);
      this.#wordEnd = wordEnd;
      const start = completions[0]?.start ?? cursor;
      this.#paint(start);
      const typed = this.#characters.slice(start, wordEnd).join("");
      const isFinished = completions.length === 1 && completions[0].text === typed;
      if (suggest && cursor === this.#cursor)
        this.#completions.open(isFinished ? [] : completions, this.#caret);
    });
  }

  /** A space is added at the end, so that a mistake there can be underlined and an empty last line has a height. */
  #paint(caretAt = -1) {
    const pieces = [];
    let run = null;
    [...this.#characters, " "].forEach((character, index) => {
      const isWrong = index >= this.#mistake?.start && index < this.#mistake?.end;
      const className = `dql-${this.#kinds[index] || "plain"}${isWrong ? " mistake" : ""}`;
      if (index === caretAt) pieces.push(this.#caret);
      if (index === caretAt || run?.className !== className)
        pieces.push((run = h("span", { class: className }, "")));
      run.firstChild.appendData(character);
    });
    fill(this.#copy, pieces);
  }

  #accept({ text, start }) {
    const units = (offset) => this.#characters.slice(0, offset).join("").length;
    this.input.setSelectionRange(units(start), units(this.#wordEnd));
    // Unlike setRangeText, this keeps the browser's undo history.
    document.execCommand("insertText", false, text);
    this.#refresh(false);
  }
}
