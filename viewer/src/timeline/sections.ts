// The timeline's tracks in order, and where each lies.
import { memoized } from "../data/lazy";
import type { Source, Trace } from "../data/trace";
import { taskOf } from "../picks";
import { counted, matcherOf } from "../ui/format";
import { lossTracks } from "./losses";
import { EngineTrack, noteOf, plotOf, sourceOption, type TrackRow } from "./plots";
import type { Section, Track } from "./track";

const HEADING_HEIGHT = 22;
// With more tracks than this, a section would push the threads out of sight, and so starts closed.
const MANY_TRACKS = 24;
// The busiest processes start open.
const OPEN_PROCESSES = 12;
const PROGRAMS_NAMED = 3;

export const engineTracksOf = memoized((trace: Trace) =>
  memoized((source: Source | undefined) =>
    trace
      .ask("tracks", sourceOption(source))
      .rows<TrackRow>("tracks")
      .map((row, index) => new EngineTrack(trace, source, row, index)),
  ),
);

function trackOf(own: EngineTrack): Track {
  const { row } = own;
  const track: Track = {
    label: row.label ?? "",
    note: noteOf(row),
    keywords: row.style === "counter" ? (row.title ?? "") : undefined,
    isDetail: row.is_detail,
    thread: row.thread ?? undefined,
    cpu: row.cpu ?? undefined,
    style: row.style,
    plot: plotOf(own),
  };
  if (row.thread === null || row.is_detail) return track;
  const task = taskOf("tids", own.trace.threads()[row.thread]);
  return task.id
    ? { ...track, label: task.name ?? "", note: String(task.id), task }
    : { ...track, label: "no thread", note: "" };
}

/** Includes the threads that have no track. */
const tidsByProcess = memoized((trace: Trace) => {
  const tids = new Map<number | undefined, Set<number>>();
  for (const { pid, tid } of trace.threads()) tids.set(pid, (tids.get(pid) ?? new Set()).add(tid));
  return tids;
});

/** A process is titled with the last few programs that it ran. */
function describeProcess(trace: Trace, section: Section): void {
  const ids = new Set(section.tracks.map(({ thread }) => thread ?? 0));
  const threads = [...ids].sort((a, b) => a - b).map((id) => trace.threads()[id]);
  const names = [...new Set(threads.map(({ process }) => process))].slice(-PROGRAMS_NAMED);
  const count = tidsByProcess(trace).get(section.pid)?.size ?? 0;
  section.title = section.pid ? names.join(", then ") : "No process";
  section.note = section.pid ? `${section.pid}, ${counted(count, "thread")}` : "";
}

export function sectionsOf(trace: Trace, source: Source | undefined): Section[] {
  const sections = new Map<string | number, Section>();
  const add = (key: string | number, track: Track): void => {
    const pid = typeof key === "number" ? key : undefined;
    const id = pid ?? -1 - sections.size;
    const section = sections.get(key) ?? { id, title: String(key), note: "", pid, tracks: [] };
    section.tracks.push(track);
    sections.set(key, section);
  };
  for (const track of lossTracks(trace)) add("Recording", track);
  for (const own of engineTracksOf(trace)(source)) {
    add(own.row.section ?? trace.threads()[own.row.thread ?? 0].pid, trackOf(own));
  }
  let processes = 0;
  for (const section of sections.values()) {
    const isProcess = section.pid !== undefined;
    if (isProcess) describeProcess(trace, section);
    section.startsClosed = isProcess
      ? ++processes > OPEN_PROCESSES
      : section.tracks.length > MANY_TRACKS && sections.size > 1;
  }
  return [...sections.values()];
}

export interface Placed {
  top: number;
  height: number;
  section: Section;
  isOpen: boolean;
  /** Undefined for the section's heading. */
  track?: Track;
}

/** A detail track is kept or dropped with the track that it belongs to. */
function tracksMatching(section: Section, matches: (words: string) => boolean): Track[] {
  if (matches(`${section.title} ${section.note}`)) return section.tracks;
  let isKept = false;
  return section.tracks.filter(({ label, note, keywords, isDetail }) => {
    isKept = isDetail ? isKept : matches(keywords ?? `${label} ${note ?? ""}`);
    return isKept;
  });
}

/** The first section with the `marked` track is always open. */
export function layOut(
  sections: Section[],
  toggled: string,
  query: string,
  marked?: Track,
): Placed[] {
  const ids = toggled.split(".");
  const placed: Placed[] = [];
  const ofMark = marked && sections.find(({ tracks }) => tracks.includes(marked));
  let top = 0;
  for (const section of sections) {
    const isOpen =
      (!!query || !section.startsClosed) !== ids.includes(String(section.id)) || section === ofMark;
    const tracks = query ? tracksMatching(section, matcherOf(query)) : isOpen ? section.tracks : [];
    if (query && !tracks.length) continue;
    for (const track of [undefined, ...(isOpen ? tracks : [])]) {
      const height = track?.plot.height ?? HEADING_HEIGHT;
      placed.push({ top, height, section, isOpen, track });
      top += height;
    }
  }
  return placed;
}
