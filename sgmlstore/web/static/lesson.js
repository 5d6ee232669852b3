// What the user has taught: examples and wrong records, each a list of values. A lesson is never changed in place.
// A value is {field, element, shown, attribute?, text?}.

export const NO_LESSON = { base: "", examples: [], wrong: [] };

export function isEmpty({ base, examples }) {
  return !base && !examples.length;
}

/** The records of the server's answer, as lists of values. `own` are those that no other record shares. */
export function asValues(records, fields) {
  const lists = records.map(({ cells }) =>
    cells.flatMap((cell, index) =>
      cell
        ? [
            {
              field: fields[index],
              element: cell.element,
              shown: cell.text,
              text: cell.length ? undefined : cell.text,
            },
          ]
        : [],
    ),
  );
  const uses = Map.groupBy(lists.flat(), keyOf);
  return lists.map((values) => ({
    values,
    own: values.filter((value) => uses.get(keyOf(value)).length === 1),
  }));
}

function keyOf({ element, field }) {
  return `${element} ${field}`;
}

function exampleOf(lesson, record) {
  const own = new Set(record.own.map(keyOf));
  return lesson.examples.find(({ values }) => values.some((value) => own.has(keyOf(value))));
}

/**
 * A clicked value completes the record that it stands in, or corrects a value that the rule found there.
 * Anything else is the start of a record that the rule has missed.
 */
export function withValue(lesson, value, records, byId) {
  const record = homeOf(value, records, byId, lesson);
  const example = record && exampleOf(lesson, record);
  const kept = (example ?? record)?.values.filter(({ field }) => field !== value.field) ?? [];
  const taught = { values: [...kept, value] };
  return {
    ...lesson,
    examples: example
      ? lesson.examples.map((each) => (each === example ? taught : each))
      : [...lesson.examples, taught],
    wrong: lesson.wrong.filter(({ values }) => !values.some((each) => keyOf(each) === keyOf(value))),
  };
}

function homeOf(value, records, byId, lesson) {
  const elementsOf = (record) => record.own.map(({ element }) => byId.get(element)).filter(Boolean);
  const shown = records.map((record) => ({ record, elements: elementsOf(record) }));
  let around = byId.get(value.element);
  let near = [];
  for (; around; around = around.parentElement) {
    near = shown.filter(({ elements }) => elements.some((element) => around.contains(element)));
    if (near.length) break;
  }
  const lacksField = (record) => !record.values.some(({ field }) => field === value.field);
  if (near.length === 1) {
    const [{ record, elements }] = near;
    const isInside = elements.includes(byId.get(value.element)) || spans(around, elements);
    return lacksField(record) || isInside ? record : undefined;
  }
  // Among siblings, such as dt and dd, the record is one of the two neighbours: an example, if one is.
  const next = near.findIndex(({ record }) => record.own[0].element > value.element);
  const neighbours = (next < 0 ? near.slice(-1) : near.slice(Math.max(next - 1, 0), next + 1)).map(
    ({ record }) => record,
  );
  const open = neighbours.filter(lacksField);
  return (
    open.find((record) => exampleOf(lesson, record)) ?? (open[0] === neighbours[0] ? open[0] : undefined)
  );
}

/** Whether an element is the lowest that holds all of these. */
function spans(around, elements) {
  return (
    elements.length > 1 &&
    ![...around.children].some((child) => elements.every((each) => child.contains(each)))
  );
}

/** If the record was an example, the other examples take over its fields, with the values found for them. */
export function withoutRecord(lesson, record, records) {
  const example = exampleOf(lesson, record);
  const completed = (each) => {
    const found = example && records.find((other) => exampleOf({ examples: [each] }, other));
    const lacking = found?.values.filter(({ field }) => !each.values.some((value) => value.field === field));
    return { values: [...each.values, ...(lacking ?? [])] };
  };
  const examples = lesson.examples.filter((each) => each !== example).map(completed);
  return tidied({ ...lesson, examples, wrong: [...lesson.wrong, { values: record.values }] });
}

/** Take back an example or a wrong record. */
export function without(lesson, taught) {
  const others = (list) => list.filter((each) => each !== taught);
  return tidied({ ...lesson, examples: others(lesson.examples), wrong: others(lesson.wrong) });
}

export function withoutField(lesson, name) {
  return tidied({ ...lesson, examples: keeping(lesson.examples, (field) => field !== name) });
}

/** A wrong record may have only the fields that some example has. */
function tidied(lesson) {
  const taught = new Set(lesson.examples.flatMap(({ values }) => values.map(({ field }) => field)));
  return lesson.base ? lesson : { ...lesson, wrong: keeping(lesson.wrong, (field) => taught.has(field)) };
}

function keeping(list, isKept) {
  const lessened = list.map(({ values }) => ({ values: values.filter(({ field }) => isKept(field)) }));
  return lessened.filter(({ values }) => values.length);
}
