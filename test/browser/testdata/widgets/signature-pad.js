import SignaturePad from "signature_pad";
import { show } from "./lib/page.js";

const pad = new SignaturePad(show(`<canvas role="img" aria-label="Signature" width="400" height="200" style="outline: 1px solid"></canvas>`));
const place = ({ x, y }) => `${Math.round(x / 10) * 10},${Math.round(y / 10) * 10}`;
// The pad drops points that come too close together in time, so only the start and the direction are compared.
export default () => pad.toData().map(({ points }) => `from ${place(points[0])} ${points.at(-1).x > points[0].x + 100 ? "rightwards" : "nowhere"}`).join();
