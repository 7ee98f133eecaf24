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
  /** In nanoseconds. */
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
  /** The row that has an event which ends at that time, if the plot has several. */
  rowOf?(item: number, end: number): [top: number, height: number] | undefined;
}

export interface Track {
  label: string;
  note?: string;
  /** What a search finds it by, if not its label and note. */
  keywords?: string;
  /** It is about the track above it. */
  isDetail?: boolean;
  /** Whose it is, and what it draws. A click on the label picks the thread or the CPU. */
  thread?: number;
  task?: Task;
  cpu?: number;
  style?: string;
  plot: Plot;
}

export interface Section {
  /** Names it in the URL. */
  id: number;
  title: string;
  note: string;
  startsClosed?: boolean;
  /** Of a process. */
  pid?: number;
  tracks: Track[];
}
