// Samples over time.
import { IDLE, KERNEL, MODES, type Trace, UNSAMPLED, USER } from "../data/trace";
import { Lane } from "../query/lanes";
import { unitOfSource } from "../query/profile";
import { partition } from "../query/rows";
import { compact, percent } from "../ui/format";
import { loadPlot } from "./graphs";
import type { Plot } from "./track";

/**
 * A plot for each key that has busy samples of the source. A timer's sample stands for the period
 * before it, and with `isOneCpu`, the full height is all of that time.
 */
export function samplePlots(
  trace: Trace,
  wanted: number,
  keyOf: (row: number) => number,
  isOneCpu: boolean,
  height?: number,
): (Plot | undefined)[] {
  const { rows, time, period, source, mode } = trace.samples;
  const unit = unitOfSource(trace, wanted);
  const isTime = unit === "ns";
  // What was not sampled is of no one thread or CPU.
  const isDrawn = (own: number): boolean => own < IDLE || (own === UNSAMPLED && !isOneCpu);
  const parts = partition(rows, (row) =>
    source[row] === wanted && isDrawn(mode[row]) ? MODES.length * keyOf(row) + mode[row] : -1,
  );
  return Array.from({ length: Math.ceil(parts.length / MODES.length) }, (_, key) => {
    const [user, kernel, unsampled] = [USER, KERNEL, UNSAMPLED]
      .map((own) => parts[MODES.length * key + own])
      .map((own) => own && new Lane(own, time, isTime ? period : null, period));
    return (
      (user ?? kernel ?? unsampled) &&
      loadPlot({
        title: isTime ? "CPU use, by the samples" : unit,
        layers: [
          { name: "Kernel", colour: "kernel", lane: kernel },
          { name: "User", colour: "user", lane: user },
          ...(unsampled ? [{ name: "Not sampled", colour: "unsampled", lane: unsampled }] : []),
        ],
        full: isTime && isOneCpu ? 1 : undefined,
        format: (weight, ns) => (isTime ? percent(weight / ns) : compact(weight)),
        height,
      })
    );
  });
}
