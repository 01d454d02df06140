// One draft under edit. Edits wait their turn for Python, and the view catches up after them.
import { JsonEditor } from "./json-editor.js";
import { keepInTab } from "./storage.js";
import { verifier, WorkerFailure } from "./verifier.js";

// On a draft that takes longer than this to check, checking waits for a pause in typing.
const SLOW_MS = 200;
const PAUSE_MS = 400;

export class Session extends EventTarget {
  /** What is stored beside the text: kind, parent, publisher, selection, profile, tab and name. */
  draft = null;
  /** Python's last view of a readable text. Its `layout` is the one that its pointers belong to. */
  view = null;
  findings = null;
  isReadable = true;
  isKept = true;
  /** Counts the changes that may have moved a part to another pointer. */
  layout = 0;
  /** By pointer, what a field shows until Python has taken it: its `text`, and how far that has come. */
  typed = new Map();
  #steps = [];
  #isStale = false;
  #followsCursor = false;
  #running = null;
  #typedAt = 0;
  #isSlow = false;
  #revealed = null;

  constructor(host) {
    super();
    this.editor = new JsonEditor(host, ({ docChanged, isOurs, hasFocus }) => {
      this.#followsCursor = !isOurs && hasFocus;
      if (docChanged) {
        if (!isOurs) this.#shift();
        if (hasFocus) this.#typedAt = performance.now();
        if (verifier.state.phase !== "ready") this.findings = null;
        this.set({});
      }
      this.refresh();
    });
  }

  open({ text, history, ...rest }) {
    this.draft = { kind: "workflow", selection: "", profile: "publishable", tab: "diagram", publisher: "", ...rest };
    [this.view, this.findings, this.isReadable, this.#steps, this.#followsCursor] = [null, null, true, [], false];
    this.typed.clear();
    this.layout++;
    this.#revealed = null;
    this.editor.load(text, history);
    this.set({});
    this.refresh();
  }

  get stored() {
    return { ...this.draft, text: this.editor.text, history: this.editor.history };
  }

  get isBusy() {
    return this.#running !== null;
  }

  /** Whether a reload would lose something. */
  get isAtRisk() {
    return !this.isKept || this.#steps.length > 0 || [...this.typed.values()].some((entry) => !entry.isApplied);
  }

  set(changes) {
    Object.assign(this.draft, changes);
    this.isKept = keepInTab(this.stored);
    this.dispatchEvent(new Event("change"));
  }

  /** Resolves once every edit so far is made and shown. */
  refresh() {
    this.#isStale = true;
    this.#running ??= this.#run();
    this.dispatchEvent(new Event("busy"));
    return this.#running;
  }

  /** Like `refresh`, but what is held in a field is entered first. It does not wait for a verifier to start. */
  async settle() {
    for (const entry of [...this.typed.values()]) entry.send?.();
    if (this.view) await this.refresh();
  }

  /** With no verifier, only the text is left to work on. */
  halt() {
    if (this.#steps.length) this.#say("Your last edit in the form or the diagram could not be made.");
    [this.view, this.findings, this.isReadable, this.#steps] = [null, null, true, []];
    this.typed.clear();
    this.editor.mark([]);
    this.set({});
  }

  select(at) {
    return this.#onView(() => {
      this.#reportRefusals();
      [this.draft.selection, this.#followsCursor] = [at, false];
    });
  }

  undo = () => (this.#steps.length ? this.#queue(this.editor.undo) : this.editor.undo());
  redo = () => (this.#steps.length ? this.#queue(this.editor.redo) : this.editor.redo());

  /** An edit without `at` acts on the selection. Resolves to the place that it made, if any. */
  async edit(request) {
    let place = null;
    const step = async () => {
      place = await this.#apply(request, false);
      this.draft.selection = place ?? this.draft.selection;
    };
    // Adding twice in a row is meant. Anything else was aimed at what was on the screen.
    await (request.edit.startsWith("add") ? this.#queue(step) : this.#onView(step));
    return place;
  }

  /** Keep what a field shows until the person has finished with it, and `send` is called. */
  hold(field, text) {
    this.typed.set(field.at, { text, send: () => this.type(field, text, false) });
  }

  /** Of several keystrokes that wait for Python, only the last one's text is sent. */
  type({ at, edit }, text, isTyping) {
    const entry = { text };
    this.typed.set(at, entry);
    if (isTyping) this.#typedAt = performance.now();
    return this.#onView(async () => {
      if (this.typed.has(at) && this.typed.get(at) !== entry) return;
      try {
        await this.#apply({ at, edit, text }, isTyping);
        entry.isApplied = true;
        entry.isDone = !isTyping;
      } catch (error) {
        if (error instanceof WorkerFailure) throw error;
        entry.refusal = error.message;
      }
    });
  }

  #say(message) {
    this.dispatchEvent(new CustomEvent("message", { detail: message }));
  }

  #reportRefusals() {
    const refused = [...this.typed.values()].find((entry) => entry.refusal);
    if (refused) this.#say(`What you typed was not applied. ${refused.refusal}`);
  }

  #shift() {
    this.#reportRefusals();
    this.typed.clear();
    this.layout++;
  }

