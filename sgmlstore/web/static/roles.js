// How a stored element is shown: as one of a few inert HTML tags, with a class of the workbench's own.

function table(groups) {
  return new Map(
    Object.entries(groups).flatMap(([role, names]) => names.split(/\s+/).map((name) => [name, role])),
  );
}

const KEPT_IN_HTML = `b bdi blockquote br caption cite code dd del dfn dl dt em h1 h2 h3 h4 h5 h6 hr i ins kbd li ol p pre
  rp rt ruby s samp small strong sub sup table tbody td tfoot th thead tr u ul var`;

const HTML = new Map([
  ...KEPT_IN_HTML.split(/\s+/).map((name) => [name, name]),
  ...table({
    div: `address article aside body center details dialog div fieldset figcaption figure footer form head header
      hgroup html legend main nav search section summary`,
    "div.field": "title",
    pre: "listing plaintext xmp textarea",
    code: "tt",
    ul: "dir menu",
    "span.link": "a",
    "span.boxed": "button option",
    "span.stand-in": "audio canvas embed frame iframe img input object video",
    "div.unseen": "base link meta noembed noframes script style svg template",
    "span.unseen": "area col colgroup param source track wbr",
  }),
]);

// The common names of DocBook, TEI, Mallard, JATS and linuxdoc. Others are laid out by what they hold.
const PROSE = table({
  p: "abbrev-title l p para refpurpose simpara subtitle",
  div: `abstract back biblioentry bibliography body bookinfo artheader articleinfo example figure formalpara front
    glossary glossentry glosslist informalexample informaltable lg refnamediv sp terms text variablelist varlistentry`,
  pre: "cmdsynopsis eg literallayout programlisting screen synopsis tscreen verb",
  ul: "itemize itemizedlist list",
  ol: "enum orderedlist procedure steps",
  li: "item listitem step",
  "div.term": "speaker term refname",
  "div.indented": "glossdef",
  blockquote: "blockquote epigraph",
  "div.aside": "caution important note sidebar tip warning",
  table: "tgroup",
  thead: "thead",
  tbody: "tbody tfoot",
  tr: "row tr",
  td: "cell entry td",
  th: "th",
  br: "br lb newline",
  "span.unseen": "anchor colspec indexterm spanspec",
});
const PHRASES = table({
  code: `application classname cmd code command computeroutput constant envar file filename function input literal
    option output parameter structfield structname symbol sys systemitem token tt type userinput varname`,
  em: "citetitle em emph emphasis firstterm foreign foreignphrase glossterm hi it italic replaceable term title var",
  strong: "b bf bold gui guibutton guilabel guimenu guimenuitem key keycap",
  sub: "sub subscript",
  sup: "sup superscript",
  "span.link": "link ref ulink url",
});
const TITLE = /^(title|head|heading|refentrytitle)$/;
const SECTION =
  /^(appendix|article|book|chapter|div\d?|glossary|page|part|preface|refentry|reference|refsect\d|refsynopsisdiv|sec|sect\d?|section|simplesect)$/;
const HEADER = /(info|header|meta)$/;
const HOLDS_PHRASES = /^(p|pre|td|th|h\d|div\.(term|caption)|code|em|strong|sub|sup|span.*)$/;

function localName(name) {
  return name.slice(name.lastIndexOf(":") + 1).toLowerCase();
}

/** The role of a node, as "tag.class". Its parent has been given its own, and its `sections`. */
export function roleOf(node, isHtml) {
  const name = localName(node.name);
  node.sections = (node.parent.sections ?? 0) + SECTION.test(name);
  return isHtml ? (HTML.get(name) ?? "span") : proseRole(node, name);
}

function proseRole(node, name) {
  const { parent } = node;
  const around = localName(parent.name ?? "");
  const amongPhrases = parent.hasText || HOLDS_PHRASES.test(parent.role);
  if (amongPhrases && PHRASES.has(name)) return PHRASES.get(name);
  if (TITLE.test(name) && node.content.length) {
    return SECTION.test(around) || HEADER.test(around)
      ? `h${Math.min(node.sections || 1, 5)}`
      : "div.caption";
  }
  if (name === "listitem" && around === "varlistentry") return "div.indented";
  if (name === "glossterm") return "div.term";
  if (name === "table")
    return node.content.some((child) => localName(child.name ?? "") === "tgroup") ? "div" : "table";
  // `item`, `row` and `entry` are as common in data as in prose.
  const role = PROSE.get(name);
  const fits = { li: /^[uo]l$/, tr: /^t(able|head|body)$/, td: /^tr$/ }[role]?.test(parent.role) ?? true;
  if (role && fits) return role;
  if (SECTION.test(name)) return "div";
  if (!node.content.length) return "span.stand-in";
  if (amongPhrases) return "span";
  return node.hasText ? "div.field" : "div.group";
}
