import { button, h } from "../ui/dom";

const KEYS: [string, [keys: string, meaning: string][]][] = [
  [
    "Anywhere",
    [
      ["1 … 9, 0, K, O, C", "Go to a view"],
      ["/", "Search"],
      ["P", "Pick processes and threads"],
      ["L", "Show the command line"],
      ["Esc", "Clear the search, the zoom or the mark, and then the selection"],
      ["T", "Light or dark"],
      ["Tab", "Next part of the page"],
      ["?", "These keys"],
    ],
  ],
  [
    "Timeline",
    [
      ["W, S", "Zoom in and out"],
      ["A, D", "Pan"],
      ["F", "Zoom to the selection"],
      ["R", "Select what is in sight"],
    ],
  ],
  [
    "Flame graph",
    [
      ["Arrows", "Move"],
      ["Enter", "Zoom in"],
      ["Backspace", "Zoom out"],
    ],
  ],
  [
    "Tables and trees",
    [
      ["↑, ↓, Home, End", "Move"],
      ["Enter", "Choose"],
      ["←, →", "Close and open"],
    ],
  ],
  [
    "The graph at the top",
    [
      ["←, →", "Move the range"],
      ["Shift and ←, →", "Resize it"],
    ],
  ],
];

export function helpDialog(): HTMLDialogElement {
  const dialog: HTMLDialogElement = h(
    "dialog",
    { "aria-label": "Keys" },
    ...KEYS.flatMap(([place, keys]) => [
      h("h2", {}, place),
      h(
        "dl",
        "facts",
        ...keys.flatMap(([key, meaning]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, meaning)]),
      ),
    ]),
    h(
      "div",
      "segmented",
      button("", "Close", () => dialog.close()),
    ),
  );
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  return dialog;
}
