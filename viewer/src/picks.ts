// The processes, threads and CPUs that the user has picked.
//
// An exec gives a process and its thread another name and keeps their ids. The state has the ids,
// and in `programs`, the names that are meant of those ids that had several.
import { memoized } from "./data/lazy";
import type { Thread, Trace } from "./data/trace";
import type { Option } from "./engine/engine";
import { type Changes, state } from "./state";

export type TaskKey = "pids" | "tids";

/** Without a name, it is every program that had the id. */
export interface Task {
  id: number;
  name?: string;
}

export function taskOf(key: TaskKey, thread: Partial<Thread>): Task {
  return key === "pids"
    ? { id: thread.pid ?? 0, name: thread.process }
    : { id: thread.tid ?? 0, name: thread.thread };
}

const namesOf = memoized((trace: Trace) =>
  memoized((key: TaskKey) => {
    const names = new Map<number, Set<string | undefined>>();
    for (const { id, name } of trace.threads().map((thread) => taskOf(key, thread))) {
      names.set(id, (names.get(id) ?? new Set()).add(name));
    }
    return names;
  }),
);

export function pickedTasks(key: TaskKey): Task[] {
  const programs = new URLSearchParams(state.get("programs"));
  return state.list(key).flatMap((id): Task[] => {
    const names = programs.getAll(String(id));
    return names.length ? names.map((name) => ({ id, name })) : [{ id }];
  });
}

function overlap(a: Task, b: Task): boolean {
  return a.id === b.id && (a.name === undefined || b.name === undefined || a.name === b.name);
}

export function isPicked(key: TaskKey, task: Task): boolean {
  return pickedTasks(key).some((picked) => overlap(picked, task));
}

/** These alone. A name is kept only where it says something, and a list of names could hold it. */
export function picking(trace: Trace, key: TaskKey, tasks: Task[]): Changes {
  const programs = new URLSearchParams();
  for (const { id, name } of tasks) {
    const names = namesOf(trace)(key).get(id);
    const isAll = [...(names ?? [])].every((own) =>
      tasks.some((task) => overlap(task, { id, name: own })),
    );
    if (name && id && !isAll && !name.includes(",") && !programs.getAll(String(id)).includes(name))
      programs.append(String(id), name);
  }
  const ids = [...new Set(tasks.map(({ id }) => id))].join(".");
  return { pids: "", tids: "", [key]: ids, programs: String(programs) };
}

function threadsOf(trace: Trace, processes: Task[]): Task[] {
  return trace
    .threads()
    .filter((thread) => processes.some((process) => overlap(process, taskOf("pids", thread))))
    .map((thread) => taskOf("tids", thread));
}

export function addsToPicks(event: MouseEvent | KeyboardEvent): boolean {
  return event.ctrlKey || event.metaKey;
}

/**
 * Picks them alone, or with `adds` beside the others. Picking them again lets them go. A filter has
 * either processes or threads, so a mixture becomes threads.
 */
export function toggleTasks(trace: Trace, key: TaskKey, tasks: Task[], adds: boolean): void {
  const isMixed = adds && state.get(key === "pids" ? "tids" : "pids") !== "";
  const own = isMixed && key === "pids" ? threadsOf(trace, tasks) : tasks;
  const ownKey = isMixed ? "tids" : key;
  const before =
    isMixed && key === "tids" ? threadsOf(trace, pickedTasks("pids")) : pickedTasks(ownKey);
  const picked = before.flatMap(({ id, name }) =>
    name
      ? [{ id, name }]
      : Array.from(namesOf(trace)(ownKey).get(id) ?? [], (each) => ({ id, name: each })),
  );
  const others = picked.filter((task) => !own.some((each) => overlap(each, task)));
  const werePicked =
    own.every((task) => picked.some((each) => overlap(each, task))) && (adds || !others.length);
  state.set(picking(trace, ownKey, [...(adds ? others : []), ...(werePicked ? [] : own)]));
}

export function toggleCpu(cpu: number, adds: boolean): void {
  const picked = state.list("cpus");
  const others = picked.filter((each) => each !== cpu);
  const wasPicked = picked.includes(cpu) && (adds || !others.length);
  state.set({ cpus: [...(adds ? others : []), ...(wasPicked ? [] : [cpu])].join(".") });
}

export function taskOptions(): Option[] {
  return (["pids", "tids"] as const).flatMap((key): Option[] => {
    const tasks = pickedTasks(key);
    const hasNames = tasks.some(({ name }) => name);
    const option = { pids: ["pid", "process"], tids: ["tid", "thread"] }[key][Number(hasNames)];
    const words = tasks.map(({ id, name }) => (name ? `${name}:${id}` : id));
    return tasks.length ? [[option, words.join(",")]] : [];
  });
}
