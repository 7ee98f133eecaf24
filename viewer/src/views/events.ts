import {
  eventAt,
  eventLabel,
  type Field,
  isItem,
  rangeOfEvent,
  type TraceEvent,
} from "../data/items";
import { latest } from "../data/lazy";
import { type CriticalPath, pathOfEvent } from "../data/path";
import type { Trace } from "../data/trace";
import { type Answer, Refusal, type Row } from "../engine/answer";
import { named, type Option } from "../engine/engine";
import { Listing } from "../engine/listing";
import { picking, taskOf } from "../picks";
import { EVERY_SOURCE, type Selection } from "../selection";
import { type Changes, state } from "../state";
import { durationOfEvent } from "../timeline/hits";
import { marking, showingPath } from "../timeline/marks";
import { type Column, numberColumn, textColumn } from "../ui/columns";
import { chip, facts, lack, panel, warningList } from "../ui/controls";
import { button, type Child, fill, h, keepingFocus, link } from "../ui/dom";
import { count, duration } from "../ui/format";
import { DataTable } from "../ui/table";
import { moment } from "../ui/time";
import { choosesRow, HistogramPanel, stackList } from "./details";
import {
  chosenKeys,
  groupColumns,
  groupControls,
  groupOptions,
  MAX_GROUPS,
  membersOf,
} from "./event_groups";
import { type Kind, kindColumns, nameOfKind, unstoppedWarning } from "./event_kinds";
import { sentencesOf } from "./path";
import { fixedView, type View } from "./view";

/** Searches that were kept, so that another can be typed. */
function keptSearches(): string[] {
  return new URLSearchParams(state.get("where")).getAll("s");
}

function keeping(searches: string[]): Changes {
  return { where: String(new URLSearchParams([...new Set(searches)].map((text) => ["s", text]))) };
}

/** What the searches mean, as options of `kerntide events`. */
function searchOptions(trace: Trace): Option[] {
  return [...keptSearches(), state.get("search")].flatMap((text) =>
    trace
      .ask("search", named([text]))
      .rows<{ option: string; value: string }>("options")
      .map(({ option, value }): Option => [option, value]),
  );
}

function kindOption(): Option[] {
  return state.get("row") ? [["event", state.get("row")]] : [];
}

function eventColumns(trace: Trace): Column<TraceEvent>[] {
  const keyed = (key: string, column: Column<TraceEvent>): Column<TraceEvent> => ({
    ...column,
    key,
  });
  const clock = trace.clock();
  return [
    keyed(
      "time_ns",
      numberColumn(
        "Time",
        (event) => event.time_ns,
        (time) => moment(clock, time, 1),
        122,
      ),
    ),
    keyed("cpu", {
      ...numberColumn<TraceEvent>("CPU", (event) => event.cpu, String, 50),
      spare: 1,
    }),
    keyed(
      "thread",
      textColumn("Thread", (event) => trace.threadLabel(event.thread), { width: 140 }),
    ),
    keyed("event", textColumn<TraceEvent>("Event", eventLabel, { width: 128 })),
    keyed("duration_ns", {
      ...numberColumn<TraceEvent>("Duration", (event) => event.duration_ns, duration, 96),
      show: (event) =>
        event.is_unstopped
          ? h("span", { class: "doubtful", title: "It never stopped" }, durationOfEvent(event))
          : durationOfEvent(event),
    }),
    textColumn("Fields", (event) => event.fields, {
      className: "code",
      unsorted: true,
      leastWidth: 320,
    }),
  ];
}

/** A click on a value filters to the events that have it. */
function fieldFact({ field, value, is_array }: Field): [string, Child] {
  const only = keeping([...keptSearches(), `${field}=${value}`]);
  const title = `Only the events with this ${field}`;
  return [
    field,
    is_array ? value : button({ class: "frame-link", title }, value || '""', () => state.set(only)),
  ];
}

