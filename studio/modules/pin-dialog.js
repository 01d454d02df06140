// Pick a workflow of this Exchange for a graph's loop. The pin is read from its verified bytes.
import { html } from "../vendor/lit.js";
import { dialog } from "./dialog.js";
import { downloadJson, fromAddress, withTrust } from "./files.js";
import { problem } from "./verdict.js";

const MAX_SHOWN = 30;

/** Resolves to the arguments of the `pin` edit, or to null. */
export const choosePin = () =>
  dialog("Pin a workflow", (show, close) => {
    const draw = (content) =>
      show(html`${content}<p class="buttons"><button type="button" @click=${() => close()}>Cancel</button></p>`);
    const attempt = (step) => step().catch((error) => draw(problem(error)));
    const option = (content, choose, isDisabled = false) =>
      html`<li><button type="button" ?disabled=${isDisabled} @click=${() => attempt(choose)}>${content}</button></li>`;

    const search = (workflows, query) => {
      const words = query.toLowerCase().split(/\s+/);
      const found = workflows.filter(([name, id]) =>
        words.every((word) => `${name} ${id}`.toLowerCase().includes(word)),
      );
      const rows = found
        .slice(0, MAX_SHOWN)
        .map(([name, id, path]) =>
          option(html`${name} <small>${id}</small>`, async () => versions(await downloadJson(path), id)),
        );
      draw(html`<input type="search" aria-label="Find a workflow" placeholder="Find a workflow"
          @input=${({ target }) => search(workflows, target.value)}>
        <ul class="options">${rows}</ul>
        <p class="note" role="status">${workflows.length ? `${rows.length} of ${workflows.length} shown.` : "No workflow is published here. Fill in the pin from `acx inspect`."}</p>`);
    };
    const versions = (series, id) => {
      const rows = series.versions.map(({ version, trust, digest, keyid, exchange, registryStatus: { status } }) => {
        const path = exchange.downloadPath.split("/").map(encodeURIComponent).join("/");
        const pin = async () => close(await withTrust("read_pin", await fromAddress(path, { digest, keyid })));
        const label = html`${version} <span class="badge ${trust}">${trust}</span> <span class="badge ${status}">${status}</span>`;
        return option(label, pin, status === "withdrawn");
      });
      draw(html`<p>Which version of <code>${id}</code>?</p><ul class="options">${rows}</ul>`);
      document.querySelector("dialog .options :enabled")?.focus();
    };
    attempt(async () => search(await downloadJson("studio/workflows.json"), ""));
  });
