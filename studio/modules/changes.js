// The semantic diff against the draft's parent, in the markup of a series' history.
import { html } from "../vendor/lit.js";

const piece = ([mark, text]) =>
  mark === "del" ? html`<del>${text}</del> ` : mark === "ins" ? html`<ins>${text}</ins> ` : `${text} `;

const change = ({ action, noun, name, fields }) =>
  html`<li>
    <p><span class="badge ${action}">${action}</span> ${name ? html`${noun} <code>${name}</code>` : "general details"}</p>
    <dl class="facts small">${fields.map(([field, pieces]) => html`<dt>${field}</dt><dd>${pieces.map(piece)}</dd>`)}</dl>
  </li>`;

export function changeList({ changes, moreChanges }, parent) {
  if (!parent) return html`<p class="muted">This draft has no parent to compare with.</p>`;
  return html`<p>${changes.length ? "Changes since" : "It means the same as"} <code>${parent.name}</code></p>
    <ul class="changes">
      ${changes.map(change)}${moreChanges ? html`<li class="muted">${moreChanges} more are not shown.</li>` : ""}
    </ul>`;
}
