import Swal from "sweetalert2";
import { show } from "./lib/page.js";

let result;
const button = show("<button>Rename</button><p></p>");
button.onclick = async () => {
  result = await Swal.fire({ title: "Rename the project", input: "text", inputLabel: "New name", showCancelButton: true, confirmButtonText: "Save" });
  button.nextElementSibling.textContent = `Now called ${result.value}`;
};
export default () => result?.value;
