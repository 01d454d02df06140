// One draft under edit. Edits wait their turn for Python, and the view catches up after them.
import { JsonEditor } from "./json-editor.js";
import { keepInTab } from "./storage.js";
import { Refusal, verifier } from "./verifier.js";

export class Session extends EventTarget {
  /** What is stored beside the text: kind, parent, publisher, selection, profile, tab and name. */
  draft = null;
  /** Python's last view of a readable text. */
  view = null;
  findings = null;
  isReadable = true;
  isKept = true;
  /** By pointer, what a field shows while it is typed in, and why it was refused. */
  typed = new Map();
  #steps = [];
  #isStale = false;
  #followsCursor = false;
  #running = null;

  constructor(host) {
    super();
    this.editor = new JsonEditor(host, ({ docChanged, isOurs }) => {
      this.#followsCursor = !isOurs;
      if (!isOurs) this.typed.clear();
      if (docChanged) this.keep();
      this.refresh();
    });
  }

  open({ text, history, ...rest }) {
    this.draft = { kind: "workflow", selection: "", profile: "publishable", tab: "diagram", publisher: "", ...rest };
    [this.view, this.findings, this.#steps, this.#followsCursor] = [null, null, [], false];
    this.typed.clear();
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

  keep() {
    this.isKept = keepInTab(this.stored);
  }

  set(changes) {
    Object.assign(this.draft, changes);
    this.keep();
    this.dispatchEvent(new Event("change"));
  }

  /** Resolves once every edit so far is made and shown. */
  refresh() {
    this.#isStale = true;
    this.#running ??= this.#run();
    this.dispatchEvent(new Event("busy"));
    return this.#running;
  }

  select(at) {
    return this.#queue(() => {
      this.typed.clear();
      [this.draft.selection, this.#followsCursor] = [at, false];
    });
  }

  undo = () => this.#queue(this.editor.undo);
  redo = () => this.#queue(this.editor.redo);

  /** An edit without `at` acts on the selection. Resolves to the place that it made, if any. */
  async edit(request) {
    let place = null;
    await this.#queue(async () => {
      try {
        place = await this.#apply(request, false);
        this.typed.clear();
        this.draft.selection = place ?? this.draft.selection;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.dispatchEvent(new CustomEvent("refusal", { detail: error }));
      }
    });
    return place;
  }

  /** Of several keystrokes that wait for Python, only the last one's text is sent. */
  type({ at, edit }, text, isTyping) {
    const entry = { text };
    this.typed.set(at, entry);
    return this.#queue(async () => {
      if (this.typed.has(at) && this.typed.get(at) !== entry) return;
      try {
        await this.#apply({ at, edit, text }, isTyping);
        entry.isApplied = true;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        entry.refusal = error.message;
      }
    });
  }

  #queue(step) {
    this.#steps.push(step);
    return this.refresh();
  }

  async #run() {
    await null;
    try {
      while (this.#steps.length || this.#isStale) {
        const [step] = this.#steps;
        await (step ? step() : this.#look());
        // Only now, so that an edit outlives a worker that dies while making it.
        if (step && step === this.#steps[0]) this.#steps.shift();
      }
    } catch (error) {
      if (verifier.state.phase === "ready") throw error;
    } finally {
      this.#running = null;
      this.dispatchEvent(new Event("busy"));
    }
  }

  async #apply(request, isTyping) {
    const [draft, before] = [this.draft, this.editor.text];
    const { text, at } = await verifier.call("edit", before, { kind: draft.kind, at: draft.selection, ...request });
    if (draft !== this.draft) return null;
    if (before !== this.editor.text) return this.#apply(request, isTyping);
    this.editor.replace(text, isTyping);
    return at;
  }

  async #look() {
    this.#isStale = false;
    const [draft, text] = [this.draft, this.editor.text];
    const { kind, profile, selection: at, parent } = draft;
    const cursor = this.#followsCursor ? this.editor.cursor : null;
    const view = await verifier.call("view", text, { kind, profile, at, cursor, parent: parent?.text ?? null });
    if (draft !== this.draft || text !== this.editor.text) return;
    [this.findings, this.isReadable] = [view.findings, "form" in view];
    this.editor.mark(view.findings);
    if (!this.isReadable) return this.set({});
    this.view = view;
    if (!this.#followsCursor) this.editor.reveal(...view.place);
    this.set({ kind: view.kind, selection: view.selection, name: view.name });
  }
}
