// What the user has typed is never lost: the draft outlives a reload, and earlier queries stay in a list.

import { button, fill, h, keys } from "../common/dom.js";
import { remembered } from "../common/memory.js";
import { toggle } from "../common/widgets.js";

const MOST_ENTRIES = 100;

/** `onChoice(dql)` is called with the entry that the user picks. */
export function queryHistory(overview, onChoice) {
  const entries = remembered("localStorage", overview, "queries", []);
  const draft = remembered("sessionStorage", overview, "draft", {});
  const list = h("ul.scroll.history", { "aria-label": "History", hidden: true });
  const opener = toggle("History", show);
  list.addEventListener("keydown", keys({ Escape: () => (show(false), opener.element.focus()) }));

  function show(isOpen) {
    const item = ({ dql, wasRun }) =>
      h(
        "li",
        {},
        button(dql, () => (show(false), onChoice(dql)), { class: "plain" }),
        !wasRun && h("span.cut", {}, "not run"),
      );
    const clear = () => (entries.set([]), show(false));
    const items = entries.get().map(item);
    const last = items.length ? button("Clear the history", clear, { class: "quiet" }) : "No queries yet.";
    fill(list, items, h("li.cut", {}, last)).hidden = !isOpen;
    opener.set(isOpen);
  }

  function add(dql, wasRun) {
    const known = entries.get().find((each) => each.dql === dql);
    if (!dql.trim() || (known && !wasRun)) return false;
    const others = entries.get().filter((each) => each.dql !== dql);
    entries.set([{ dql, wasRun }, ...others].slice(0, MOST_ENTRIES));
    show(!list.hidden);
    return true;
  }

  return {
    opener: opener.element,
    list,
    addRun: (dql) => add(dql, true),
    /** Keep a text that is about to be replaced. Gives whether it was new. */
    addDraft: (text) => add(text, false),
    /** The editor's `text`, and the query `over` which it was typed. */
    draft,
  };
}