  /** A step that holds a pointer from the screen must not be taken once parts have moved. */
  #onView(step) {
    const layout = this.view?.layout;
    return this.#queue(() =>
      layout === this.layout ? step() : this.#say("The draft was still changing. Do that again."),
    );
  }

  #queue(step) {
    this.#steps.push(step);
    return this.refresh();
  }

  async #run() {
    await null;
    while ((this.#steps.length || this.#isStale) && verifier.state.phase !== "failed") {
      const [step] = this.#steps;
      try {
        await (step ? step() : this.#look());
      } catch (error) {
        // An edit outlives a worker that dies while making it.
        if (error instanceof WorkerFailure) continue;
        if (!step) this.halt();
        this.#say(error.message);
      }
      if (step && step === this.#steps[0]) this.#steps.shift();
    }
    this.#running = null;
    this.dispatchEvent(new Event("busy"));
  }

  async #apply(request, isTyping) {
    const [layout, { kind, selection }] = [this.layout, this.draft];
    const result = await verifier.call("edit", this.editor.text, { kind, at: selection, ...request });
    if (layout !== this.layout) throw new Error("The draft changed meanwhile, so that edit was not made.");
    this.editor.replace(result.text, isTyping);
    if (!isTyping) this.#revealed = null;
    if (result.hasMovedParts) this.#shift();
    return result.at;
  }

  async #look() {
    if (this.#isSlow && performance.now() - this.#typedAt < PAUSE_MS) {
      return new Promise((resume) => setTimeout(resume, PAUSE_MS / 8));
    }
    this.#isStale = false;
    const [draft, text, layout, start] = [this.draft, this.editor.text, this.layout, performance.now()];
    const { kind, profile, selection: at, parent } = draft;
    const cursor = this.#followsCursor ? this.editor.cursor : null;
    const view = await verifier.call("view", text, { kind, profile, at, cursor, parent: parent?.text ?? null });
    if (draft !== this.draft || text !== this.editor.text) return;
    if (view.digest !== this.view?.digest) this.#isSlow = Boolean(this.view) && performance.now() - start > SLOW_MS;
    [this.findings, this.isReadable] = [view.findings, "form" in view];
    this.editor.mark(view.findings);
    if (!this.isReadable) return this.set({});
    // Moving the JSON's cursor ends a step of its history, so it stays put while a field is typed in.
    if (!this.#followsCursor && view.selection !== this.#revealed) this.editor.reveal(...view.place);
    this.#revealed = view.selection;
    for (const [pointer, entry] of this.typed) if (entry.isDone) this.typed.delete(pointer);
    this.view = { ...view, layout };
    this.set({ kind: view.kind, selection: view.selection, name: view.name });
  }
}
