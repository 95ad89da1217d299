import Sortable from "sortablejs";
import { show } from "./lib/page.js";

const items = ["Design", "Build", "Test", "Ship"].map((name) => `<li data-id="${name}" style="padding: 12px; cursor: grab">${name}`);
const list = Sortable.create(show(`<ul>${items.join("")}</ul>`));
export default () => list.toArray().join();
