// The dialog that names a clicked value.

import { button, fill, form, h } from "../common/dom.js";
import { fieldChip } from "../common/widgets.js";
import { collapsed } from "../common/wording.js";

const GAP = 8;

export class Picker {
  constructor(pane) {
    this.pane = pane;
    const onpointerdown = ({ target }) => target === this.element && this.element.close();
    this.element = h("dialog.picker", { "aria-label": "Name this value", onpointerdown });
  }

  /**
   * `onValue(value, isReplacement)` is given what was named. For an element, `replaceable` gives the fields
   * that its record already has, and `rejection` the action that rejects that record, if there is one.
   */
  open(element, pointed, options) {
    const { fields, onValue, replaceable, rejection } = options;
    const node = this.pane.nodes.get(element);
    const sources = sourcesOf(node, pointed);
    const text = h("input", {
      "aria-label": "Value",
      dir: "auto",
      title: "Delete what is not part of the value",
    });
    const showSource = () => (text.value = sources[source.selectedIndex]?.shown ?? "");
    const source = h(
      "select",
      { "aria-label": "Take", onchange: showSource },
      sources.map(({ label }) => h("option", {}, label)),
    );
    const name = h("input", {
      "aria-label": "Field name",
      placeholder: "New field name",
      required: true,
      maxlength: 200,
      pattern: ".*\\S.*",
    });
    const closing = (action) => () => {
      this.element.close();
      action();
    };
    const take = (field, isReplacement = false) => {
      const { label, shown, ...value } = sources[source.selectedIndex];
      const edited = collapsed(text.value);
      onValue({ ...value, field, ...(edited && edited !== shown && { text: edited }) }, isReplacement);
    };
    const chips = (label, names, isReplacement) => {
      const chip = (field) =>
        fieldChip(
          field,
          fields.indexOf(field),
          closing(() => take(field, isReplacement)),
        );
      const options = { role: "group", "aria-label": label };
      return names.length > 0 && h("div.chips", options, h("span", {}, label), names.map(chip));
    };
    const parent = element.parentElement.closest("[data-name]");
    const reject = rejection(element);
    const naming = sources.length > 0 && [
      text,
      chips("Add to", fields, false),
      chips("Replace", replaceable(element), true),
      h("div.asking", {}, name, h("button.primary", {}, "Add")),
    ];
    const head = [
      h("code", {}, `<${node.name}>`),
      sources.length > 1 && source,
      parent &&
        button("Wider", () => this.open(parent, {}, options), { title: "Take the element around this one" }),
    ];
    const body = naming || h("p.advice", {}, "This element has no text and no attributes.");
    const rejecting = reject && button("Reject this record", closing(reject), { class: "danger" });
    fill(
      this.element,
      form(
        "",
        closing(() => take(name.value.trim())),
        h("div.what", {}, head),
        body,
        rejecting,
      ),
    );
    showSource();
    this.#showBeside(element);
    (naming ? name : this.element).focus();
  }

  #showBeside(element) {
    element.classList.add("picking");
    this.picked?.classList.toggle("picking", this.picked === element);
    this.picked = element;
    this.element.addEventListener("close", () => this.element.open || element.classList.remove("picking"), {
      once: true,
    });
    this.element.showModal();
    const { left, top, bottom } = element.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = this.element;
    const within = (place, room) => `${Math.max(Math.min(place, room - GAP), GAP)}px`;
    this.element.style.left = within(left, innerWidth - width);
    this.element.style.top = within(
      bottom + GAP + height < innerHeight ? bottom + GAP : top - GAP - height,
      innerHeight - height,
    );
  }
}

function textOf(node) {
  if (!node.id) return node.mark ?? node;
  const gap =
    node.spacing === "separates" || (node.spacing === "contextual" && !node.parent.hasText) ? " " : "";
  return gap + node.content.map((each) => (each.role === "hidden" ? "" : textOf(each))).join("") + gap;
}

/** What could be meant: the text, a part of it, an attribute, or the address of the link that it stands in. */
function sourcesOf(node, { part, isSelected }) {
  const whole = collapsed(textOf(node));
  const sources = whole ? [{ label: "all its text", element: node.id, shown: whole }] : [];
  if (part && part !== whole) {
    const piece = {
      label: isSelected ? "the selected text" : "the clicked part",
      element: node.id,
      text: part,
      shown: part,
    };
    sources.splice(isSelected ? 0 : 1, 0, piece);
  }
  const attributesOf = (owner, prefix) =>
    owner.attributes
      .filter(([, value]) => value.trim())
      .map(([attribute, value]) => ({
        label: `${prefix}@${attribute}`,
        element: owner.id,
        attribute,
        shown: collapsed(value),
      }));
  sources.push(...attributesOf(node, ""));
  for (let above = node.parent; above; above = above.parent) {
    if (above.role === "link") sources.push(...attributesOf(above, `${above.name}/`));
  }
  return sources;
}
