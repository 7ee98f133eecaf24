import { latest } from "../data/lazy";
import type { Trace } from "../data/trace";
import { numberIn, type Row, textIn } from "../engine/answer";
import { named } from "../engine/engine";
import { EVERY_SOURCE, type Selection } from "../selection";
import { state } from "../state";
import { type Column, longest, numberColumn, textColumn } from "../ui/columns";
import { lack, panel, warningList } from "../ui/controls";
import { fill, h, link } from "../ui/dom";
import { count, fixed, ticks } from "../ui/format";
import { DataTable } from "../ui/table";
import { choosesRow, HistogramPanel } from "./details";
import { fixedView, type View } from "./view";

/** The probe's name, and its kernel module if any. */
const idOf = (probe: Row): string => `${probe.name}\n${probe.module ?? ""}`;

function probeColumns(probes: Row[]): Column<Row>[] {
  const most = longest(probes, (probe) => Number(probe.total_cycles));
  const figure = (title: string, name: string, format = count, width = 96): Column<Row> =>
    numberColumn(title, (probe) => numberIn(probe, name), format, width);
  const cycles = (title: string, name: string, spare?: number): Column<Row> => ({
    ...figure(title, `${name}_cycles`, count, 104),
    hint: `${title}, in cycles`,
    spare,
  });
  const description = (probe: Row): string =>
    [probe.description === probe.name ? "" : probe.description, probe.module]
      .filter(Boolean)
      .join(", in ");
  return [
    textColumn("Probe", (probe) => textIn(probe, "name")),
    textColumn("Description", description, { className: "muted", spare: 1 }),
    figure("Count", "count"),
    {
      ...figure("Total µs", "total_us", fixed, 110),
      bar: (probe) => Number(probe.total_cycles) / most || 0,
    },
    figure("Average µs", "average_us", (value) => fixed(value, 3)),
    cycles("Average", "average", 3),
    cycles("Min", "min", 2),
    cycles("Median", "median"),
    cycles("99%", "p99"),
    cycles("Max", "max"),
  ];
}

export function probesView(trace: Trace): View {
  if (!trace.has("probes")) {
    return fixedView(
      lack(trace, "probes", [
        "Put PERF_ENTRY and PERF_EXIT around the code, and give --probes:",
        "kerntide record --probes -- COMMAND",
      ]),
    );
  }
  const table = new DataTable<Row>({ name: "probes", noun: "probes", ...choosesRow(idOf) });
  const histogram = new HistogramPanel();
  const [warnings, links] = [h("div"), h("p", "advice links")];
  const answerFor = latest((selection: Selection, row: string) =>
    selection.ask("probes", EVERY_SOURCE, named(row.split("\n"))),
  );
  const title = h(
    "span",
    {},
    "Probes ",
    h("span", "muted", "the last columns are cycles; choose a probe for its histogram"),
  );
  return {
    element: h(
      "div",
      "view",
      h(
        "div",
        "grows",
        h("div", "stack fitted", panel(title, warnings, table.element, links), histogram.element),
      ),
    ),
    update(selection) {
      const answer = answerFor(selection, state.get("row"));
      const probes = answer.rows("probes");
      const chosen = probes.find((probe) => idOf(probe) === state.get("row")) ?? probes[0];
      const name = chosen ? textIn(chosen, "name") : "";
      const hasPasses =
        trace.has("events") &&
        trace.ask("event-kinds", [["event", `probe:${name}`]]).numbers("totals", "events")[0] > 0;
      links.hidden = !chosen;
      fill(
        links,
        link(`${name} over time`, { view: "timeline", search: name, mark: "" }),
        hasPasses &&
          link("Its longest passes", {
            view: "events",
            row: `probe:${name}`,
            sort: "-events:Duration",
            search: "",
            by: "",
          }),
        hasPasses && link("Select what is within it", { within: `"probe:${name}"` }),
      );
      fill(warnings, warningList(answer.warnings));
      histogram.show(`Passes of ${name}`, answer, (value) =>
        ticks(value, trace.facts().ticks_per_second),
      );
      table.show(probeColumns(probes), probes);
    },
    commands: (selection) => [{ words: ["probes"], options: selection.options(EVERY_SOURCE) }],
  };
}
