// A critical path across the tracks: the section that gathers them, and what is drawn over them.
import { latest } from "../data/lazy";
import type { CriticalPath, Doing, ThreadTime } from "../data/path";
import { drawLabel, LABEL_SIZE, type Pen } from "../ui/canvas";
import { counted, duration } from "../ui/format";
import { fitted } from "../ui/names";
import { colour } from "../ui/theme";
import { moment } from "../ui/time";
import type { Tip } from "../ui/tooltip";
import type { Placed } from "./sections";
import { HIT_SLACK, Scale, type Section, type Track } from "./track";

/** An id that no process or other section has. */
export const PATH_SECTION = -1000;
const NAME_WIDTH = 300;
const BAR_HEIGHT = 18;
const READY_HEIGHT = 12;
const MIN_OUTLINED_WIDTH = 3;
// Where links are closer than this on average, those between thin stretches are faint.
const MIN_LINK_SPACING = 8;
const CROWDED_ALPHA = 0.25;

/** Only a wide stretch has its function and its reason. */
type Stretch = ThreadTime & Pick<Doing, "state" | "function" | "reason">;

/** A thread is represented by its main track, not by its detail tracks. */
function isOfThread(track: Track | undefined): track is Track & { thread: number } {
  return track?.thread !== undefined && !track.isDetail;
}

/**
 * Adds a first section with the path's tracks and the marked track, unless the path stays on the
 * marked thread.
 */
export function withPathSection(
  sections: Section[],
  path: CriticalPath | undefined,
  marked: Track | undefined,
): Section[] {
  const threads = path?.threads() ?? [];
  if (!path || threads.every((thread) => thread === marked?.thread)) return sections;
  const all = sections.flatMap(({ tracks }) => tracks.filter(isOfThread));
  const byThread = new Map(all.map((track) => [track.thread, track]));
  const tracks = threads.flatMap((thread) => [
    byThread.get(thread) ?? [],
    marked?.isDetail && marked.thread === thread ? marked : [],
  ]);
  const tids = new Set(threads.map((thread) => path.trace.threads()[thread].tid));
  const note = counted(tids.size, "thread");
  return [{ id: PATH_SECTION, title: "Critical path", note, tracks: tracks.flat() }, ...sections];
}

function drawStretch(pen: Pen, stretch: Stretch, left: number, width: number, y: number): void {
  const { state, function: name, reason } = stretch;
  const height = state === "ready" ? READY_HEIGHT : BAR_HEIGHT;
  const isOutlined = width >= MIN_OUTLINED_WIDTH;
  const isHollow = state === "blocked";
  pen.fillStyle = colour(isHollow && !isOutlined ? "muted" : state);
  pen.fillRect(left, y - height / 2, Math.max(1, width), height);
  pen.fillStyle = colour("text");
  if (isOutlined)
    for (const edge of [y - height / 2 - 1, y + height / 2]) pen.fillRect(left, edge, width, 1);
  const words = [reason, name && fitted(name, width - 8, LABEL_SIZE)].filter(Boolean).join(" in ");
  pen.fillStyle = colour(isHollow ? "text" : "on-state");
  if (words) drawLabel(pen, words, left + 4, y + 0.5, width - 8);
}

export class PathOverlay {
  private readonly threads: Set<number>;
  /** Each thread's tracks. Links are drawn to the first. */
  private readonly places = new Map<number, Placed[]>();

  constructor(
    readonly path: CriticalPath,
    placed: Placed[],
  ) {
    this.threads = new Set(path.threads());
    for (const each of placed) {
      const { track } = each;
      if (isOfThread(track) && this.threads.has(track.thread))
        this.places.set(track.thread, [...(this.places.get(track.thread) ?? []), each]);
    }
  }

  private readonly stretchesIn = latest((from: number, to: number, width: number) =>
    this.path.ask("stretches", new Scale(from, to, width, []).options()).rows<Stretch>("stretches"),
  );

  covers(track: Track | undefined): boolean {
    return isOfThread(track) && this.threads.has(track.thread);
  }

  /** The first track of thread `tid`, or by default of the thread that the path ends on. */
  placeOf(tid?: number): Placed | undefined {
    const all = this.path.trace.threads();
    const thread = this.path.threads().find((id) => tid === undefined || all[id].tid === tid);
    return this.places.get(thread ?? -1)?.[0];
  }

  /** Draws the part of the path between `top` and `bottom`. */
  draw(pen: Pen, scale: Scale, top: number, bottom: number): void {
    const xOf = (time: number): number => Math.max(-2, Math.min(scale.width + 2, scale.x(time)));
    const widthOf = ({ start_ns, end_ns }: Stretch): number => xOf(end_ns) - xOf(start_ns);
    const middleOf = (placed: Placed): number => placed.top + placed.height / 2 + 1;
    const stretches = this.stretchesIn(scale.from, scale.to, scale.width);
    pen.fillStyle = colour("text");
    const links = stretches.flatMap((stretch, index) =>
      index && stretches[index - 1].thread !== stretch.thread
        ? [[stretches[index - 1], stretch]]
        : [],
    );
    const areMany = links.length * MIN_LINK_SPACING > scale.width;
    let lastX = -1;
    for (const [before, stretch] of links) {
      const [from, to] = [before, stretch].map(({ thread }) => this.places.get(thread)?.[0]);
      const x = Math.round(xOf(stretch.start_ns));
      const isCrowded = areMany && Math.max(widthOf(before), widthOf(stretch)) < MIN_OUTLINED_WIDTH;
      if (!from || !to || (isCrowded && x === lastX)) continue;
      const [start, end] = [from, to].map((own) => Math.max(top, Math.min(bottom, middleOf(own))));
      pen.globalAlpha = isCrowded ? CROWDED_ALPHA : 1;
      pen.fillRect(x - 1, start, isCrowded ? 1 : 2, end - start);
      lastX = x;
    }
    pen.globalAlpha = 1;
    for (const stretch of stretches) {
      for (const placed of this.places.get(stretch.thread) ?? []) {
        if (placed.top < bottom && placed.top + placed.height > top)
          drawStretch(pen, stretch, xOf(stretch.start_ns), widthOf(stretch), middleOf(placed));
      }
    }
  }

  tipAt(track: Track | undefined, x: number, scale: Scale): Tip | undefined {
    if (!this.covers(track)) return undefined;
    const near = new Scale(scale.time(x - HIT_SLACK), scale.time(x + HIT_SLACK), 1, []);
    const found = this.path
      .ask("stretch", [...near.options(), ["item", track?.thread ?? 0]])
      .record<Doing & Omit<ThreadTime, "thread">>("stretch");
    return (
      found && {
        title: `On the critical path: ${found.state}`,
        facts: [
          ["Thread", `${found.thread} ${found.tid}`],
          ["Time", moment(scale.clock, found.start_ns)],
          ["For", duration(found.end_ns - found.start_ns)],
          ["Function", found.function && fitted(found.function, NAME_WIDTH)],
          ["Reason", found.reason],
          ["Lock", found.lock],
        ],
      }
    );
  }
}
