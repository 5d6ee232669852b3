// What has been taught, and the rule that came of it.

import { button, fill, h } from "./dom.js";
import { isEmpty, NO_LESSON, without, withoutField } from "./lesson.js";
import { problem } from "./tasks.js";
import { fieldChip, HUES, panel } from "./widgets.js";

const STEPS = [
  "Click a value in the document, or select a part of one, and name its field.",
  "Do the same for the other values of that record.",
  "Click what the rule has missed, and reject what it should not have found.",
];

export function rulePanel({ onLesson, onUndo }) {
  const body = h("div.scroll.lesson");
  const messages = h("div.messages");
  const undo = button("Undo", onUndo);
  const clear = button("Start over", () => onLesson(NO_LESSON));
  const remover = (label, lesson) =>
    button("×", () => onLesson(lesson), { class: "quiet", "aria-label": label, title: label });

  function taught(lesson, title, list, fields) {
    const value = ({ field, shown }) =>
      h("span.value", { "data-hue": fields.indexOf(field) % HUES, title: field }, shown.slice(0, 200));
    const item = (each) =>
      h(
        "li",
        {},
        h("span.values", {}, each.values.map(value)),
        remover("Take this back", without(lesson, each)),
      );
    return list.length > 0 && [h("h3", {}, title), h("ul.taught", { "aria-label": title }, list.map(item))];
  }

  function show(lesson, rule, canUndo) {
    undo.disabled = !canUndo;
    clear.disabled = isEmpty(lesson);
    fill(messages);
    if (!rule) {
      const byKeys = h(
        "p.advice",
        {},
        "By keyboard: the arrows move among the document's values, and Enter names one.",
      );
      fill(
        body,
        h(
          "ol.steps",
          {},
          STEPS.map((step) => h("li", {}, step)),
        ),
        byKeys,
      );
      return;
    }
    const field = (name, index) =>
      h(
        "span.field-name",
        {},
        fieldChip(name, index),
        !lesson.base && remover(`Remove the field ${name}`, withoutField(lesson, name)),
      );
    fill(
      body,
      h("h3", {}, lesson.base ? `Fields of ${lesson.base}` : "Fields"),
      h("div.chips", {}, rule.fields.map(field)),
      taught(lesson, "Examples", lesson.examples, rule.fields),
      taught(lesson, "Rejected", lesson.wrong, rule.fields),
      h("p.advice", {}, STEPS.at(-1)),
      h("h3", {}, "What it does"),
      h(
        "pre.description",
        {},
        rule.description.split("\n").map((line) => h("div", {}, line)),
      ),
    );
  }
  return {
    element: panel("Rule", [undo, clear], messages, body),
    show,
    complain: (error) => fill(messages, problem(error)),
  };
}
