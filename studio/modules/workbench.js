// The editing screen: draws the session into the page's three views, and turns gestures into edits.
import { guard, html, live, nothing, render } from "../vendor/lit.js";
import { changeList } from "./changes.js";
import { Diagram } from "./diagram.js";
import { offerExport } from "./export-dialog.js";
import { findingList } from "./findings.js";
import { focusField, form, isWithin } from "./form.js";
import { choosePin } from "./pin-dialog.js";
import { Session } from "./session.js";
import { announce } from "./status.js";
import { save } from "./storage.js";

const find = (selector) => document.querySelector(selector);
const [screen, canvas, inspector] = ["#workbench", "#canvas", "#inspector"].map(find);

export const session = new Session(find("#json"));
let connectingFrom = null;
let drawnLayout = 0;

export const diagram = new Diagram(canvas, {
  choose(at, byEnter) {
    if (connectingFrom !== null) return at ? connect(connectingFrom, at) : setConnecting(null);
    return session.select(at).then(() => byEnter && focusForm());
  },
  browse: (at) => connectingFrom === null && session.select(at),
  connect,
  remove: () => session.draft.selection && act({ edit: "delete" }),
});

function connect(at, to) {
  setConnecting(null);
  return edit({ edit: "connect", at, to });
}

function setConnecting(from) {
  connectingFrom = from;
  canvas.classList.toggle("connecting", from !== null);
  announce(from === null ? "" : "Choose the box that the arrow leads to. Escape cancels.", { lasting: true });
}

async function edit(request) {
  const place = await session.edit(request);
  if (request.edit === "delete") (canvas.checkVisibility() ? diagram : find("#outline")).focus();
  else if (place !== null && request.edit !== "reorder") focusForm(place);
  else if (!screen.contains(document.activeElement)) find("#outline").focus();
}

async function act({ label, ...request }) {
  if (request.edit === "connect") {
    if (!canvas.checkVisibility()) session.set({ tab: "diagram" });
    setConnecting(session.draft.selection);
    diagram.focus();
  } else if (request.edit === "pin") {
    const pin = await choosePin();
    if (pin) await session.edit({ ...request, ...pin });
  } else {
    await edit(request);
  }
}

function focusForm(place = session.draft.selection) {
  if (focusField(inspector, place) || focusField(inspector, `${place}/when`)) return;
  const first = inspector.querySelector("form :is(input, select, textarea)");
  first?.focus();
  first?.select?.();
}

async function goTo(finding) {
  await session.select(finding.selection ?? session.draft.selection);
  const isInForm = session.isReadable && session.draft.tab !== "json" && finding.selection !== undefined;
  if (isInForm && focusField(inspector, finding.at)) return session.editor.reveal(finding.line, finding.column);
  if (isInForm && finding.at === finding.selection) return focusForm();
  if (!find("#json").checkVisibility()) session.set({ tab: "json" });
  session.editor.reveal(finding.line, finding.column, true);
}

function summary(findings, profile) {
  if (!findings) return html`<span class="badge">not checked yet</span>`;
  const counts = ["error", "warning"].flatMap((severity) => {
    const { length } = findings.filter((each) => each.severity === severity);
    return length ? html`<span class="badge ${severity}">${length} ${severity}${length > 1 ? "s" : ""}</span> ` : [];
  });
  return counts.length
    ? counts
    : html`<span class="badge trusted">${profile === "draft" ? "a valid draft" : "ready to sign"}</span>`;
}

// The second click of a double click would delete whatever came under the pointer.
const press = (offer) => (event) => (offer.edit !== "delete" || event.detail < 2) && act(offer);
const buttons = (offers) =>
  offers.map((offer) => html`<button type="button" class=${offer.edit} @click=${press(offer)}>${offer.label}</button>`);

function inspection({ selection, parts, actions, title, form: fields }, findings) {
  const isListed = parts.some((group) => group.parts.some(([at]) => at === selection));
  const own = findings.filter((each) => each.at && (selection ? isWithin(each.at, selection) : each.selection === ""));
  const option = ([at, name]) => html`<option value=${at} .selected=${live(at === selection)}>${name}</option>`;
  return html`<header>
      <select id="outline" aria-label="Part to edit" @change=${({ target }) => session.select(target.value)}>
        ${option(["", "Details"])}${selection && !isListed ? option([selection, title]) : nothing}
        ${parts.map((group) => html`<optgroup label=${group.heading}>${group.parts.map(option)}</optgroup>`)}
      </select>
      <h2>${title}</h2>
      <p class="buttons">${buttons(actions)}</p>
    </header>
    <form @submit=${(event) => event.preventDefault()}>${form(fields, own, { session, edit })}</form>`;
}

