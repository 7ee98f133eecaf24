// What the flame graph and the call tree share: which stacks to show, and the controls for that.
import { modulesWithCode } from "../data/code";
import { memoized } from "../data/lazy";
import type { Trace } from "../data/trace";
import type { Option } from "../engine/engine";
import { type Aspect, ONE_SOURCE, type Selection } from "../selection";
import { type Changes, NO_FOCUS, state } from "../state";
import { chip, dropdown, lack, segmented } from "../ui/controls";
import { type Child, link } from "../ui/dom";
import { amount, counted, hashOf, percent } from "../ui/format";
import { copyButton, fitted } from "../ui/names";
import { scatter, tint } from "../ui/theme";
import { type Tip, titledBy } from "../ui/tooltip";
import type { Command } from "../views/view";
import { type Branch, Tree } from "./tree";

type Weight = "cpu" | "waiting" | "events";

const BLOCKED = "blocked";
const CHIP_WIDTH = 220;

const WEIGHT_LABELS: Record<Weight, string> = {
  cpu: "On CPU",
  waiting: "Waiting",
  events: "Events",
};

const WAYS: Record<Weight, [string, string]> = {
  cpu: [
    "To sample what is on the CPU, give -F, or name nothing else to record:",
    "kerntide record -F 997 -- COMMAND",
  ],
  waiting: [
    "To see where threads wait, give --profile waits:",
    "sudo kerntide record --profile waits -- COMMAND",
  ],
  events: [
    "To have a stack on each kernel event, give --stacks:",
    "sudo kerntide record --stacks disk -- COMMAND",
  ],
};

/** The trace's sources of stacks other than samples, as --source names them. */
const stackSourcesOf = memoized((trace: Trace) =>
  trace.has("stacks") ? trace.ask("stack-sources").headlines : [],
);

function eventsWithStacks(trace: Trace): string[] {
  return stackSourcesOf(trace).filter((name) => name !== BLOCKED);
}

export function hasStacks(trace: Trace): boolean {
  return trace.has("samples") || stackSourcesOf(trace).length > 0;
}

export function isUpward(): boolean {
  return state.get("direction") === "up";
}

/** A trace without samples starts on the stacks that it does have. */
function chosenWeight(trace: Trace): Weight {
  const wanted = state.get("weight");
  if (wanted === "waiting" || wanted === "events") return wanted;
  if (trace.has("samples") || !stackSourcesOf(trace).length) return "cpu";
  return stackSourcesOf(trace).includes(BLOCKED) ? "waiting" : "events";
}

/** The source of stacks that replaces the samples, if any. */
function chosenStacks(trace: Trace): string | undefined {
  const weight = chosenWeight(trace);
  if (weight !== "events") return weight === "waiting" ? BLOCKED : undefined;
  const names = eventsWithStacks(trace);
  return names.find((name) => name === state.get("stacks")) ?? names[0] ?? "";
}

export function aspectsOfStacks(trace: Trace): Aspect[] {
  return chosenWeight(trace) === "cpu" ? ONE_SOURCE : ["range", "within", "tasks", "cpus"];
}

/** What to show instead, if the trace has no stacks of the chosen weight. */
export function absenceOfStacks(trace: Trace): HTMLElement | null {
  const stacks = chosenStacks(trace);
  if (stacks === undefined)
    return trace.has("samples") ? null : lack(trace, "stacks", ...Object.values(WAYS));
  if (stackSourcesOf(trace).includes(stacks)) return null;
  const noun = stacks === BLOCKED ? "stacks of waits" : "stacks of events";
  return lack(trace, noun, WAYS[chosenWeight(trace)]);
}

/** A function, and its module if the focus is limited to that module. */
export type Focus = Pick<Branch, "function" | "module">;

export function chosenFocus(): Focus | undefined {
  const name = state.get("focus");
  return name ? { function: name, module: state.get("focusModule") || null } : undefined;
}

/** The selected stacks, with the weight that the user chose. */
export class Stacks {
  /** "ns" for time. */
  readonly unit: string;
  /** What is counted. */
  readonly noun: string;
  private readonly source: string | undefined;

  constructor(readonly selection: Selection) {
    const weight = chosenWeight(selection.trace);
    this.source = chosenStacks(selection.trace);
    this.unit = { cpu: selection.unit, waiting: "ns", events: "events" }[weight];
    this.noun = { cpu: "sample", waiting: "wait", events: "event" }[weight];
  }

  /** A cache key for the state that shapes a tree. */
  static key(): string {
    const keys = ["weight", "stacks", "direction", "focus", "focusModule"] as const;
    return JSON.stringify(keys.map(state.get));
  }

  private options(nameOfSource: string): Option[] {
    const filters = this.selection.options(aspectsOfStacks(this.selection.trace));
    return this.source ? [...filters, [nameOfSource, this.source]] : filters;
  }

