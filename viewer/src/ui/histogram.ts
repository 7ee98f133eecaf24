// Draws how values are spread, on a logarithmic axis.
import { longest } from "./columns";
import { fill, h } from "./dom";
import { count, percent } from "./format";
import { hideTip, showTip } from "./tooltip";

const LABELS = 4;

/** A row of the engine's table `spread`. */
export interface Bar {
  from: number;
  to: number;
  count: number;
}

function bar(range: string, amount: number, most: number, total: number): HTMLElement {
  const element = h("div", {
    class: "histogram-bar",
    "data-count": amount,
    role: "img",
    "aria-label": `${range}: ${amount}`,
  });
  element.style.setProperty("--bar", amount ? `max(2px, ${(100 * amount) / most}%)` : "0px");
  element.addEventListener("mousemove", (event) => {
    showTip(
      {
        title: range,
        facts: [
          ["Count", count(amount)],
          ["Share", percent(amount / total)],
        ],
      },
      event.clientX,
      event.clientY,
    );
  });
  element.addEventListener("mouseleave", hideTip);
  return element;
}

export function drawHistogram(
  parent: HTMLElement,
  bars: Bar[],
  format: (value: number) => string,
): void {
  if (!bars.length) {
    fill(parent, h("p", "table-notice", "Nothing here has a duration."));
    return;
  }
  const most = longest(bars, (each) => each.count);
  const total = bars.reduce((sum, each) => sum + each.count, 0);
  // The labels are evenly spaced, and so may fall within a bar.
  const valueAt = (place: number): number => {
    const { from, to } = bars[Math.min(Math.floor(place), bars.length - 1)];
    return place < bars.length ? from + (to - from) * (place % 1) : to;
  };
  fill(
    parent,
    h(
      "div",
      "histogram",
      h("div", "histogram-top", count(most)),
      h(
        "div",
        "histogram-bars",
        ...bars.map((each) =>
          bar(`${format(each.from)} to ${format(each.to)}`, each.count, most, total),
        ),
      ),
      h(
        "div",
        "histogram-axis",
        ...Array.from({ length: LABELS + 1 }, (_, i) =>
          h("span", {}, format(valueAt((i * bars.length) / LABELS))),
        ),
      ),
    ),
  );
}
