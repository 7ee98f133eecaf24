// Draws each kind of the engine's tracks, from the engine's data for the visible range.
import { latest } from "../data/lazy";
import { type Source, type Trace, unitOf } from "../data/trace";
import type { Answer } from "../engine/answer";
import type { Option } from "../engine/engine";
import { drawLabel, LABEL_SIZE, type Pen } from "../ui/canvas";
import { compact, count, figure, percent, real, ticks } from "../ui/format";
import { fitted } from "../ui/names";
import { colour, scatter, tint } from "../ui/theme";
import { type Found, hitOf } from "./hits";
import { Level } from "./levels";
import { BIN_WIDTH, drawLoad } from "./loads";
import { HIT_SLACK, type Hit, type Plot, Scale } from "./track";

const LANE_HEIGHT = 17;
const STATE_HEIGHT = 24;
const LEVEL_HEIGHT = 40;
const MIN_THIN_HEIGHT = 3;
const MIN_WAIT_LABEL_WIDTH = 60;
const BLOCKED_LANE = 2;

/** A row of the engine's table `tracks`. */
export interface TrackRow {
  section: string | null;
  style: string;
  plot: "nothing" | "load" | "slices" | "flags" | "states" | "level";
  label: string | null;
  note: string | null;
  title: string | null;
  is_detail: boolean;
  thread: number | null;
  cpu: number | null;
  lanes: number;
  count: number;
  /** How many of its slices found no lane. */
  overflow: number;
}

interface Slice {
  lane: number;
  left: number;
  right: number;
  shade: number;
  label: string | null;
}

/** By style: the hue of a slice, and the colour of a slice that is too thin for its hue to show. */
const LOOKS: Record<string, [hue: number, colour: string]> = {
  activities: [205, "event"],
  events: [205, "event"],
  probes: [320, "probe"],
  "kernel calls": [32, "kernel"],
  "kernel events": [32, "kernel"],
  disk: [280, "disk"],
  threads: [160, "running"],
  interrupts: [330, "irq"],
  softirqs: [48, "softirq"],
};

export class EngineTrack {
  private readonly options: Option[];

  constructor(
    readonly trace: Trace,
    readonly source: Source | undefined,
    readonly row: TrackRow,
    index: number,
  ) {
    this.options = [...sourceOption(source), ["track", index], ["count", row.lanes]];
  }

  private readonly plotted = latest((from: number, to: number, width: number) =>
    this.trace.ask("plot", [...this.options, ...new Scale(from, to, width, []).options()]),
  );

  plot({ from, to, width }: Scale): Answer {
    return this.plotted(from, to, width);
  }

  hit(x: number, lane: number, scale: Scale, slack = HIT_SLACK): Hit | undefined {
    const near = new Scale(scale.time(x - slack), scale.time(x + slack), 1, []);
    const found = this.find(near, lane);
    return found && hitOf(this.trace, found);
  }

  find(near: Scale, lane: number): Found | undefined {
    return this.trace
      .ask("hit", [...this.options, ...near.options(), ["lane", lane]])
      .record<Found>("hit");
  }
}

export function sourceOption(source: Source | undefined): Option[] {
  return source ? [["source", source.name]] : [];
}

function samplePlot(track: EngineTrack): Plot {
  const height = 30;
  const unit = unitOf(track.source);
  const layersIn = (scale: Scale) =>
    [
      { name: "Kernel", colour: "kernel", weights: track.plot(scale).numbers("bins", "first") },
      { name: "User", colour: "user", weights: track.plot(scale).numbers("bins", "second") },
    ] as const;
  return {
    height,
    draw: (pen, scale) =>
      drawLoad(
        pen,
        [...layersIn(scale)],
        height,
        unit === "ns" ? BIN_WIDTH * scale.pixel : undefined,
      ),
    hit(x, _, scale) {
      const parts = layersIn(scale).map(({ name, weights }): [string, string] => {
        const weight = weights[Math.floor(x / BIN_WIDTH)];
        const words = unit === "ns" ? percent(weight / (BIN_WIDTH * scale.pixel)) : compact(weight);
        return [name, weight > 0 ? words : ""];
      });
      if (!parts.some(([, words]) => words)) return undefined;
      const title = unit === "ns" ? "CPU use, by the samples" : unit;
      return { title, facts: [["Time", scale.moment(x)], ...parts] };
    },
  };
}

