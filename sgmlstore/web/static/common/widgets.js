// Small parts that several views use.

import { button, h } from "./dom.js";

// How many colours base.css has for telling names and fields apart.
export const HUES = 6;

export function empty(title, ...advice) {
  return h("div.empty", {}, h("strong", {}, title), advice);
}

export function emptyStore({ load_command: command }) {
  const advice = h("p", {}, "Run this with a file or a folder for PATH, then reload the page.");
  return empty("Nothing is stored yet", advice, h("p", {}, h("code", {}, command)));
}

export function panel(title, tools, ...body) {
  const head = h("div.panel-head", {}, h("h2", {}, title), tools);
  return h("section.panel", { "aria-label": title }, head, body);
}

/** A row of buttons of which one is pressed. `choose(value)` presses one without calling `onChoice`. */
export function switcher(label, choices, onChoice) {
  const buttons = Object.entries(choices).map(([value, text]) =>
    button(text, () => onChoice(value), { value }),
  );
  const choose = (value) => buttons.forEach((each) => (each.ariaPressed = each.value === value));
  choose(buttons[0].value);
  return { element: h("div.switcher", { role: "group", "aria-label": label }, buttons), choose };
}

/** A button that is on or off. `set(isOn)` changes it without calling `onChange`. */
export function toggle(label, onChange, options = {}) {
  const set = (isOn) => (element.ariaPressed = isOn);
  const element = button(label, () => onChange(set(element.ariaPressed !== "true")), options);
  set(false);
  return { element, set };
}

/** A document's metadata, as `key=value` labels. */
export function metadata(pairs) {
  return pairs.map(([key, value]) => h("span.meta", { title: `${key}=${value}` }, `${key}=${value}`));
}

/** A field's name in its colour; a button if it has an action. */
export function fieldChip(field, index, onclick) {
  const options = { class: "chip", "data-hue": index % HUES };
  return onclick ? button(field, onclick, options) : h("span", options, field);
}
