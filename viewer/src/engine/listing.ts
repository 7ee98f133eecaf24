// A list that stays in the engine, from which only the visible rows are fetched.
import { ask, type Option } from "./engine";

export class Listing<R> {
  readonly length: number;

  constructor(
    private readonly question: string,
    private readonly options: Option[],
  ) {
    this.length = ask(question, options).numbers("listing", "count")[0];
  }

  slice(first: number, end: number): R[] {
    const part: Option[] = [
      ["first", first],
      ["count", end - first],
    ];
    return ask(this.question, [...this.options, ...part]).rows<R>("rows");
  }

  /** Returns -1 if the item is not in the list. */
  positionOf(item: number): number {
    const answer = ask(this.question, [...this.options, ["item", item]]);
    const [position] = answer.numbers("listing", "position");
    return Number.isNaN(position) ? -1 : position;
  }
}
