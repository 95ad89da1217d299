import { createRoot } from "react-dom/client";

export const render = (element) => createRoot(document.querySelector("main")).render(element);
