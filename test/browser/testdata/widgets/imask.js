import IMask from "imask";
import { show } from "./lib/page.js";

const mask = IMask(show(`<input aria-label="Phone" value="2025550100">`), { mask: "(000) 000-0000" });
export default () => mask.unmaskedValue;
