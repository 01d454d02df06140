// Runs the Python verifier and editor. It holds no state, so the page can replace it at any time.
import layout from "./layout.js";

const runtime = new URL(layout.runtime, import.meta.url);
const lastLine = (error) =>
  String(error?.message ?? error)
    .trim()
    .split("\n")
    .at(-1);
const report = (error) => postMessage({ fatal: lastLine(error) });

// Pyodide reports neither progress nor a blocked download, so its requests are watched here.
const plainFetch = fetch;
let loaded = 0;
globalThis.fetch = async (address) => {
  const name = String(address).split("/").at(-1);
  const response = await plainFetch(address).catch(() => null);
  if (!response?.ok) {
    const error = new Error(`${name} could not be downloaded`);
    report(error);
    throw error;
  }
  const counter = new TransformStream({
    transform(chunk, stream) {
      loaded += chunk.length;
      postMessage({ progress: Math.min(loaded / layout.bytes, 1) });
      stream.enqueue(chunk);
    },
  });
  // Some hosts give WebAssembly another type, which the browser would refuse to compile.
  const headers = name.endsWith(".wasm") ? { "Content-Type": "application/wasm" } : {};
  return new Response(response.body.pipeThrough(counter), { headers });
};

async function boot() {
  const archives = [new URL("libraries.zip", runtime), new URL("../acx.zip", import.meta.url)].map(async (address) =>
    (await fetch(address)).arrayBuffer(),
  );
  const { loadPyodide } = await import(new URL("pyodide.mjs", runtime));
  const python = await loadPyodide({ indexURL: runtime.href, packageBaseUrl: runtime.href });
  for (const archive of archives) python.unpackArchive(await archive, "zip");
  return python.pyimport("acx.editor.bridge").call_from_js;
}

/** The browser lacks something that one call needs. The worker is sound, and drafts need no signature. */
class Unsupported extends Error {}

async function isValidSignature(check) {
  const [key, message, signature] = check.toJs();
  check.destroy();
  if (!crypto.subtle) throw new Unsupported("Browsers check signatures only on https pages and on localhost.");
  try {
    const publicKey = await crypto.subtle.importKey("raw", key, "Ed25519", false, ["verify"]);
    return await crypto.subtle.verify("Ed25519", publicKey, signature, message);
  } catch (error) {
    if (error.name === "DataError") return false;
    throw new Unsupported("This browser cannot check Ed25519 signatures.");
  }
}

async function answer(call, { request, data, trust }) {
  const work = call(request, data, trust);
  try {
    let step = work.next();
    while (!step.done) step = work.next(await isValidSignature(step.value));
    return step.value;
  } finally {
    work.destroy();
  }
}

const booted = boot();
booted.then(() => postMessage({ ready: true }), report);
addEventListener("message", async ({ data: message }) => {
  try {
    postMessage({ id: message.id, answer: await answer(await booted, message) });
  } catch (error) {
    const fail = (failure) => postMessage({ id: message.id, failure });
    if (error instanceof Unsupported) fail(`${error.message} Run \`acx verify\` on the file instead.`);
    // An exception in Python leaves it sound. Anything else may not.
    else if (error.name === "PythonError") fail(`Studio has a fault, which is worth reporting: ${lastLine(error)}`);
    else report(error);
  }
});

// The browser releases this lock when the worker dies, which is the only sign of it that a page gets.
navigator.locks?.request(name, () => new Promise(() => postMessage({ locked: true })));
