// The page's side of the worker.

import script from "../../target/worker.js.txt";
import type { Answer, Request } from "./messages.js";

/** How long a request that is no longer wanted may keep a newer one waiting. */
const PATIENCE_MS = 1500;

/** A page that is opened from a disk may start a worker only from a blob. */
const SCRIPT_URL = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));

/** Runs one request at a time, and answers only the newest. */
export class Background {
  #worker = this.#start();
  #isBusy = false;
  #waiting: Request | undefined;
  #restartTimer: number | undefined;

  constructor(private readonly onAnswer: (answer: Answer) => void) {}

  ask(request: Request): void {
    this.#waiting = request;
    if (this.#isBusy) {
      this.#restartTimer ??= setTimeout(() => this.#restart(), PATIENCE_MS);
    } else {
      this.#sendWaiting();
    }
  }

  #start(): Worker {
    const worker = new Worker(SCRIPT_URL);
    worker.onmessage = ({ data }: MessageEvent<Answer>) => {
      this.#isBusy = false;
      if (this.#waiting) {
        this.#sendWaiting();
      } else {
        this.onAnswer(data);
      }
    };
    return worker;
  }

  #restart(): void {
    this.#worker.terminate();
    this.#worker = this.#start();
    this.#sendWaiting();
  }

  #sendWaiting(): void {
    clearTimeout(this.#restartTimer);
    this.#restartTimer = undefined;
    this.#worker.postMessage(this.#waiting);
    this.#waiting = undefined;
    this.#isBusy = true;
  }
}
