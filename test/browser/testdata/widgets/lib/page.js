// Each file in the folder above puts one widget on its page, and exports a function that asks the widget for its state.

/** Fills the page, and returns its first element. */
export function show(html) {
  const main = document.querySelector("main");
  main.innerHTML = html;
  return main.firstElementChild;
}

/** Loads a script or a stylesheet that a package ships ready-made. */
export function load(path) {
  const url = "/node_modules/" + path;
  const [tag, properties] = path.endsWith(".css") ? ["link", { rel: "stylesheet", href: url }] : ["script", { src: url }];
  return new Promise((onload, onerror) => document.head.append(Object.assign(document.createElement(tag), properties, { onload, onerror })));
}

export const LETTER = "<p>Dear all,</p><p>See you soon</p>";
export const CODE = "function old() {\n  return 1;\n}";
export const COUNTRIES = ["Austria", "Belgium", "Denmark", "Finland", "France", "Germany", "Iceland", "Norway", "Poland", "Portugal", "Spain", "Sweden"];
export const ORDERS = Array.from({ length: 200 }, (_, i) => ({ customer: `Customer ${i + 1}`, city: COUNTRIES[i % 12], total: 100 + ((i * 37) % 200) }));
