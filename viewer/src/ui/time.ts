// Times in a trace: as seconds from its start, or for a counter log, on the log's own clock.
import type { Clock } from "../data/trace";

const [SECOND, MINUTE, HOUR, DAY] = [1e9, 60e9, 3600e9, 86400e9];
const CLOCK_STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 28].map((count) => count * DAY),
].sort((a, b) => a - b);

/** In ms since 1970, as if the clock showed UTC. */
function zeroAt(clock: Clock, ns: number): number {
  return clock.reduce((zero, part) => (part.from_ns <= ns ? part.zero_ms : zero), clock[0].zero_ms);
}

/** The date and the time of day, as exact as `step`. */
function onClock(clock: Clock, ns: number, step: number): [date: string, time: string] {
  const [date, time = ""] = (
    new Date(Math.round(zeroAt(clock, ns) + ns / 1e6)).toJSON() ?? ""
  ).split("T");
  return [date, time.slice(0, step >= MINUTE ? 5 : step >= SECOND ? 8 : 12)];
}

/** Formats a time with enough digits to distinguish times that are `step` apart. */
export function moment(clock: Clock, ns: number, step = 1000): string {
  if (clock.length)
    return onClock(clock, ns, Math.min(step, SECOND))
      .join(" ")
      .replace(/\.000$/, "");
  const decimals = Math.max(0, Math.min(9, 9 - Math.floor(Math.log10(step))));
  return `${(ns / 1e9).toFixed(decimals)} s`;
}

export interface Tick {
  time: number;
  label: string;
}

/** Round times, at least `least` apart. On a clock, the first of each day has its date. */
export function ticksBetween(clock: Clock, from: number, to: number, least: number): Tick[] {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  const plain = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
  const isOnClock = clock.length > 0 && least > SECOND / 2;
  const step = isOnClock
    ? (CLOCK_STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY)
    : plain;
  const shift = clock.length ? (zeroAt(clock, from) % (DAY / 1e6)) * 1e6 : 0;
  const ticks: Tick[] = [];
  let lastDate = "";
  for (let time = Math.ceil((from + shift) / step) * step - shift; time < to; time += step) {
    if (!clock.length) {
      ticks.push({ time, label: moment(clock, time, step) });
      continue;
    }
    const [date, ofDay] = onClock(clock, time, step);
    ticks.push({
      time,
      label: step >= DAY ? date : date === lastDate ? ofDay : `${date} ${ofDay}`,
    });
    lastDate = date;
  }
  return ticks;
}
