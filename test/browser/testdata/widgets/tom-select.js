import TomSelect from "tom-select";
import "tom-select/dist/css/tom-select.css";
import { COUNTRIES, show } from "./lib/page.js";

show(`<label for="countries">Countries</label><select id="countries" multiple>${COUNTRIES.map((name) => `<option>${name}`).join("")}</select>`);
const select = new TomSelect("#countries");
export default () => select.getValue().join();
