// Buttons that save rows as a file. The page fetches the file itself, so that it can show a failure.

import { fetchFile } from "./api.js";
import { button, fill, h } from "./dom.js";
import { problem, stoppableTasksFor } from "./tasks.js";

const SECONDS_TO_SAVE = 60;

/** `formats` has a label for each format. `offer(values)` shows the buttons, and `offer(null)` hides them. */
export function downloads(path, formats) {
  const [buttons, failure] = [h("span.formats"), h("div.failure")];
  const { run, status } = stoppableTasksFor(buttons, "Downloading", (error) =>
    fill(failure, !error.isStop && problem({ message: `Nothing was saved: ${error.message}` })),
  );

  function save(values) {
    fill(failure);
    run(async (signal) => {
      const { name, content } = await fetchFile(path, values, signal);
      const href = URL.createObjectURL(content);
      h("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), SECONDS_TO_SAVE * 1000);
    });
  }

  function offer(values) {
    const choice = ([format, label]) =>
      button(label, () => save({ ...values, format }), { class: "plain", "aria-label": `Download ${label}` });
    fill(failure);
    fill(buttons, values && [h("span", {}, "Download"), Object.entries(formats).map(choice)]);
  }
  return { element: h("div.downloads", {}, buttons, status, failure), offer };
}
