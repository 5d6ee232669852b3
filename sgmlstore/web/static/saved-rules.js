// The rules that are saved in the store.

import { get, send } from "./api.js";
import { button, fill, form, h } from "./dom.js";
import { problem, tasksFor } from "./tasks.js";
import { panel } from "./widgets.js";

export function savedRules({ onOpen, onSaved, onDeleted }) {
  let names = [];
  let opened = { draft: null, name: "" };
  const list = h("ul.scroll.saved");
  const messages = h("div.messages", { role: "status" });
  const run = tasksFor(list, (error) => fill(messages, problem(error)));
  const name = h("input", {
    "aria-label": "Name of the rule",
    placeholder: "Name of the rule",
    required: true,
    maxlength: 200,
  });
  const saveButton = h("button.primary", { disabled: true }, "Save");

  function showNames({ rules }) {
    names = rules;
    const item = (each) =>
      h(
        "li",
        {},
        button(each, () => onOpen(each), { class: "open" }),
        button("Delete", () => remove(each), { class: "quiet", "aria-label": `Delete ${each}` }),
      );
    fill(list, rules.map(item));
  }

  function save() {
    const chosen = name.value.trim();
    if (chosen !== opened.name && names.includes(chosen) && !confirm(`Replace the saved rule “${chosen}”?`))
      return;
    run(async () => {
      showNames(await send("PUT", "rules", { name: chosen, draft: opened.draft }));
      await onSaved(chosen);
      fill(messages, h("p.done", {}, `Saved as ${chosen}.`));
    });
  }

  function remove(chosen) {
    if (!confirm(`Delete the saved rule “${chosen}”?`)) return;
    run(async () => {
      showNames(await send("DELETE", "rules", { name: chosen }));
      onDeleted(chosen);
    });
  }

  /** `base` is the name of the saved rule that the draft came from. */
  function show(draft, base) {
    if (base !== opened.name) name.value = base;
    opened = { draft, name: base };
    saveButton.disabled = !draft;
    fill(messages);
  }
  run(async () => showNames(await get("rules")));
  return {
    element: panel("Saved rules", null, form("asking", save, name, saveButton), messages, list),
    show,
  };
}
