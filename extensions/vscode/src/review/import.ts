// Earlier releases kept unsent comments in the window's workspace state. This file moves them to the daemon.

import { createHash } from "node:crypto";
import type { Remark } from "../api.gen";
import type { Context } from "../context";
import { messageOf } from "../text";
import { sessionOfKey } from "./versions";

const storageKey = "comments";

/**
 * Sends each stored comment to the daemon, and then deletes it. The comments of a closed or unreachable session stay for the next
 * call.
 */
export async function importComments({ extension: { workspaceState }, daemon, log }: Context): Promise<void> {
  const stored = (): (Remark & { session: string })[] => workspaceState.get(storageKey, []);
  for (const entry of stored()) {
    const { session, path, start_line, end_line, base, text } = entry;
    const json = JSON.stringify(entry);
    // The id comes from the content, so that importing a comment twice adds it once.
    const id = createHash("sha256").update(json).digest("hex").slice(0, 32);
    if (!daemon.connection.connected) return;
    try {
      await daemon.call("thole/comment/put", { ...sessionOfKey(session), comments: [{ id, path, start_line, end_line, base, text }] });
      await workspaceState.update(storageKey, stored().filter((other) => JSON.stringify(other) !== json));
    } catch (error) {
      log.info(`A comment on ${path ?? "a file"} waits to be imported: ${messageOf(error)}`);
    }
  }
}
