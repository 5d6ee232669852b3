// Building the page. Strings become text nodes, never markup.

/** An element. `tag` may carry classes ("p.note"); `on...` keys are listeners, other keys attributes. */
export function h(tag, options = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(options)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (isPresent(value)) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** Replace an element's children. Lists are flattened; false, null and undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (isPresent(child)) element.append(child);
  return element;
}

function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}

export function button(label, onclick, options = {}) {
  return h("button", { type: "button", onclick, ...options }, label);
}

/** A form whose submission calls `action` and goes nowhere. */
export function form(className, action, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    action();
  };
  return h("form", { class: className, onsubmit, autocomplete: "off" }, children);
}

/** A keydown listener from a table of keys, such as "Enter" or "Control+Enter". An action may decline with false. */
export function keys(actions) {
  return (event) => {
    if (event.isComposing || event.altKey) return;
    const prefix = (event.ctrlKey || event.metaKey ? "Control+" : "") + (event.shiftKey ? "Shift+" : "");
    const action = actions[prefix + event.key];
    if (action && action(event) !== false) event.preventDefault();
  };
}
