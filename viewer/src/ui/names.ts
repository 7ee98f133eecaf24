// Functions' names, folded by the engine until they fit, as the terminal's are.
import { lazy, memoized } from "../data/lazy";
import { ask, named } from "../engine/engine";
import { button, h } from "./dom";
import { colour } from "./theme";

// A name that matches none of these has nothing to fold, and is only cut.
const FOLDABLE = /[<(]|::|\/.*\./;
const MAX_MEASURED = 400;
const FONT_SIZE = 13;

const ruler = lazy(() => h("canvas").getContext("2d") as CanvasRenderingContext2D);

/** A text's width at a font size of 1. */
const widthOf = memoized((text: string): number => {
  ruler().font = `100px ${colour("font")}`;
  return ruler().measureText(text.slice(0, MAX_MEASURED)).width / 100;
});

function fold(names: string[], characters: number): string[] {
  return ask("fold", [...named(names), ["width", Math.max(1, characters)]]).headlines;
}

/** How many of the name's characters fit in `room`, in units of the font size. */
function charactersIn(name: string, room: number): number {
  return Math.floor((Math.min(name.length, MAX_MEASURED) * room) / widthOf(name));
}

export const foldedAlone = memoized((name: string) =>
  memoized((characters: number) => fold([name], characters)[0]),
);

function needsFolding(name: string, room: number): boolean {
  return FOLDABLE.test(name) && (name.length > MAX_MEASURED || widthOf(name) > room);
}

/** Folds a name to fit in `width` pixels. */
export function fitted(name: string, width: number, fontSize = FONT_SIZE): string {
  const room = width / fontSize;
  if (!needsFolding(name, room)) return name;
  let characters = charactersIn(name, room);
  while (characters > 1 && widthOf(foldedAlone(name)(characters)) > room) characters--;
  return foldedAlone(name)(characters);
}

/** Folds the names of one column together, so that different names still look different. */
export function fittedTogether(names: string[], width: number): (name: string) => string {
  const room = width / FONT_SIZE;
  const long = [...new Set(names.filter((name) => needsFolding(name, room)))];
  let characters = Math.min(MAX_MEASURED, ...long.map((name) => charactersIn(name, room)));
  let folded = long.length ? fold(long, characters) : [];
  while (characters > 1 && folded.some((name) => widthOf(name) > room)) {
    characters -= 2;
    folded = fold(long, characters);
  }
  return (name) => folded[long.indexOf(name)] ?? name;
}

export function copyButton(label: string, text: string): HTMLElement {
  const element = button({ class: "plain-link", title: `Copy ${text}` }, label, async () => {
    try {
      await navigator.clipboard.writeText(text);
      element.replaceChildren("Copied");
    } catch {
      // A page that is served over plain HTTP has no clipboard at all.
      element.replaceChildren("The browser did not allow it");
    }
  });
  return element;
}

/** The name that a view is about: folded, and whole in its tooltip and when it is copied. */
export function nameHeading(name: string, width: number): HTMLElement {
  return h("strong", { title: name, "data-whole": name }, fitted(name, width, FONT_SIZE + 1));
}

/** The part of the folded name in `owner` that is selected. */
function selectedPart(owner: Element, range: Range): string {
  const walker = document.createTreeWalker(owner, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const part = (node.textContent ?? "").slice(
      node === range.startContainer ? range.startOffset : 0,
      node === range.endContainer ? range.endOffset : undefined,
    );
    if (part.includes("…") && range.intersectsNode(node)) return part;
  }
  return "";
}

/** On a copy, replaces each folded name in the selected text with the whole name. */
export function copyWholeNames(event: ClipboardEvent): void {
  const selection = getSelection();
  if (!selection?.rangeCount) return;
  let [done, rest] = ["", String(selection)];
  for (const owner of document.querySelectorAll<HTMLElement>("[data-whole]")) {
    const part = selectedPart(owner, selection.getRangeAt(0));
    const at = part ? rest.indexOf(part) : -1;
    if (at < 0) continue;
    done += rest.slice(0, at) + owner.dataset.whole;
    rest = rest.slice(at + part.length);
  }
  if (!done) return;
  event.clipboardData?.setData("text/plain", done + rest);
  event.preventDefault();
}
