// The search box. Each search is a step that Back undoes, however many keys it took.
import { state } from "../state";
import { h } from "../ui/dom";

// Searching millions of events takes longer than typing a letter.
const SLOW_DRAW_MS = 60;
const TYPING_PAUSE_MS = 250;

export class SearchBox {
  readonly element = h("input", { type: "search", spellcheck: "false", "aria-label": "Search" });
  /** How long the page last took to draw. */
  drawMs = 0;
  private typing = 0;
  private isEditing = false;

  /** `leave` gives the focus to the view. */
  constructor(leave: () => void) {
    this.element.addEventListener("input", () => {
      clearTimeout(this.typing);
      if (this.drawMs < SLOW_DRAW_MS) this.apply();
      else this.typing = setTimeout(() => this.apply(), TYPING_PAUSE_MS);
    });
    this.element.addEventListener("keydown", ({ key }) => {
      if (key === "Enter" || (key === "Escape" && !this.element.value)) leave();
    });
    this.element.addEventListener("blur", () => {
      if (this.typing) this.apply();
      this.isEditing = false;
    });
  }

  show(placeholder: string): void {
    this.element.placeholder = placeholder;
    if (this.typing || this.element.value === state.get("search")) return;
    this.element.value = state.get("search");
    this.isEditing = false;
  }

  /** Typing on, or deleting one character, continues the same search and adds no history step. */
  private apply(): void {
    clearTimeout(this.typing);
    this.typing = 0;
    const [before, search] = [state.get("search"), this.element.value];
    const isShortened = search !== "" && before.length - search.length === 1;
    const goesOn = this.isEditing && (search.length > before.length || isShortened);
    this.isEditing = true;
    if (goesOn) state.adjust({ search });
    else state.set({ search });
  }
}
