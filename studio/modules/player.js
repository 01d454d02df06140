// Shows Python's frames of a rehearsal or a record on the diagram. It is loaded on first use.
import { html, live, nothing } from "../vendor/lit.js";
import { dialog } from "./dialog.js";
import { findingList } from "./findings.js";
import { problem } from "./verdict.js";
import { verifier } from "./verifier.js";

const FRAME_MS = 900;
const LINES_SHOWN = 200;
const MARKS = { working: "working", asking: "asks a person", held: "waits", halted: "ended the run" };

/** The drawing of one film, marked as it was after any of its frames. */
class Stage {
  element = Object.assign(document.createElement("div"), { inert: true });
  #svg = null;

  show(svg, frames) {
    if (svg !== this.#svg) this.element.innerHTML = svg ?? '<p class="muted">This workflow is too large to draw.</p>';
    this.#svg = svg;
    const passed = new Set(frames.flatMap((frame) => frame.passed));
    const { marks } = frames.at(-1);
    for (const part of this.element.querySelectorAll("[data-at]")) {
      part.dataset.mark = marks[part.dataset.at] ?? (passed.has(part.dataset.at) ? "passed" : "");
    }
    const newest = Object.keys(marks).at(-1) ?? frames.at(-1).passed.findLast((at) => at.startsWith("/nodes/"));
    const [frame, part] = [this.element.parentElement, this.element.querySelector(`[data-at="${newest}"]`)];
    if (!part) return;
    // Scrolls the frame alone, so that the buttons stay under the finger.
    const [outer, inner] = [frame, part].map((each) => each.getBoundingClientRect());
    const offset = (start, size) => inner[start] + inner[size] / 2 - outer[start] - outer[size] / 2;
    const isOutside = (start, size) => Math.abs(offset(start, size)) > (outer[size] - inner[size]) / 2 - 24;
    frame.scrollBy(
      ...[
        ["x", "width"],
        ["y", "height"],
      ].map((axis) => (isOutside(...axis) ? offset(...axis) : 0)),
    );
  }
}

function screen(stage, film, frames, controls, close) {
  const { status, steps, budget, lines: latest } = frames.at(-1);
  const variables = Object.entries(Object.assign({}, ...frames.map((frame) => frame.variables)));
  const lines = frames.slice(-LINES_SHOWN).flatMap((frame) => frame.lines);
  return html`<button type="button" class="close" @click=${() => close()}>Close</button>
    <p class="small muted about">${film.notice}</p>
    <div class="scene">
      <p class="budget"><span class="badge" data-status=${status}>${status}</span>
        <label>Steps: ${budget} ${film.maxSteps ? html`<meter max=${film.maxSteps} value=${steps}></meter>` : nothing}</label></p>
      <div class="picture" tabindex="0" role="img" aria-label="The diagram. The log gives the same path in words.">${stage.element}</div>
      <p class="legend">${Object.entries({ passed: "passed", ...MARKS }).map(([mark, words]) => html`<span data-mark=${mark}>${words}</span>`)}</p>
    </div>
    <div class="side">
      ${controls}
      <p class="latest" role="status">${latest.at(-1)}</p>
      ${variables.length ? html`<h3>Variables</h3><dl>${variables.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>` : nothing}
      <h3>Log</h3>
      <pre class="log">${lines.slice(-LINES_SHOWN).join("\n")}</pre>
    </div>`;
}

/** `start` gets `draw(film, frames, controls)`. */
function player(title, start) {
  const stage = new Stage();
  const open = (show, close) =>
    start((film, frames, controls) => {
      show(screen(stage, film, frames, controls, close));
      stage.show(film.svg, frames);
    });
  return dialog(title, open, "player");
}

export async function rehearse(text) {
  let script = { inputs: {}, without: [], choices: [] };
  let film = await verifier.call("rehearse", text, script);
  let [refusal, turn] = [null, Promise.resolve()];
  return player("Rehearsal", (draw) => {
    // Changes wait their turn, and each is made to the script as it is by then.
    const change = (changes, next = ".offer button, .again") => {
      turn = turn.then(async () => {
        const wanted = { ...script, ...changes() };
        try {
          [film, script, refusal] = [await verifier.call("rehearse", text, wanted), wanted, null];
        } catch (error) {
          refusal = error;
        }
        redraw();
        if (!refusal && next) document.querySelector(`.player :is(${next})`).focus({ preventScroll: true });
      });
    };
    const offer = ({ step, question, grounds, choices, takesReport }) => {
      // A second click on a step that is already answered changes nothing.
      const isOpen = () => film.offers.some((each) => each.step === step && each.question === question);
      const choose = (choice) => change(() => (isOpen() ? { choices: [...script.choices, [step, choice]] } : {}));
      const send = (event) => {
        event.preventDefault();
        choose(event.target.elements.report.value);
      };
      return html`<form class="offer" aria-label=${question} @submit=${send}>
        <h3>${question}</h3>
        ${grounds ? html`<p class="note">${grounds}</p>` : nothing}
        <p class="buttons">${choices.map((choice) => html`<button type="button" @click=${() => choose(choice)}>${choice}</button>`)}</p>
        ${takesReport ? html`<p class="buttons"><input name="report" required aria-label="A report in JSON" placeholder='{"outcome": "blocked", "set": {}}'><button>Report</button></p>` : nothing}
      </form>`;
    };
    const input = ([name, type]) => {
      const inputs = (value) => Object.entries({ ...script.inputs, [name]: value }).filter(([, each]) => each);
      const enter = ({ target: { value } }) =>
        change(() => ({ inputs: Object.fromEntries(inputs(value)), choices: [] }), null);
      return html`<div class="field"><label for="input-${name}">${name} (${type})</label><input id="input-${name}" @change=${enter}></div>`;
    };
    const context = (id) => {
      const without = (isThere) => [...script.without.filter((each) => each !== id), ...(isThere ? [] : [id])];
      const toggle = ({ target: { checked } }) => change(() => ({ without: without(checked), choices: [] }), null);
      return html`<div class="picks"><label><input type="checkbox" checked @change=${toggle}> ${id} is available</label></div>`;
    };
    const redraw = () =>
      draw(
        film,
        film.frames,
        html`<p class="buttons">
            <button type="button" class="back" aria-disabled=${!script.choices.length} @click=${() => change(() => ({ choices: script.choices.slice(0, -1) }), ".back")}>Back</button>
            <button type="button" class=${film.offers.length ? "" : "again"} @click=${() => change(() => ({ choices: [] }))}>Start again</button>
          </p>
          ${film.inputs.length + film.optional.length ? html`<details><summary>Inputs and context</summary>${film.inputs.map(input)}${film.optional.map(context)}</details>` : nothing}
          ${refusal ? problem(refusal) : nothing}
          ${film.offers.map(offer)}`,
      );
    redraw();
    document.querySelector(".player .offer button")?.focus({ preventScroll: true });
  });
}

async function play(film) {
  const last = film.frames.length - 1;
  let [at, timer] = [0, null];
  const pause = () => {
    clearInterval(timer);
    timer = null;
  };
  await player("Record of a run", (draw) => {
    const go = (to) => {
      at = Math.min(Math.max(to, 0), last);
      if (at === last) pause();
      draw(film, film.frames.slice(0, at + 1), controls());
    };
    const jump = (to) => {
      pause();
      go(to);
    };
    const toggle = () => {
      if (timer) return jump(at);
      timer = setInterval(() => go(at + 1), FRAME_MS);
      return go(at === last ? 0 : at);
    };
    const controls = () =>
      html`<p class="buttons">
          <button type="button" class="toggle" autofocus @click=${toggle}>${timer ? "Pause" : "Play"}</button>
          <button type="button" aria-disabled=${at === 0} @click=${() => jump(at - 1)}>Back</button>
          <button type="button" aria-disabled=${at === last} @click=${() => jump(at + 1)}>Next</button>
        </p>
        <label class="position">Entry ${at + 1} of ${last + 1}
          <input type="range" max=${last} .value=${live(String(at))} @input=${({ target }) => jump(Number(target.value))}></label>
        ${at === last ? findingList(film.findings) : nothing}`;
    go(0);
  });
  pause();
}

/** The start page's report on a record. */
export const recordReport = (name, film) =>
  html`<h2>${name}</h2>
    <div class="verdict" data-verdict="record" data-accepted=${film.isSound}>
      <p><strong>${film.isSound ? "Replayed" : film.frames ? "Unfinished" : "Rejected"}</strong>
        ${film.frames ? html`<span class="badge" data-status=${film.status}>${film.status}</span> ${film.notice}` : nothing}</p>
      ${findingList(film.findings)}
    </div>
    ${
      film.frames
        ? html`<p class="buttons"><button type="button" class="button" @click=${() => play(film)}>Play it on the diagram</button></p>
          <dl class="facts small">${film.facts.map(([term, value]) => html`<dt>${term}</dt><dd>${value}</dd>`)}</dl>`
        : nothing
    }`;
