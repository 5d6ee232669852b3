// The rule: its fields and how often each is filled, what it was taught, and what it does.

import { post } from "../common/api.js";
import { button, fill, h } from "../common/dom.js";
import { link } from "../common/route.js";
import { problem, tasksFor } from "../common/tasks.js";
import { fieldChip, HUES, panel } from "../common/widgets.js";
import { counted, number } from "../common/wording.js";

const STEPS = [
  "Click a value in the document, or select a part of one, and name its field.",
  "Do the same for the other values of that record. A second value of one field makes a list.",
  "Click what the rule has missed, and reject what it should not have found.",
];
const LONGEST_VALUE = 200;

/** `onChange(path, values)` is given the request that changes the rule. */
export function rulePanel({ onChange, onReject, onUndo, onClear }) {
  let shown;
  const [body, messages, report] = [h("div.scroll.rule"), h("div.messages"), h("div.report")];
  const undo = button("Undo", onUndo);
  const clear = button("Start over", onClear);
  const check = tasksFor(report);
  const remover = (label, ...request) =>
    button("×", () => onChange(...request), { class: "quiet", "aria-label": label, title: label });

  function rename(field) {
    const name = prompt(`Rename the field “${field}” to`, field)?.trim();
    if (name && name !== field) onChange("rename-field", { field, name });
  }

  function fieldRows({ fields }) {
    const row = (field, index) => {
      const chip = Object.assign(
        fieldChip(field, index, () => rename(field)),
        { title: "Rename" },
      );
      return h(
        "li",
        {},
        chip,
        h("span.filled"),
        remover(`Remove the field ${field}`, "remove-field", { field }),
      );
    };
    return h("ul.fields", {}, fields.map(row));
  }

  function taught(title, key, rule) {
    const item = (record, index) =>
      h("li", {}, valuesOf(record, rule), remover("Take this back", "retract", { [key]: [index] }));
    return (
      rule[key].length > 0 && [
        h("h3", {}, title),
        h("ul.taught", { "aria-label": title }, rule[key].map(item)),
      ]
    );
  }

  function showReport(rule, { pages, records, filled, suspect, reason, removed }) {
    body.querySelectorAll(".filled").forEach((cell, index) => {
      const count = new Map(filled).get(rule.fields[index]);
      fill(cell, h("meter", { value: count, max: records }), `${number(count)} of ${number(records)}`);
    });
    const reject = button("Reject", () => onReject(suspect), { class: "quiet" });
    fill(
      report,
      h(
        "p.advice",
        {},
        `Tried on ${counted(pages, "document")}: the examples' own, and those built like them.`,
      ),
      removed > 0 && h("p.advice", {}, `The last rejection removed ${counted(removed, "record")} from them.`),
      suspect && [
        h("h3", {}, "Worth a look"),
        h("ul.taught", { "aria-label": "Worth a look" }, h("li", {}, valuesOf(suspect, rule), reject)),
        h("p.advice", {}, `In ${suspect.label}: ${reason}.`),
      ],
    );
  }

  /** `previous` is the rule that Undo would bring back. */
  function show(rule, previous, canUndo) {
    undo.disabled = !canUndo;
    clear.disabled = !rule;
    fill(messages);
    if (rule === shown) return;
    shown = rule;
    fill(body, rule ? details(rule) : firstSteps());
    const hasRejected = rule?.rejections.length > previous?.rejections.length;
    check(async (signal) => {
      fill(report);
      if (!rule) return;
      const request = { rule: rule.json, previous: hasRejected ? previous.json : "" };
      showReport(rule, await post("rule/report", request, signal));
    });
  }

  function details(rule) {
    const lines = rule.description.split("\n").map((line) => h("div", {}, line));
    return [
      h("h3", {}, "Fields, and how often filled"),
      fieldRows(rule),
      report,
      taught("Examples", "examples", rule),
      taught("Rejected", "rejections", rule),
      h("p.advice", {}, STEPS.at(-1)),
      h("h3", {}, "What it does"),
      h("pre.description", {}, lines),
    ];
  }

  const complain = (error) => fill(messages, problem(error));
  return { element: panel("Rule", [undo, clear], messages, body), show, complain };
}

/** A record's values in their fields' colours. Each opens its place, if that is still stored. */
function valuesOf({ values, label }, { fields }) {
  const value = ({ field, text, element }) => {
    const href = element && link("extract", { at: element });
    const options = { href, "data-hue": fields.indexOf(field) % HUES, title: `${field}, in ${label}` };
    return h("a.value", options, text.slice(0, LONGEST_VALUE));
  };
  return h("span.values", {}, values.map(value));
}

function firstSteps() {
  const steps = STEPS.map((step) => h("li", {}, step));
  const byKeys = "By keyboard: the arrows move among the document's values, and Enter names one.";
  return [h("ol.steps", {}, steps), h("p.advice", {}, byKeys)];
}
