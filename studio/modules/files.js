// Files to verify: from this site or from the visitor's disk. Nothing is ever sent anywhere.
import { verifier } from "./verifier.js";

export const siteRoot = new URL("../../../", import.meta.url);
// The largest cartridge. Python applies the exact limit of each kind.
const MAX_BYTES = 256 * 1024 * 1024;

/** Read a stream, and stop as soon as it passes `limit`. */
export async function readAll(stream, limit = MAX_BYTES) {
  const reader = stream.getReader();
  const chunks = [];
  for (let size = 0, next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > limit) {
      await reader.cancel();
      throw new Error(`It is larger than ${limit / 1024 / 1024} MiB.`);
    }
    chunks.push(next.value);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

/** Always asks the server, so that a revoked key or a withdrawn version is not missed. */
export async function download(path) {
  const address = new URL(path, siteRoot);
  if (address.origin !== location.origin || address.protocol !== location.protocol) {
    throw new Error("Studio opens addresses on its own site only. Download the file, and open it here.");
  }
  const response = await fetch(address, { cache: "no-cache", mode: "same-origin" }).catch(() => null);
  if (!response?.ok) {
    throw new Error(`${address.pathname} could not be downloaded${response ? ` (status ${response.status})` : ""}.`);
  }
  return readAll(response.body);
}

export const downloadJson = async (path) => JSON.parse(new TextDecoder().decode(await download(path)));

export async function fromAddress(path, expected = {}) {
  const address = new URL(path, siteRoot);
  const data = await download(address);
  const decoded = decodeURIComponent(address.pathname);
  return { data, address: address.href, about: { name: decoded.split("/").at(-1), path: decoded, ...expected } };
}

export async function fromDisk(file) {
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is larger than 256 MiB, the limit for any artifact.`);
  return { data: new Uint8Array(await file.arrayBuffer()), address: "", about: { name: file.name } };
}

/** Make a call that verifies `file` against this site's trust registry, as of now. */
export async function withTrust(call, file, options = {}) {
  verifier.start();
  const trust = await download("data/trust-registry.json");
  return verifier.call(call, file.data, { ...file.about, ...options, now: Math.floor(Date.now() / 1000) }, trust);
}

export function saveToDisk(filename, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
