// The names at the left of the timeline. They are DOM elements, made only for visible tracks.
import type { Trace } from "../data/trace";
import { addsToPicks, isPicked, toggleCpu, toggleTasks } from "../picks";
import { state } from "../state";
import { button, h } from "../ui/dom";
import type { Placed } from "./sections";

function heading(trace: Trace, { section, isOpen }: Placed): HTMLElement {
  const toggle = (): void => {
    const ids = state.list("toggled");
    state.adjust({
      toggled: (ids.includes(section.id)
        ? ids.filter((id) => id !== section.id)
        : [...ids, section.id]
      ).join("."),
    });
  };
  const { pid } = section;
  return h(
    "div",
    "track-heading",
    button(
      { "aria-expanded": isOpen },
      h(
        "span",
        {},
        h("span", { class: "twisty", "data-open": isOpen }),
        h("strong", {}, section.title),
        h("span", "muted", ` ${section.note}`),
      ),
      toggle,
    ),
    !!pid &&
      button(
        { class: "plain-link", "aria-pressed": isPicked("pids", { id: pid }) },
        "select process",
        (event) => toggleTasks(trace, "pids", [{ id: pid }], addsToPicks(event)),
      ),
  );
}

function name(trace: Trace, { track, height }: Required<Placed>): HTMLElement {
  const words = h(
    "span",
    height >= 80 ? "two-lines many-lines" : height >= 36 ? "two-lines" : "",
    h("span", {}, track.label),
    h("span", "muted", ` ${track.note ?? ""}`),
  );
  const title = track.keywords ?? `${track.label} ${track.note ?? ""}`;
  const { task, cpu } = track;
  if (track.isDetail || (!task && cpu === undefined))
    return h("div", { class: track.isDetail ? "track-label detail" : "track-label", title }, words);
  const attributes = {
    class: "track-label",
    title: `${title}: click to select, with Ctrl to add`,
    "aria-pressed": task ? isPicked("tids", task) : state.list("cpus").includes(cpu ?? -1),
  };
  return button(attributes, words, (event) =>
    task
      ? toggleTasks(trace, "tids", [task], addsToPicks(event))
      : toggleCpu(cpu ?? 0, addsToPicks(event)),
  );
}

export function labelFor(trace: Trace, placed: Placed, isMarked: boolean): HTMLElement {
  const element = placed.track ? name(trace, placed as Required<Placed>) : heading(trace, placed);
  element.classList.toggle("marked", isMarked);
  element.dataset.place = String(placed.top);
  element.style.top = `${placed.top}px`;
  element.style.height = `${placed.height}px`;
  return element;
}
