import { TabulatorFull } from "tabulator-tables";
import "tabulator-tables/dist/css/tabulator.css";
import { ORDERS, show } from "./lib/page.js";

const table = new TabulatorFull(show("<div></div>"), {
  data: ORDERS, pagination: true, paginationSize: 5,
  columns: [{ title: "Customer", field: "customer" }, { title: "City", field: "city" }, { title: "Total", field: "total" }],
});
export default () => `page ${table.getPage()} by ${table.getSorters().map(({ field, dir }) => `${field} ${dir}`)}`;
