// The start page's report on a file: its verdict, what it holds, and the ways to open it.
import { html, nothing } from "../vendor/lit.js";
import { verdict } from "./verdict.js";
import { verifier } from "./verifier.js";

const MAX_PREVIEW_BYTES = 20_000;

/** Shown while the verifier starts, so there is something to read. */
export function pending({ data, about }) {
  const text = new TextDecoder().decode(data.subarray(0, MAX_PREVIEW_BYTES));
  return html`<h2>${about.name}</h2><p class="muted">Not verified yet.</p>
    ${text.trimStart().startsWith("{") ? html`<pre class="preview" tabindex="0"><code>${text}</code></pre>` : nothing}`;
}

/** `open` gets "remix", "version" or "text". */
export function fileReport(file, report, open) {
  const button = (how, label, style) =>
    html`<button type="button" class=${style} @click=${() => open(how)}>${label}</button>`;
  const ways = report.accepted
    ? [button("remix", "Remix", "button"), button("version", "Make a new version", "button quiet")]
    : button("text", "Edit it as a draft", "button");
  const lines = (value) => [value].flat().map((line) => html`<dd>${line}</dd>`);
  return html`<h2>${file.about.name}</h2>
    ${verdict(report)}
    ${report.editableAs ? html`<p class="buttons">${ways}</p>` : nothing}
    <dl class="facts small">${report.facts?.map(([name, value]) => html`<dt>${name}</dt>${lines(value)}`)}</dl>
    ${report.files ? cartridgeContents(file, report) : nothing}`;
}

function cartridgeContents(file, { files, memory, accepted }) {
  const load = async ({ target }, name) => {
    if (!target.open) return;
    const text = verifier.call("cartridge_file", file.data, { name });
    target.querySelector("code.text").textContent = await text.catch((error) => error.message);
  };
  const row = ([name, shown, size]) =>
    html`<li><details @toggle=${(event) => load(event, name)}>
      <summary><code>${shown}</code><span class="size">${size.toLocaleString("en")} bytes</span></summary>
      <pre><code class="text"></code></pre></details></li>`;
  const record = ([title, text]) =>
    html`<li><details><summary>${title}</summary><pre><code>${text}</code></pre></details></li>`;
  return html`<h3>Files</h3>
    ${accepted ? nothing : html`<p class="warning">The cartridge was rejected, so nobody vouches for these.</p>`}
    <ul class="files">${files.map(row)}</ul>
    ${memory.length ? html`<h3>Memory</h3><ul class="files">${memory.map(record)}</ul>` : nothing}`;
}
