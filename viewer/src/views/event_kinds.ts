// The rows of `events --summary`, which the overview and the events both show.
import { eventLabel } from "../data/items";
import type { Answer } from "../engine/answer";
import { type Column, longest, numberColumn, textColumn } from "../ui/columns";
import { type Child, h, link } from "../ui/dom";
import { count, counted } from "../ui/format";

export interface Kind {
  provider: string;
  event: string;
  opcode: string | null;
  count: number;
  /** The fields' names, separated by spaces. */
  fields: string;
}

/** The name for --event. A comma would end the name, so it becomes a wildcard. */
export function nameOfKind({ provider, event }: Pick<Kind, "provider" | "event">): string {
  return `${provider}:${event}`.replaceAll(",", "?");
}

export function kindColumns(kinds: Kind[]): Column<Kind>[] {
  const most = longest(kinds, (kind) => kind.count);
  return [
    textColumn<Kind>("Event", eventLabel, { leastWidth: 120 }),
    textColumn("Provider", (kind) => kind.provider, {
      leastWidth: 90,
      className: "muted",
      spare: 1,
    }),
    {
      ...numberColumn<Kind>("Count", (kind) => kind.count, count, 96),
      bar: (kind) => kind.count / most,
    },
  ];
}

export function unstoppedWarning(answer: Answer): Child {
  const [unstopped] = answer.numbers("totals", "unstopped");
  const longestFirst = { view: "events", sort: "-events:Duration", by: "" };
  return (
    unstopped > 0 &&
    h(
      "ul",
      "warnings",
      h(
        "li",
        {},
        `${counted(unstopped, "start")} had no stop. Such an activity is drawn to the end of the trace, and is `,
        link("sorted as the longest", longestFirst),
        ".",
      ),
    )
  );
}
