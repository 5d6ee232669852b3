// Extract: click a few values, and all those of their kind are highlighted above a table of records.

import { get, post } from "../common/api.js";
import { documentList } from "../common/document-list.js";
import { h } from "../common/dom.js";
import { remembered } from "../common/memory.js";
import { tasksFor } from "../common/tasks.js";
import { emptyStore } from "../common/widgets.js";
import { Reader } from "../reader/reader.js";
import { highlight } from "./highlights.js";
import { Picker } from "./picker.js";
import { enablePointing } from "./pointing.js";
import { recordsPanel } from "./records-panel.js";
import { rulePanel } from "./rule-panel.js";
import { savedRules } from "./saved-rules.js";
import { addingValue, nearestRecords, rejecting, withOwnValues } from "./teaching.js";

const MOST_UNDO_STEPS = 30;
const NO_RULE = { rule: null, name: "" };

export function extractView(overview) {
  if (!overview.documents) return { element: h("div.view", {}, emptyStore(overview)), show() {} };

  // The page holds the rule, and the server nothing. Each undo step is a rule with its saved name.
  const kept = remembered("sessionStorage", overview, "rule", [NO_RULE]);
  let steps = kept.get();
  const now = () => steps.at(-1);
  let records = []; // of the shown document
  let within = null; // its top element

  const other = h("a.button", { href: "#extract" }, "Other document");
  const reader = new Reader("extract", other, {
    isForPointing: true,
    onRender: repaint,
    onOpen: showDocument,
  });
  const { pane } = reader;
  const chooser = documentList("Choose a document to click in", "extract");
  const picker = new Picker(pane);
  const table = recordsPanel({ onReject: reject, onRetry: () => inTurn(() => {}) });
  const rules = rulePanel({
    onChange: (path, values) => teach(() => [[path, values]]),
    onReject: (record) => reject(withOwnValues([record])[0]),
    onUndo: () => inTurn(() => steps.length > 1 && setSteps(steps.slice(0, -1))),
    onClear: () => inTurn(() => addStep(NO_RULE)),
  });
  const saved = savedRules(overview, {
    onOpen: (name) =>
      inTurn(async () => {
        addStep({ name, rule: await get("rule", { name }) });
        saved.remember(name, now().rule);
      }),
    onSaved: (name) => setSteps(steps.with(-1, { ...now(), name })),
  });
  const side = h("div.side", {}, rules.element, saved.element);
  const element = h("div.view.extract", {}, chooser, reader.element, table.element, side, picker.element);
  const run = tasksFor(rules.element, (error) => rules.complain(error));

  function setSteps(changed) {
    kept.set((steps = changed.slice(-MOST_UNDO_STEPS)));
    saved.show(now());
  }

  function addStep(step) {
    setSteps([...steps, step]);
  }

  // Clicks can come faster than the server learns. They are queued, since each builds on the last one's records.
  let queue = Promise.resolve();
  function inTurn(change) {
    queue = queue.then(() =>
      run(async () => {
        await change();
        await refresh();
      }),
    );
  }

  function teach(requests) {
    inTurn(async () => {
      let { rule } = now();
      for (const [path, values] of requests())
        rule = await post(`rule/${path}`, { rule: rule?.json, ...values });
      addStep({ ...now(), rule });
    });
  }

  async function refresh() {
    const [{ rule }, root] = [now(), within];
    rules.show(rule, steps.at(-2)?.rule, steps.length > 1);
    saved.show(now());
    const request = rule && root && post("rule/records", { rule: rule.json, within: root });
    const found = await (request && request.catch((error) => ({ error })));
    if (root !== within) return; // the user has opened another document meanwhile
    records = withOwnValues(found?.records ?? []);
    repaint();
    table.show(rule, root, found && { ...found, records });
  }

  function repaint() {
    highlight(pane, now().rule ? records : [], now().rule);
  }

  function reject(record) {
    teach(() => rejecting(now().rule, records, record));
  }

  enablePointing(pane, (clicked, pointed) =>
    picker.open(clicked, pointed, {
      fields: now().rule?.fields ?? [],
      onValue: (value, isReplacement) =>
        teach(() => addingValue(now().rule, records, pane, value, isReplacement)),
      replaceable(picked) {
        const near = nearestRecords(records, pane, picked);
        return near.length === 1 ? near[0].values.map(({ field }) => field) : [];
      },
      rejection(picked) {
        const record = records.find(({ own }) =>
          own.some((it) => pane.byId.get(it.element)?.contains(picked)),
        );
        return record && (() => reject(record));
      },
    }),
  );

  /** The previous document's records are cleared at once, in case this one's cannot be fetched. */
  function showDocument() {
    const root = reader.element.hidden ? null : reader.document.root;
    if (root === within) return;
    [within, records] = [root, []];
    table.show(now().rule, root, root && { isPending: true });
    inTurn(() => {});
  }

  function show(values) {
    chooser.hidden = Boolean(values.at);
    reader.element.hidden = !values.at;
    if (values.at) reader.open(values);
    else showDocument();
  }
  inTurn(() => {});
  const title = () => !reader.element.hidden && reader.document && `Extract · ${reader.document.label}`;
  return { element, show, title, focus: () => pane.element.focus() };
}
