/**
 * Keeps others' words as text. Notifications make links, even to commands, of `[a](b)`, and labels make
 * icons of `$(name)`. A zero-width space before the parenthesis defeats both.
 */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

/** Cuts text to at most `length` code points, ending in `mark` if any were lost. */
export function shorten(text: string, length: number, mark = "…"): string {
  const points = Array.from(text.slice(0, 2 * length + 1));
  return points.length > length ? points.slice(0, length - mark.length).join("") + mark : text;
}

/** Escapes text for an HTML element or a quoted attribute. */
export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A number with its noun, such as "2 files". */
export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

export function lineCounts({ added, removed }: { added: number; removed: number }): string {
  return [added && `+${added}`, removed && `−${removed}`].filter(Boolean).join(" ");
}

/** A moment on the user's clock, with the day unless that is today. */
export function when(time: string): string {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}
