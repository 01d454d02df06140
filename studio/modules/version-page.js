// "Verify in this browser" on a version's page.
import { html, render } from "../vendor/lit.js";
import { fromAddress } from "./files.js";
import { reportOn } from "./levels.js";
import { loading, problem, verdict } from "./verdict.js";
import { verifier } from "./verifier.js";

export async function verifyDownload(button) {
  const show = (content) => render(content, document.querySelector("#verification"));
  const showProgress = () =>
    show(verifier.state.phase === "loading" ? loading(verifier.state) : html`<p>Verifying…</p>`);
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  verifier.addEventListener("change", showProgress);
  try {
    verifier.start();
    showProgress();
    // The coordinate is in the download's address, and Python checks the bytes against that too.
    const expected = { digest: button.closest("[data-digest]").dataset.digest, keyid: button.dataset.keyid };
    const report = await reportOn(await fromAddress(button.dataset.download, expected));
    show(verdict(report, report.accepted ? "The download has this page's coordinate, digest and key." : ""));
  } catch (error) {
    show(problem(error));
  } finally {
    verifier.removeEventListener("change", showProgress);
    button.ariaDisabled = null;
  }
}
