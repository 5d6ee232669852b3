// Numbers and names, as people read them.

export function number(value) {
  return value.toLocaleString("en");
}

export function counted(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** The last part of a document's name, which is most often a path. */
export function fileName(name) {
  return name.split(/[\\/]/).findLast(Boolean) ?? name;
}

export function collapsed(text) {
  return text.replace(/\s+/g, " ").trim();
}
