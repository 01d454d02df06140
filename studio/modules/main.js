// Studio's entry: decides between the start page and the draft, and opens drafts from every source.
import { html, nothing, render } from "../vendor/lit.js";
import { ask } from "./dialog.js";
import { download, fromAddress, fromDisk, withTrust } from "./files.js";
import { reportOn } from "./levels.js";
import { MARKER, textFrom } from "./links.js";
import { fileReport, pending } from "./report.js";
import { announce, superviseVerifier } from "./status.js";
import { forget, save, savedDrafts, tabDraft } from "./storage.js";
import { problem } from "./verdict.js";
import { WorkerFailure } from "./verifier.js";
import { diagram, session } from "./workbench.js";

const find = (selector) => document.querySelector(selector);
const START = "#start";
let latestRequest = null;
let interrupted = null;

function showScreen(isStart = !session.draft || location.hash === START) {
  [find("#start").hidden, find("#workbench").hidden] = [!isStart, isStart];
  const current = html`<p class="notice">This tab has a draft: <a href="#workbench">${session.draft?.name || "open it"}</a></p>`;
  render(session.draft ? current : nothing, find("#current"));
  render(savedList(), find("#saved"));
}

function savedList() {
  const remove = async (draft) => {
    if ((await ask("Delete this saved draft?", draft.name, ["Keep it", "Delete it"])) === "Delete it") forget(draft);
    showScreen(true);
  };
  const row = (draft) =>
    html`<li><button type="button" class="link" @click=${() => openDraft(draft)}>${draft.name || "Draft"}</button>
      <time>${new Date(draft.savedAt).toLocaleString()}</time>
      <button type="button" class="link" aria-label="Delete ${draft.name}" @click=${() => remove(draft)}>Delete</button></li>`;
  const drafts = savedDrafts();
  return drafts.length ? html`<h2>Saved in this browser</h2><ul>${drafts.map(row)}</ul>` : nothing;
}

async function mayReplaceDraft() {
  if (!session.draft) return true;
  const question = `This tab holds “${session.draft.name || "a draft"}”. Replacing it cannot be undone.`;
  const answer = await ask("Replace the current draft?", question, ["Keep it", "Save it, then replace", "Replace it"]);
  if (answer !== "Save it, then replace") return answer === "Replace it";
  await session.settle();
  const isSaved = save(session.stored);
  if (!isSaved) announce("The browser has no room to save the draft, so it was kept. Export it first.");
  return isSaved;
}

async function openDraft(draft) {
  if (await mayReplaceDraft()) {
    diagram.reset();
    session.open(draft);
    render(nothing, find("#report"));
  }
  // A reload must come back to the draft, and not to the address that started it.
  history[location.hash === START ? "pushState" : "replaceState"](null, "", location.pathname);
  showScreen();
  find("#name").focus();
}

/** Runs the start page's one task. If the worker dies under it, it runs again on the next worker. */
async function attempt(task) {
  const request = Symbol();
  const show = (content) => request === latestRequest && render(content, find("#report"));
  [latestRequest, interrupted] = [request, null];
  show(nothing);
  try {
    await task(show, () => request === latestRequest);
  } catch (error) {
    if (error instanceof WorkerFailure && !error.hadStarted) interrupted = task;
    else show(problem(error));
  }
}

/** Verify a file. With `how`, one that is accepted is opened at once. */
function examine(getFile, how) {
  showScreen(true);
  return attempt(async (show, isLatest) => {
    const file = await getFile();
    show(pending(file));
    find("#report").scrollIntoView({ block: "nearest" });
    const report = await reportOn(file);
    if (report.record) {
      show((await import("./player.js")).recordReport(file.about.name, report.record));
      return;
    }
    const open = async (way) => {
      const text = new TextDecoder().decode(file.data);
      const asItIs = { kind: report.editableAs, text, parent: report.facts ? { text, name: file.about.name } : null };
      await openDraft(way === "text" ? asItIs : await withTrust("derive", file, { how: way, source: file.address }));
    };
    show(fileReport(file, report, (way) => open(way).catch((error) => announce(error.message))));
    if (how && report.accepted && report.editableAs && isLatest()) await open(how);
  });
}

function examineFromDisk(file) {
  if (session.draft && location.hash !== START) history.pushState(null, "", location.pathname + START);
  examine(() => fromDisk(file));
}

function followAddress() {
  const { hash, search, href } = location;
  const query = new URLSearchParams(search);
  if (hash.startsWith(MARKER)) {
    showScreen(true);
    attempt(async () => openDraft({ text: await textFrom(hash) }));
  } else if (query.has("source") && !hash) {
    const getFile = async () => fromAddress(new URL(query.get("source"), href));
    examine(getFile, query.get("as") === "version" ? "version" : "remix");
  } else {
    showScreen();
  }
}

find("#file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  if (file) examineFromDisk(file);
  target.value = "";
});
for (const starter of document.querySelectorAll("[data-starter]")) {
  const address = new URL(starter.dataset.starter, location.href);
  const open = async () => openDraft({ text: new TextDecoder().decode(await download(address)) });
  starter.addEventListener("click", () => attempt(open));
}
// Caught on the way down, or the JSON view would paste a dropped file into the draft.
for (const type of ["dragover", "drop"]) {
  const catchFile = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    const [file] = event.dataTransfer.files;
    if (file) examineFromDisk(file);
  };
  addEventListener(type, catchFile, { capture: true });
}
addEventListener("hashchange", followAddress);

superviseVerifier(
  () => {
    if (session.draft) session.refresh();
    if (interrupted) attempt(interrupted);
  },
  () => session.draft && session.halt(),
);
const kept = tabDraft();
if (kept) session.open(kept);
followAddress();
