import "@shoelace-style/shoelace/dist/components/input/input.js";
import "@shoelace-style/shoelace/dist/components/option/option.js";
import "@shoelace-style/shoelace/dist/components/select/select.js";
import "@shoelace-style/shoelace/dist/components/switch/switch.js";
import "@shoelace-style/shoelace/dist/themes/light.css";
import { show } from "./lib/page.js";

const [team, newsletter, plan] = show(`<form><sl-input label="Team"></sl-input><sl-switch>Newsletter</sl-switch>
<sl-select label="Plan"><sl-option value="free">Free</sl-option><sl-option value="business">Business</sl-option></sl-select></form>`).children;
export default () => `${team.value} ${newsletter.checked} ${plan.value}`;
