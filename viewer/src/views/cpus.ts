// The overview's table of how each CPU spent the selected time.
import { numberIn, type Row } from "../engine/answer";
import { addsToPicks, toggleCpu } from "../picks";
import { ONE_SOURCE, type Selection } from "../selection";
import { state } from "../state";
import { type Column, numberColumn, textColumn } from "../ui/columns";
import { panel, stackedBar } from "../ui/controls";
import { fill, h } from "../ui/dom";
import { percent } from "../ui/format";
import { DataTable } from "../ui/table";
import type { Figures } from "./sample_table";
import type { Command, Part } from "./view";

/** In percent of the time, by the colour that each part is drawn in. */
type CpuUse = Record<"cpu" | "user" | "kernel" | "irq" | "softirq", number>;

/** The kernel's CPU accounting cannot be filtered by thread or mode. */
function isAccounted(selection: Selection): boolean {
  return selection.trace.facts().has_cpu_account && !selection.narrows("tasks", "mode");
}

function isSampled({ source, trace }: Selection): boolean {
  return trace.has("samples") && !!source?.is_timer && source.name !== "blocked";
}

function accountedUse(row: Row): CpuUse {
  const [user, kernel, irq, softirq] = ["user", "kernel", "interrupt", "softirq"].map(
    (name) => numberIn(row, `${name}_percent`) ?? 0,
  );
  return { cpu: Number(row.cpu), user, kernel, irq, softirq };
}

function sampledUses(selection: Selection): CpuUse[] {
  const [length] = selection.ask("selection", ONE_SOURCE).numbers("selection", "length_ns");
  const uses: CpuUse[] = [];
  for (const row of selection
    .ask("report", ONE_SOURCE, [["by", "cpu,mode"]])
    .rows<Figures>("samples")) {
    if (row.cpu === null) continue;
    const cpu = Number(row.cpu);
    uses[cpu] ??= { cpu, user: 0, kernel: 0, irq: 0, softirq: 0 };
    if (row.mode === "user" || row.mode === "kernel")
      uses[cpu][row.mode] = (100 * row.value) / length;
  }
  return uses.filter(Boolean);
}

function cpuColumns(hasInterrupts: boolean): Column<CpuUse>[] {
  const share = (title: string, part: keyof CpuUse): Column<CpuUse> =>
    numberColumn(
      title,
      (use) => use[part],
      (shown) => percent(shown / 100),
      68,
    );
  const parts = ["user", "kernel", "irq", "softirq"] as const;
  return [
    numberColumn("CPU", (use) => use.cpu, String, 52),
    textColumn("Busy", () => null, {
      unsorted: true,
      leastWidth: 100,
      show: (use) => stackedBar(parts.map((part) => [part, use[part] / 100])),
    }),
    share("User", "user"),
    share("Kernel", "kernel"),
    ...(hasInterrupts ? [share("IRQ", "irq"), share("Softirq", "softirq")] : []),
  ];
}

export function cpuCommand(selection: Selection): Command[] {
  const words = isAccounted(selection) ? ["report", "--system"] : ["report", "--by", "cpu,mode"];
  const isShown = isAccounted(selection) || isSampled(selection);
  return isShown ? [{ words, options: selection.options(ONE_SOURCE) }] : [];
}

export function cpuPanel(): Part {
  const table = new DataTable<CpuUse>({
    name: "cpus",
    noun: "CPUs",
    unsearched: true,
    isChosen: ({ cpu }) => state.list("cpus").includes(cpu),
    choose: ({ cpu }, event) => toggleCpu(cpu, addsToPicks(event)),
  });
  const origin = h("span", "muted");
  const element = panel(h("span", {}, "CPUs ", origin), table.element);
  return {
    element,
    update(selection) {
      const accounted = isAccounted(selection);
      const uses = accounted
        ? selection
            .ask("cpus", ONE_SOURCE)
            .rows("cpus")
            .filter(({ cpu }) => cpu !== null)
            .map(accountedUse)
        : isSampled(selection)
          ? sampledUses(selection)
          : [];
      element.hidden = !uses.length;
      fill(origin, accounted ? "by the kernel's account" : "by the samples");
      table.show(cpuColumns(accounted), uses);
    },
  };
}
