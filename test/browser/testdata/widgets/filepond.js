import { create } from "filepond";
import "filepond/dist/filepond.css";
import { show } from "./lib/page.js";

const pond = create(show(`<input type="file">`), { credits: false });
export default async () => (await Promise.all(pond.getFiles().map(async ({ file }) => `${file.name}: ${await file.text()}`))).join();
