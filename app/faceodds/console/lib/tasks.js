// Waiting, and taking turns.

export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), milliseconds);
  });
}

/** Each call gives a fresh signal and aborts the last, so that a late reply is never shown. */
export function turns(outer) {
  let current;
  return () => {
    current?.abort();
    current = new AbortController();
    return AbortSignal.any([outer, current.signal]);
  };
}

/** Gives a function that runs tasks, no more than `size` at a time. */
export function lanes(size) {
  const waiting = [];
  let free = size;
  return async (task) => {
    if (free) free--;
    else await new Promise((resolve) => waiting.push(resolve));
    try {
      return await task();
    } finally {
      if (waiting.length) waiting.shift()();
      else free++;
    }
  };
}

/** The task runs at the first call, and again only if it failed. */
export function once(task) {
  let running;
  return () =>
    (running ??= task().catch((error) => {
      running = undefined;
      throw error;
    }));
}
