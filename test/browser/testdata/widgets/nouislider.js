import { create } from "nouislider";
import "nouislider/dist/nouislider.css";
import { show } from "./lib/page.js";

const slider = create(show(`<div style="width: 400px; margin: 40px"></div>`), {
  start: 20, step: 10, range: { min: 0, max: 100 }, tooltips: true, handleAttributes: [{ "aria-label": "Price" }],
});
export default () => slider.get();
