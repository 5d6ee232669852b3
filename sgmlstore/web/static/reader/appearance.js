// How a stored element is shown: as one of a few inert HTML tags, with a class of the workbench's own.
// The server gives each element its role, from the table that the rest of sgmlstore uses.

const BY_ROLE = new Map(
  Object.entries({
    emphasis: "em",
    strong: "strong",
    code: "code",
    subscript: "sub",
    superscript: "sup",
    link: "span.link",
    image: "span.stand-in",
    label: "span.label",
    note: "span.note",
    stage: "span.stage",
    marker: "span.unseen",
    block: "div.block",
    paragraph: "p",
    line: "div.line",
    section: "div",
    caption: "div.caption",
    blockquote: "blockquote",
    admonition: "div.aside",
    verbatim: "pre",
    list: "ul",
    "numbered-list": "ol",
    item: "li",
    term: "div.term",
    definition: "div.indented",
    table: "table",
    "table-head": "thead",
    row: "tr",
    cell: "td",
    "header-cell": "th",
    metadata: "details",
    menu: "div",
    boilerplate: "div",
    hidden: "div.unseen",
  }),
);

// Roles do not tell these HTML elements apart. Those under "" are harmless, and are shown as they are.
const IN_HTML = new Map(
  Object.entries({
    "": "bdi br caption dd del dl dt h1 h2 h3 h4 h5 h6 hr i ins rp rt ruby s small tbody tfoot u",
    "div.field": "title",
    pre: "textarea",
    "span.boxed": "button option",
    "span.stand-in": "audio canvas embed frame iframe input object video",
    "span.unseen": "base col colgroup link meta noembed noframes svg",
  }).flatMap(([look, names]) => names.split(" ").map((name) => [name, look || name])),
);

const BLOCK = /^(div|p|pre|blockquote|[uod]l|li|d[td]|t[a-z]+|details|h\w|caption)\b/;
const HOLDS_PHRASES = /^(p|pre|td|th|h\d|div\.(term|caption|line)|code|em|strong|sub|sup|span.*)$/;
const PARENTS = { li: /^[uo]l$/, thead: /^table$/, tr: /^t(able|head|body)$/, td: /^tr$/, th: /^tr$/ };

export function localName(name) {
  return name.slice(name.lastIndexOf(":") + 1).toLowerCase();
}

export function isBlock(look) {
  return BLOCK.test(look);
}

/** A node's look, as "tag.class". Its parent has been given its own. */
export function lookOf(node, isHtml) {
  if (isHtml) return IN_HTML.get(localName(node.name)) ?? BY_ROLE.get(node.role) ?? "span";
  const { parent, role, spacing, content } = node;
  const amongPhrases = parent.hasText || HOLDS_PHRASES.test(parent.look);
  const look = role === "heading" ? headingLook(node) : BY_ROLE.get(role);
  if (role === "break") return spacing === "joins" || content.length ? "span" : "br";
  if (role === "link" && !content.length) return textOfEmptyLink(node) ? look : "span.stand-in";
  if (role === "note" && !amongPhrases) return "div.note";
  if (role === "stage" && !amongPhrases) return "div.stage";
  if (role === "item" && parent.role === "block") return "div.indented";
  if (!role && parent.look === "table" && content.some((child) => child.role === "row")) return "tbody";

  // Some names stand both in sentences and as fields of data, so their surroundings decide.
  if (spacing !== "contextual" && fits(look, parent)) return look ?? "span";
  if (amongPhrases && content.length) return !look ? "span" : isBlock(look) ? "em" : look;
  if (role === "code" && content.some((text) => text.includes?.("\n"))) return "pre";
  if (look && isBlock(look) && fits(look, parent) && content.length) return look;
  if (!content.length) return fits(look, parent) && role === "cell" ? look : "span.stand-in";
  return node.hasText ? "div.field" : "div.group";
}

/** Its target's title, or else the name or the address that it gives. */
export function textOfEmptyLink({ link, attribute }) {
  return link?.title ?? ["name", "url", "href"].map(attribute).find(Boolean);
}

/** `item`, `row` and `entry` are as common in data as in lists and tables. */
function fits(look, parent) {
  return PARENTS[look]?.test(parent.look) ?? true;
}

/** A section's first heading has the section's depth as its level. Any other heading is a caption. */
function headingLook(node) {
  if (/^h[1-6]$/.test(localName(node.name))) return localName(node.name);
  let owner = node.parent;
  while (owner.parent && (!owner.role || owner.role === "metadata")) owner = owner.parent;
  if (owner.heading || (owner.role !== "section" && node.depth > 2)) return "div.caption";
  owner.heading = node;
  let level = 0;
  for (let above = owner; above; above = above.parent) level += above.role === "section";
  return `h${Math.min(level || 1, 5)}`;
}