function eventDetails(trace: Trace, item: number | null): Child[] {
  const found = isItem(item) ? eventAt(trace, item) : undefined;
  if (!found) return [];
  const { event, fields, frames } = found;
  const within = `"${event.provider}:${event.event}"`;
  return [
    facts([
      ["Event", `${event.provider}:${event.event}`],
      ["Level", event.level],
      [
        "Time",
        link(
          moment(trace.clock(), event.time_ns, 1),
          marking("event", event.item, rangeOfEvent(event)),
        ),
      ],
      ["Thread", trace.threadLabel(event.thread)],
      [
        "Duration",
        event.duration_ns !== null &&
          h(
            "span",
            {},
            `${durationOfEvent(event)} `,
            link("select what is within these", { within, row: "" }),
          ),
      ],
      ...fields.map(fieldFact),
    ]),
    stackList(trace, frames),
  ];
}

function pathDetails(trace: Trace, item: number, path: CriticalPath): Child[] {
  const { event } = eventAt(trace, item) ?? {};
  const onward = event && link("See it on the timeline", showingPath(trace, event));
  return [
    h("h2", {}, h("span", "spread", "Critical path of the chosen event", onward)),
    h("div", "details", ...sentencesOf(path)),
  ];
}

/** Goes from a group to its events, as far as the filters can express the group. */
function showingGroup(trace: Trace, answer: Answer, row: Row): Changes {
  const { conditions, own } = membersOf(answer, row);
  const { event, provider, cpu } = own;
  const keys = (["pid", "tid", "process", "thread"] as const).filter((key) => key in own);
  const pool = "pool" in own && String(own.pool);
  const threads = trace
    .threads()
    .filter(
      (thread) =>
        keys.every((key) => String(thread[key]) === String(own[key])) &&
        (!pool || thread.thread.replace(/\d+/g, "*") === pool),
    );
  return {
    ...keeping([...keptSearches(), ...conditions]),
    ...(event || provider
      ? { row: nameOfKind({ provider: String(provider ?? "*"), event: String(event ?? "*") }) }
      : {}),
    ...(cpu === undefined ? {} : { cpus: String(cpu) }),
    ...(keys.length || pool
      ? picking(
          trace,
          "tids",
          threads.map((thread) => taskOf("tids", thread)),
        )
      : {}),
    by: "",
    sort: "",
  };
}

function searchControls(): Child[] {
  const [kept, search] = [keptSearches(), state.get("search")];
  return [
    state.get("row") && chip(state.get("row"), "Show every kind again", { row: "" }),
    ...kept.map((text) =>
      chip(text, "Let go of this search", keeping(kept.filter((each) => each !== text))),
    ),
    search.trim() &&
      link("Keep this search, and add another", { ...keeping([...kept, search]), search: "" }),
  ];
}

