// Numbers and names, as people read them.

export function number(value) {
  return value.toLocaleString("en");
}

export function counted(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** A document's name is most often a path. Its folder tells one index.html from another. */
export function shortName(name) {
  return name.split(/[\\/]/).filter(Boolean).slice(-2).join("/") || name;
}

export function collapsed(text) {
  return text.replace(/\s+/g, " ").trim();
}
