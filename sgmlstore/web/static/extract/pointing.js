// Pointing at a value in the reader: by a click, a selection, or the arrow keys and Enter.

import { keys } from "../common/dom.js";
import { collapsed } from "../common/wording.js";

/** Calls `onPoint(element, {part, isSelected})`; `part` is the selected text, or the run of text that was clicked. */
export function enablePointing(text, onPoint) {
  const pane = text.element;
  const storedAround = (node) => (node instanceof Element ? node : node.parentElement).closest("[data-name]");
  let cursor = null; // the id of the element that the keyboard is on

  function moveTo(element) {
    pane.querySelector(".cursor")?.classList.remove("cursor");
    element.classList.add("cursor");
    cursor = text.nodes.get(element).id;
  }

  function step(direction) {
    const stops = [...pane.querySelectorAll("[data-name]")].filter((each) =>
      isValue(text.nodes.get(each), each),
    );
    const { top, bottom } = pane.getBoundingClientRect();
    // After scrolling by other means, the arrows start again from what is on the screen.
    const own = text.byId.get(cursor)?.getBoundingClientRect();
    const place = own?.bottom > top && own.top < bottom ? stops.indexOf(text.byId.get(cursor)) : -1;
    const next =
      place < 0 ? stops.find((each) => each.getBoundingClientRect().top >= top) : stops[place + direction];
    if (!next) return false;
    moveTo(next);
    next.scrollIntoView({ block: "nearest" });
    return true;
  }

  pane.addEventListener("click", ({ target, clientX, clientY }) => {
    const selection = getSelection();
    const isSelected = Boolean(collapsed(selection.toString())) && pane.contains(selection.anchorNode);
    const element = storedAround(isSelected ? selection.getRangeAt(0).commonAncestorContainer : target);
    if (!element || target.closest("summary")) return;
    const run = document.caretPositionFromPoint?.(clientX, clientY)?.offsetNode;
    const part = isSelected ? selection.toString() : run?.parentNode === element ? (run.data ?? "") : "";
    moveTo(element);
    onPoint(element, { part: collapsed(part), isSelected });
  });
  const onKey = keys({
    ArrowDown: () => step(1),
    ArrowRight: () => step(1),
    ArrowUp: () => step(-1),
    ArrowLeft: () => step(-1),
    Enter: () => text.byId.has(cursor) && onPoint(text.byId.get(cursor), {}),
  });
  pane.addEventListener("keydown", (event) => event.target === pane && onKey(event));
}

function isValue(node, element) {
  return (node.hasText || (!node.content.length && node.attributes.length > 0)) && element.checkVisibility();
}
