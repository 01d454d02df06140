// Selecting and connecting in the drawing that Python lays out, by pointer or by keyboard.
const DIRECTIONS = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };
const SMALLEST_FIT = 0.7;

export class Diagram {
  #frame;
  #svg = null;
  #selection = null;
  #zoom = 1;
  #isPressed = false;
  #postponed = null;

  /** `on` has `choose(at, byEnter)`, `browse(at)`, `connect(from, to)` and `remove()`. */
  constructor(frame, on) {
    this.#frame = frame;
    const pointerAt = (event) => event.target.closest("[data-at]")?.dataset.at ?? "";
    let pressedAt = null;
    frame.addEventListener("click", (event) => {
      // A drag from box to box also ends in a click, on the drawing that holds both.
      if (pointerAt(event) || (pressedAt === "" && event.target !== frame)) on.choose(pointerAt(event), false);
    });
    frame.addEventListener("keydown", (event) => {
      if (event.key in DIRECTIONS) this.#move(event.target, DIRECTIONS[event.key], on.browse);
      else if (event.key === "Enter" || event.key === " ") on.choose(pointerAt(event), true);
      else if (event.key === "Delete" || event.key === "Backspace") on.remove();
      else return;
      event.preventDefault();
    });
    frame.addEventListener("pointerdown", (event) => {
      pressedAt = pointerAt(event);
      this.#isPressed = event.button === 0 && event.target !== frame;
      this.#drag(event, on.connect);
    });
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(() => this.#release()));
    new ResizeObserver(() => {
      this.#scale();
      this.#bringIntoView(this.#current());
    }).observe(frame);
  }

  show(view, findings) {
    // Pressing here can finish a rename. A new drawing must not take the box from under the pointer.
    this.#postponed = this.#isPressed ? [view, findings] : null;
    if (!this.#isPressed) this.#draw(view, findings);
  }

  #release() {
    this.#isPressed = false;
    if (this.#postponed) this.show(...this.#postponed);
  }

  #draw({ svg, selection }, findings) {
    const hadFocus = this.#frame.contains(document.activeElement);
    const isRedrawn = svg !== this.#svg;
    if (isRedrawn) {
      // Python escapes every text in it.
      this.#frame.innerHTML = svg ?? '<p class="muted">This draft is too large to draw. The other views work.</p>';
      this.#svg = svg;
      this.#scale();
    }
    const faulty = new Set(findings.filter((each) => each.severity === "error").map((each) => each.selection));
    for (const part of this.#frame.querySelectorAll("[data-at]:not([data-at=''])")) {
      part.classList.toggle("selected", part.dataset.at === selection);
      part.classList.toggle("faulty", faulty.has(part.dataset.at));
      if (part.role) Object.assign(part, { tabIndex: -1, ariaPressed: part.dataset.at === selection });
    }
    const current = this.#current();
    if (current) current.tabIndex = 0;
    if (isRedrawn && hadFocus) this.focus();
    if (selection !== this.#selection) this.#bringIntoView(current);
    this.#selection = selection;
  }

  reset() {
    [this.#selection, this.#zoom] = [null, 1];
  }

  focus() {
    this.#current()?.focus({ preventScroll: true });
  }

  zoomBy(factor) {
    this.#zoom = Math.min(Math.max(this.#zoom * factor, 0.2), 3);
    this.#scale();
  }

  #current() {
    return this.#frame.querySelector(".selected[role]") ?? this.#frame.querySelector(".node");
  }

  #scale() {
    const drawing = this.#frame.querySelector("svg");
    const width = drawing?.viewBox.baseVal.width;
    const fit = Math.min(Math.max((this.#frame.clientWidth - 16) / width, SMALLEST_FIT), 1);
    if (drawing) drawing.style.width = `${width * fit * this.#zoom}px`;
  }

  /** Scrolls the frame alone. Scrolling the page would take a form away from someone who is typing. */
  #bringIntoView(part) {
    if (!part) return;
    const [frame, box] = [this.#frame, part].map((each) => each.getBoundingClientRect());
    const [across, down] = centreOf(part).map((middle, axis) => middle - centreOf(this.#frame)[axis]);
    const isBeside = box.left < frame.left || box.right > frame.right;
    const isBeyond = box.top < frame.top || box.bottom > frame.bottom;
    this.#frame.scrollBy(isBeside ? across : 0, isBeyond ? down : 0);
  }

  #move(from, [x, y], browse) {
    const [fromX, fromY] = centreOf(from);
    const distance = (part) => {
      const [toX, toY] = centreOf(part);
      const ahead = (toX - fromX) * x + (toY - fromY) * y;
      return ahead > 1 ? ahead + 2 * Math.abs((toX - fromX) * y + (toY - fromY) * x) : Infinity;
    };
    const parts = this.#frame.querySelectorAll(this.#frame.matches(".connecting") ? ".node" : "[role=button]");
    const [nearest] = Array.from(parts, (part) => [distance(part), part]).sort(([a], [b]) => a - b || 0);
    if (nearest?.[0] < Infinity) {
      nearest[1].focus();
      browse(nearest[1].dataset.at);
    }
  }

  /** Dragging a mouse from one box to another connects them. A finger scrolls instead. */
  #drag({ target, pointerType, button, clientX, clientY }, connect) {
    const source = target.closest(".node");
    if (!source || pointerType !== "mouse" || button !== 0) return;
    const drawing = source.ownerSVGElement;
    const inDrawing = (x, y) => new DOMPoint(x, y).matrixTransform(drawing.getScreenCTM().inverse());
    const start = inDrawing(clientX, clientY);
    const line = document.createElementNS(drawing.namespaceURI, "path");
    line.classList.add("rubber");
    const dragging = new AbortController();
    const follow = (event) => {
      const end = inDrawing(event.clientX, event.clientY);
      line.setAttribute("d", `M${start.x} ${start.y}L${end.x} ${end.y}`);
      drawing.append(line);
    };
    const finish = (event) => {
      dragging.abort();
      line.remove();
      const end = event.target.closest?.(".node");
      if (end && end !== source) connect(source.dataset.at, end.dataset.at);
    };
    addEventListener("pointermove", follow, dragging);
    addEventListener("pointerup", finish, dragging);
  }
}

function centreOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}
