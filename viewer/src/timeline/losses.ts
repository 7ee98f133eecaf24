// When the recorder lost something.
import type { Incident, Trace } from "../data/trace";
import { numberIn, textIn } from "../engine/answer";
import type { Pen } from "../ui/canvas";
import { count, duration } from "../ui/format";
import { colour } from "../ui/theme";
import { moment } from "../ui/time";
import { HIT_SLACK, type Scale, type Track } from "./track";

const HEIGHT = 20;

function drawIncidents(
  pen: Pen,
  scale: Scale,
  incidents: Incident[],
  top: number,
  height: number,
): void {
  for (const { start, end, isLoss } of incidents) {
    if (end < scale.from || start > scale.to) continue;
    const left = Math.max(0, scale.x(start) - 1);
    pen.fillStyle = colour(isLoss ? "loss" : "muted");
    pen.fillRect(left, top, Math.max(2, Math.min(scale.width, scale.x(end)) - left), height);
  }
}

/** A thin line, for above a graph. */
export function drawLosses(pen: Pen, scale: Scale, trace: Trace): void {
  drawIncidents(
    pen,
    scale,
    trace.incidents().filter(({ isLoss }) => isLoss),
    0,
    3,
  );
}

export function lossTracks(trace: Trace): Track[] {
  const incidents = trace.incidents().filter(({ row }) => row.incident !== "note");
  if (!incidents.length) return [];
  return [
    {
      label: "Lost ranges",
      note: `(${count(incidents.length)})`,
      plot: {
        height: HEIGHT,
        draw: (pen, scale) => drawIncidents(pen, scale, incidents, 3, HEIGHT - 6),
        hit(x, _, scale) {
          const [time, slack] = [scale.time(x), HIT_SLACK * scale.pixel];
          const found = incidents.find(
            ({ start, end }) => start - slack <= time && time <= end + slack,
          );
          if (!found) return undefined;
          const { start, end, row } = found;
          return {
            title: textIn(row, "incident"),
            range: end > start ? [start, end] : undefined,
            facts: [
              ["Time", moment(scale.clock, start)],
              ["For", end > start && duration(end - start)],
              ["Count", count(numberIn(row, "count") ?? 0)],
              ["CPU", textIn(row, "cpu")],
              ["Thread", textIn(row, "tid")],
              ["Detail", textIn(row, "text")],
            ],
          };
        },
      },
    },
  ];
}
