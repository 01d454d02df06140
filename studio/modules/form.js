// Draws the fields that Python describes. What they mean is decided there.
import { html, live, nothing, repeat } from "../vendor/lit.js";

export const isWithin = (pointer, outer) => pointer === outer || pointer.startsWith(`${outer}/`);
const idOf = (field) => `field:${encodeURIComponent(field.at)}`;

/** `findings` are those inside the selection. Each is shown at the innermost field that holds it. */
export function form(fields, findings, actions) {
  const loose = findings.filter((finding) => !fields.some((field) => isWithin(finding.at, field.at)));
  const within = (field) => findings.filter((finding) => isWithin(finding.at, field.at));
  // A condition's chooser has the pointer of the whole condition.
  const own = (field) =>
    field.edit === "recast"
      ? within(field).filter((each) => !fields.slice(1).some((other) => isWithin(each.at, other.at)))
      : within(field);
  return html`${notes(loose)}${repeat(
    fields,
    (field) => `${field.at} ${field.control}`,
    (field) => (field.control === "group" ? group : single)(field, own(field), actions),
  )}`;
}

const notes = (findings) =>
  findings.map(
    ({ severity, message, code, remedy }) =>
      html`<p class="note ${severity}">${message} ${code === "placeholder" ? "" : remedy}</p>`,
  );

function group(field, findings, actions) {
  const { at, label, hint, fields, add, removable } = field;
  const remove = html`<button type="button" class="link" aria-label="Remove ${label}"
    @click=${({ detail }) => detail < 2 && actions.edit({ edit: "remove", at })}>Remove</button>`;
  return html`<fieldset data-at=${at}>
    <legend>${label} ${removable ? remove : nothing}</legend>
    ${hint ? html`<p class="note">${hint}</p>` : nothing}
    ${form(fields, findings, actions)}
    ${add ? html`<button type="button" class="link" @click=${() => actions.edit({ edit: "extend", at })}>+ ${add}</button>` : nothing}
  </fieldset>`;
}

function single(field, findings, actions) {
  const { at, label, hint, required, control } = field;
  const typed = actions.session.typed.get(at);
  const isInvalid = Boolean(typed?.refusal) || findings.some((finding) => finding.severity === "error");
  const caption = html`${label}${required ? html` <span aria-hidden="true" title="Required">*</span>` : nothing}`;
  const remarks = html`<div id="${idOf(field)}:notes">
    ${typed?.refusal ? html`<p class="note error" role="alert">Not applied. ${typed.refusal}</p>` : notes(findings)}
    ${hint ? html`<p class="note">${hint}</p>` : nothing}</div>`;
  if (control === "picks") {
    return html`<fieldset class="picks" data-at=${at}><legend>${caption}</legend>${picks(field, actions)}${remarks}</fieldset>`;
  }
  const input = control === "choice" ? choice(field, isInvalid, actions) : entry(field, isInvalid, actions);
  return html`<div class="field" data-at=${at}><label for=${idOf(field)}>${caption}</label>${input}${remarks}</div>`;
}

function picks({ at, choices }, actions) {
  if (!choices.length) return html`<p class="note">Nothing is declared to choose from.</p>`;
  return choices.map(
    ([name, isChosen]) =>
      html`<label><input type="checkbox" .checked=${live(isChosen)}
        @change=${() => actions.edit({ edit: "toggle", at, name })}> ${name}</label>`,
  );
}

// The arrow keys change a closed list at each press, and a choice passed on the way could discard fields.
let isBrowsing = false;

function choice(field, isInvalid, { session }) {
  const { at, choices } = field;
  const value = session.typed.get(at)?.text ?? field.value;
  const finish = () => session.typed.get(at)?.send?.();
  const onKey = (event) => {
    isBrowsing = true;
    setTimeout(() => (isBrowsing = false));
    if (event.key === "Enter" && finish()) event.preventDefault();
  };
  const choose = ({ target }) => {
    if (!isBrowsing) session.type(field, target.value, false);
    // Coming back to where it was is no edit, and must not stand in the way of the next one.
    else if (target.value === field.value) session.typed.delete(at);
    else session.hold(field, target.value);
  };
  return html`<select id=${idOf(field)} aria-describedby="${idOf(field)}:notes" aria-invalid=${isInvalid}
      @keydown=${onKey} @keypress=${onKey} @change=${choose} @blur=${finish}>
    ${choices.map(([each, label]) => html`<option value=${each} .selected=${live(each === value)}>${label}</option>`)}
  </select>`;
}

function entry(field, isInvalid, { session }) {
  const { at, control, suggestions = [], placeholder = nothing } = field;
  const [id, value] = [idOf(field), session.typed.get(at)?.text ?? field.value];
  const listeners = {
    // On the way, a name could be that of something else, and an emptied member would lose its field.
    input: ({ target: { value } }) =>
      control === "name" || (control === "json" && !value.trim())
        ? session.hold(field, value)
        : session.type(field, value, true),
    change: () => session.typed.get(at)?.send?.(),
    focus: ({ target }) => target.value.startsWith("TODO:") && target.select(),
    blur: () => session.typed.get(at)?.isApplied && session.typed.delete(at),
  };
  const listen = (event) => listeners[event.type](event);
  if (control === "prose" || control === "json") {
    return html`<textarea id=${id} class=${control} rows="1" placeholder=${placeholder} spellcheck="false"
      aria-describedby="${id}:notes" aria-invalid=${isInvalid} .value=${live(value)}
      @input=${listen} @change=${listen} @focus=${listen} @blur=${listen}></textarea>`;
  }
  return html`<input id=${id} class=${control} placeholder=${placeholder} autocomplete="off" autocapitalize="none"
      spellcheck="false" inputmode=${control === "number" ? "decimal" : nothing}
      list=${suggestions.length ? `${id}:list` : nothing} aria-describedby="${id}:notes" aria-invalid=${isInvalid}
      .value=${live(value)} @input=${listen} @change=${listen} @focus=${listen} @blur=${listen}>
    ${suggestions.length ? html`<datalist id="${id}:list">${suggestions.map((each) => html`<option value=${each}>`)}</datalist>` : nothing}`;
}

/** Focus the field at `pointer`, or the nearest one around it. False if the form has none. */
export function focusField(container, pointer) {
  const fields = [...container.querySelectorAll("[data-at]")];
  const field = fields.findLast((each) => isWithin(pointer, each.dataset.at));
  const control = field?.querySelector("input, select, textarea") ?? field?.querySelector("button");
  control?.focus();
  field?.scrollIntoView({ block: "nearest" });
  return Boolean(control);
}
