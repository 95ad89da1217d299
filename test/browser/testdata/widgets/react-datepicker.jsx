import { useState } from "react";
import DatePicker from "react-datepicker";
import "react-datepicker/dist/react-datepicker.css";
import { render } from "./lib/react.js";

let state;
function Departure() {
  const [date, setDate] = useState(new Date(2024, 2, 5));
  state = date;
  return <label>Departure <DatePicker selected={date} onChange={setDate} shouldCloseOnSelect /></label>;
}
render(<Departure />);
export default () => state?.toDateString();
