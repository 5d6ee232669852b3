// Query: the editor, a page of rows, and how the query was understood.

import { button, fill, h } from "../common/dom.js";
import { go, link } from "../common/route.js";
import { problem } from "../common/tasks.js";
import { empty, emptyStore } from "../common/widgets.js";
import { collapsed } from "../common/wording.js";
import { Editor } from "./editor.js";
import { explanationPanels } from "./explanation.js";
import { queryHistory } from "./history.js";
import { resultsPanel } from "./results.js";

export function queryView(overview) {
  let asked = null;
  let isSubmitted = false;
  const [messages, notice] = [h("div.messages"), h("div.notice")];
  const editor = new Editor({ onRun: submit, onEdit: keepDraft });
  const past = queryHistory(overview, (dql) => (replaceText(dql), editor.input.focus()));
  const explanation = explanationPanels();
  const results = resultsPanel({
    onHints: (hints) =>
      fill(
        messages,
        hints.map((hint) => h("p.hint", {}, `Hint: ${hint}`)),
      ),
    onFailure(error) {
      fill(messages, problem(error), error.rewrites?.length > 0 && queryLinks(error.rewrites));
      if (Number.isInteger(error.offset) && editor.text === asked.dql)
        editor.markMistake(error.offset, error.length);
    },
  });

  function submit() {
    isSubmitted = true;
    go("query", { dql: editor.text, form: asked.form });
  }

  function keepDraft() {
    past.draft.set({ text: editor.text, over: asked?.dql });
  }

  function replaceText(text) {
    const typed = editor.text;
    const restore = button("Bring it back", () => replaceText(typed), { class: "plain" });
    const isKept = typed !== text && past.addDraft(typed);
    fill(notice, isKept && h("p.hint", {}, "What you had typed is in the history. ", restore));
    editor.text = text;
  }

  function show(values) {
    const draft = !asked && past.draft.get();
    const isOther = !asked || values.dql !== asked.dql;
    const isNew = isOther || isSubmitted;
    [asked, isSubmitted] = [values, false];
    fill(messages);
    if (draft) editor.text = draft.text ?? "";
    // Paging, Markup and a reload leave alone what has been typed since the query was run.
    const isReload = draft?.text && draft.over === values.dql;
    if (isNew && !isReload) replaceText(isOther ? (values.dql ?? editor.text) : editor.text);
    if (isNew && values.dql) past.addRun(values.dql);
    if (isNew) explanation.show(values.dql?.trim() && values.dql);
    results.show(values, isNew, firstSteps(overview));
  }

  const help = h("span.keys", {}, h("kbd", {}, "Ctrl+Enter"), " runs · ", h("kbd", {}, "Tab"), " completes");
  const run = button("Run", submit, { class: "primary" });
  const actions = h("div.actions", {}, run, results.status, help, past.opener);
  const writing = h("section.panel.writing", {}, editor.element, notice, messages, actions, past.list);
  return {
    element: h("div.view.query", {}, writing, results.element, explanation.element),
    show,
    title: () => collapsed(asked.dql ?? "").slice(0, 60),
    focus: () => editor.input.focus(),
  };
}

/** Each query runs at a click. It may have a line that says what it means. */
function queryLinks(queries) {
  const item = ([meaning, dql]) => h("li", {}, meaning, h("a", { href: link("query", { dql }) }, dql));
  return h("ul.suggestions", {}, queries.map(item));
}

function firstSteps(overview) {
  if (!overview.documents) return emptyStore(overview);
  const advice = h(
    "p",
    {},
    "DQL is SQL's SELECT, with element names for tables and columns. Try one of these:",
  );
  return empty("Ask by element name", advice, queryLinks(overview.queries.map((dql) => [null, dql])));
}
