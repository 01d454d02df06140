// Small conveniences. Every page is complete without them.
"use strict";

{
  const root = new URL(document.currentScript.dataset.root, location.href);

  // A site that was built without its address learns it here.
  if (root.protocol.startsWith("http")) {
    for (const place of document.querySelectorAll("[data-site]")) {
      place.textContent = /^[\w:/.%-]+$/.test(root.href) ? root.href : `'${root.href.replaceAll("'", "%27")}'`;
    }
  }

  for (const command of navigator.clipboard ? document.querySelectorAll(".command") : []) {
    const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
    button.setAttribute("aria-live", "polite");
    button.addEventListener("click", async () => {
      const copied = navigator.clipboard.writeText(command.querySelector("code").textContent);
      button.textContent = await copied.then(
        () => "Copied",
        () => "Not copied",
      );
      setTimeout(() => (button.textContent = "Copy"), 2000);
    });
    command.append(button);
  }

  // The verifier is several megabytes, so nothing of it loads until it is asked for.
  const verify = document.querySelector("#verify");
  if (verify) verify.hidden = false;
  verify?.addEventListener("click", () =>
    import(new URL(verify.dataset.module, root)).then(
      (module) => module.verifyDownload(verify),
      () => (verify.textContent = "The verifier did not load. Reload the page."),
    ),
  );

  const openLinkedFile = () => document.querySelector(".files > :target > details")?.setAttribute("open", "");
  addEventListener("hashchange", openLinkedFile);
  addEventListener("load", openLinkedFile);

  // A diagram that is wider than the screen opens on its first box.
  for (const canvas of document.querySelectorAll(".canvas")) {
    const [frame, first] = [canvas, canvas.querySelector(".node")].map((each) => each.getBoundingClientRect());
    canvas.scrollLeft = first.x + first.width / 2 - frame.x - frame.width / 2;
  }

  addEventListener("keydown", (event) => {
    const search = document.querySelector("[role=search] input");
    if (search && event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input, select")) {
      event.preventDefault();
      search.focus();
    }
  });
}
