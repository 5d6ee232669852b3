// Where a query's names met: marked in the structure tree, with the SQL beside it.

import { fill, h } from "./dom.js";
import { Tree } from "./tree.js";
import { fieldChip, HUES } from "./widgets.js";

export function showExplanation(meetingsPane, sqlPane, { meetings, paths, sql }) {
  const chip = (index) => fieldChip(index ? meetings[index].name : "FROM", index);
  const tree = new Tree("Where the names met", ({ marks = [] }) => h("span.detail", {}, marks.map(chip)));
  tree.showPaths(paths);
  const sentences = meetings.map(({ description }, index) =>
    h("li", { "data-hue": index % HUES }, description),
  );
  fill(meetingsPane, tree.element, h("ul.meetings", {}, sentences));
  fill(sqlPane, h("pre.sql", {}, sql));
}
