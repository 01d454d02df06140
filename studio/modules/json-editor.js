// The JSON view. Its text is the draft, and its history is the one history of all three views.
import * as cm from "../vendor/codemirror.js";

// Beyond CodeMirror's own list: joiners, direction marks and tag characters, which can hide text.
const HIDDEN = /\u200c|\u200d|[\u202a-\u202e\u2060-\u206f\u{e0000}-\u{e0fff}]/u;
const TOKEN = /^(?:"(?:[^"\\]|\\.)*"|[^\s,{}[\]]+|.?)/;

const colours = cm.HighlightStyle.define([
  { tag: cm.tags.propertyName, color: "var(--accent)" },
  { tag: [cm.tags.number, cm.tags.bool, cm.tags.null], color: "var(--loop)" },
]);
const theme = cm.EditorView.theme({
  "&": { height: "100%", fontSize: "0.8125rem" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-2px" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.5" },
  ".cm-content": { caretColor: "var(--ink)" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", borderColor: "var(--line)" },
  ".cm-activeLine": { background: "color-mix(in srgb, var(--accent) 10%, transparent)" },
  // CodeMirror's own marks are data: images, which the content policy forbids.
  ".cm-lintRange.cm-lintRange": { background: "none", textDecoration: "underline wavy var(--caution)" },
  ".cm-lintRange.cm-lintRange-error": { textDecorationColor: "var(--bad)" },
  ".cm-lint-marker.cm-lint-marker": {
    content: "normal",
    scale: "0.7",
    borderRadius: "50%",
    background: "var(--caution)",
  },
  ".cm-lint-marker.cm-lint-marker-error": { background: "var(--bad)" },
  ".cm-tooltip, .cm-panels, .cm-textfield, .cm-button, .cm-foldPlaceholder": {
    background: "var(--sunken)",
    color: "var(--ink)",
    borderColor: "var(--line-strong)",
  },
});

export class JsonEditor {
  #view;
  #extensions;

  /** `onUpdate` is told whether the text changed, and whether the person did it in this view. */
  constructor(host, onUpdate) {
    this.#extensions = [
      cm.lineNumbers(),
      cm.foldGutter(),
      cm.lintGutter(),
      cm.history({ minDepth: 500 }),
      cm.json(),
      cm.indentOnInput(),
      cm.bracketMatching(),
      cm.closeBrackets(),
      cm.highlightActiveLine(),
      cm.highlightSpecialChars({ addSpecialChars: HIDDEN }),
      cm.syntaxHighlighting(colours),
      cm.keymap.of([
        ...cm.closeBracketsKeymap,
        ...cm.defaultKeymap,
        ...cm.searchKeymap,
        ...cm.foldKeymap,
        ...cm.lintKeymap,
      ]),
      cm.EditorView.lineWrapping,
      cm.EditorView.contentAttributes.of({ "aria-label": "The draft as JSON", tabindex: "0" }),
      cm.EditorView.updateListener.of(({ docChanged, selectionSet, transactions }) => {
        const isOurs = transactions.every(
          (each) => each.isUserEvent("input.type.form") || each.isUserEvent("select.form"),
        );
        if (docChanged || (selectionSet && !isOurs)) onUpdate({ docChanged, isOurs, hasFocus: this.#view.hasFocus });
      }),
      theme,
    ];
    // In a shadow root CodeMirror needs no inline style sheet, which the content policy forbids.
    const root = host.attachShadow({ mode: "open" });
    this.#view = new cm.EditorView({ root, parent: root });
  }

  load(text, history) {
    const config = { extensions: this.#extensions };
    const selection = { ranges: [{ anchor: 0, head: 0 }], main: 0 };
    const fields = history ? { history: cm.historyField } : {};
    this.#view.setState(cm.EditorState.fromJSON({ doc: text, selection, history }, config, fields));
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  get history() {
    return this.#view.state.toJSON({ history: cm.historyField }).history;
  }

  get canUndo() {
    return cm.undoDepth(this.#view.state) > 0;
  }

  get canRedo() {
    return cm.redoDepth(this.#view.state) > 0;
  }

  /** In code points, as Python counts. */
  get cursor() {
    const before = this.#view.state.sliceDoc(0, this.#view.state.selection.main.head);
    return before.length - (before.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);
  }

  undo = () => cm.undo(this.#view);
  redo = () => cm.redo(this.#view);

  /** Change only what differs. Typing in a form's field joins into one step, as typing here does. */
  replace(text, isTyping) {
    const old = this.text;
    if (text === old) return;
    const shorter = Math.min(old.length, text.length);
    let [from, kept] = [0, 0];
    while (from < shorter && old[from] === text[from]) from++;
    while (kept < shorter - from && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
    this.#view.dispatch({
      changes: { from, to: old.length - kept, insert: text.slice(from, text.length - kept) },
      userEvent: "input.type.form",
      annotations: isTyping ? [] : cm.isolateHistory.of("full"),
    });
  }

  reveal(line, column, takeFocus) {
    const anchor = this.#offset(line, column);
    const effects = cm.EditorView.scrollIntoView(anchor, { y: "start", yMargin: 80 });
    this.#view.dispatch({ selection: { anchor }, effects, userEvent: "select.form" });
    if (takeFocus) this.#view.focus();
  }

  mark(findings) {
    const { state } = this.#view;
    const diagnostics = findings.map(({ line, column, severity, message, remedy, code }) => {
      const from = this.#offset(line, column);
      const [token] = state.sliceDoc(from, Math.min(state.doc.lineAt(from).to, from + 5000)).match(TOKEN);
      const level = severity === "note" ? "info" : severity;
      return { from, to: from + token.length, severity: level, message: `${message} ${remedy}`, source: code };
    });
    this.#view.dispatch(cm.setDiagnostics(state, diagnostics));
  }

  #offset(number, column) {
    const { doc } = this.#view.state;
    const line = doc.line(Math.min(number ?? 1, doc.lines));
    const codePoints = Array.from(line.text.slice(0, 2 * (column ?? 1))).slice(0, (column ?? 1) - 1);
    return line.from + codePoints.join("").length;
  }
}
