// A call tree in the engine, whose branches are fetched on demand.
import type { Trace } from "../data/trace";
import type { Option } from "../engine/engine";

interface BranchRow {
  parent: number;
  /** Derived from the name, so that a path of keys means the same in any selection or trace. */
  key: number;
  /** Empty for the root of everything. */
  function: string;
  /** Null if the branch stands for code in several modules, or in none. */
  module: string | null;
  inlined: boolean;
  total: number;
  self: number;
  count: number;
  /** In a comparison, the means of each side's runs. */
  before: number;
  after: number;
  is_open: boolean;
}

export interface Branch extends Omit<BranchRow, "parent"> {
  parent: Branch | undefined;
  /** The children that weigh at least `least`, once they have been fetched. */
  known?: { least: number; children: Branch[] };
}

export function pathOf(branch: Branch): number[] {
  const keys: number[] = [];
  for (let up = branch; up.parent; up = up.parent) keys.push(up.key);
  return keys.reverse();
}

export class Tree {
  readonly root: Branch;
  /** The weight of everything selected. */
  readonly whole: number;

  constructor(
    readonly trace: Trace,
    private readonly options: Option[],
  ) {
    const answer = trace.ask("branches", options);
    this.root = { ...(answer.record<BranchRow>("branches") as BranchRow), parent: undefined };
    [this.whole] = answer.numbers("whole", "value");
  }

  /** The children, heaviest first. A fetch, if one is needed, gets `levels` levels at once. */
  children(branch: Branch, least = 0, levels = 1): Branch[] {
    if (!branch.known || branch.known.least > least) this.fetch(branch, least, levels);
    return branch.known?.children ?? [];
  }

  /** Follows the keys down as far as the tree goes. */
  follow(keys: number[]): Branch {
    let branch = this.root;
    for (const key of keys) {
      const child = this.children(branch).find((each) => each.key === key);
      if (!child) break;
      branch = child;
    }
    return branch;
  }

  /** Finds the last key's function: by this path if the tree has it, or else by its heaviest. */
  find(keys: number[]): Branch | undefined {
    const reached = this.follow(keys);
    const last = keys[keys.length - 1];
    if (pathOf(reached).length === keys.length) return reached;
    if (!(last >= 0 && last < 2 ** 32)) return undefined;
    const path = this.trace.ask("path", [...this.options, ["item", last]]).numbers("path", "key");
    return path.length ? this.follow([...path]) : undefined;
  }

  private fetch(start: Branch, least: number, levels: number): void {
    const path = pathOf(start).join(".");
    const part: Option[] = [
      ...(path ? [["path", path] as Option] : []),
      ["least", least],
      ["count", levels],
    ];
    const branches: Branch[] = [];
    for (const row of this.trace
      .ask("branches", [...this.options, ...part])
      .rows<BranchRow>("branches")) {
      const parent: Branch | undefined = branches[row.parent];
      const branch = parent ? { ...row, parent } : start;
      branch.known = row.is_open ? { least, children: [] } : undefined;
      parent?.known?.children.push(branch);
      branches.push(branch);
    }
  }
}
