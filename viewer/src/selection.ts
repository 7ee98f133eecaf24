// The part of a trace that the user has selected, as the options of the command line's filters.
import { type Source, type Trace, unitOf } from "./data/trace";
import type { Answer } from "./engine/answer";
import type { Option } from "./engine/engine";
import { taskOptions } from "./picks";
import { state } from "./state";

/** A dimension that a selection can narrow. A command gets only the aspects that it supports. */
export type Aspect = "range" | "within" | "tasks" | "cpus" | "mode" | "source";
export const EVERY_SOURCE: Aspect[] = ["range", "within", "tasks", "cpus", "mode"];
export const ONE_SOURCE: Aspect[] = [...EVERY_SOURCE, "source"];

export function inSeconds(ns: number): string {
  return `${(ns / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`;
}

function optionIf(name: string, value: string | false): Option[] {
  return value ? [[name, value]] : [];
}

export class Selection {
  readonly from: number;
  readonly to: number;
  readonly hasRange: boolean;
  /** The source whose samples are weighed, if the trace has any. */
  readonly source: Source | undefined;
  private readonly aspects: Record<Aspect, Option[]>;

  constructor(readonly trace: Trace) {
    const [from, to] = [state.number("from"), state.number("to")];
    const inTrace = (time: number): number =>
      Math.round(Math.max(trace.from, Math.min(trace.to, time)));
    this.hasRange = from !== null || to !== null;
    this.from = Math.min(inTrace(from ?? trace.from), trace.to - 1);
    this.to = Math.max(this.from + 1, inTrace(to ?? trace.to));
    const counted = trace.sources().filter((source) => source.is_counted);
    this.source =
      counted.find(({ name }) => name === state.get("source")) ??
      counted.find(({ name }) => name === trace.facts().main_source);
    this.aspects = {
      range: [
        ...optionIf("from", from !== null && inSeconds(this.from)),
        ...optionIf("to", to !== null && inSeconds(this.to)),
      ],
      within: optionIf("within", state.get("within").trim()),
      tasks: taskOptions(),
      cpus: optionIf("cpu", state.list("cpus").join(",")),
      mode: optionIf("mode", state.get("mode")),
      source: optionIf("source", trace.sources().length > 1 && (this.source?.name ?? "")),
    };
  }

  /** A cache key for the state that makes a selection. */
  static key(): string {
    const keys = [
      "from",
      "to",
      "within",
      "pids",
      "tids",
      "programs",
      "cpus",
      "mode",
      "source",
    ] as const;
    return JSON.stringify(keys.map(state.get));
  }

  get unit(): string {
    return unitOf(this.source);
  }

  get isNarrowed(): boolean {
    return this.narrows(...EVERY_SOURCE);
  }

  narrows(...aspects: Aspect[]): boolean {
    return this.options(aspects).length > 0;
  }

  options(aspects: Aspect[]): Option[] {
    return aspects.flatMap((aspect) => this.aspects[aspect]);
  }

  ask(question: string, aspects: Aspect[], more: Option[] = []): Answer {
    return this.trace.ask(question, [...this.options(aspects), ...more]);
  }
}
