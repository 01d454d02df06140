// Hand a draft over: the unsigned file, the commands that sign and publish it, and a link.
import { html, nothing } from "../vendor/lit.js";
import { dialog } from "./dialog.js";
import { saveToDisk } from "./files.js";
import { linkTo } from "./links.js";
import { verifier } from "./verifier.js";

const EXAMPLE_PUBLISHER = "io.github.you";

export async function offerExport(session) {
  await session.settle();
  return dialog("Export", (show, close) => {
    // Without the verifier there are no commands, but the text can always be taken away.
    let exported = { filename: "draft.json", text: session.editor.text, commands: [] };
    let [notice, link] = ["", ""];

    const update = async (publisher) => {
      session.set({ publisher });
      const options = { kind: session.draft.kind, publisher: publisher.trim() || EXAMPLE_PUBLISHER };
      if (verifier.state.phase === "ready") {
        exported = await verifier.call("export", session.editor.text, options).catch(() => exported);
      }
      draw();
    };
    const copy = async (text, what) => {
      const copied = navigator.clipboard?.writeText(text) ?? Promise.reject();
      notice = await copied.then(
        () => `${what} copied.`,
        () => "The browser did not allow copying. Select the text instead.",
      );
      draw();
    };
    const makeLink = async () => {
      try {
        link = await linkTo(exported.text);
        await copy(link, "Link");
      } catch (error) {
        notice = error.message;
        draw();
      }
    };
    const draw = () =>
      show(html`${readiness(session.findings, session.draft.profile)}
        <h3>1. Take the unsigned file</h3>
        <p class="buttons"><button type="button" class="button" @click=${() => saveToDisk(exported.filename, exported.text)}>Download ${exported.filename}</button></p>
        <h3>2. Sign it on your machine, and add it to a registry</h3>
        <div class="field"><label for="publisher">Your publisher name</label>
          <input id="publisher" placeholder=${EXAMPLE_PUBLISHER} autocapitalize="none" spellcheck="false"
            .value=${session.draft.publisher} @input=${({ target }) => update(target.value)}>
          ${exported.problem ? html`<p class="note error">${exported.problem}</p>` : nothing}</div>
        ${exported.commands.length ? commands(exported.commands.join("\n"), copy) : nothing}
        <h3>Or show someone the draft</h3>
        <p class="note">${exported.linkProblem ?? "The link holds the whole draft. Nothing is uploaded."}</p>
        ${link ? html`<input readonly aria-label="Link to the draft" .value=${link}>` : nothing}
        <p class="buttons"><button type="button" ?disabled=${exported.linkProblem !== null} @click=${makeLink}>Copy a link</button>
          <span role="status">${notice}</span><button type="button" @click=${() => close()}>Close</button></p>`);
    update(session.draft.publisher);
  });
}

const commands = (text, copy) =>
  html`<pre tabindex="0"><code>${text}</code></pre>
    <p class="note">Run these in a clone of the registry, and open a pull request.
      <button type="button" class="link" @click=${() => copy(text, "Commands")}>Copy the commands</button></p>`;

function readiness(findings, profile) {
  if (!findings || profile !== "publishable")
    return html`<p class="notice">It has not been checked for publishing.</p>`;
  if (findings.some((each) => each.severity === "error")) {
    return html`<p class="notice withdrawn">Signing will refuse this draft until its errors are fixed.</p>`;
  }
  return findings.length ? html`<p class="notice">It can be signed, but it still has warnings.</p>` : nothing;
}
