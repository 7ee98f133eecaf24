// A row of the timeline, and the map from times to pixels that it is drawn with.
import type { Clock } from "../data/trace";
import type { Option } from "../engine/engine";
import type { Task } from "../picks";
import type { Changes } from "../state";
import type { Pen } from "../ui/canvas";
import { moment } from "../ui/time";
import type { Tip } from "../ui/tooltip";

/** How many pixels the pointer may be from what it points at. */
export const HIT_SLACK = 3;

export class Scale {
  /** Nanoseconds per pixel. */
  readonly pixel: number;

  constructor(
    readonly from: number,
    readonly to: number,
    readonly width: number,
    readonly clock: Clock,
  ) {
    this.pixel = (to - from) / width;
  }

  x(time: number): number {
    return (time - this.from) / this.pixel;
  }

  time(x: number): number {
    return this.from + x * this.pixel;
  }

  /** The time at a pixel, in words. */
  moment(x: number): string {
    return moment(this.clock, this.time(x), this.pixel);
  }

  /** For the engine's questions about a track. */
  options(): Option[] {
    return [
      ["left", this.from],
      ["right", this.to],
      ["width", Math.round(this.width)],
    ];
  }
}

/** What is under the pointer. */
export interface Hit extends Tip {
  /** A click selects this range, and makes these changes too. */
  range?: [from: number, to: number];
  changes?: Changes;
  /** The thread that ended the range by waking this one. */
  wakerTid?: number;
}

export interface Plot {
  height: number;
  /** The pen's origin is the track's top left. */
  draw(pen: Pen, scale: Scale): void;
  hit(x: number, y: number, scale: Scale): Hit | undefined;
  /** In a plot with several rows, finds the row of the event `item`, which ends at `end`. */
  rowOf?(item: number, end: number): [top: number, height: number] | undefined;
}

export interface Track {
  label: string;
  note?: string;
  /** The text that a search matches, in place of the label and note. */
  keywords?: string;
  /** Whether the track adds detail to the track above it. */
  isDetail?: boolean;
  /** The track's owner and style. A click on the label picks the thread or the CPU. */
  thread?: number;
  task?: Task;
  cpu?: number;
  style?: string;
  plot: Plot;
}

export interface Section {
  /** Identifies the section in the URL. */
  id: number;
  title: string;
  note: string;
  startsClosed?: boolean;
  /** Set for a process's section. */
  pid?: number;
  tracks: Track[];
}
