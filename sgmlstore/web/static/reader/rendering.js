// A window's events as DOM. No stored name becomes a tag, and no stored attribute an attribute.

import { h } from "../common/dom.js";
import { collapsed } from "../common/wording.js";
import { localName, lookOf, textOfEmptyLink } from "./appearance.js";
import { generated, isPadding, numberItem, numberList, separatorOf } from "./generated.js";

// Browsers give up on very deep trees, so the text of deeper elements goes into the one at this depth.
const DEEPEST = 150;
const TELLING_ATTRIBUTES = ["alt", "value", "placeholder", "linkend", "xref", "href", "url", "src"];

/**
 * Gives the DOM, the DOM element of each stored element's id, and the node of each DOM element.
 * `addressOf(link)` gives the address of a link that leads into the store; without it, links lead nowhere.
 */
export function render(windows, { is_html: isHtml }, addressOf) {
  const enclosing = windows[0].open.flatMap((start) => [start, ...(start.headings ?? [])]);
  const top = treeOf([...enclosing, ...windows.flatMap((each) => each.events)]);
  const sheet = h("div.sheet");
  const [byId, nodes] = [new Map(), new WeakMap()];

  function addContent(parent, host) {
    let previous = null;
    for (const [index, node] of parent.content.entries()) {
      if (isPadding(node, index, parent)) continue;
      if (node.id) node.look = lookOf(node, isHtml);
      if (!isHtml) host.append(separatorOf(node.id ? node : { parent }, previous));
      previous = node;
      if (typeof node === "string") host.append(node);
      else if (!node.id) host.append(h("mark", { "data-text": node.text_id }, node.mark));
      else {
        const element = host.appendChild(elementFor(node, host, isHtml, addressOf));
        nodes.set(element, node);
        for (const id of [node.id, ...node.deeperIds]) byId.set(id, element);
        const [before, after] = node.brackets ?? [];
        element.append(generated(before));
        addContent(node, element);
        const isEmptyLink = !isHtml && node.role === "link" && !node.content.length;
        element.append(generated(isEmptyLink ? textOfEmptyLink(node) : after));
      }
    }
  }
  addContent(top, sheet);
  sheet.normalize();
  return { sheet, byId, nodes };
}

function treeOf(events) {
  const top = { content: [], depth: 0 };
  let open = top;
  let skipped = 0; // how many elements are open below the deepest
  for (const event of events) {
    if (event === null) {
      if (skipped) skipped--;
      else open = open.parent;
    } else if (!event.id) {
      open.content.push(event);
      open.hasText ||= Boolean(event.mark ?? event.trim());
    } else if (open.depth === DEEPEST) {
      skipped++;
      open.deeperIds.push(event.id);
    } else {
      const attribute = (wanted) => event.attributes.find(([name]) => localName(name) === wanted)?.[1];
      const node = { ...event, attribute, parent: open, depth: open.depth + 1, content: [], deeperIds: [] };
      open.content.push(node);
      open = node;
    }
  }
  return top;
}

function elementFor(node, host, isHtml, addressOf) {
  const { look, link, attribute } = node;
  const element = link && addressOf ? h(look.replace(/^\w+/, "a"), { href: addressOf(link) }) : h(look);
  element.dataset.name = node.name;
  if (node.attributes.length) element.dataset.attributes = summaryOf(node.attributes);
  if (/^(rtl|ltr)$/.test(attribute("dir"))) element.dir = attribute("dir");
  if (attribute("lang")) element.lang = attribute("lang");
  if (holdsHeadings(node)) element.classList.add("headings");

  if (look === "td" || look === "th") {
    element.colSpan = Number(attribute("colspan") ?? attribute("cols")) || 1;
    element.rowSpan = Number(attribute("rowspan") ?? Number(attribute("morerows")) + 1) || 1;
  } else if (look === "ol") numberList(element, node);
  else if (look === "li") numberItem(element, node, host);
  else if (look === "details") element.append(foldedLine(node, isHtml));
  else if (look === "span.link" && !link) element.title = attribute("href") ?? attribute("url") ?? "";
  else if (look === "span.stand-in") {
    const telling = TELLING_ATTRIBUTES.map(attribute).find(Boolean);
    element.dataset.summary = (telling ?? summaryOf(node.attributes)).slice(0, 80);
    if (isHtml && attribute("type") === "hidden") element.classList.add("unseen");
  }
  return element;
}

/** A table's head, or a first row that serves as one. */
function holdsHeadings({ look, parent, content, attribute }) {
  if (look !== "tr" || parent.look === "thead") return look === "thead";
  const cells = content.filter((each) => each.id);
  const isFirst = parent.content.find((each) => each.role === "row").content === content;
  return isFirst && (attribute("role") === "label" || cells.every(({ role }) => role === "header-cell"));
}

/** A header is folded to one line, which shows its title. */
function foldedLine(node, isHtml) {
  const descendants = (parent) =>
    parent.content.flatMap((each) => (each.id ? [each, ...descendants(each)] : []));
  const textOf = (each) => (each.id ? each.content.map(textOf).join("") : (each.mark ?? each));
  const heading = descendants(node).find(({ role }) => role === "heading");
  const title = heading && h(isHtml ? "span" : "strong", {}, collapsed(textOf(heading)));
  return h("summary.generated", {}, h("code", {}, node.name), title);
}

function summaryOf(attributes) {
  return attributes
    .map(([name, value]) => ` ${name}="${value.slice(0, 60)}"`)
    .join("")
    .slice(0, 240);
}
