const MASK = "[redacted]";
/** Shorter values are placeholders, such as a local model's key, and masking them would garble ordinary text. */
const SHORTEST = 8;

/** Every secret that this process holds, so that none leaves in a prompt, a post or a log line. */
export class Secrets {
  readonly #values = new Set<string>();

  /** Masks `value` until the result is disposed. */
  add(value: string): Disposable {
    const forms = value.length < SHORTEST ? [] : [value, JSON.stringify(value).slice(1, -1)];
    for (const form of forms) this.#values.add(form);
    return { [Symbol.dispose]: () => forms.forEach((form) => this.#values.delete(form)) };
  }

  redact(text: string): string {
    for (const value of this.#values) text = text.replaceAll(value, MASK);
    return text;
  }

  /** A copy of JSON-like data with every string in it redacted. */
  redactAll<Data>(data: Data): Data {
    const json = JSON.stringify(data, (_, value: unknown) =>
      typeof value === "string" ? this.redact(value) : value,
    );
    return JSON.parse(json) as Data;
  }
}
