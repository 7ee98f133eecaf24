// The frame around the views. Whatever changes, `draw` brings the page into line with the state.
import { latest } from "../data/lazy";
import { type Trace, traces } from "../data/trace";
import { Refusal } from "../engine/answer";
import { ONE_SOURCE, Selection } from "../selection";
import { type Changes, NO_FOCUS, NO_SELECTION, state } from "../state";
import { Strip } from "../timeline/strip";
import { warningList } from "../ui/controls";
import { button, type Child, fill, h, keepingFocus, link, onKeys } from "../ui/dom";
import { counted } from "../ui/format";
import { copyWholeNames } from "../ui/names";
import { applyTheme, isDark, systemIsDark } from "../ui/theme";
import { hideTip, tooltip } from "../ui/tooltip";
import { type Entry, VIEWS } from "../views/list";
import type { View } from "../views/view";
import { commandLines } from "./command_bar";
import { comparisonScope, filterControls } from "./filters";
import { helpDialog } from "./help";
import { openPicker, picker } from "./picker";
import { SearchBox } from "./search_box";

function visit({ name }: Entry): Changes {
  const leavesStacks = name === "compare" || state.get("view") === "compare";
  return { view: name, row: "", sort: "", ...(leavesStacks ? NO_FOCUS : {}) };
}

function toggleCommands(): void {
  state.adjust({ command: state.get("command") ? "" : 1 });
}

function toggleTheme(): void {
  state.adjust({ theme: isDark() ? "light" : "dark" });
}

function clearSomething(): void {
  if (state.get("search")) state.set({ search: "" });
  else if (/^(flame|compare)$/.test(state.get("view")) && state.get("zoom"))
    state.set({ zoom: "" });
  else if (state.get("view") === "timeline" && state.get("mark")) state.set({ mark: "" });
  else state.set(NO_SELECTION);
}

function tabsFor(trace: Trace, current: Entry): Child[] {
  const offered = VIEWS.filter(
    (entry) => !entry.isOptional || entry === current || entry.hasData(trace),
  );
  return offered.map((entry) => {
    const tab = link(entry.title, visit(entry));
    tab.title = `${entry.title} (${entry.key.toUpperCase()})`;
    tab.classList.toggle("without-data", !entry.hasData(trace));
    if (entry === current) tab.setAttribute("aria-current", "page");
    return tab;
  });
}

/** The command line's error message, for a selection that the engine refuses. */
function refusalOf({ message }: Refusal): HTMLElement {
  return h(
    "div",
    { class: "absence", role: "alert" },
    h("h2", {}, "This selection cannot be shown"),
    h("p", "refusal", message),
    h("p", {}, link("Clear the selection", NO_SELECTION)),
  );
}

/** The selection's headlines and warnings, such as how many activities it keeps. */
function noticesOf(selection: Selection): Child[] {
  if (!selection.narrows("within", "tasks", "cpus")) return [];
  const { headlines, warnings } = selection.ask("selection", ONE_SOURCE);
  return [...headlines.map((line) => h("p", "muted", line)), warningList(warnings)];
}

export class App {
  private readonly tabs = h("nav", { class: "tabs", "aria-label": "Views" });
  private readonly filters = h("div", "filters");
  private readonly within = h("input", {
    type: "text",
    class: "within",
    spellcheck: "false",
    placeholder: "Within: Request > 10ms",
    "aria-label": "Within",
    title:
      "As --within: only what threads did during these activities or probe passes, or the slow ones",
  });
  private readonly search = new SearchBox(() => this.focusView());
  private readonly commandButton = button(
    { title: "The command line that gives these figures (L)" },
    "Command",
    toggleCommands,
  );
  private readonly strip = new Strip();
  private readonly notices = h("div", "notices");
  private readonly commands = h("div", "commands");
  private readonly main = h("main", { tabindex: -1 });
  private readonly help = helpDialog();
  private readonly viewOf = latest((entry: Entry, trace: Trace) => entry.make(trace));
  private readonly selectionOf = latest((trace: Trace, _key: string) => new Selection(trace));
  private readonly noticesOf = latest(noticesOf);

