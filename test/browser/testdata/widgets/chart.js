import Chart from "chart.js/auto";
import { show } from "./lib/page.js";

const canvas = show(`<canvas role="img" aria-label="Sales" width="400" height="200"></canvas><p></p>`);
const labels = ["North", "East", "South", "West"];
const chart = new Chart(canvas, {
  type: "bar",
  data: { labels, datasets: [{ label: "Sales", data: [8, 6, 9, 7] }] },
  options: {
    responsive: false,
    animation: false,
    events: ["click"],
    onClick: (_, [bar]) => (canvas.nextElementSibling.textContent = bar ? `Region ${labels[bar.index]}` : ""),
  },
});
export default () => chart.getActiveElements().map(({ index }) => labels[index]).join();
