// Modal dialogs.
import { html, render } from "../vendor/lit.js";

/** `start` gets `show(content)` and `close(value)`. Resolves to that value, or to null on Escape. */
export function dialog(title, start, className = "") {
  const element = Object.assign(document.createElement("dialog"), { ariaLabel: title, className });
  // First, since a drawing finds its arrowheads by id, and those of a hidden one are not drawn.
  document.body.prepend(element);
  return new Promise((resolve) => {
    const close = (value = null) => {
      element.close();
      element.remove();
      resolve(value);
    };
    const show = (content) => {
      render(html`<h2>${title}</h2>${content}`, element);
      if (element.isConnected && !element.open) element.showModal();
    };
    element.addEventListener("close", () => close());
    start(show, close);
  });
}

/** Resolves to the label of the button that was pressed. The first one is the safe one. */
export const ask = (title, question, labels) =>
  dialog(title, (show, close) =>
    show(html`<p>${question}</p>
      <p class="buttons">${labels.map((label) => html`<button type="button" @click=${() => close(label)}>${label}</button>`)}</p>`),
  );
