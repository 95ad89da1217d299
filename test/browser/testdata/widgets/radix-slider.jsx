import * as Slider from "@radix-ui/react-slider";
import { useState } from "react";
import { render } from "./lib/react.js";

let state;
function Volume() {
  const [value, setValue] = useState([50]);
  state = value[0];
  return (
    <>
      <Slider.Root value={value} onValueChange={setValue} step={5} style={{ position: "relative", display: "flex", width: 300, height: 20 }}>
        <Slider.Track style={{ flexGrow: 1, background: "silver" }} />
        <Slider.Thumb aria-label="Volume" style={{ display: "block", width: 20, height: 20, background: "navy" }} />
      </Slider.Root>
      <p>{value[0]} percent</p>
    </>
  );
}
render(<Volume />);
export default () => state;
