// A list that stays in the engine, which gives the rows in sight.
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

  /** -1 if it is not in the list. */
  positionOf(item: number): number {
    const answer = ask(this.question, [...this.options, ["item", item]]);
    const [position] = answer.numbers("listing", "position");
    return Number.isNaN(position) ? -1 : position;
  }
}
