// Numbers and names, as people read them.

const formats = [0, 1, 2, 3].map(
  (digits) =>
    new Intl.NumberFormat("en-US", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
    }),
);

export function count(value: number): string {
  return formats[0].format(value);
}

export function fixed(value: number, decimals = 1): string {
  return formats[decimals].format(value);
}

export function percent(share: number): string {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${fixed(100 * share)}%`;
}

export function signedPercent(value: number): string {
  return `${value < 0 ? "−" : "+"}${fixed(Math.abs(value), value < 1000 ? 1 : 0)}%`;
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** Formats a number with about three significant digits. */
export function real(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 0.001)) return value.toExponential(2);
  if (Number.isInteger(value) || size >= 100) return count(value);
  return fixed(value, size >= 10 ? 1 : size >= 1 ? 2 : 3);
}

/** A counter's value, with five digits or more. Only 100 itself reads as 100, as that is a limit. */
export function figure(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e18 || (size > 0 && size < 1e-4)) return value.toExponential(4);
  const digits = Math.max(5, Math.ceil(Math.log10(size)));
  const reachesLimit = (shown: number): boolean =>
    Number.isInteger(Math.log10(shown)) && shown > size * (1 + 1e-12);
  const extra = [0, 2, 4, 8].find((more) => !reachesLimit(Number(size.toPrecision(digits + more))));
  return value.toLocaleString("en-US", {
    maximumSignificantDigits: Math.min(21, digits + (extra ?? 8)),
  });
}

export function compact(value: number): string {
  const rounded = Number(Math.abs(value).toPrecision(3)) || 1;
  const power = Math.min(4, Math.floor(Math.log10(rounded) / 3));
  return power > 0
    ? `${Number((value / 1000 ** power).toPrecision(3))}${"kMGT"[power - 1]}`
    : real(value);
}

export function duration(ns: number): string {
  const [seconds, minutes] = [Math.round(ns / 1e9), Math.round(ns / 60e9)];
  if (minutes >= 60) return `${count(Math.floor(minutes / 60))} h ${minutes % 60} min`;
  if (seconds >= 1000) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(ns || 1) / 3)));
  return `${real(power ? ns / 1000 ** power : Math.round(ns))} ${["ns", "µs", "ms", "s"][power]}`;
}

export function ticks(value: number, perSecond: number): string {
  return perSecond ? duration((1e9 * value) / perSecond) : `${compact(value)} cycles`;
}

export function amount(value: number, unit: string): string {
  return unit === "ns" ? duration(value) : `${count(value)} ${unit}`;
}

/** Spells out the characters that would hide or reorder text. */
export function visible(name: string): string {
  return name.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  });
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** A message of the engine, which is worded to follow "kerntide:". */
export function sentence(message: string): string {
  return `${message.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1))}${/[.?]$/.test(message) ? "" : "."}`;
}

/** Whether a text holds the query, in any letter case. */
export function matcherOf(query: string): (candidate: string | null) => boolean {
  const wanted = query.trim().toLowerCase();
  return (candidate) => (candidate ?? "").toLowerCase().includes(wanted);
}

/** A stable hash of the text. */
export function hashOf(text: string): number {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) >>> 0;
  return hash;
}
