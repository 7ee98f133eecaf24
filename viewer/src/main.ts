import { App } from "./app/app";
import { openPage } from "./data/page";
import { state } from "./state";
import { fill, h } from "./ui/dom";
import { applyTheme } from "./ui/theme";
import { firstView } from "./views/list";

const root = document.getElementById("app") as HTMLElement;

function say(title: string, advice: string): void {
  fill(root, h("div", "absence", h("h2", {}, title), h("p", {}, advice)));
}

/** A view that is half drawn must not pass for an answer. */
function giveUp(error: unknown): never {
  say(
    "This page could not be shown",
    `${error}. It may be damaged; reload it, or make it again with kerntide view.`,
  );
  throw error;
}

async function start(): Promise<void> {
  await openPage();
  const app = new App(root);
  const draw = (): void => {
    try {
      app.draw();
    } catch (error) {
      giveUp(error);
    }
  };
  state.start(firstView(), draw);
  app.draw();
}

applyTheme();
say("Loading the trace…", "");
addEventListener("DOMContentLoaded", () => {
  if (!document.getElementById("end")) {
    say(
      "This page is cut short",
      "Part of the file is missing. Copy it again, or make it again with kerntide view.",
    );
    return;
  }
  start().catch(giveUp);
});
