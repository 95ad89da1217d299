import Tagify from "@yaireo/tagify";
import "@yaireo/tagify/dist/tagify.css";
import { show } from "./lib/page.js";

const tags = new Tagify(show(`<input value="bug">`));
export default () => tags.value.map((tag) => tag.value).join();
