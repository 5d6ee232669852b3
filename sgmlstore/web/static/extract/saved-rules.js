// The rules that are saved in the store, and whether the shown one is among them.

import { get, send } from "../common/api.js";
import { button, fill, form, h } from "../common/dom.js";
import { remembered } from "../common/memory.js";
import { problem, tasksFor } from "../common/tasks.js";
import { panel } from "../common/widgets.js";

export function savedRules(overview, { onOpen, onSaved }) {
  let shown = { rule: null, name: "" };
  // The name and the JSON of the rule that this page has last opened or saved.
  const stored = remembered("sessionStorage", overview, "saved rule", {});
  const list = h("ul.scroll.saved");
  const [messages, state] = [h("div.messages"), h("div", { role: "status" })];
  const run = tasksFor(list, (error, retry) => fill(messages, problem(error, retry)));
  const name = h("input", {
    "aria-label": "Name of the rule",
    placeholder: "Name of the rule",
    required: true,
    maxlength: 200,
  });
  const saveButton = h("button.primary", { disabled: true }, "Save");

  function showNames({ rules }) {
    const item = (each) =>
      h(
        "li",
        {},
        button(each, () => onOpen(each), { class: "open" }),
        button("Delete", () => remove(each), { class: "quiet", "aria-label": `Delete ${each}` }),
      );
    fill(messages);
    fill(list, rules.map(item));
  }

  function save() {
    run(async () => {
      const [chosen, { rule }] = [name.value.trim(), shown];
      const isTaken = chosen !== shown.name && (await get("rules")).rules.includes(chosen);
      if (isTaken && !confirm(`Replace the saved rule “${chosen}”?`)) return;
      showNames(await send("PUT", "rules", { name: chosen, rule: rule.json }));
      remember(chosen, rule);
      onSaved(chosen);
    });
  }

  function remove(chosen) {
    if (!confirm(`Delete the saved rule “${chosen}”?`)) return;
    run(async () => {
      showNames(await send("DELETE", "rules", { name: chosen }));
      if (stored.get().name === chosen) stored.set({});
      show(shown);
    });
  }

  function remember(savedName, rule) {
    stored.set({ name: savedName, json: rule.json });
  }

  /** `step` is the rule in force, and the name that it was opened or saved under. */
  function show(step) {
    if (step.name !== shown.name && (step.name || !step.rule)) name.value = step.name;
    shown = step;
    saveButton.disabled = !step.rule;
    const last = stored.get();
    if (!step.rule) fill(state);
    else if (step.rule.json === last.json) fill(state, h("p.done", {}, `Saved as ${last.name}.`));
    else
      fill(
        state,
        h(
          "p.unsaved",
          {},
          last.name === name.value ? `Changed since it was saved as ${last.name}.` : "Not saved yet.",
        ),
      );
  }
  run(async () => showNames(await get("rules")));
  const saving = form("asking", save, name, saveButton);
  return { element: panel("Saved rules", null, saving, state, messages, list), show, remember };
}
