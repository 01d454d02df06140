// The line that says how the verifier is doing, and passing messages.
import { html, render } from "../vendor/lit.js";
import { loading } from "./verdict.js";
import { verifier } from "./verifier.js";

const MESSAGE_MS = 8000;
// A draft that kills every worker must not restart them for ever.
const RESTART_GAP_MS = 30_000;
let [timer, lastRestart] = [0, -Infinity];

export function announce(message, { lasting = false } = {}) {
  const place = document.querySelector("#message");
  place.textContent = message;
  clearTimeout(timer);
  if (!lasting) timer = setTimeout(() => place.replaceChildren(), MESSAGE_MS);
}

/** Show the verifier's state, and restart it when it dies. `onDown` is called when that is given up. */
export function superviseVerifier(onReady, onDown) {
  verifier.addEventListener("change", () => {
    const { phase, message, hadStarted } = verifier.state;
    if (phase === "failed" && hadStarted && performance.now() - lastRestart > RESTART_GAP_MS) {
      lastRestart = performance.now();
      announce(`${message} It is being restarted, and the draft is kept.`);
      return verifier.start();
    }
    const failure = html`<p class="notice withdrawn" role="alert">${message} A draft can still be edited as JSON and exported.
      <button type="button" @click=${() => verifier.start()}>Try again</button></p>`;
    render(phase === "failed" ? failure : loading(verifier.state), document.querySelector("#runtime"));
    if (phase === "ready") onReady();
    if (phase === "failed") onDown();
  });
  verifier.start();
}
