/**
 * Makes text from an agent or a page safe to show. A notification would turn `[a](b)` into a link, even to a command,
 * and a label would turn `$(name)` into an icon. A zero-width space before the parenthesis prevents both.
 */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

/** Cuts text to at most `length` code points, and ends it with an ellipsis if any were lost. */
export function shorten(text: string, length: number): string {
  const points = Array.from(text.slice(0, 2 * length + 1));
  return points.length > length ? points.slice(0, length - 1).join("") + "…" : text;
}

/** Escapes text for an HTML element or a quoted attribute. */
export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Writes an id or a name as the command line does: HOST:NAME, or NAME on this machine. */
export function onHost(host: string | undefined, ref: string | number): string {
  return host ? `${host}:${ref}` : String(ref);
}
