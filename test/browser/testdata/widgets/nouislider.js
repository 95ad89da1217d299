import { create } from "nouislider";
import "nouislider/dist/nouislider.css";
import { show } from "./lib/page.js";

const slider = create(show(`<div style="padding: 40px"><div style="width: 400px"></div></div>`).firstChild, {
  start: 20, step: 10, range: { min: 0, max: 100 }, tooltips: true, handleAttributes: [{ "aria-label": "Price" }],
});
export default () => slider.get();
