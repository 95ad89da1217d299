import { load, show } from "./lib/page.js";

await Promise.all([load("jquery/dist/jquery.min.js"), load("jstree/dist/themes/default/style.min.css")]);
await load("jstree/dist/jstree.min.js");
const data = [{ text: "docs", children: ["guide.md"] }, { text: "src", children: ["index.ts", "router.ts"] }, "README.md"];
const tree = window.jQuery(show("<div></div>")).jstree({ core: { data } }).jstree(true);
export default () => tree.get_selected(true).map((node) => node.text).join();
