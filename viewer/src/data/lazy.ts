/** A value that is worked out when it is first asked for. */
export function lazy<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

/** A value for each key, computed on first use. */
export function memoized<K, T>(make: (key: K) => T): (key: K) => T {
  const made = new Map<K, T>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key) as T;
  };
}

/** Calls `make` again only when its arguments have changed. */
export function latest<A extends unknown[], T>(make: (...inputs: A) => T): (...inputs: A) => T {
  let last: { inputs: A; value: T } | undefined;
  return (...inputs) => {
    if (!last || last.inputs.some((input, index) => input !== inputs[index])) {
      last = { inputs, value: make(...inputs) };
    }
    return last.value;
  };
}
