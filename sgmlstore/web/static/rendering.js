// A window's events as DOM. No stored name becomes a tag, and no stored attribute an attribute: see roles.js.

import { h } from "./dom.js";
import { roleOf } from "./roles.js";

// Browsers give up on very deep trees, so the text of deeper elements goes into the one at this depth.
const DEEPEST = 150;
const TELLING_ATTRIBUTES = ["alt", "value", "placeholder", "linkend", "xref", "href", "url", "src"];

/** Gives the DOM, the DOM element of each stored element's id, and the stored element of each DOM element. */
export function render(events, { is_html: isHtml }) {
  const top = treeOf(events);
  const sheet = h("div.sheet");
  const [byId, stored] = [new Map(), new WeakMap()];
  const waiting = top.content.map((node) => [node, sheet]).reverse();
  while (waiting.length) {
    const [node, host] = waiting.pop();
    if (typeof node === "string") host.append(node);
    else if (node.mark) host.append(h("mark", {}, node.mark));
    else {
      let element = host;
      if (node.depth <= DEEPEST) stored.set((element = host.appendChild(elementFor(node, isHtml))), node);
      byId.set(node.id, element);
      for (const child of node.content.toReversed()) waiting.push([child, element]);
    }
  }
  return { sheet, byId, stored };
}

function treeOf(events) {
  const top = { content: [], depth: 0 };
  let open = top;
  for (const event of events) {
    if (event === null) open = open.parent;
    else if (event.id)
      open.content.push((open = { ...event, parent: open, depth: open.depth + 1, content: [] }));
    else {
      open.content.push(event);
      open.hasText ||= Boolean(event.mark ?? event.trim());
    }
  }
  return top;
}

function elementFor(node, isHtml) {
  node.role = roleOf(node, isHtml);
  const element = h(node.role, { "data-name": node.name });
  const attributes = new Map(node.attributes);
  if (node.role === "td" || node.role === "th") {
    element.colSpan = Number(attributes.get("colspan") ?? attributes.get("cols")) || 1;
    element.rowSpan = Number(attributes.get("rowspan") ?? Number(attributes.get("morerows")) + 1) || 1;
  }
  const direction = attributes.get("dir");
  if (direction === "rtl" || direction === "ltr") element.dir = direction;
  const language = attributes.get("lang") ?? attributes.get("xml:lang");
  if (language) element.lang = language;
  if (attributes.size) element.dataset.attributes = spelt(node.attributes);
  if (node.role === "span.stand-in") {
    const telling = TELLING_ATTRIBUTES.map((name) => attributes.get(name)).find(Boolean);
    element.dataset.summary = (telling ?? spelt(node.attributes)).slice(0, 80);
    if (isHtml && attributes.get("type") === "hidden") element.classList.add("unseen");
  }
  return element;
}

function spelt(attributes) {
  return attributes
    .map(([name, value]) => ` ${name}="${value.slice(0, 60)}"`)
    .join("")
    .slice(0, 240);
}