  /** With `matching`, the tree has only stacks with that text in a function's or module's name. */
  tree(upward: boolean, focus?: Focus, matching = ""): Tree {
    const more: Option[] = [
      ["upward", upward ? "yes" : ""],
      ["function", focus?.function ?? ""],
      ["module", focus?.module ?? ""],
      ["matching", matching],
    ];
    const given = more.filter(([, value]) => value);
    return new Tree(this.selection.trace, [...this.options("stacks"), ...given]);
  }

  /** An inverted tree has the figures of --callers, for each function at its root. */
  commands(focus = chosenFocus()): Command[] {
    const name = focus && (focus.module ? `${focus.module}:${focus.function}` : focus.function);
    const command = (...words: string[]): Command => ({ words, options: this.options("source") });
    if (isUpward() && name) return [command("report", "--callers", name)];
    return [command("report", isUpward() ? "--inclusive" : "--tree")];
  }
}

export function directionControl(hasFocus: boolean): HTMLElement {
  const labels = hasFocus
    ? { down: "Callees", up: "Callers" }
    : { down: "Top-down", up: "Inverted" };
  return segmented(
    "Direction",
    (["down", "up"] as const).map((direction) => ({
      label: labels[direction],
      isChosen: (direction === "up") === isUpward(),
      changes: { direction, zoom: "" },
    })),
  );
}

export function stackControls(trace: Trace): Child[] {
  const weights = (["cpu", "waiting", "events"] as const).filter(
    (weight) => weight !== "events" || trace.has("events"),
  );
  const focus = chosenFocus();
  const events = chosenWeight(trace) === "events" ? eventsWithStacks(trace) : [];
  return [
    segmented(
      "Weight",
      weights.map((weight) => ({
        label: WEIGHT_LABELS[weight],
        isChosen: weight === chosenWeight(trace),
        changes: { weight, zoom: "" },
      })),
    ),
    events.length > 0 &&
      dropdown(
        "Event",
        events.map((stacks) => ({
          label: stacks,
          isChosen: stacks === chosenStacks(trace),
          changes: { stacks, zoom: "" },
        })),
      ),
    directionControl(!!focus),
    focus &&
      chip(
        `of ${fitted(focus.function, CHIP_WIDTH)}${focus.module ? ` in ${focus.module}` : ""}`,
        `${focus.function}: click to show every function again`,
        NO_FOCUS,
      ),
  ];
}

export function focusingOn(focus: Focus, direction: "up" | "down"): Changes {
  return { focus: focus.function, focusModule: focus.module ?? "", direction, zoom: "" };
}

/** Goes to the function's listing, or to the function table if there is not exactly one. */
export function showingFunction(trace: Trace, { function: name, module }: Focus): Changes {
  const modules = modulesWithCode(trace, name).filter((own) => !module || own === module);
  const listed = { view: "code", module: "", function: "", line: "", inclusive: "", sort: "" };
  return modules.length === 1
    ? { ...listed, module: modules[0], function: name, search: "" }
    : { ...listed, search: name };
}

/** Inlined code is listed under the function that it is most often inlined into. */
function hostOf(stacks: Stacks, branch: Branch): Branch | undefined {
  let host: Branch | undefined = branch;
  while (host?.inlined && !isUpward()) host = host.parent;
  if (host && !host.inlined) return host;
  const callers = stacks.tree(true, branch);
  host = callers.children(callers.root)[0];
  while (host?.inlined) host = callers.children(host)[0];
  return host;
}

/** Links to a function's callers, its callees and, if it was sampled, its code. */
export function functionLinks(stacks: Stacks, branch: Branch): Child[] {
  const { trace } = stacks.selection;
  const host = hostOf(stacks, branch);
  const modules = host ? modulesWithCode(trace, host.function) : [];
  return [
    copyButton("Copy name", branch.function),
    link("Callers", focusingOn(branch, "up")),
    link("Callees", focusingOn(branch, "down")),
    host &&
      modules.some((module) => module === (host?.module ?? module)) &&
      link("Source", showingFunction(trace, host)),
  ];
}

/** Programs are blues and the kernel is oranges. The hue follows the module, the shade the name. */
export function fillOfCode(trace: Trace, { module, key, inlined }: Branch): string {
  const kind = trace.kindOf(module);
  if (kind === "idle") return tint(220, 8, 0.15);
  const shade = inlined ? 0 : 0.3 + 0.7 * scatter(key);
  const hue = scatter(hashOf(module ?? ""));
  return kind === "kernel" ? tint(24 + 18 * hue, 92, shade) : tint(186 + 34 * hue, 72, shade);
}

export function placeOf(trace: Trace, { module, inlined }: Branch): string {
  const kind = trace.kindOf(module);
  return [module, kind !== "idle" && kind, inlined && "inlined"].filter(Boolean).join(", ");
}

export function describeBranch({ unit, noun }: Stacks, tree: Tree, branch: Branch): Tip {
  const part = (value: number): string => `${amount(value, unit)}, ${percent(value / tree.whole)}`;
  return {
    ...titledBy(branch.function || "Everything selected"),
    facts: [
      ["In", placeOf(tree.trace, branch)],
      ["Total", part(branch.total)],
      ["Self", branch.function && part(branch.self)],
      ["From", counted(branch.count, noun)],
    ],
  };
}
