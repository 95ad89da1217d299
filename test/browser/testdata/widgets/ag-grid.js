import { load, ORDERS, show } from "./lib/page.js";

await load("ag-grid-community/dist/ag-grid-community.min.js");
const grid = window.agGrid.createGrid(show(`<div style="height: 300px"></div>`), {
  rowData: ORDERS,
  columnDefs: [{ field: "customer", editable: true }, { field: "city" }, { field: "total" }],
});
export default () => grid.getDisplayedRowAtIndex(2).data.customer;
