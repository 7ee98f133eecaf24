// The contended locks, and for the chosen one, its waiters, its holders and what those did.
import { latest } from "../data/lazy";
import type { Doing } from "../data/path";
import type { Trace } from "../data/trace";
import type { Aspect, Selection } from "../selection";
import { state } from "../state";
import { type Column, longest, numberColumn, searched, textColumn } from "../ui/columns";
import { lack, panel, warningList } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { count, duration, hashOf } from "../ui/format";
import { DataTable } from "../ui/table";
import { stackOfNames } from "./details";
import { doingColumns, fineMs } from "./path";
import { fixedView, type View } from "./view";

export const LOCK_ASPECTS: Aspect[] = ["range", "within", "tasks"];

/** These three types are the rows of `kerntide locks`. A holder has no count or longest wait. */
type Waited = {
  lock: string;
  lock_number: number;
  wait_ms: number;
  count?: number;
  max_ms?: number;
};
type Lock = Waited &
  Record<"kind" | "waiter_function" | "holder" | "holder_function", string | null> & {
    pid: number | null;
  };
type Party = Waited & Record<"function" | "callers" | "stack", string | null> & { thread: string };
type Holding = Doing & { ms: number; lock_number: number };

function timeColumn<T>(title: string, ms: (row: T) => number, rows: T[]): Column<T> {
  const most = longest(rows, ms);
  return { ...numberColumn(title, ms, fineMs, 84), bar: (row) => ms(row) / most || 0 };
}

function waitColumns<T extends Waited>(rows: T[]): Column<T>[] {
  return [
    timeColumn<T>("Wait ms", (row) => row.wait_ms, rows),
    numberColumn("Count", (row) => row.count ?? null, count, 76),
    { ...numberColumn<T>("Longest", (row) => 1e6 * (row.max_ms ?? 0), duration, 80), spare: 2 },
  ];
}

function lockColumns(locks: Lock[]): Column<Lock>[] {
  return [
    ...waitColumns(locks),
    textColumn("Lock", (row) => row.lock, { leastWidth: 200 }),
    textColumn("Kind", (row) => row.kind, { width: 124, spare: 3 }),
    textColumn("Waited for in", (row) => row.waiter_function, { nameMargin: 0 }),
    textColumn("Holder", (row) => row.holder, { leastWidth: 90 }),
    textColumn("Released in", (row) => row.holder_function, { nameMargin: 0, spare: 1 }),
  ];
}

const PARTY_COLUMNS: Column<Party>[] = [
  textColumn("Thread", (row) => row.thread, { leastWidth: 80 }),
  textColumn("Function", (row) => row.function, { leastWidth: 110, nameMargin: 0 }),
  textColumn("Callers", (row) => row.callers, { spare: 1 }),
];

const idOfLock = ({ lock, pid }: Lock): string => String(hashOf(`${lock} ${pid}`));
const idOfParty = (party: Party): string =>
  String(hashOf([party.thread, party.function, party.stack].join("\0")));

function tablesIn(selection: Selection) {
  const answer = selection.ask("locks", LOCK_ASPECTS);
  return {
    answer,
    locks: answer.rows<Lock>("locks"),
    waiters: answer.rows<Party>("waiters"),
    holders: answer.rows<Party>("holders"),
    holding: answer.rows<Holding>("holding"),
  };
}

/** The waiters or the holders of one lock, above the stack of the one that is chosen. */
class PartyPanel {
  private readonly table: DataTable<Party>;
  private readonly stack = h("div", "details lock-stack");
  private chosen: Party | undefined;
  readonly element: HTMLElement;

  constructor(
    private readonly name: "waiters" | "holders",
    title: string,
    whenEmpty: string,
  ) {
    this.table = new DataTable<Party>({
      name,
      noun: name,
      unsearched: true,
      whenEmpty,
      followsCursor: true,
      isChosen: (party) => party === this.chosen,
      choose: (party) => state.adjust({ [name]: idOfParty(party) }),
    });
    this.element = panel(title, this.table.element, this.stack);
  }

  show(parties: Party[]): void {
    this.chosen = parties.find((party) => idOfParty(party) === state.get(this.name)) ?? parties[0];
    const figures = waitColumns(parties).slice(0, this.name === "waiters" ? undefined : 1);
    this.table.show([...figures, ...PARTY_COLUMNS], parties);
    this.stack.hidden = !this.chosen?.stack;
    const names = this.chosen?.stack?.split(";").reverse() ?? [];
    const list = stackOfNames(names);
    fill(this.stack, list);
    // Scroll past the kernel's frames. A function that unlocks by a tail call is not in the stack,
    // so its caller is looked for too.
    const own = [this.chosen?.function, this.chosen?.callers?.split(" < ")[0]];
    const index = names.findIndex((name) => own.includes(name));
    const first = list.children[index - 1] as HTMLElement | undefined;
    this.stack.scrollTop = first?.offsetTop ?? 0;
  }
}

export function locksView(trace: Trace): View {
  if (!trace.has("lock_waits")) {
    return fixedView(
      lack(trace, "context switches", [
        "To see which locks threads wait for and who holds them, give --profile why:",
        "sudo kerntide record --profile why -- COMMAND",
      ]),
    );
  }
  let chosen: Lock | undefined;
  const lockTable = new DataTable<Lock>({
    name: "locks",
    noun: "contended locks",
    followsCursor: true,
    isChosen: ({ lock_number }) => lock_number === chosen?.lock_number,
    choose: (lock) => state.set({ row: idOfLock(lock), waiters: "", holders: "" }),
  });
  const waiters = new PartyPanel("waiters", "Waiters", "");
  const holders = new PartyPanel("holders", "Holders, where they released it", "None is known.");
  const holdingTable = new DataTable<Holding>({
    name: "holding",
    noun: "holders",
    unsearched: true,
    whenEmpty: "No holder is known.",
  });
  const [heading, notices] = [h("span", "muted"), h("div", "event-notices")];
  const lockPanel = panel(h("span", {}, "Locks ", heading), lockTable.element);
  const holdingPanel = panel("What holders did while others waited", holdingTable.element);
  const parties = h("div", "split keeps-columns", waiters.element, holders.element);
  for (const each of [lockPanel, holdingPanel]) each.classList.add("short");
  const tablesFor = latest(tablesIn);
  const body: Child[] = [notices, lockPanel, parties, holdingPanel];
  return {
    element: h("div", "view", h("div", "grows", h("div", "stack locks", ...body))),
    update(selection) {
      const { answer, locks, ...details } = tablesFor(selection);
      const columns = lockColumns(locks);
      const found = searched(locks, columns, state.get("search"));
      chosen = found.find((lock) => idOfLock(lock) === state.get("row")) ?? found[0];
      const isOwn = (row: Party | Holding): boolean => row.lock_number === chosen?.lock_number;
      heading.title = answer.headlines.join(" ");
      fill(heading, heading.title);
      fill(notices, warningList(answer.warnings));
      parties.hidden = holdingPanel.hidden = !chosen;
      lockTable.show(columns, locks);
      const holding = details.holding.filter(isOwn);
      holdingTable.show(
        [timeColumn("ms", (row) => row.ms, holding), ...doingColumns<Holding>()],
        holding,
      );
      waiters.show(details.waiters.filter(isOwn));
      holders.show(details.holders.filter(isOwn));
    },
    commands: (selection) => [
      { words: ["locks", "--stacks"], options: selection.options(LOCK_ASPECTS) },
    ],
  };
}