  constructor(root: HTMLElement) {
    fill(
      root,
      h(
        "header",
        {},
        h("span", "brand", "kerntide"),
        this.tabs,
        h("span", "spacer"),
        button(
          { class: "icon theme", title: "Light or dark (T)", "aria-label": "Light or dark" },
          "",
          toggleTheme,
        ),
        button({ class: "icon", title: "Keys (?)", "aria-label": "Keys" }, "?", () =>
          this.help.showModal(),
        ),
      ),
      h(
        "div",
        "filter-bar",
        this.filters,
        this.within,
        this.search.element,
        h("div", "segmented", this.commandButton),
      ),
      this.strip.element,
      this.notices,
      this.commands,
      this.main,
      this.help,
      picker.element,
      tooltip,
    );
    this.within.addEventListener("change", () => state.set({ within: this.within.value }));
    this.within.addEventListener("keydown", ({ key }) => key === "Escape" && this.focusView());
    onKeys(document.body, {
      ...Object.fromEntries(VIEWS.map((entry) => [entry.key, () => state.set(visit(entry))])),
      "/": () => this.search.element.select(),
      "?": () => this.help.showModal(),
      p: openPicker,
      l: toggleCommands,
      t: toggleTheme,
      Escape: clearSomething,
    });
    document.addEventListener("copy", copyWholeNames);
    addEventListener("resize", () => this.draw());
    systemIsDark.addEventListener("change", () => this.draw());
  }

  draw(): void {
    const start = performance.now();
    const entry = VIEWS.find(({ name }) => name === state.get("view")) ?? VIEWS[0];
    const trace = traces()[state.number("trace") ?? 0] ?? traces()[0];
    const selection = this.selectionOf(trace, Selection.key());
    applyTheme();
    hideTip();
    this.drawFrame(entry, selection);
    const view = this.viewOf(entry, trace);
    const isNew = !view.element.isConnected;
    try {
      this.drawView(view, selection, entry.name !== "compare");
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fill(this.notices);
      fill(this.main, refusalOf(error));
    }
    // The redraw may have removed the focused control, so the focus returns to the view.
    const { activeElement } = document;
    const isBusy = picker.element.open || activeElement instanceof HTMLInputElement;
    if (!isBusy && (isNew || activeElement === document.body)) this.focusView();
    this.search.drawMs = performance.now() - start;
  }

  private drawView(view: View, selection: Selection, isOfOneTrace: boolean): void {
    this.drawCommands(view, selection);
    fill(this.notices, ...(isOfOneTrace ? this.noticesOf(selection) : []));
    if (isOfOneTrace) this.strip.show(selection);
    if (!view.element.isConnected) fill(this.main, view.element);
    view.update(selection);
  }

  private drawCommands(view: View, selection: Selection): void {
    const isShown = state.get("command") !== "";
    this.commandButton.setAttribute("aria-pressed", String(isShown));
    this.commands.hidden = !isShown;
    try {
      fill(
        this.commands,
        ...(isShown ? commandLines(selection.trace, view.commands(selection)) : []),
      );
    } catch (error) {
      // The view says what is wrong with its search.
      if (!(error instanceof Refusal)) throw error;
      fill(this.commands, ...commandLines(selection.trace, []));
    }
  }

  private drawFrame(entry: Entry, selection: Selection): void {
    const { trace } = selection;
    const isOfOneTrace = entry.name !== "compare";
    const { length: warnings } = trace.accounts.warnings;
    keepingFocus(this.tabs, () => fill(this.tabs, ...tabsFor(trace, entry)));
    keepingFocus(this.filters, () =>
      fill(
        this.filters,
        ...(isOfOneTrace
          ? filterControls(selection, entry.follows(trace))
          : comparisonScope(trace)),
        h("span", "spacer"),
        warnings > 0 &&
          isOfOneTrace &&
          entry !== VIEWS[0] &&
          link(h("span", "check doubtful", counted(warnings, "warning")), visit(VIEWS[0])),
      ),
    );
    this.within.hidden = !isOfOneTrace || !(trace.has("events") || state.get("within"));
    this.showWithin(state.get("within"));
    this.search.show(`Search ${entry.searches}`);
    this.strip.element.hidden = !isOfOneTrace;
    picker.update(selection);
  }

  /** Writes the box only when the state changes, so that a redraw keeps what is being typed. */
  private readonly showWithin = latest((text: string) => {
    this.within.value = text;
  });

  /** Focuses the view, so that its keys work at once. The focus ring waits for a key press. */
  private focusView(): void {
    const options = { preventScroll: true, focusVisible: false };
    const target = [
      ...this.main.querySelectorAll<HTMLElement>(".tall, .grows .table, .overview"),
    ].find(({ offsetParent }) => offsetParent);
    (target ?? this.main).focus(options);
  }
}
