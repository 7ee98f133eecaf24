// Graphs of performance counters, hardware counters and probes.
import { text } from "../data/page";
import { IDLE, type Trace } from "../data/trace";
import { seriesOf } from "../query/counters";
import { type Ratio, ratiosOf, readingsOf } from "../query/hardware";
import { Lane } from "../query/lanes";
import { countBelow, narrowed, partition, type Rows, rowsWhere } from "../query/rows";
import { compact, duration, percent, real } from "../ui/format";
import { extremesOf, levelPlot } from "./graphs";
import type { Plot, Track } from "./track";

// A ratio of samples is taken over at least this many of its denominator's.
const MIN_SAMPLES = 16;
const PROBE_INTERVAL_NS = 500e6;
const RATE_BIN_WIDTH = 6;

export function counterTracks(trace: Trace): Track[] {
  return seriesOf(trace).map(({ path, lane, values }) => {
    const split = path.lastIndexOf("\\");
    return {
      label: path.slice(split + 1),
      note: path.slice(1, Math.max(1, split)),
      keywords: path,
      plot: levelPlot({
        title: path,
        colour: "counter",
        format: real,
        extremes: extremesOf(lane, (row) => values[row]),
      }),
    };
  });
}

function quotientPlot(
  title: string,
  format: (value: number) => string,
  quotient: (from: number, to: number) => number,
): Plot {
  return levelPlot({
    title,
    colour: "hardware",
    binWidth: RATE_BIN_WIDTH,
    format,
    extremes(from, to) {
      const value = quotient(from, to);
      return Number.isFinite(value) ? [value, value] : null;
    },
  });
}

function ratioPlot(
  ratio: Ratio,
  above: Lane,
  below: Lane,
  widen = (from: number, to: number) => [from, to],
): Plot {
  return quotientPlot(
    ratio.description,
    (value) => real(value) + ratio.suffix,
    (start, end) => {
      const [from, to] = widen(start, end);
      return (ratio.scale * above.between(from, to)) / below.between(from, to);
    },
  );
}

function sampledRatioTrack(trace: Trace, ratio: Ratio): Track {
  const { rows, time, period, source, mode } = trace.samples;
  const [above, below] = [ratio.numerator, ratio.denominator].map(
    (wanted) =>
      new Lane(
        rowsWhere(0, rows, (row) => source[row] === wanted && mode[row] < IDLE),
        time,
        null,
        period,
      ),
  );
  const widen = (from: number, to: number): number[] => {
    const [first, last] = [below.after(from), below.rows.length - 1];
    if (!first || first > last) return [from, to];
    const [low, high] = [
      Math.max(0, first - MIN_SAMPLES / 2),
      Math.min(last, first + MIN_SAMPLES / 2),
    ];
    return [Math.min(from, below.end(low)), Math.max(to, below.end(high))];
  };
  return { label: ratio.name, note: "by the samples", plot: ratioPlot(ratio, above, below, widen) };
}

/** A count is spread evenly over the interval that it was read for. */
function tracksOfCpu(trace: Trace, cpu: number, rows: Rows): Track[] {
  const { end, length } = trace.pmcIntervals;
  const readings = readingsOf(trace);
  const counted = (...sources: number[]): Rows =>
    sources
      .map((source) => readings[source].isMissing())
      .reduce<Rows>((left, isMissing) => narrowed(left, (row) => !isMissing[row]), rows);
  const laneOf = (own: Rows, source: number): Lane =>
    new Lane(own, end, length, readings[source].counts());
  const ratios = ratiosOf(trace)
    .filter((ratio) => !ratio.isOfSamples)
    .map((ratio) => {
      const own = counted(ratio.numerator, ratio.denominator);
      return {
        label: ratio.name,
        plot: ratioPlot(ratio, laneOf(own, ratio.numerator), laneOf(own, ratio.denominator)),
      };
    });
  const rates = readings.map(({ name, isClock }, source) => {
    const [counts, times] = [
      laneOf(counted(source), source),
      new Lane(counted(source), end, length),
    ];
    const rate = (from: number, to: number): number =>
      times.between(from, to) ? (1e9 * counts.between(from, to)) / (to - from) : Number.NaN;
    const format = (value: number): string =>
      isClock ? percent(value / 1e9) : `${compact(value)}/s`;
    return { label: name, plot: quotientPlot(name, format, rate) };
  });
  return [...ratios, ...rates].map((track) => ({ ...track, note: `CPU ${cpu}` }));
}

export function hardwareTracks(trace: Trace): Track[] {
  const { rows, cpu } = trace.pmcIntervals;
  return [
    ...ratiosOf(trace)
      .filter((ratio) => ratio.isOfSamples)
      .map((ratio) => sampledRatioTrack(trace, ratio)),
    ...partition(rows, (row) => cpu[row]).flatMap((own, key) =>
      own ? tracksOfCpu(trace, key - 1, own) : [],
    ),
  ];
}

/** Each probe's average pass, from one reading to the next: its lowest and highest on any thread. */
export function probeTracks(trace: Trace): Track[] {
  const { rows, time, probe, count, total, ownCost } = trace.probeReadings;
  const times = Float64Array.from(time).sort();
  const lengths = Float64Array.from(time, (at) =>
    Math.min(
      2 * PROBE_INTERVAL_NS,
      at - (times[countBelow(times, at - PROBE_INTERVAL_NS / 5) - 1] ?? 0),
    ),
  );
  const average = (row: number): number => Math.max(0, total[row] - ownCost[row]) / count[row];
  const format = (ticks: number): string =>
    trace.ticksPerSecond
      ? duration((1e9 * ticks) / trace.ticksPerSecond)
      : `${compact(ticks)} cycles`;
  return partition(rows, (row) => (count[row] ? probe[row] : -1)).flatMap((own, id): Track[] => {
    if (!own) return [];
    const label = text(trace.probes.name[id]);
    const lane = new Lane(
      own.sort((a, b) => time[a] - time[b]),
      time,
      lengths,
    );
    return [
      {
        label,
        note: "average pass",
        plot: levelPlot({
          title: label,
          colour: "probe",
          format,
          extremes: extremesOf(lane, average),
        }),
      },
    ];
  });
}
