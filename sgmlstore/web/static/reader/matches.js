// Going from one match of a search to the next. A match is known by its text's id, `at`, and its place there, `nth`.

import { get } from "../common/api.js";
import { button, h } from "../common/dom.js";

export class Matches {
  #current = null;
  #status = h("span", { role: "status" });

  /** `onStep(toward)` is called when the user asks for another match. */
  constructor(pane, onStep) {
    this.pane = pane;
    this.element = h(
      "span.matches",
      { hidden: true },
      this.#status,
      button("↑", () => onStep("earlier"), {
        "aria-label": "Previous match",
        title: "Previous match (Shift+N)",
      }),
      button("Next match", () => onStep("later"), { title: "Next match (N)" }),
    );
  }

  /** Make a match the current one, or none. Gives its first mark, if that is in the pane. */
  choose(match) {
    this.#current = match;
    this.#status.textContent = "";
    return this.repaint();
  }

  repaint() {
    this.pane.element.querySelector("mark.current")?.classList.remove("current");
    const { at, nth } = this.#current ?? {};
    const mark = this.pane.element.querySelectorAll(`mark[data-text="${at}"]`)[nth];
    mark?.classList.add("current");
    return mark;
  }

  /** The neighbour of the current match; if that is off the screen, the nearest from what is on it. */
  async find(toward, search, signal) {
    const isLater = toward === "later";
    const marks = [...this.pane.element.querySelectorAll("mark[data-text]")];
    const ordered = isLater ? marks : marks.toReversed();
    const current = this.repaint();
    const below = (mark) => this.pane.belowEyeLevel(mark.closest("details:not([open])") ?? mark);
    const isOnScreen = current && below(current) > -60 && below(current) < this.pane.element.clientHeight;
    const mark = isOnScreen
      ? ordered[ordered.indexOf(current) + 1]
      : ordered.find((each) => below(each) > 0 === isLater);
    if (mark) {
      const at = mark.dataset.text;
      return { at: Number(at), nth: marks.filter((each) => each.dataset.text === at).indexOf(mark) };
    }
    const at = this.pane.windows.at(isLater ? -1 : 0)[toward];
    const found = at && (await get("match", { at, toward, ...search }, signal));
    if (found?.at) return found;
    this.#status.textContent = `No ${toward} match`;
    return null;
  }
}
