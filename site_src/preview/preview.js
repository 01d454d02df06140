// Added to each page by `acx serve`: shows the last build's findings, and reloads after the next one.
"use strict";

{
  const build = Number(document.currentScript.dataset.build);
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

  function showFindings(findings) {
    document.querySelector("#preview-findings")?.remove();
    if (!findings.length) return;
    const failed = findings.some((finding) => finding.severity === "error");
    const panel = Object.assign(document.createElement("section"), { id: "preview-findings", role: "alert" });
    panel.append(
      element("strong", failed ? "The build failed. Any page below is from the last one that passed." : "Warnings"),
    );
    for (const { file, part, line, column, severity, message, remedy, code } of findings) {
      const place = [file, part, line, column].filter(Boolean).join(":");
      panel.append(element("p", `${place}: ${severity}: ${message} [${code}]\n${remedy}`));
    }
    document.body.prepend(panel);
  }

  (async () => {
    for (let seen = ""; ; ) {
      try {
        const state = await (await fetch(`/.preview/state?after=${seen}`)).json();
        if (state.build !== build) return location.reload();
        showFindings(state.findings);
        seen = state.build;
      } catch {
        await new Promise((resume) => setTimeout(resume, 2000));
      }
    }
  })();
}
