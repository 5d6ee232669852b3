// Extract: click a few values, and every like value lights up above a table of records.

import { get, send } from "./api.js";
import { documentList } from "./document-list.js";
import { h } from "./dom.js";
import { asValues, isEmpty, NO_LESSON, withoutRecord, withValue } from "./lesson.js";
import { light } from "./lights.js";
import { Picker } from "./picker.js";
import { enablePointing } from "./pointing.js";
import { Reader } from "./reader.js";
import { recordsPanel } from "./records-panel.js";
import { rulePanel } from "./rule-panel.js";
import { savedRules } from "./saved-rules.js";
import { tasksFor } from "./tasks.js";
import { emptyStore } from "./widgets.js";

export function extractView(overview) {
  if (!overview.documents) return { element: h("div.view", {}, emptyStore()), show() {} };

  // The last is in force: a lesson, and the rule that the server learnt from it.
  const history = [{ lesson: NO_LESSON, rule: null }];
  const now = () => history.at(-1);
  let records = []; // of the shown document
  let within = null; // its top element

  const reader = new Reader("extract", h("a.button", { href: "#extract" }, "Other document"), relight);
  const chooser = documentList("Choose a document to click in", "extract");
  const picker = new Picker(reader);
  const table = recordsPanel((index) => reject(records[index]));
  const rules = rulePanel({
    onLesson: (lesson) => teach(() => lesson),
    onUndo: () => step(() => history.length > 1 && history.pop()),
  });
  const saved = savedRules({
    onOpen: (base) => teach(() => ({ ...NO_LESSON, base })),
    // The saved rule now holds what was taught on top of it.
    onSaved: (name) => name === now().lesson.base && teach(() => ({ ...NO_LESSON, base: name })),
    onDeleted: (name) => name === now().lesson.base && teach(() => NO_LESSON),
  });
  const side = h("div.side", {}, rules.element, saved.element);
  const element = h("div.view.extract", {}, chooser, reader.element, table.element, side, picker.element);
  const run = tasksFor(rules.element, rules.complain);

  // Clicks may come faster than rules. Each waits its turn, since it builds on the records before it.
  let queue = Promise.resolve();
  function step(change) {
    queue = queue.then(() =>
      run(async () => {
        await change();
        await refresh();
      }),
    );
    return queue;
  }

  function teach(nextLesson) {
    return step(async () => {
      const lesson = nextLesson();
      const fields = lesson.base === now().lesson.base ? now().rule?.fields : [];
      if (isEmpty(lesson)) history.push({ lesson: NO_LESSON, rule: null });
      else history.push({ lesson, rule: await send("POST", "extract/learn", { ...lesson, fields }) });
    });
  }

  async function refresh() {
    const { lesson, rule } = now();
    const root = within;
    const found = rule && root && (await get("extract/records", { draft: rule.draft, within: root }));
    records = found ? asValues(found.records, rule.fields) : [];
    relight();
    table.show(rule, root, found);
    rules.show(lesson, rule, history.length > 1);
    saved.show(rule?.draft, lesson.base);
  }

  function relight() {
    light(reader, records, now().rule?.fields ?? [], now().lesson);
  }

  function reject(record) {
    teach(() => withoutRecord(now().lesson, record, records));
  }

  function rejection(clicked) {
    const holds = ({ element: id }) => reader.byId.get(id)?.contains(clicked);
    const record = records.find(({ own }) => own.some(holds));
    return record && (() => reject(record));
  }

  enablePointing(reader, (clicked, pointed) => {
    const onValue = (value) => teach(() => withValue(now().lesson, value, records, reader.byId));
    picker.open(clicked, pointed, { fields: now().rule?.fields ?? [], onValue, rejection });
  });

  async function show({ at }) {
    chooser.hidden = Boolean(at);
    reader.element.hidden = !at;
    if (at) await reader.open(Number(at));
    const root = reader.element.hidden ? null : reader.document?.root;
    if (root === within) return;
    within = root;
    step(() => {});
  }
  step(() => {});
  return { element, show, focus: () => reader.pane.focus() };
}
