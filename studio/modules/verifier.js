// The page's side of the worker: starts it on first use, and notices when it is blocked, stuck or dead.
const SILENCE_MS = 30_000;
const PATIENCE_MS = 120_000;

export class WorkerFailure extends Error {}

class Verifier extends EventTarget {
  /** `phase` is idle, loading, ready or failed. */
  state = { phase: "idle" };
  #worker = null;
  #waiting = new Map();
  #lastId = 0;
  #watchdog = 0;

  start() {
    if (this.#worker) return;
    // A worker that is loaded by its address would not be under this page's content policy.
    const source = `import ${JSON.stringify(new URL("worker.js", import.meta.url))};`;
    const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    const worker = new Worker(address, { type: "module", name: address });
    const fail = (cause) => this.#worker === worker && this.#fail(cause);
    worker.onerror = (event) => {
      event.preventDefault();
      fail("the browser blocked it, or one of its files is missing");
    };
    worker.onmessage = ({ data }) => {
      if (data.locked) navigator.locks.request(address, () => fail("the browser ended it"));
      else if (data.fatal) fail(data.fatal);
      else if (this.#worker === worker) this.#receive(data);
    };
    this.#worker = worker;
    this.#set({ phase: "loading", progress: 0 });
  }

  /** `data` is text or bytes. Rejects with Python's refusal, or with a `WorkerFailure`. */
  async call(name, data, options = {}, trust = undefined) {
    this.start();
    const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
    const request = JSON.stringify([name, options], wellFormed);
    const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
    const id = ++this.#lastId;
    const answer = await new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve, reject });
      this.#worker.postMessage({ id, request, data: bytes, trust });
      if (this.#waiting.size === 1) this.#watch();
    });
    const { result, refused } = JSON.parse(answer);
    if (refused) throw new Error(refused.map(({ message, remedy }) => `${message} ${remedy}`).join(" "));
    return result;
  }

  #receive({ id, answer, failure, progress, ready }) {
    if (id) {
      const { resolve, reject } = this.#waiting.get(id);
      if (failure) reject(new Error(failure));
      else resolve(answer);
      this.#waiting.delete(id);
      this.#watch();
    } else {
      this.#set(ready ? { phase: "ready" } : { phase: "loading", progress });
    }
  }

  #watch() {
    clearTimeout(this.#watchdog);
    const isLoading = this.state.phase === "loading";
    if (isLoading || this.#waiting.size) {
      this.#watchdog = setTimeout(() => this.#fail("it stopped answering"), isLoading ? SILENCE_MS : PATIENCE_MS);
    }
  }

  #fail(cause) {
    const hadStarted = this.state.phase === "ready";
    const message = `The verifier ${hadStarted ? "stopped" : "could not start"}: ${cause}.`;
    this.#worker.terminate();
    this.#worker = null;
    for (const { reject } of this.#waiting.values()) reject(Object.assign(new WorkerFailure(message), { hadStarted }));
    this.#waiting.clear();
    this.#set({ phase: "failed", message, hadStarted });
  }

  #set(state) {
    this.state = state;
    this.#watch();
    this.dispatchEvent(new Event("change"));
  }
}

export const verifier = new Verifier();
