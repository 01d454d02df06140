// Where drafts are kept: in the tab always, and for longer only when the author asks.
import { siteRoot } from "./files.js";

// Several Exchanges can share one origin, as on GitHub Pages.
const PREFIX = `acx-exchange.draft/1 ${siteRoot.pathname} `;

function read(area, key) {
  try {
    const draft = JSON.parse(globalThis[area].getItem(PREFIX + key));
    return typeof draft?.text === "string" ? draft : null;
  } catch {
    return null;
  }
}

/** False if the browser has no room, or allows no storage. */
function write(area, key, draft) {
  try {
    globalThis[area].setItem(PREFIX + key, JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}

export const tabDraft = () => read("sessionStorage", "");

/** The undo history is given up before the draft is. */
export const keepInTab = (draft) =>
  write("sessionStorage", "", draft) || write("sessionStorage", "", { ...draft, history: undefined });

/** Each save is a new entry, so that two tabs cannot overwrite each other's work. */
export function save(draft) {
  const savedAt = new Date().toISOString();
  const isSaved = savedDrafts().some((each) => each.text === draft.text);
  return isSaved || write("localStorage", savedAt, { ...draft, history: undefined, savedAt });
}

export function savedDrafts() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    const newestFirst = keys.sort().reverse();
    return newestFirst.map((key) => read("localStorage", key.slice(PREFIX.length))).filter(Boolean);
  } catch {
    return [];
  }
}

export const forget = (draft) => localStorage.removeItem(PREFIX + draft.savedAt);
