// The home page's search: the form and the address stay in step, and results replace the catalog.
"use strict";

{
  const PAGE_SIZE = 18;
  const TYPING_PAUSE_MS = 160;
  const FIELDS = ["q", "kind", "trust", "status", "tag"];
  const form = document.querySelector("#search");
  const found = document.querySelector("#found");
  const [status, list, more] = ["[role=status]", "ul", "button"].map((each) => found.querySelector(each));
  // biome-ignore lint/correctness/noUndeclaredVariables: search-index.js declares it.
  const index = new SearchIndex(form.dataset.index);
  const commonTags = [...form.tag.options].map((option) => option.value);
  const results = () => [...document.querySelectorAll("section:not([hidden]) .card h3 a")];
  let latest = 0;
  let pause;

  function offerTags(tags, chosen) {
    const names = new Set(["", chosen, ...tags, ...commonTags]);
    form.tag.replaceChildren(...[...names].map((name) => new Option(name || "any", name)));
    form.tag.value = chosen;
  }

  function showCounts(counts) {
    for (const name of ["kind", "trust", "status"]) {
      for (const option of [...form[name].options].slice(1)) {
        option.label = counts ? `${option.text} (${counts[name].get(option.value) ?? 0})` : option.text;
      }
    }
  }

  /** Draw what the address asks for. An answer that a later question has overtaken is dropped. */
  async function show() {
    const turn = ++latest;
    clearTimeout(pause);
    const parameters = new URLSearchParams(location.search);
    const query = Object.fromEntries(FIELDS.map((name) => [name, parameters.get(name) ?? ""]));
    const isAsking = FIELDS.some((name) => query[name].trim());
    const shown = PAGE_SIZE * Math.max(Number.parseInt(parameters.get("pages"), 10) || 1, 1);
    let [numbers, counts, cards, message] = [[], null, [], ""];
    try {
      if (isAsking) ({ numbers, counts } = await index.search(query));
      if (isAsking && turn === latest) cards = await index.cards(numbers.slice(0, shown));
      const total = numbers.length;
      message = total ? `${total.toLocaleString("en")} result${total > 1 ? "s" : ""}` : "Nothing matches";
    } catch {
      [numbers, message] = [[], "Search could not load. Check the connection, and reload the page."];
    }
    if (turn !== latest) return;
    found.hidden = !isAsking;
    document.querySelector("#catalog").hidden = isAsking;
    form.querySelector("[type=reset]").hidden = !isAsking;
    // The build wrote and escaped these cards, with the same template as every list.
    list.innerHTML = cards.join("");
    status.textContent = isAsking ? message : "";
    more.hidden = numbers.length <= shown;
    showCounts(counts);
    if (document.activeElement !== form.tag) {
      offerTags([...list.querySelectorAll(".tags a")].map((link) => link.textContent).sort(), query.tag);
    }
  }

  function go(parameters, { isNewStep }) {
    const address = `./${parameters.size ? "?" : ""}${parameters}`;
    history[isNewStep ? "pushState" : "replaceState"](null, "", address);
  }

  function readAddress() {
    const parameters = new URLSearchParams(location.search);
    offerTags([], parameters.get("tag") ?? "");
    for (const name of FIELDS) form[name].value = parameters.get(name) ?? "";
    // The browser restores the position before the results are there to scroll to.
    const position = history.state?.scrollY;
    show().then(() => position && scrollTo(0, position));
  }

  /** Links of the form `#artifact=kind:publisher/id@version`, which the reference Exchange hands out. */
  async function followArtifactLink() {
    if (!location.hash.startsWith("#artifact=")) return;
    const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("artifact");
    const [, kind, publisher, id = key] = key.match(/^([a-z-]+):(?:([a-z0-9][\w./-]*)\/)?([\w.-]+)(?:@.+)?$/) ?? [];
    const path = [kind, publisher?.replaceAll("/", "~"), id].filter(Boolean).join("/");
    const series =
      kind &&
      (await fetch(`data/series/${path}.json`)
        .then((response) => response.json())
        .catch(() => null));
    const page = series?.versions.find((version) => version.exchange.key === key)?.exchange.detailPath;
    location.replace(page ?? series?.page ?? `./?${new URLSearchParams({ q: id })}`);
  }

  form.addEventListener("input", (event) => {
    const filled = [...new FormData(form)].filter(([, value]) => value);
    // Typing is one step in the history, and each filter is another.
    go(new URLSearchParams(filled), { isNewStep: event.target !== form.q || !location.search });
    // Results for a half-typed word would be fetched and never read.
    clearTimeout(pause);
    pause = setTimeout(show, event.target === form.q ? TYPING_PAUSE_MS : 0);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await show();
    results()[0]?.focus();
  });
  form.addEventListener("reset", () => {
    form.q.focus();
    go(new URLSearchParams(), { isNewStep: true });
    show();
  });
  more.addEventListener("click", async () => {
    const [parameters, seen] = [new URLSearchParams(location.search), list.children.length];
    parameters.set("pages", Math.ceil(seen / PAGE_SIZE) + 1);
    go(parameters, { isNewStep: false });
    await show();
    results()[seen]?.focus();
  });
  document.querySelector("main").addEventListener("keydown", (event) => {
    const stops = [form.q, ...results()];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !stops.includes(event.target)) return;
    if (event.key === "Escape") form.q.focus();
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    }
  });
  addEventListener("beforeunload", () => history.replaceState({ scrollY }, ""));
  addEventListener("popstate", readAddress);
  addEventListener("hashchange", followArtifactLink);
  readAddress();
  followArtifactLink();
}