/** Plots the density of instant events. The pointer finds the nearest event. */
function momentPlot(track: EngineTrack): Plot {
  const height = 20;
  const [, name] = LOOKS[track.row.style];
  return {
    height,
    draw: (pen, scale) =>
      drawLoad(
        pen,
        [{ colour: name, weights: track.plot(scale).numbers("bins", "first") }],
        height,
      ),
    hit: (x, _, scale) => track.hit(x, 0, scale),
  };
}

/** A pixel that thin slices share is as high as the part of its time that they fill. */
function drawThin(pen: Pen, answer: Answer): void {
  const [lanes, xs, shares] = ["lane", "x", "share"].map((name) => answer.numbers("thin", name));
  xs.forEach((x, index) => {
    const height = Math.max(MIN_THIN_HEIGHT, shares[index] * (LANE_HEIGHT - 1));
    pen.fillRect(x, 2 + (lanes[index] + 1) * LANE_HEIGHT - height, 1, height);
  });
}

function slicePlot(track: EngineTrack): Plot {
  const { lanes, style } = track.row;
  const [hue, thin] = LOOKS[style];
  return {
    height: lanes * LANE_HEIGHT + 5,
    draw(pen, scale) {
      pen.fillStyle = colour(thin);
      drawThin(pen, track.plot(scale));
      for (const { lane, left, right, shade, label } of track.plot(scale).rows<Slice>("slices")) {
        const y = 3 + lane * LANE_HEIGHT;
        pen.fillStyle = tint(hue - 20 + 40 * scatter(shade), 64, 0.3 + 0.7 * scatter(3 * shade));
        pen.fillRect(left, y, right - left - 0.5, LANE_HEIGHT - 1);
        pen.fillStyle = colour("text");
        if (label) drawLabel(pen, label, left + 4, y + LANE_HEIGHT / 2, right - left - 7);
      }
    },
    hit: (x, y, scale) =>
      track.hit(x, Math.min(lanes - 1, Math.max(0, Math.floor((y - 3) / LANE_HEIGHT))), scale),
    rowOf(item, end) {
      const near = new Scale(end - 2, end + 1, 1, []);
      for (let lane = 0; lane < lanes; lane++) {
        if (track.find(near, lane)?.item === item) return [lane * LANE_HEIGHT, LANE_HEIGHT + 5];
      }
      return undefined;
    },
  };
}

/** Flags on poles, each with a label that may reach to the next flag. */
function flagPlot(track: EngineTrack): Plot {
  const height = LANE_HEIGHT + 5;
  return {
    height,
    draw(pen, scale) {
      for (const { left, right, label } of track.plot(scale).rows<Slice>("slices")) {
        pen.fillStyle = colour("mark");
        pen.fillRect(left - 1, 3, 2, height - 5);
        pen.fill(new Path2D(`M${left} 3l8 4l-8 4z`));
        pen.fillStyle = colour("text");
        if (label) drawLabel(pen, label, left + 11, height / 2, right - left - 15);
      }
    },
    hit: (x, _, scale) => track.hit(x, 0, scale, 3 * HIT_SLACK),
  };
}

/** The label of a wait is its reason, "in", and its function. */
function fittedWait(pen: Pen, label: string, width: number): string {
  const [, reason, name] = /^(.*? in )(.*)$/.exec(label) ?? [];
  return name ? reason + fitted(name, width - pen.measureText(reason).width, LABEL_SIZE) : label;
}

