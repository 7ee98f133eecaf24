import { facts } from "./controls";
import { type Child, fill, h } from "./dom";
import { fitted } from "./names";

export interface Tip {
  title: string;
  /** The full name, if the title is folded. */
  whole?: string;
  facts: [string, Child][];
}

const GAP = 14;
const TITLE_WIDTH = 460;

/** Folds a long name for the title, since its end says most and is otherwise hard to find. */
export function titledBy(name: string): Pick<Tip, "title" | "whole"> {
  const title = fitted(name, TITLE_WIDTH);
  return { title, whole: title === name ? undefined : name };
}

export const tooltip = h("div", { class: "tooltip", role: "tooltip", hidden: "" });

/** Shows the tip beside a point of the window. */
export function showTip(tip: Tip, x: number, y: number): void {
  fill(
    tooltip,
    h("strong", {}, tip.title),
    facts(tip.facts),
    tip.whole && h("p", "muted", tip.whole),
  );
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = x + GAP + width < innerWidth ? x + GAP : x - GAP - width;
  const top = y + GAP + height < innerHeight ? y + GAP : y - GAP - height;
  tooltip.style.transform = `translate(${Math.max(0, left)}px, ${Math.max(0, top)}px)`;
}

export function hideTip(): void {
  tooltip.hidden = true;
}
