// A cartridge's level, by this site's issuers and status lists. Python judges it; this fetches the files.
import { download, downloadJson, withTrust } from "./files.js";

/** Verify a file, and resolve its level if it is a cartridge that could have one. */
export async function reportOn(file) {
  const report = await withTrust("report", file);
  if (!report.romDigest) return report;
  try {
    const { shared, credentials } = await downloadJson("data/levels.json");
    const paths = [...shared, ...(credentials[report.romDigest] ?? [])];
    if (!paths.length) return report;
    const read = async (path) => [path, new TextDecoder().decode(await download(`data/${path}`))];
    return await withTrust("report", file, { levels: Object.fromEntries(await Promise.all(paths.map(read))) });
  } catch (error) {
    return { ...report, levels: [{ state: "unresolved", summary: `not checked. ${error.message}`, findings: [] }] };
  }
}
