// The call tree, and beside it the callers and callees of the chosen function.
import { latest } from "../data/lazy";
import type { Trace } from "../data/trace";
import {
  absenceOfStacks,
  chosenFocus,
  focusingOn,
  functionLinks,
  isUpward,
  Stacks,
  stackControls,
} from "../flame/stacks";
import { type Branch, pathOf, type Tree } from "../flame/tree";
import type { Selection } from "../selection";
import { state } from "../state";
import { type Column, longest, numberColumn, shareColumn, textColumn } from "../ui/columns";
import { legend, panel, swatch } from "../ui/controls";
import { type Child, fill, h, keepingFocus, onKeys } from "../ui/dom";
import { count, fixed } from "../ui/format";
import { fitted, nameHeading } from "../ui/names";
import { DataTable } from "../ui/table";
import { functionColumn, inlinedTag } from "./sample_table";
import type { View } from "./view";

// In pixels. The indent shrinks for a deep tree, and stops where it would take the names' room.
const [MIN_INDENT, MAX_INDENT] = [4, 12];
const NAME_WIDTH = 250;
const [MARKS_WIDTH, DEPTH_WIDTH, TAG_WIDTH] = [32, 24, 56];
// At first, the tree is open down the path that has at least this share, and no deeper than this.
const HOT_SHARE = 0.1;
const MAX_HOT_DEPTH = 200;

interface TreeRow {
  branch: Branch;
  depth: number;
  isOpen: boolean;
}

function flatten(tree: Tree, isOpen: (branch: Branch, depth: number) => boolean): TreeRow[] {
  const rows: TreeRow[] = [];
  const below = (branch: Branch, depth: number) =>
    tree
      .children(branch)
      .map((child) => ({ branch: child, depth }))
      .reverse();
  const pending = tree.root.function ? [{ branch: tree.root, depth: 0 }] : below(tree.root, 0);
  for (let next = pending.pop(); next; next = pending.pop()) {
    const row = { ...next, isOpen: isOpen(next.branch, next.depth) };
    rows.push(row);
    if (row.isOpen) for (const child of below(row.branch, row.depth + 1)) pending.push(child);
  }
  return rows;
}

function indented(
  tree: Tree,
  { branch, depth, isOpen }: TreeRow,
  deepest: number,
  room: number,
): Child[] {
  const most = Math.max(0, room - NAME_WIDTH);
  const step = Math.max(MIN_INDENT, Math.min(MAX_INDENT, Math.floor(most / (deepest || 1))));
  const indent = Math.min(depth * step, most);
  const isNumbered = depth * step > most;
  const twisty = h("span", {
    class: "twisty",
    "data-open": tree.children(branch).length ? isOpen : undefined,
  });
  twisty.style.marginLeft = `${indent}px`;
  const taken =
    indent + MARKS_WIDTH + (isNumbered ? DEPTH_WIDTH : 0) + (branch.inlined ? TAG_WIDTH : 0);
  return [
    twisty,
    isNumbered && h("span", { class: "depth", "data-depth": depth }),
    swatch(tree.trace.kindOf(branch.module)),
    h("span", { "data-whole": branch.function }, fitted(branch.function, room - taken)),
    inlinedTag(branch.inlined),
  ];
}

function amountColumn<T>(title: string, { unit }: Stacks, value: (row: T) => number): Column<T> {
  const format = (shown: number): string =>
    !shown ? "" : unit === "ns" ? fixed(shown) : count(shown);
  return unit === "ns"
    ? numberColumn(`${title} ms`, (row) => value(row) / 1e6, format, 80)
    : numberColumn(title, value, format, 110);
}

function treeColumns(stacks: Stacks, tree: Tree, rows: TreeRow[]): Column<TreeRow>[] {
  const deepest = longest(rows, ({ depth }) => depth);
  const columns: Column<TreeRow>[] = [
    { ...shareColumn<TreeRow>("Share", ({ branch }) => branch.total / tree.whole), width: 72 },
    amountColumn("Total", stacks, ({ branch }) => branch.total),
    amountColumn("Self", stacks, ({ branch }) => branch.self),
    {
      ...numberColumn<TreeRow>(
        stacks.noun === "sample" ? "Samples" : "Count",
        ({ branch }) => branch.count,
        count,
        76,
      ),
      spare: 1,
    },
    textColumn("Function", ({ branch }) => branch.function, {
      leastWidth: 400,
      show: (row, _, room) => indented(tree, row, deepest, room),
    }),
    textColumn("Module", ({ branch }) => branch.module, {
      width: 130,
      className: "muted",
      spare: 2,
    }),
  ];
  return columns.map((column) => ({ ...column, unsorted: true }));
}

