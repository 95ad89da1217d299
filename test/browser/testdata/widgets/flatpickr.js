import flatpickr from "flatpickr";
import "flatpickr/dist/flatpickr.css";
import { show } from "./lib/page.js";

const picker = flatpickr(show(`<input aria-label="Arrival">`), { defaultDate: "2024-03-05" });
export default () => picker.formatDate(picker.selectedDates[0], "Y-m-d");