function draw() {
  const { draft, view, findings, isReadable, editor } = session;
  if (connectingFrom !== null && session.layout !== drawnLayout) setConnecting(null);
  drawnLayout = session.layout;
  // Until Python has answered, the text is the only view there is.
  screen.dataset.tab = view ? draft.tab : "json";
  screen.classList.toggle("unreadable", !isReadable);
  for (const tab of screen.querySelectorAll("[data-shows]")) tab.ariaPressed = tab.dataset.shows === screen.dataset.tab;
  for (const part of [canvas, inspector, find("#additions")]) part.inert = !isReadable;
  find("#undo").ariaDisabled = !editor.canUndo;
  find("#redo").ariaDisabled = !editor.canRedo;
  find("#rehearse").hidden = !view?.canRehearse;
  find("#not-kept").hidden = session.isKept;
  find("#profile").value = draft.profile;
  find("#name").textContent = draft.name || "Draft";
  find("#digest").textContent = (isReadable && findings && view?.digest) || "";
  find("#change-count").textContent = view?.changes.length || "";
  render(summary(findings, draft.profile), find("#summary"));
  render(findingList(findings ?? [], goTo), find("#findings"));
  render(view ? buttons(view.additions) : nothing, find("#additions span"));
  render(view ? guard([view], () => changeList(view, draft.parent)) : nothing, find("#changes"));
  render(view ? inspection(view, view.findings) : nothing, inspector);
  diagram.show(view ?? { svg: "", selection: null }, view?.findings ?? []);
}

async function saveForLater() {
  await session.settle();
  announce(
    save(session.stored)
      ? "Saved in this browser. It is listed on Studio's start page."
      : "The browser has no room for this draft, or allows no storage. Export it instead.",
  );
}

async function startRehearsal() {
  await session.settle();
  try {
    await (await import("./player.js")).rehearse(session.editor.text);
  } catch (error) {
    announce(error.message);
  }
}

function onKey(event) {
  const key = event.key.toLowerCase();
  if (screen.hidden || find("dialog")) return;
  if (key === "escape" && connectingFrom !== null) setConnecting(null);
  else if (key === "escape" && inspector.contains(event.target) && canvas.checkVisibility()) diagram.focus();
  // Text that was not entered has only the field's own history.
  const typed = session.typed.get(event.target.closest("[data-at]")?.dataset.at);
  if (
    !(event.ctrlKey || event.metaKey) ||
    !["z", "y", "s"].includes(key) ||
    (key !== "s" && typed && (typed.send || typed.refusal))
  )
    return;
  event.preventDefault();
  if (key === "s") saveForLater();
  else if (key === "y" || event.shiftKey) session.redo();
  else session.undo();
}

const clicks = {
  "#undo": session.undo,
  "#redo": session.redo,
  "#rehearse": ({ detail }) => detail < 2 && startRehearsal(),
  "#save": saveForLater,
  "#export": () => offerExport(session),
  "#zoom-in": () => diagram.zoomBy(1.25),
  "#zoom-out": () => diagram.zoomBy(0.8),
};
for (const [selector, listener] of Object.entries(clicks)) find(selector).addEventListener("click", listener);
for (const tab of screen.querySelectorAll("[data-shows]")) {
  tab.addEventListener("click", () => {
    session.set({ tab: tab.dataset.shows });
    if (session.view && session.isReadable) session.editor.reveal(...session.view.place);
  });
}
find("#profile").addEventListener("change", ({ target }) => {
  session.set({ profile: target.value });
  session.refresh();
});
session.addEventListener("change", draw);
session.addEventListener("busy", () => screen.setAttribute("aria-busy", session.isBusy));
session.addEventListener("message", ({ detail }) => announce(detail));
addEventListener("hashchange", () => connectingFrom !== null && setConnecting(null));
addEventListener("keydown", onKey);
addEventListener("beforeunload", (event) => session.isAtRisk && event.preventDefault());
