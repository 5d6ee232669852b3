// What a click teaches. Each function gives the requests, as `[path, values]`, that change the rule.
// A record is `{values}`, and a value `{field, element, text?, attribute?}`.

/** The records, each with its `own` values: those that no other record shares, as they would a heading. */
export function withOwnValues(records) {
  const uses = Map.groupBy(
    records.flatMap(({ values }) => values),
    keyOf,
  );
  return records.map((record) => ({
    ...record,
    own: record.values.filter((value) => uses.get(keyOf(value)).length === 1),
  }));
}

function keyOf({ element, field }) {
  return `${element} ${field}`;
}

/** The index of the example or rejection that has one of these values; -1 if none has. */
function indexAmong(taught, values) {
  const keys = new Set(values.map(keyOf));
  return taught.findIndex((each) => each.values.some((value) => keys.has(keyOf(value))));
}

/** A value whose text was cut short for the page stands for its whole element. */
function asSent(values) {
  return { values: values.map(({ length, text, ...value }) => (length ? value : { ...value, text })) };
}

/**
 * A value completes the record that it stands in. If that has the field already, the value begins another
 * record, and so makes a list, unless it is a replacement or another cut of the same text.
 */
export function addingValue(rule, records, pane, value, isReplacement) {
  const rejected = indexAmong(rule?.rejections ?? [], [value]);
  if (rejected >= 0) return [["retract", { rejections: [rejected] }]];
  const record = rule && recordFor(rule, records, pane, value, isReplacement);
  const example = record ? indexAmong(rule.examples, record.own) : -1;
  if (example >= 0) return [["set-value", { example, values: [value] }]];
  const others = record?.values.filter(({ field }) => field !== value.field) ?? [];
  return [["teach", { examples: [asSent([...others, value])] }]];
}

/** The records with a value in the lowest element around this one that has any. */
export function nearestRecords(records, pane, element) {
  const shown = (record) => record.own.map((value) => pane.byId.get(value.element));
  for (let around = element; around; around = around.parentElement) {
    const near = records.filter((record) => shown(record).some((each) => around.contains(each ?? null)));
    if (near.length) return near;
  }
  return [];
}

function recordFor(rule, records, pane, value, isReplacement) {
  const clicked = pane.byId.get(value.element);
  const near = nearestRecords(records, pane, clicked);
  const present = (record) => record.values.find(({ field }) => field === value.field);
  if (near.length === 1) {
    const other = pane.byId.get(present(near[0])?.element);
    const overlaps = other && (other.contains(clicked) || clicked.contains(other));
    return !present(near[0]) || isReplacement || overlaps ? near[0] : null;
  }
  // Among siblings, such as dt and dd, the record is one of the two neighbours: an example, if one is.
  const next = near.findIndex(({ own }) => own[0].element > value.element);
  const neighbours = next < 0 ? near.slice(-1) : near.slice(Math.max(next - 1, 0), next + 1);
  const lacking = neighbours.filter((record) => !present(record));
  const example = lacking.find(({ own }) => indexAmong(rule.examples, own) >= 0);
  return example ?? (lacking[0] === neighbours[0] ? lacking[0] : null);
}

/** If the record was an example, the other examples first take over its fields, with the values found for them. */
export function rejecting(rule, records, record) {
  const rejection = ["teach", { wrong: [asSent(record.values)] }];
  const gone = indexAmong(rule.examples, record.own);
  const completions = records.flatMap(({ own, values }) => {
    const example = indexAmong(rule.examples, own);
    if (gone < 0 || example < 0 || example === gone) return [];
    const shown = new Set(rule.examples[example].values.map(({ field }) => field));
    const lacking = values.filter(({ field }) => !shown.has(field));
    return lacking.length ? [["set-value", { example, ...asSent(lacking) }]] : [];
  });
  return [...completions, rejection];
}