function neighbourTable(name: "callers" | "callees"): DataTable<Branch> {
  return new DataTable<Branch>({
    name,
    noun: name,
    unsearched: true,
    choose: (branch) => state.set(focusingOn(branch, name === "callers" ? "up" : "down")),
  });
}

function showNeighbours(table: DataTable<Branch>, stacks: Stacks, tree: Tree | undefined): void {
  if (!tree) {
    table.show([], []);
    return;
  }
  table.show(
    [
      { ...shareColumn<Branch>("Share", (branch) => branch.total / tree.root.total), width: 72 },
      { ...amountColumn<Branch>("Total", stacks, (branch) => branch.total), spare: 1 },
      { ...functionColumn<Branch>(tree.trace), leastWidth: 190 },
    ],
    tree.children(tree.root),
  );
}

export function treeView(trace: Trace): View {
  const opened = new Map<Branch, boolean>();
  const table = new DataTable<TreeRow>({
    name: "calls",
    noun: "stacks",
    unsearched: true,
    followsCursor: true,
    isChosen: (row) => row === chosen,
    choose(row, event) {
      const toggles =
        event instanceof KeyboardEvent
          ? event.key === "Enter"
          : event.detail === 2 || (event.target as Element).matches(".twisty");
      state.adjust({ zoom: pathOf(row.branch).join(".") });
      if (toggles) setOpen(row, !row.isOpen);
    },
  });
  const [callers, callees] = [neighbourTable("callers"), neighbourTable("callees")];
  const heading = h("div", "detail-heading");
  const toolbar = h("div", "toolbar wraps");
  const side = h(
    "div",
    "stack side",
    heading,
    panel("Called by", callers.element),
    panel("Calls", callees.element),
  );
  const content = h("div", "split wide-left", table.element, side);
  const body = h("div", "grows");
  const treeFor = latest((selection: Selection, _choices: string, query: string) => {
    opened.clear();
    return new Stacks(selection).tree(isUpward(), chosenFocus(), query);
  });
  const neighboursFor = latest(
    (selection: Selection, _choices: string, name: string, module: string | null) =>
      [true, false].map((upward) => new Stacks(selection).tree(upward, { function: name, module })),
  );
  let shown: Selection | undefined;
  let chosen: TreeRow | undefined;

  function draw(): void {
    if (!shown) return;
    const stacks = new Stacks(shown);
    const tree = treeFor(shown, Stacks.key(), state.get("search").trim());
    const zoomed = tree.find(state.list("zoom"));
    for (let up = zoomed?.parent; up; up = up.parent) if (!opened.has(up)) opened.set(up, true);
    const isHot = (branch: Branch, depth: number): boolean =>
      !isUpward() &&
      depth < MAX_HOT_DEPTH &&
      branch.total >= HOT_SHARE * tree.root.total &&
      tree.children(branch.parent ?? branch)[0] === branch;
    const rows = flatten(
      tree,
      (branch, depth) => opened.get(branch) ?? (!branch.parent || isHot(branch, depth)),
    );
    chosen = rows.find(({ branch }) => branch === zoomed) ?? rows[0];
    table.show(treeColumns(stacks, tree, rows), rows);
    table.reveal((row) => row === chosen);
    const branch = chosen?.branch;
    fill(
      heading,
      branch && nameHeading(branch.function, side.clientWidth - 8),
      ...(branch ? functionLinks(stacks, branch) : []),
    );
    const [up, down] = branch
      ? neighboursFor(shown, Stacks.key(), branch.function, branch.module)
      : [];
    showNeighbours(callers, stacks, up);
    showNeighbours(callees, stacks, down);
  }

  function setOpen({ branch }: TreeRow, isOpen: boolean): void {
    opened.set(branch, isOpen);
    draw();
  }

  onKeys(table.element, {
    ArrowRight: () => chosen && setOpen(chosen, true),
    ArrowLeft() {
      const parent = chosen?.branch.parent;
      if (chosen?.isOpen) setOpen(chosen, false);
      else if (parent?.function) state.adjust({ zoom: pathOf(parent).join(".") });
    },
  });

  return {
    element: h("div", "view", toolbar, body),
    update(selection) {
      keepingFocus(toolbar, () =>
        fill(
          toolbar,
          ...stackControls(trace),
          h("span", "spacer"),
          legend(["user", "user"], ["kernel", "kernel"]),
        ),
      );
      const missing = absenceOfStacks(trace);
      if (missing || !content.isConnected) fill(body, missing ?? content);
      shown = missing ? undefined : selection;
      draw();
    },
    commands: (selection) => (absenceOfStacks(trace) ? [] : new Stacks(selection).commands()),
  };
}
