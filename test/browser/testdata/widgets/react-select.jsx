import { createRef } from "react";
import Select from "react-select";
import { COUNTRIES } from "./lib/page.js";
import { render } from "./lib/react.js";

const select = createRef();
render(<Select ref={select} aria-label="Country" options={COUNTRIES.map((label) => ({ label, value: label }))} />);
export default () => select.current.getValue()[0]?.value;
