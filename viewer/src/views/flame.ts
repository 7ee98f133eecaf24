import { latest } from "../data/lazy";
import type { Trace } from "../data/trace";
import { FlameGraph } from "../flame/graph";
import {
  absenceOfStacks,
  chosenFocus,
  describeBranch,
  fillOfCode,
  functionLinks,
  isUpward,
  Stacks,
  stackControls,
} from "../flame/stacks";
import type { Tree } from "../flame/tree";
import type { Selection } from "../selection";
import { state } from "../state";
import { legend } from "../ui/controls";
import { type Child, fill, h, keepingFocus, link } from "../ui/dom";
import { amount, counted, percent } from "../ui/format";
import { nameHeading } from "../ui/names";
import type { View } from "./view";

/** `isSearched` is false below the timeline, where the search box filters the tracks. */
export function flameView(trace: Trace, isSearched = true): View {
  const graph = new FlameGraph();
  const toolbar = h("div", "toolbar wraps");
  const body = h("div", "grows");
  const treeFor = latest((selection: Selection, _choices: string) =>
    new Stacks(selection).tree(isUpward(), chosenFocus()),
  );
  const matchFor = latest((selection: Selection, _choices: string, query: string) =>
    new Stacks(selection).tree(false, undefined, query),
  );

  function zoomSummary(stacks: Stacks, tree: Tree): Child {
    const branch = graph.zoomedBranch;
    if (graph.hasLostZoom)
      return h(
        "span",
        "zoomed",
        h("span", "check doubtful", "The function that was zoomed in on is not here"),
        link("Zoom out", { zoom: "" }),
      );
    if (!branch?.function) return h("span", "muted", "Click a frame to zoom in");
    return h(
      "span",
      "zoomed",
      nameHeading(branch.function, Math.max(200, toolbar.clientWidth - 780)),
      h(
        "span",
        "muted",
        `${amount(branch.total, stacks.unit)}, ${percent(branch.total / tree.whole)}`,
      ),
      ...functionLinks(stacks, branch),
      state.get("zoom") && link("Zoom out", { zoom: "" }),
    );
  }

  function drawGraph(selection: Selection): Child[] {
    const stacks = new Stacks(selection);
    const { unit, noun } = stacks;
    const tree = treeFor(selection, Stacks.key());
    const query = isSearched ? state.get("search").trim() : "";
    if (!graph.element.isConnected) fill(body, graph.element);
    graph.show(
      {
        tree,
        rootLabel: `all: ${amount(tree.root.total, unit)} in ${counted(tree.root.count, noun)}`,
        noun: `${noun}s`,
        fill: (branch) => fillOfCode(trace, branch),
        describe: (branch) => describeBranch(stacks, tree, branch),
      },
      query,
    );
    const matched = query ? matchFor(selection, Stacks.key(), query).root.total : 0;
    return [
      zoomSummary(stacks, tree),
      h("span", "spacer"),
      query &&
        h(
          "span",
          "matches",
          `${amount(matched, unit)} match, ${percent(matched / tree.whole || 0)}`,
        ),
      isSearched && !state.get("zoom") && legend(["user", "user"], ["kernel", "kernel"]),
    ];
  }

  return {
    element: h("div", "view", toolbar, body),
    update(selection) {
      const missing = absenceOfStacks(trace);
      if (missing) fill(body, missing);
      const status = missing ? [] : drawGraph(selection);
      keepingFocus(toolbar, () => fill(toolbar, ...stackControls(trace), ...status));
    },
    commands: (selection) => (absenceOfStacks(trace) ? [] : new Stacks(selection).commands()),
  };
}
