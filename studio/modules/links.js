// A link that carries a draft in its fragment, which browsers never send to a server.
import { readAll } from "./files.js";

export const MARKER = "#draft=";
const MAX_DRAFT_BYTES = 16 * 1024 * 1024;
// Browsers drop longer addresses.
const MAX_LINK_LENGTH = 1_000_000;

export async function linkTo(text) {
  const packed = await readAll(new Blob([text]).stream().pipeThrough(new CompressionStream("gzip")));
  const base64 = btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(""));
  if (base64.length > MAX_LINK_LENGTH) throw new Error("This draft is too large for a link. Download it instead.");
  const fragment = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return location.origin + location.pathname + MARKER + fragment;
}

export async function textFrom(hash) {
  try {
    const base64 = hash.slice(MARKER.length).replaceAll("-", "+").replaceAll("_", "/");
    const packed = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new TextDecoder("utf-8", { fatal: true }).decode(await readAll(stream, MAX_DRAFT_BYTES));
  } catch {
    throw new Error("This link's draft is cut short, damaged or over 16 MiB. Ask for the link or the file again.");
  }
}
