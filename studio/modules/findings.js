// Findings, as the command line words them.
import { html, nothing } from "../vendor/lit.js";

const MAX_SHOWN = 200;

function wording({ severity, message, remedy, code, file, part, pointer, line }) {
  const place = [file, part, pointer, line && `line ${line}`].filter(Boolean).join(" · ");
  return html`<span class="badge ${severity}">${severity}</span>
    <span>${message} <span class="muted">${remedy}</span> <small>${place ? `${place} · ` : ""}${code}</small></span>`;
}

/** With `goTo`, each finding is a button that leads to its cause. */
export function findingList(findings, goTo) {
  if (!findings.length) return nothing;
  const isError = (finding) => finding.severity === "error";
  const ordered = [...findings.filter(isError), ...findings.filter((finding) => !isError(finding))];
  const item = (finding) =>
    html`<li data-code=${finding.code}>${
      goTo
        ? html`<button type="button" @click=${() => goTo(finding)}>${wording(finding)}</button>`
        : html`<p>${wording(finding)}</p>`
    }</li>`;
  return html`<ul class="findings">
    ${ordered.slice(0, MAX_SHOWN).map(item)}
    ${findings.length > MAX_SHOWN ? html`<li class="muted">${findings.length - MAX_SHOWN} more are not shown.</li>` : ""}
  </ul>`;
}
