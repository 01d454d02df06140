// A verdict on a file, and the progress toward one.
import { html, nothing } from "../vendor/lit.js";
import { findingList } from "./findings.js";

export const problem = (error) => html`<p class="notice withdrawn" role="alert">${error.message}</p>`;

export const loading = ({ phase, progress }) =>
  phase === "loading"
    ? html`<label class="loading">${progress < 1 ? "Loading" : "Starting"} the verifier…
        <progress value=${progress < 1 ? progress : nothing}></progress></label>`
    : nothing;

const level = ({ state, summary, findings }) =>
  html`<div data-level=${state}><p><strong>Level</strong> ${summary}</p>${findingList(findings)}</div>`;

export const verdict = ({ trust, accepted, meaning, findings, levels }, detail = "") =>
  html`<div class="verdict" data-verdict=${trust} data-accepted=${accepted}>
    <p><strong>${accepted ? "Accepted" : "Rejected"}</strong> <span class="badge ${trust}">${trust}</span>
      ${meaning} ${detail}</p>
    ${findingList(findings)}
    ${levels.map(level)}
  </div>`;
