// The timeline, and below it what is marked there, and the stacks behind what is selected.
import { latest, memoized } from "../data/lazy";
import type { Source, Trace } from "../data/trace";
import { hasStacks, Stacks } from "../flame/stacks";
import type { Selection } from "../selection";
import { state } from "../state";
import { type Mark, markOf, trackOfMark } from "../timeline/marks";
import { layOut, sectionsOf } from "../timeline/sections";
import { Timeline } from "../timeline/timeline";
import { showWindow } from "../timeline/window";
import { facts, lack, legend } from "../ui/controls";
import { button, fill, h, link } from "../ui/dom";
import { stackList } from "./details";
import { flameView } from "./flame";
import type { View } from "./view";

const MERGING_DELAY_MS = 100;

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

export function timelineView(trace: Trace): View {
  const timeline = new Timeline(trace);
  const stacks = hasStacks(trace) ? flameView(trace, false) : undefined;
  const markPane = h("section", "panel marked-item");
  const drawer = h("div", "drawer", markPane, stacks?.element);
  const toolbar = h(
    "div",
    "toolbar",
    h(
      "div",
      "segmented",
      button({ title: "F" }, "Zoom to selection", () => timeline.fit()),
      button("", "Show all", () => showWindow(trace, [trace.from, trace.to])),
    ),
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
      // The graph of one wait would only repeat its stack.
      const showsStacks = !!stacks && selection.isNarrowed && !(mark?.isWait && mark.frames.length);
      if (stacks) stacks.element.hidden = !showsStacks;
      drawer.hidden = !mark && !showsStacks;
      drawMark(mark, selection);
      timeline.show(
        selection,
        placedFor(sections, state.get("toggled"), state.get("search").trim(), track),
        mark,
        track,
      );
      const looks = [
        state.get("zoom"),
        document.documentElement.dataset.theme,
        !mark,
        innerWidth,
        innerHeight,
      ];
      if (showsStacks) drawStacks(selection, [Stacks.key(), ...looks].join());
    },
    commands: (selection) => stacks?.commands(selection) ?? [],
  };
}