export function eventsView(trace: Trace): View {
  if (!trace.has("events")) {
    return fixedView(
      lack(
        trace,
        "events",
        [
          "For a program's own events, give --provider:",
          "kerntide record --provider NAME -- COMMAND",
        ],
        [
          "For the kernel's, give --trace:",
          "sudo kerntide record --trace file,disk,syscall -- COMMAND",
        ],
      ),
    );
  }
  const columns = eventColumns(trace);
  const toolbar = h("div", "toolbar wraps");
  const notices = h("div", { class: "event-notices", role: "alert" });
  const details = h("div", "details");
  const detailPanel = panel("Chosen event", details);
  const [listHeading, groupHeading] = [h("span", "muted"), h("span", "muted")];
  const histogram = new HistogramPanel();
  let groups: Answer | undefined;
  let isFirstUpdate = true;
  const kindTable = new DataTable<Kind>({
    name: "kinds",
    noun: "events",
    unsearched: true,
    ...choosesRow<Kind>(nameOfKind),
  });
  const eventTable = new DataTable<TraceEvent>({
    name: "events",
    noun: "events",
    followsCursor: true,
    isChosen: ({ item }) => item === state.number("event"),
    choose: ({ item }) => state.adjust({ event: item }),
  });
  const groupTable = new DataTable<Row>({
    name: "groups",
    noun: "events",
    unsearched: true,
    choose: (row) => groups && state.set(showingGroup(trace, groups, row)),
  });
  const listPanel = panel(h("span", {}, "Events ", listHeading), eventTable.element);
  const groupPanel = panel(h("span", {}, "Groups ", groupHeading), groupTable.element);
  const pathPanel = h("section", "panel fixed");
  // An answer is kept while only the chosen row changes.
  const asker = (question: string) => {
    const answerTo = latest((options: string) =>
      trace.ask(question, JSON.parse(options) as Option[]),
    );
    return (options: Option[]): Answer => answerTo(JSON.stringify(options));
  };
  const [kindsOf, spreadOf, groupsOf] = ["event-kinds", "event-spread", "event-groups"].map(asker);

  const pathFor = latest((item: number | null) =>
    isItem(item) && trace.has("wakeups") ? pathOfEvent(trace, item) : undefined,
  );

  function showList(options: Option[]): void {
    const sorted = [
      ["trace", trace.index] as Option,
      ...options,
      ...eventTable.sortOption(columns),
    ];
    const listing = new Listing<TraceEvent>("events", sorted);
    const chosen = state.number("event");
    fill(listHeading, count(listing.length));
    eventTable.showInOrder(columns, listing);
    if (isFirstUpdate && isItem(chosen)) eventTable.revealAt(listing.positionOf(chosen));
  }

  function showGroups(options: Option[]): string[] {
    groups = groupsOf([...options, ...groupOptions(), ["count", MAX_GROUPS]]);
    const rows = groups.rows("groups");
    const omitted = groups.omitted("groups") ? [`The first ${count(rows.length)} are shown`] : [];
    groupHeading.title = [...groups.headlines, ...omitted].join(". ");
    fill(groupHeading, groupHeading.title);
    groupTable.show(groupColumns(groups, rows), rows);
    return groups.warnings;
  }

  /** Returns the kinds whose fields the events can be grouped by. */
  function showAnswers(selection: Selection): Kind[] {
    const found = [...selection.options(EVERY_SOURCE), ...searchOptions(trace)];
    const options = [...found, ...kindOption()];
    const summary = kindsOf(found);
    const kinds = summary.rows<Kind>("events");
    kindTable.show(kindColumns(kinds), kinds);
    const spread = spreadOf(options);
    histogram.show(spread.headlines[0], spread, duration);
    const warnings = chosenKeys().length ? showGroups(options) : [];
    fill(
      notices,
      warningList([...summary.warnings, ...warnings]),
      !chosenKeys().length && unstoppedWarning(summary),
    );
    if (!chosenKeys().length) showList(options);
    const chosen = kinds.filter((kind) => nameOfKind(kind) === state.get("row"));
    return chosen.length ? chosen : kinds;
  }

  /** Clears the rows, so that old ones are not taken for the answer. */
  function showRefusal({ message }: Refusal): void {
    fill(notices, h("ul", "warnings refusal", h("li", {}, message)));
    for (const heading of [listHeading, groupHeading]) fill(heading);
    eventTable.showInOrder(columns, []);
    groupTable.show([], []);
  }

  return {
    element: h(
      "div",
      "view",
      toolbar,
      h(
        "div",
        "grows",
        h(
          "div",
          "split narrow-left",
          h("div", "stack side", panel("Kinds", kindTable.element), histogram.element, detailPanel),
          h("div", "stack", notices, listPanel, groupPanel, pathPanel),
        ),
      ),
    ),
    update(selection) {
      const item = state.number("event");
      const [chosen, path] = [eventDetails(trace, item), pathFor(item)];
      fill(pathPanel, ...(path && isItem(item) ? pathDetails(trace, item, path) : []));
      pathPanel.hidden = !path;
      fill(details, ...chosen);
      detailPanel.hidden = !chosen.length;
      listPanel.hidden = chosenKeys().length > 0;
      groupPanel.hidden = !listPanel.hidden;
      let kinds: Kind[] = [];
      try {
        kinds = showAnswers(selection);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        kinds = kindsOf(selection.options(EVERY_SOURCE)).rows("events");
        kindTable.show(kindColumns(kinds), kinds);
        histogram.show("Durations", undefined, duration);
        showRefusal(error);
      }
      keepingFocus(toolbar, () => fill(toolbar, ...groupControls(kinds), ...searchControls()));
      isFirstUpdate = false;
    },
    commands(selection) {
      const found = [...selection.options(EVERY_SOURCE), ...searchOptions(trace)];
      const path = pathFor(state.number("event"));
      return [
        {
          words: ["events"],
          options: [...found, ...kindOption(), ...(chosenKeys().length ? groupOptions() : [])],
        },
        { words: ["events", "--summary"], options: found },
        ...(path ? [{ words: ["why"], options: path.options }] : []),
      ];
    },
  };
}
