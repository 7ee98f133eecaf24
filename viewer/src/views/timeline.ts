// The timeline, and below it what is marked there, and the critical path and the stacks of what is
// selected.
import { latest, memoized } from "../data/lazy";
import { CriticalPath, pathOfEvent } from "../data/path";
import type { Source, Trace } from "../data/trace";
import type { Option } from "../engine/engine";
import { hasStacks, Stacks } from "../flame/stacks";
import type { Aspect, Selection } from "../selection";
import { state } from "../state";
import { type Mark, markOf, trackOfMark } from "../timeline/marks";
import { withPathSection } from "../timeline/path";
import { layOut, sectionsOf } from "../timeline/sections";
import { Timeline } from "../timeline/timeline";
import { showWindow } from "../timeline/window";
import { facts, lack, legend } from "../ui/controls";
import { button, fill, h, link } from "../ui/dom";
import { stackList } from "./details";
import { flameView } from "./flame";
import { PathPanel } from "./path";
import type { View } from "./view";

const MERGING_DELAY_MS = 100;
const THREE_PANES_WIDTH = 1100;
const PATH_ASPECTS: Aspect[] = ["range", "within", "tasks"];

const sectionsFor = memoized((trace: Trace) =>
  memoized((source: Source | undefined) => sectionsOf(trace, source)),
);

function legendOf(trace: Trace): HTMLElement {
  const names = [
    ...(trace.has("samples") ? ["user", "kernel"] : []),
    ...(trace.has("switches") ? ["running", "ready", "blocked"] : []),
  ];
  return legend(...names.map((name): [string, string] => [name, name]));
}

function showMark(pane: HTMLElement, trace: Trace, mark: Mark | undefined): void {
  pane.hidden = !mark;
  if (!mark) return;
  fill(
    pane,
    h("h2", {}, h("span", "spread", h("span", "hint", mark.title), link("Close", { mark: "" }))),
    h(
      "div",
      "details",
      h("div", {}, h("div", "links", ...mark.links), facts(mark.facts)),
      stackList(trace, mark.frames),
    ),
  );
}

/** The marked event, if it has a duration and no other range has been selected since. */
function subjectOf({ hasRange, from, to }: Selection, mark: Mark | undefined): number | undefined {
  const [start, end] = mark?.range ?? [0, 0];
  const isSelected = !hasRange || (Math.abs(from - start) <= 1 && Math.abs(to - end) <= 1);
  return end > start && isSelected ? mark?.item : undefined;
}

/** Without wake-ups a path says little, and so is shown only on request. */
function invitesPath(selection: Selection, mark: Mark | undefined): boolean {
  const isChosen = selection.narrows("range", "within") || subjectOf(selection, mark) !== undefined;
  return isChosen && selection.trace.has("wakeups");
}

export function timelineView(trace: Trace): View {
  const timeline = new Timeline(trace);
  const stacks = hasStacks(trace) ? flameView(trace, false) : undefined;
  const markPane = h("section", "panel marked-item");
  const pathPanel = new PathPanel((tid) => timeline.revealOnPath(tid));
  const drawer = h("div", "drawer", markPane, pathPanel.element, stacks?.element);
  let toggledPath = "";
  const pathButton = button(
    { title: "What the marked activity, the selected range or else the command waited for" },
    "Critical path",
    () => state.set({ why: toggledPath }),
  );
  const pathControl = h("div", "segmented", pathButton);
  const toolbar = h(
    "div",
    "toolbar",
    h(
      "div",
      "segmented",
      button({ title: "F" }, "Zoom to selection", () => timeline.fit()),
      button("", "Show all", () => showWindow(trace, [trace.from, trace.to])),
    ),
    pathControl,
    h(
      "span",
      "muted hint",
      "Drag to select. Ctrl and the wheel, or W and S, zoom. Shift and the wheel, or A and D, pan.",
    ),
    h("span", "spacer"),
    legendOf(trace),
  );
  const element = h("div", "view", toolbar, timeline.element, drawer);
  const placedFor = latest(layOut);
  const markFor = latest((name: string) => markOf(trace, name));
  const trackFor = latest(trackOfMark);
  const sectionsWith = latest(withPathSection);
  const pathFor = latest(
    (item: number | undefined, options: string) =>
      (item !== undefined && pathOfEvent(trace, item)) ||
      new CriticalPath(trace, JSON.parse(options) as Option[]),
  );
  const shownPath = (selection: Selection): CriticalPath | undefined => {
    const mark = markFor(state.get("mark"));
    const isShown = state.get("why") ? state.get("why") === "on" : invitesPath(selection, mark);
    const options = JSON.stringify(selection.options(PATH_ASPECTS));
    return isShown ? pathFor(subjectOf(selection, mark), options) : undefined;
  };
  const drawPath = latest((path: CriticalPath, _looks: string) => pathPanel.show(path));
  const drawMark = latest((mark: Mark | undefined, _selection: Selection) =>
    showMark(markPane, trace, mark),
  );
  const drawStacks = latest((selection: Selection, _choices: string) => stacks?.update(selection));
  timeline.takeKeysIn(element);
  // Merges the stacks now, so that the first selection does not wait for that.
  if (trace.has("samples")) setTimeout(() => trace.ask("branches"), MERGING_DELAY_MS);
  return {
    element,
    update(selection) {
      const sections = sectionsFor(trace)(selection.source);
      if (!sections.length) {
        const way = "For samples, switches, interrupts and disk I/O, give --profile general:";
        fill(
          element,
          lack(trace, "tracks to draw", [way, "sudo kerntide record --profile general -- COMMAND"]),
        );
        return;
      }
      const mark = markFor(state.get("mark"));
      const track = trackFor(sections, mark);
      const path = shownPath(selection);
      const hasRoom = !mark || !path || innerWidth >= THREE_PANES_WIDTH;
      // The graph of one wait would only repeat its stack.
      const showsStacks =
        !!stacks && hasRoom && selection.isNarrowed && !(mark?.isWait && mark.frames.length);
      if (stacks) stacks.element.hidden = !showsStacks;
      toggledPath = path ? "off" : invitesPath(selection, mark) ? "" : "on";
      pathButton.setAttribute("aria-pressed", String(!!path));
      pathControl.hidden = !(path || mark || selection.hasRange || trace.has("switches"));
      pathPanel.element.hidden = !path;
      drawer.hidden = !mark && !showsStacks && !path;
      drawMark(mark, selection);
      timeline.show(
        selection,
        placedFor(
          sectionsWith(sections, path, track),
          state.get("toggled"),
          state.get("search").trim(),
          track,
        ),
        mark,
        track,
        path,
      );
      const looks = [
        state.get("zoom"),
        document.documentElement.dataset.theme,
        !mark,
        !path,
        innerWidth,
        innerHeight,
      ];
      if (path)
        drawPath(path, [state.get("sort"), showsStacks, !mark, innerWidth, innerHeight].join());
      if (showsStacks) drawStacks(selection, [Stacks.key(), ...looks].join());
    },
    commands(selection) {
      const path = shownPath(selection);
      return [
        ...(stacks?.commands(selection) ?? []),
        ...(path ? [{ words: ["why"], options: path.options }] : []),
      ];
    },
  };
}
