// What the command line says of a trace as a whole.
import type { Incident, Trace } from "../data/trace";
import { numberIn, textIn } from "../engine/answer";
import { numberColumn, textColumn } from "../ui/columns";
import { facts, panel, warningList } from "../ui/controls";
import { h } from "../ui/dom";
import { counted, duration, percent } from "../ui/format";
import { DataTable } from "../ui/table";
import { moment } from "../ui/time";
import type { Part } from "./view";

function check(isGood: boolean, words: string): HTMLElement {
  return h("span", isGood ? "check good" : "check doubtful", words);
}

/** If the trace is truncated or damaged, its count of losses may be incomplete. */
function lossChecks(trace: Trace): HTMLElement[] {
  const { summary } = trace;
  const [all, samples] = ["lost", "lost_samples"].map((name) => numberIn(summary, name) ?? 0);
  const counts = [
    samples && counted(samples, "sample"),
    all - samples && counted(all - samples, "event"),
  ];
  const doubts = [
    all > 0 && `${counts.filter(Boolean).join(" and ")} lost`,
    !all &&
      trace.incidents().some(({ row }) => /\blost\b/.test(textIn(row, "incident"))) &&
      "Some details were lost",
    trace.isDamaged && "Parts could not be read",
  ].flatMap((doubt) => (doubt ? [check(false, doubt)] : []));
  return doubts.length || !summary.finished ? doubts : [check(true, "Nothing was lost")];
}

function checks(trace: Trace): HTMLElement[] {
  const { summary } = trace;
  const figure = (name: string): number => numberIn(summary, name) ?? 0;
  const modules = trace.accounts.tables.modules ?? [];
  const unnamed = modules.reduce((total, row) => total + (numberIn(row, "unnamed") ?? 0), 0);
  const [samples, truncated] = ["samples", "truncated_stacks"].map(figure);
  const [sampled, cpu] = [figure("sampled_ms"), figure("cpu_ms")];
  const ofSamples = [
    check(
      !truncated,
      truncated
        ? `${counted(truncated, "stack")} truncated, ${percent(truncated / samples)}`
        : "Every stack is whole",
    ),
    check(
      !unnamed,
      unnamed
        ? `${counted(unnamed, "sample")} without a symbol, ${percent(unnamed / samples)}`
        : "Every sample has a name",
    ),
    ...(sampled && cpu
      ? [
          h(
            "span",
            "muted",
            `Samples cover ${duration(1e6 * sampled)} of ${duration(1e6 * cpu)} CPU time`,
          ),
        ]
      : []),
  ];
  return [
    check(
      summary.finished === true,
      summary.finished ? "The recording is complete" : "The recording was cut short",
    ),
    ...lossChecks(trace),
    ...(samples ? ofSamples : []),
  ];
}

export function trustPanel(trace: Trace): Part {
  const incidents = trace.incidents();
  const table = new DataTable<Incident>({ name: "incidents", noun: "incidents", unsearched: true });
  const show = (): void =>
    table.show(
      [
        numberColumn(
          "Time",
          ({ start }) => start,
          (time) => moment(trace.clock(), time),
          150,
        ),
        numberColumn("Length", ({ start, end }) => end - start || null, duration),
        numberColumn("Count", ({ row }) => numberIn(row, "count") || null),
        textColumn("Incident", ({ row }) => textIn(row, "incident"), { width: 170 }),
        textColumn("Detail", ({ row }) => textIn(row, "text")),
      ],
      incidents,
    );
  const details = h(
    "details",
    {},
    h("summary", {}, `${counted(incidents.length, "incident")}, by time`),
    table.element,
  );
  details.addEventListener("toggle", show);
  const part = trace.filter
    ? [`this page holds only the part of the trace that ${trace.filter} chose`]
    : [];
  const scope = h("span", "muted", "Ignoring the selection:");
  return {
    element: h(
      "section",
      { class: "panel trust", "aria-label": "How far it can be trusted" },
      h("div", "checks", scope, ...checks(trace)),
      warningList([...part, ...trace.accounts.warnings]),
      incidents.length > 0 && details,
    ),
    update(selection) {
      scope.hidden = !selection.isNarrowed;
      show();
    },
  };
}

export function recordingPanel(trace: Trace): HTMLElement {
  const { summary } = trace;
  const fact = (name: string): string => textIn(summary, name);
  return panel(
    "Recording",
    facts([
      ["File", trace.name],
      ["Started", fact("started").replace("T", " ").replace("Z", " UTC")],
      ["Ended by", fact("ended_by")],
      ["Command", fact("command_ended")],
      [
        "Processor",
        [fact("cpu_model"), fact("cpus") && counted(Number(fact("cpus")), "CPU")]
          .filter(Boolean)
          .join(", "),
      ],
      ["Kernel", [fact("kernel"), fact("architecture")].filter(Boolean).join(", ")],
      ["Recorder", fact("recorder")],
    ]),
  );
}
