import type { PageInput } from "../src/api.gen";

/** Whether an input is the press of a key that copies or cuts. */
export function isCopyKey({ type, key = "", ctrl, meta, shift }: PageInput): boolean {
  return type === "keydown" && (ctrl || meta ? /^(c|x|Insert)$/i.test(key) : !!shift && key === "Delete");
}
