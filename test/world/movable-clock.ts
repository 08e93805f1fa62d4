/** The real time, which a test can also move forward. */
export class MovableClock {
  #ahead = 0;
  #timers = new Set<{ rearm(): void }>();

  now() {
    return Date.now() + this.#ahead;
  }

  after(ms, fire) {
    const due = this.now() + ms;
    let timeout;
    const timer = {
      rearm: () => {
        clearTimeout(timeout);
        // Timers that are all overdue still fire in their order.
        timeout = setTimeout(
          () => (this.#timers.delete(timer), fire()),
          Math.max(0, due - this.now()),
        ).unref();
      },
      due,
    };
    this.#timers.add(timer);
    timer.rearm();
    return { [Symbol.dispose]: () => (clearTimeout(timeout), void this.#timers.delete(timer)) };
  }

  advance(ms) {
    this.#ahead += ms;
    for (const timer of [...this.#timers].toSorted((a, b) => a.due - b.due)) timer.rearm();
  }
}
