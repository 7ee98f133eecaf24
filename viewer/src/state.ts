// All that the user has chosen. It is kept in the URL's fragment, so that a link or a reload shows
// the same thing, and Back undoes a step.

const DEFAULTS = {
  view: "overview",
  trace: "",
  theme: "",
  // The current view's search, and the other views' searches.
  search: "",
  searches: "",
  sort: "",
  command: "",
  // The selection. Times are nanoseconds.
  from: "",
  to: "",
  within: "",
  pids: "",
  tids: "",
  programs: "",
  cpus: "",
  mode: "",
  source: "",
  // The drill-down.
  module: "",
  function: "",
  line: "",
  perCpu: "",
  inclusive: "",
  // The flame graph and the call tree.
  weight: "cpu",
  stacks: "",
  direction: "down",
  focus: "",
  focusModule: "",
  zoom: "",
  // The timeline.
  left: "",
  right: "",
  toggled: "",
  mark: "",
  // The critical path: "on", "off", or else shown for whatever is chosen.
  why: "",
  // The processes: only those on the command's critical path.
  critical: "",
  // The events: conditions that were kept, and what they are grouped by.
  where: "",
  by: "",
  value: "",
  // The chosen row of a table, and the runs of a comparison.
  row: "",
  event: "",
  waiters: "",
  holders: "",
  against: "",
};

export type Key = keyof typeof DEFAULTS;
export type Changes = Partial<Record<Key, string | number>>;

const KEYS = Object.keys(DEFAULTS) as Key[];
// Browsers limit how often the address may change.
const QUIET_MS = 150;

let values = { ...DEFAULTS };
let listener = (): void => {};
let pendingWrite = 0;

function readAddress(): void {
  const parameters = new URLSearchParams(location.hash.slice(1));
  values = { ...DEFAULTS };
  for (const key of KEYS) values[key] = parameters.get(key) ?? DEFAULTS[key];
}

/** Each view keeps its own search, which it has again when the user comes back. */
function valuesAfter(changes: Changes): typeof DEFAULTS {
  const after = { ...values };
  if (changes.view !== undefined && changes.view !== values.view) {
    const searches = new URLSearchParams(values.searches);
    if (values.search) searches.set(values.view, values.search);
    after.search = searches.get(String(changes.view)) ?? "";
    searches.delete(String(changes.view));
    after.searches = String(searches);
  }
  for (const key of KEYS) after[key] = String(changes[key] ?? after[key]);
  return after;
}

export function addressWith(changes: Changes): string {
  const after = valuesAfter(changes);
  const changed = KEYS.filter((key) => after[key] !== DEFAULTS[key]);
  return `#${new URLSearchParams(changed.map((key) => [key, after[key]]))}`;
}

function writeAddress(how: "pushState" | "replaceState"): void {
  clearTimeout(pendingWrite);
  pendingWrite = 0;
  try {
    history[how](null, "", addressWith({}));
  } catch {
    // A sandboxed frame, as in a bug tracker's preview, has no history. The page works without.
  }
}

function apply(changes: Changes): boolean {
  const before = addressWith({});
  values = valuesAfter(changes);
  return addressWith({}) !== before;
}

export const state = {
  start(firstView: string, onChange: () => void): void {
    DEFAULTS.view = firstView;
    listener = onChange;
    readAddress();
    addEventListener("hashchange", () => {
      clearTimeout(pendingWrite);
      readAddress();
      listener();
    });
  },

  get(key: Key): string {
    return values[key];
  },

  number(key: Key): number | null {
    return values[key] !== "" && Number.isFinite(Number(values[key])) ? Number(values[key]) : null;
  },

  list(key: Key): number[] {
    return values[key].split(".").filter(Boolean).map(Number).filter(Number.isInteger);
  },

  /** Makes a change as a history step, which Back undoes. */
  set(changes: Changes): void {
    if (pendingWrite) writeAddress("replaceState");
    if (!apply(changes)) return;
    writeAddress("pushState");
    listener();
  },

  /** Makes a small change, such as a typed key or a turn of the wheel, without a history step. */
  adjust(changes: Changes): void {
    if (!apply(changes)) return;
    clearTimeout(pendingWrite);
    pendingWrite = setTimeout(() => writeAddress("replaceState"), QUIET_MS);
    listener();
  },
};

export const NO_TASKS: Changes = { pids: "", tids: "", programs: "" };
export const NO_SELECTION: Changes = {
  ...NO_TASKS,
  from: "",
  to: "",
  within: "",
  cpus: "",
  mode: "",
};
export const NO_FOCUS: Changes = { focus: "", focusModule: "", zoom: "" };

/** A zoom is stored by names, so it survives a change of trace. State stored by number is reset. */
export function choosingTrace(index: number): Changes {
  const numbered = { left: "", right: "", toggled: "", mark: "", event: "", line: "" };
  const module = values.function ? "" : values.module;
  return { ...NO_SELECTION, ...numbered, trace: index, source: "", focusModule: "", module };
}
