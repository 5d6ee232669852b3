// How a query was understood: where its names met, marked in the structure tree; its plan; and its SQL.

import { post } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { link } from "../common/route.js";
import { tasksFor } from "../common/tasks.js";
import { fieldChip, HUES, panel, switcher } from "../common/widgets.js";
import { Tree } from "../structure/tree.js";

export function explanationPanels() {
  const [meetings, steps] = ["met", "statement"].map((name) => h(`div.scroll.${name}`, { tabindex: 0 }));
  const texts = { plan: h("pre.plan"), sql: h("pre.sql", { hidden: true }) };
  const forms = switcher("Show", { plan: "Plan", sql: "SQL" }, (chosen) => {
    forms.choose(chosen);
    for (const [form, text] of Object.entries(texts)) text.hidden = form !== chosen;
  });
  const run = tasksFor(meetings, clear); // the rows report the same error

  function clear() {
    fill(meetings, h("p.advice", {}, "Names meet at their lowest common element. Run a query to see where."));
    fill(steps, h("p.advice", {}, "The steps that answer the query, and the SQL that the database runs."));
  }

  function show(dql) {
    run(async (signal) => {
      clear();
      if (!dql) return;
      const answer = await post("query/explain", { dql }, signal);
      fill(meetings, meetingPlaces(answer));
      fill(steps, fill(texts.plan, answer.plan), fill(texts.sql, answer.sql));
    });
  }
  const panels = [panel("Where the names met", null, meetings), panel("How it runs", forms.element, steps)];
  return { element: h("div.side", {}, panels), show };
}

function meetingPlaces({ meetings, paths, explicit }) {
  const chip = (index) => fieldChip(index ? meetings[index].name : "FROM", index);
  const tree = new Tree("Where the names met", ({ marks = [] }) => h("span.detail", {}, marks.map(chip)));
  tree.showPaths(paths);
  const sentences = meetings.map(({ description }, index) =>
    h("li", { "data-hue": index % HUES }, description),
  );
  const rewritten = explicit && h("a", { href: link("query", { dql: explicit }) }, h("code", {}, explicit));
  return [
    tree.element,
    h("ul.meetings", {}, sentences, rewritten && h("li", {}, "With whole paths: ", rewritten)),
  ];
}
