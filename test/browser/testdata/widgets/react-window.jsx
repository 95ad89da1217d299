import { useState } from "react";
import { List } from "react-window";
import { render } from "./lib/react.js";

const Row = ({ index, style, ariaAttributes, open }) => <div style={style} {...ariaAttributes}><button onClick={() => open(index)}>Invoice {index}</button></div>;

let state;
function Invoices() {
  const [opened, open] = useState();
  state = opened;
  return (
    <>
      <List aria-label="Invoices" rowComponent={Row} rowCount={10000} rowHeight={30} rowProps={{ open }} style={{ height: 300 }} />
      {opened && <p>Opened number {opened}</p>}
    </>
  );
}
render(<Invoices />);
export default () => state;
