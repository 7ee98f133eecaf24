// The processes, threads and CPUs that the user has picked.
//
// An exec renames a process and its thread, and keeps their ids. The state holds the ids, and
// `programs` holds the picked names for ids that had several.
import { latest, memoized } from "./data/lazy";
import type { Thread, Trace } from "./data/trace";
import type { Option } from "./engine/engine";
import { type Changes, state } from "./state";

// The kernel gives this id to the last moments of a task that has ended. --tid does not take it.
const ENDED = 2 ** 32 - 1;

export type TaskKey = "pids" | "tids";

/** A task without a name means every program that had the id. */
export interface Task {
  id: number;
  name?: string;
}

export function taskOf(key: TaskKey, thread: Partial<Thread>): Task {
  return key === "pids"
    ? { id: thread.pid ?? 0, name: thread.process }
    : { id: thread.tid ?? 0, name: thread.thread };
}

/** Indexed by id, as a process may have tens of thousands of threads, all of them picked. */
class TaskSet {
  private readonly names = new Map<number, Set<string | undefined>>();

  constructor(tasks: Task[]) {
    for (const { id, name } of tasks)
      this.names.set(id, (this.names.get(id) ?? new Set()).add(name));
  }

  get ids(): number[] {
    return [...this.names.keys()];
  }

  withId(id: number): Task[] {
    return Array.from(this.names.get(id) ?? [], (name) => ({ id, name }));
  }

  overlaps({ id, name }: Task): boolean {
    const names = this.names.get(id);
    return !!names && (name === undefined || names.has(undefined) || names.has(name));
  }
}

const tasksOf = memoized((trace: Trace) =>
  memoized((key: TaskKey) => new TaskSet(trace.threads().map((thread) => taskOf(key, thread)))),
);

export function pickedTasks(key: TaskKey): Task[] {
  const programs = new TaskSet(
    Array.from(new URLSearchParams(state.get("programs")), ([id, name]) => ({
      id: Number(id),
      name,
    })),
  );
  return state
    .list(key)
    .flatMap((id) => (programs.overlaps({ id }) ? programs.withId(id) : [{ id }]));
}

const pickedSet = memoized((key: TaskKey) =>
  latest((_ids: string, _programs: string) => new TaskSet(pickedTasks(key))),
);

export function isPicked(key: TaskKey, task: Task): boolean {
  return pickedSet(key)(state.get(key), state.get("programs")).overlaps(task);
}

/** Picks only these tasks. A name is kept only if it excludes another program with the same id. */
export function picking(trace: Trace, key: TaskKey, tasks: Task[]): Changes {
  const picked = new TaskSet(tasks);
  const isAll = (id: number): boolean =>
    tasksOf(trace)(key)
      .withId(id)
      .every((task) => picked.overlaps(task));
  const programs = picked.ids
    .flatMap((id) => (id && !isAll(id) ? picked.withId(id) : []))
    .flatMap(({ id, name }) => (name ? [[String(id), name]] : []));
  return {
    pids: "",
    tids: "",
    [key]: picked.ids.join("."),
    programs: String(new URLSearchParams(programs)),
  };
}

function threadsOf(trace: Trace, processes: Task[]): Task[] {
  const wanted = new TaskSet(processes);
  return trace
    .threads()
    .filter((thread) => wanted.overlaps(taskOf("pids", thread)))
    .map((thread) => taskOf("tids", thread));
}

export function addsToPicks(event: MouseEvent | KeyboardEvent): boolean {
  return event.ctrlKey || event.metaKey;
}

/**
 * Picks the tasks alone, or with `adds` beside the others. Picking them again unpicks them. A
 * filter has either processes or threads, so a mixture becomes threads.
 */
export function toggleTasks(trace: Trace, key: TaskKey, tasks: Task[], adds: boolean): void {
  const isMixed = adds && state.get(key === "pids" ? "tids" : "pids") !== "";
  const own = isMixed && key === "pids" ? threadsOf(trace, tasks) : tasks;
  const ownKey = isMixed ? "tids" : key;
  const before =
    isMixed && key === "tids" ? threadsOf(trace, pickedTasks("pids")) : pickedTasks(ownKey);
  const picked = before.flatMap((task) =>
    task.name ? [task] : tasksOf(trace)(ownKey).withId(task.id),
  );
  const [ownSet, beforeSet] = [new TaskSet(own), new TaskSet(picked)];
  const others = picked.filter((task) => !ownSet.overlaps(task));
  const werePicked = own.every((task) => beforeSet.overlaps(task)) && (adds || !others.length);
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
    const hasNames = tasks.some(({ id, name }) => name || id === ENDED);
    const option = { pids: ["pid", "process"], tids: ["tid", "thread"] }[key][Number(hasNames)];
    // A comma would end the name.
    const words = tasks.map(({ id, name }) => (name ? `${name.replaceAll(",", "?")}:${id}` : id));
    return tasks.length ? [[option, words.join(",")]] : [];
  });
}