/** Running and ready are bars as high as their share of the time. Blocked is a line. */
function statePlot(track: EngineTrack): Plot {
  const colours = ["running", "ready", "blocked"];
  return {
    height: STATE_HEIGHT,
    draw(pen, scale) {
      const answer = track.plot(scale);
      for (const { lane, left, right, label } of answer.rows<Slice>("slices")) {
        const [top, height] = lane === BLOCKED_LANE ? [STATE_HEIGHT - 4, 3] : [3, STATE_HEIGHT - 4];
        pen.fillStyle = colour(colours[lane]);
        pen.fillRect(left, top, Math.max(1, right - left), height);
        pen.fillStyle = colour("muted");
        if (label && right - left >= MIN_WAIT_LABEL_WIDTH)
          drawLabel(
            pen,
            fittedWait(pen, label, right - left - 10),
            left + 5,
            STATE_HEIGHT / 2 - 1,
            right - left - 10,
          );
      }
      const layers = ["first", "second"].map((name, lane) => ({
        colour: colours[lane],
        weights: answer.numbers("bins", name),
      }));
      drawLoad(pen, layers, STATE_HEIGHT, BIN_WIDTH * scale.pixel);
    },
    hit: (x, _, scale) => track.hit(x, 0, scale),
  };
}

/** Draws the maximum's label at the right, or at the left if it would hide the peak. */
function drawCeiling(pen: Pen, label: string, peakX: number, scale: Scale): void {
  const width = pen.measureText(label).width + 8;
  const left = peakX < scale.width - width - BIN_WIDTH ? scale.width - width : 0;
  pen.fillStyle = colour("surface");
  pen.globalAlpha = 0.8;
  pen.fillRect(left, 5, width, 13);
  pen.globalAlpha = 1;
  pen.fillStyle = colour("muted");
  pen.fillText(label, left + 4, 12);
}

function levelPlot(track: EngineTrack): Plot {
  const { style, title, label } = track.row;
  const formats: Record<string, (value: number) => string> = {
    counter: figure,
    pass: (value) => ticks(value, track.trace.facts().ticks_per_second),
    ratio: real,
    percent: (value) => `${real(value)}%`,
    rate: (value) => `${compact(value)}/s`,
    clock: (value) => percent(value / 1e9),
  };
  const format = formats[style];
  const name = style === "counter" ? "counter" : style === "pass" ? "probe" : "hardware";
  return {
    height: LEVEL_HEIGHT,
    draw(pen, scale) {
      const level = new Level(track.plot(scale));
      level.drawWithin(pen, name, LEVEL_HEIGHT, 3);
      if (Number.isFinite(level.highest))
        drawCeiling(pen, `max ${format(level.highest)}`, level.peakX, scale);
    },
    hit(x, _, scale) {
      const value = new Level(track.plot(scale)).valueAt(x, format);
      const facts: Hit["facts"] = [
        ["Time", scale.moment(x)],
        ["Value", value],
      ];
      return value ? { title: title ?? label ?? "", facts } : undefined;
    },
  };
}

export function noteOf({ note, plot, style, count: total, overflow }: TrackRow): string {
  const isOfEvents =
    (plot === "slices" || plot === "load") &&
    !/^(samples|threads|interrupts|softirqs)$/.test(style);
  if (!isOfEvents) return note ?? "";
  return overflow
    ? `(${count(total)}; the last row marks the ends of ${count(overflow)} short ones)`
    : `(${count(total)})`;
}

export function plotOf(track: EngineTrack): Plot {
  const makers: Record<TrackRow["plot"], (own: EngineTrack) => Plot> = {
    nothing: () => ({ height: 20, draw: () => {}, hit: () => undefined }),
    load: track.row.style === "samples" ? samplePlot : momentPlot,
    slices: slicePlot,
    flags: flagPlot,
    states: statePlot,
    level: levelPlot,
  };
  return makers[track.row.plot](track);
}
