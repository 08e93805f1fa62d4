import { EventEmitter } from "node:events";
import type { Redis } from "ioredis";
import { keys } from "./keys.ts";
import type { Command } from "./script.ts";

/**
 * `ready`: a run can be claimed. `lane:<lane>`: it has a new run, a stop or an ending. `post`: the line has a post.
 * `pushed`: a repository's default branch has moved. `purged`: the operator has purged a repository.
 */
type Topic = "ready" | "post" | "pushed" | "purged" | `lane:${string}`;

export function signalCommand(topic: Topic, detail = ""): Command {
  return ["PUBLISH", keys.signals, `${topic} ${detail}`];
}

export async function signal(redis: Redis, topic: Topic, detail = ""): Promise<void> {
  await redis.publish(keys.signals, `${topic} ${detail}`);
}

/** Nudges between processes. One can be lost, so whoever listens also looks on a timer. */
export class Signals implements Disposable {
  readonly #subscriber: Redis;
  readonly #events = new EventEmitter().setMaxListeners(0);

  private constructor(subscriber: Redis) {
    this.#subscriber = subscriber.on("error", () => {});
    subscriber.on("message", (_, message: string) => {
      const [topic = "", detail] = message.split(" ");
      this.#events.emit(topic, detail);
    });
  }

  static async open(redis: Redis): Promise<Signals> {
    const signals = new Signals(redis.duplicate());
    await signals.#subscriber.subscribe(keys.signals);
    return signals;
  }

  on(topic: Topic, listener: (detail: string) => void): Disposable {
    this.#events.on(topic, listener);
    return { [Symbol.dispose]: () => void this.#events.off(topic, listener) };
  }

  [Symbol.dispose](): void {
    this.#subscriber.disconnect();
  }
}
