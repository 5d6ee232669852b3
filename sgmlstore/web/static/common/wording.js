// Numbers and text, as people read them.

export function number(value) {
  return value.toLocaleString("en");
}

export function counted(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function collapsed(text) {
  return text.replace(/\s+/g, " ").trim();
}
