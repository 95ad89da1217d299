import * as Menu from "@radix-ui/react-dropdown-menu";
import { useState } from "react";
import { render } from "./lib/react.js";

let state;
function Actions() {
  const [format, setFormat] = useState();
  state = format;
  return (
    <Menu.Root>
      <Menu.Trigger>Actions</Menu.Trigger>
      {format && <p>{`Exported as ${format}`}</p>}
      <Menu.Portal>
        <Menu.Content align="start" style={{ background: "white" }}>
          <Menu.Item>Duplicate</Menu.Item>
          <Menu.Sub>
            <Menu.SubTrigger>Export</Menu.SubTrigger>
            <Menu.Portal>
              <Menu.SubContent>{["PDF", "CSV"].map((name) => <Menu.Item key={name} onSelect={() => setFormat(name)}>{name}</Menu.Item>)}</Menu.SubContent>
            </Menu.Portal>
          </Menu.Sub>
        </Menu.Content>
      </Menu.Portal>
    </Menu.Root>
  );
}
render(<Actions />);
export default () => state;
