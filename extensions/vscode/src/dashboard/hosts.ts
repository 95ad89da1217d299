import type { Board } from "./board";
import { busy, confirm, inform, input, pick } from "./pick";

/** Registers the commands that add and remove other hosts. */
export function hostCommands(board: Board): void {
  board.command("thole.addHost", async () => {
    const title = "Add host";
    const target = (await input({ title, prompt: "Its destination, as you give it to ssh", placeHolder: "user@example.com" })).trim();
    const name = (await input({ title, prompt: "A short name for it", value: /([A-Za-z][\w-]*)[^@/]*$/.exec(target)?.[1] ?? "" })).trim();
    await busy(`Connecting to ${name}`, board.call({}, "thole/host/add", { name, target }));
    inform(`${name} is online.`);
  });
  board.command("thole.removeHost", async ({ host }) => {
    await board.ready();
    const options = (board.overview.hosts ?? []).map((value) => ({ value, label: value.name, description: value.target }));
    const { name } = host ?? (await pick("Host to remove", options, "no host has been added."));
    await confirm(`Remove the host ${name}?`, "Its sessions and agents go on there, out of sight.", "Remove");
    await board.call({}, "thole/host/remove", { name });
  });
}
