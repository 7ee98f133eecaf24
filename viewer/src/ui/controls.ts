// The small pieces that views are made of.
import type { Trace } from "../data/trace";
import { type Changes, type Key, NO_SELECTION, state } from "../state";
import { button, type Child, h, link } from "./dom";

export interface Choice {
  label: string;
  isChosen: boolean;
  changes: Changes;
}

export function segmented(label: string, choices: Choice[]): HTMLElement {
  return h(
    "div",
    { class: "segmented", role: "group", "aria-label": label },
    ...choices.map((choice) =>
      button({ "aria-pressed": choice.isChosen }, choice.label, () => state.set(choice.changes)),
    ),
  );
}

export function dropdown(label: string, choices: Choice[]): HTMLElement {
  const select = h(
    "select",
    { "aria-label": label, title: label },
    ...choices.map((choice) => h("option", {}, choice.label)),
  );
  select.selectedIndex = Math.max(
    0,
    choices.findIndex((choice) => choice.isChosen),
  );
  select.addEventListener("change", () => state.set(choices[select.selectedIndex].changes));
  return select;
}

/** `colour` is one of the theme's. */
export function swatch(colour: string): HTMLElement {
  const element = h("span", "swatch");
  element.style.background = `var(--${colour})`;
  return element;
}

export function legend(...entries: [colour: string, label: string][]): HTMLElement {
  return h(
    "div",
    "legend",
    ...entries.map(([colour, label]) => h("span", {}, swatch(colour), label)),
  );
}

/** A bar of parts, each a colour and a share of the whole. */
export function stackedBar(parts: [colour: string, share: number][]): HTMLElement {
  return h(
    "div",
    "stacked-bar",
    ...parts.map(([colour, share]) => {
      const part = swatch(colour);
      part.style.width = `${100 * share}%`;
      return part;
    }),
  );
}

/** A path that is truncated at its start, as its last part says most. */
export function pathText(path: string, title?: string): HTMLElement {
  return h("span", { class: "path", title }, h("bdi", { dir: "ltr" }, path));
}

export function panel(title: Child, ...children: Child[]): HTMLElement {
  return h("section", "panel", h("h2", {}, title), ...children);
}

export function facts(pairs: [string, Child][]): HTMLElement {
  return h(
    "dl",
    "facts",
    ...pairs.flatMap(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : [])),
  );
}

/** For a view that the trace has no data for. Each way is a description and a recording command. */
export function absence(what: string, ...ways: [string, string][]): HTMLElement {
  return h(
    "div",
    "absence",
    h("h2", {}, what),
    ...ways.flatMap(([way, command]) => [h("p", {}, way), h("code", {}, command)]),
  );
}

/** Like `absence`, but on a page made with a filter, it names that filter as the likelier cause. */
export function lack(trace: Trace, noun: string, ...ways: [string, string][]): HTMLElement {
  if (!trace.filter) return absence(`This trace has no ${noun}`, ...ways);
  const element = absence(`This page has no ${noun}`, [
    "It has only what passed this filter:",
    trace.filter,
  ]);
  element.append(
    h("p", {}, "If the recording has any, a page made without the filter shows them."),
  );
  return element;
}

export function chip(label: string, title: string, changes: Changes): HTMLElement {
  return button({ class: "chip", title }, h("span", {}, label), () => state.set(changes));
}

export function warningList(warnings: string[]): HTMLElement {
  return h("ul", "warnings", ...warnings.map((warning) => h("li", {}, warning)));
}

/** For a table or a graph that the user's own choices have emptied. */
export function nothingFound(noun: string): HTMLElement {
  const isSearch = state.get("search") !== "";
  const isSelection = (Object.keys(NO_SELECTION) as Key[]).some(state.get);
  return h(
    "span",
    {},
    `No ${noun}${isSearch ? " match the search" : ""}${isSelection ? " in the selection" : ""}. `,
    isSearch
      ? link("Clear the search", { search: "" })
      : isSelection && link("Clear the selection", NO_SELECTION),
  );
}
