import type { Trace } from "../data/trace";
import type { Option } from "../engine/engine";
import type { Selection } from "../selection";

/** A command line that gives a view's figures, without the program's name and the trace. */
export interface Command {
  words: string[];
  options: Option[];
}

export interface Part {
  element: HTMLElement;
  /** Called once the element is in the document, and when the state or window size changes. */
  update(selection: Selection): void;
}

export interface View extends Part {
  commands(selection: Selection): Command[];
}

export type ViewMaker = (trace: Trace) => View;

export function fixedView(element: HTMLElement): View {
  return { element, update: () => {}, commands: () => [] };
}
