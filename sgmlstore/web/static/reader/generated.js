// What markup implies and its text does not hold: brackets, quotation marks, spaces and the numbers of items.

import { isBlock } from "./appearance.js";
import { h } from "../common/dom.js";

const NUMBERING = [
  [/^(a|loweralpha|alpha-lower)$/, "lower-alpha"],
  [/^(A|upperalpha|alpha-upper)$/, "upper-alpha"],
  [/^(i|lowerroman|roman-lower)$/, "lower-roman"],
  [/^(I|upperroman|roman-upper)$/, "upper-roman"],
];

/** Text for the reader that is no part of any value. */
export function generated(text) {
  return text ? h("span.generated", {}, text) : "";
}

/** An element's text nodes, without the generated ones. */
export function* storedTexts(element) {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode())
    if (!texts.currentNode.parentElement.closest(".generated")) yield texts.currentNode;
}

/** What stands between a node and the one before it, where its tags or its neighbour's count as a space. */
export function separatorOf(node, previous) {
  if (!previous || node.parent.look === "pre") return "";
  if (node.parent.separator) return generated(node.parent.separator);
  const separates = ({ id, spacing, look, parent }) =>
    id && !isBlock(look) && (spacing === "separates" || (spacing === "contextual" && !parent.hasText));
  return separates(node) || separates(previous) ? " " : "";
}

/** White space that would stand inside an argument's brackets, or beside a generated separator. */
export function isPadding(node, index, { role, brackets, separator, content }) {
  const isAtAnEnd = index === 0 || index === content.length - 1;
  return typeof node === "string" && !node.trim() && (separator || (isAtAnEnd && brackets && role === "space"));
}

export function numberList(element, node) {
  const type = ["type", "numeration", "list-type"].map(node.attribute).find(Boolean) ?? "";
  const style = NUMBERING.find(([written]) => written.test(type.length > 1 ? type.toLowerCase() : type));
  if (style) element.style.listStyleType = style[1];
  element.reversed = node.attribute("reversed") !== undefined;
  const start = parseInt(node.attribute("start") ?? node.attribute("startingnumber"));
  if (!Number.isNaN(start)) element.start = start;
}

/** The server gives an item its `position` where the items before it are not in the window. */
export function numberItem(element, node, list) {
  const stated = parseInt(node.attribute("value"));
  if (!Number.isNaN(stated)) element.value = stated;
  else if (node.position && list.localName === "ol")
    element.value = list.start + (node.position - 1) * (list.reversed ? -1 : 1);
}
