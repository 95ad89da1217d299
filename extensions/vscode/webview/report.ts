// Shows the HTML page that the body names, and the pages that it links to. A page's scripts are taken out, and the
// webview's policy would not let them run either.

import type { FromReport } from "./messages";
import { addBar, barHeight, button, label } from "./viewer_bar";

declare function acquireVsCodeApi(): { postMessage(message: FromReport): void };
const host = acquireVsCodeApi();

/** A page that the user has been on. */
interface Visit {
  address: URL;
  scrolled?: number;
}

// VS Code listens to the body, so the body stays and only its content changes.
const { head, body, documentElement: root } = document;
const base = head.appendChild(document.createElement("base"));
const bar = addBar();
const trail: Visit[] = [];
const shared = new URL(body.dataset.source ?? "");
let current: Visit = { address: shared };
/** The address in the current page's base element. */
let writtenBase = "";
let pageStyles: Element[] = [];
let loads = 0;

document.getElementById("_defaultStyles")?.remove();
head.appendChild(document.createElement("style")).textContent = "@layer thole { html { color: black; color-scheme: light } }";
const roomForBar = new CSSStyleSheet();
roomForBar.replaceSync(`html { position: relative; margin-top: ${barHeight}px !important; scroll-padding-top: ${barHeight}px }`);
// A webview's background is transparent, but a page expects a browser's white background.
const paper = new CSSStyleSheet();
paper.replaceSync("html { background: white }");
document.adoptedStyleSheets = [roomForBar, paper];

const resolved = (written: string, from: string): URL | undefined => (URL.canParse(written, from) ? new URL(written, from) : undefined);
const fileOf = (address: URL): string => unescaped(address.pathname);

function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // A percent sign stands for itself.
  }
}

/** Unlike `fetch`, this decodes a page by the encoding that it declares. The document that it makes is inert. */
function load(address: URL): Promise<Document | null> {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", address.origin + address.pathname);
    request.responseType = "document";
    request.overrideMimeType("text/html");
    request.onloadend = () => resolve(request.status === 200 ? (request.responseXML ?? new Document()) : null);
    request.send();
  });
}

/** Resolves an address of the current page. The result is undefined if the address is not valid. */
async function locate(written: string): Promise<URL | undefined> {
  const address = resolved(written, base.href);
  const isFromTop = [written, writtenBase].some((each) => /^\s*\/(?!\/)/.test(each));
  if (address?.origin !== shared.origin) return address;
  if (address.pathname.endsWith("/")) address.pathname += "index.html";
  if (!isFromTop) return address;
  // The address starts with /. Take the site's root to be the nearest folder above the shared page that has the file.
  for (let top = new URL(".", shared); top.pathname !== "/"; top = new URL("..", top)) {
    const file = new URL(`.${address.pathname}${address.hash}`, top);
    if (await fetch(file).then(({ ok }) => ok, () => false)) return file;
  }
  return address;
}

/** Points a page's stylesheets, images and media at their files. */
async function locateAssets(page: Document): Promise<void> {
  const rewrite = async (element: Element, name: string): Promise<void> => {
    const written = element.getAttribute(name) ?? "";
    const candidates = name === "srcset" ? written.split(/,\s+/).map((each) => each.trim().split(/\s+/)) : [[written]];
    const located = await Promise.all(candidates.map(async ([address = "", ...size]) => [(await locate(address))?.href, ...size].join(" ")));
    element.setAttribute(name, located.join(", "));
  };
  const selectors = { href: "link[href]", src: "[src]:not(script)", srcset: "[srcset]", poster: "[poster]" };
  await Promise.all(Object.entries(selectors).flatMap(([name, selector]) => Array.from(page.querySelectorAll(selector), (element) => rewrite(element, name))));
}

/** Says what a page has that this viewer leaves out, if anything. */
function omission(page: Document): string {
  const runs = (script: HTMLScriptElement): boolean => /^$|^module$|script/i.test(script.type);
  if (Array.from(page.querySelectorAll("script")).some(runs)) return "This page's scripts do not run here.";
  if (page.querySelector("iframe, frame, object, embed")) return "This page's frames are not shown here.";
  const remote = ["http:", "https:", "//"].map((start) => `[src^="${start}" i], base[href^="${start}" i], link[rel~=stylesheet][href^="${start}" i]`);
  return page.querySelector(remote.join()) ? "This page's files from the network are not loaded here." : "";
}

function drawBar(notice: string): void {
  const back = button("Back", "Back", () => {
    const previous = trail.pop();
    if (previous) void show(previous);
  });
  const browse = button("Open in browser", "Open in the session's browser", () => host.postMessage({ type: "browse", file: fileOf(current.address) }));
  browse.className = "primary";
  const hide = button("×", "Hide this notice", () => drawBar(""));
  bar.replaceChildren(...(trail.length > 0 ? [back] : []), ...(notice ? [label(notice), browse, hide] : []));
  roomForBar.disabled = !bar.hasChildNodes();
}

/** Gives an element the attributes of the page's element, by which the page's styles may select it. */
function copyAttributes(from: Element | null, to: Element, except?: string): void {
  for (const { name } of Array.from(to.attributes)) if (name !== except) to.removeAttribute(name);
  for (const attribute of Array.from(from?.attributes ?? [])) {
    if (attribute.name !== except && !attribute.name.startsWith("on")) to.setAttributeNode(attribute.cloneNode() as Attr);
  }
}

/** Puts a page in the place of the current one, and waits for its stylesheets. */
async function draw(page: Document): Promise<void> {
  for (const element of Array.from(page.querySelectorAll("script, meta, base, iframe, frame, object, embed, link:not([rel~=stylesheet])"))) element.remove();
  for (const element of Array.from(page.querySelectorAll("link"))) element.rel = element.relList.contains("alternate") ? "alternate stylesheet" : "stylesheet";
  for (const element of Array.from(page.querySelectorAll("noscript"))) element.replaceWith(...Array.from(element.childNodes));
  for (const name of ["autofocus", "autoplay"]) {
    for (const element of Array.from(page.querySelectorAll(`[${name}]`))) element.removeAttribute(name);
  }
  const sheets = Array.from(page.querySelectorAll("link[href]:not([disabled])"), (link) => new Promise((settle) => {
    link.addEventListener("load", settle);
    link.addEventListener("error", settle);
  }));
  for (const style of pageStyles) style.remove();
  pageStyles = Array.from(page.querySelectorAll("head > link, head > style"));
  head.append(...pageStyles);
  copyAttributes(page.querySelector("html"), root, "style"); // The root's style has the colours of VS Code's theme.
  copyAttributes(page.querySelector("body"), body);
  body.replaceChildren(...Array.from(page.querySelector("body")?.childNodes ?? []));
  await Promise.all(sheets);
  paper.disabled = true;
  paper.disabled = [root, body].map((element) => getComputedStyle(element)).some((style) => style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.backgroundImage !== "none");
}

function scrollToPlace({ address, scrolled }: Visit): void {
  const name = unescaped(address.hash.slice(1));
  const anchor = name && scrolled === undefined ? body.querySelector(`#${CSS.escape(name)}, a[name="${CSS.escape(name)}"]`) : null;
  // Aligning the anchor with `scrollIntoView` alone would also shift the frames around the webview.
  scrollTo(0, anchor ? scrollY + anchor.getBoundingClientRect().top - barHeight : (scrolled ?? 0));
  anchor?.scrollIntoView({ block: "nearest" });
}

async function show(visit: Visit): Promise<void> {
  const turn = ++loads;
  const page = await load(visit.address);
  if (turn !== loads) return;
  current = visit;
  writtenBase = page?.querySelector("base[href]")?.getAttribute("href") ?? "";
  base.href = (resolved(writtenBase, visit.address.href) ?? visit.address).href;
  drawBar(page ? omission(page) : "");
  if (page) await locateAssets(page);
  if (turn !== loads) return;
  await draw(page ?? new Document());
  if (turn !== loads) return;
  if (!page) body.textContent = `${fileOf(visit.address).split("/").pop()} is not among the shared page's files.`;
  scrollToPlace(visit);
}

function follow(event: MouseEvent): void {
  const link = event.composedPath().find((node): node is Element => node instanceof Element && node.matches("a[*|href], area[href]"));
  const written = link?.getAttribute("href") ?? link?.getAttribute("xlink:href");
  if (typeof written !== "string") return;
  const address = resolved(written, base.href);
  const isLocal = address?.origin === shared.origin;
  event.preventDefault();
  if (address && !isLocal && /^(https?|mailto):$/.test(address.protocol)) return; // VS Code opens it outside.
  event.stopPropagation();
  if (isLocal) void go(written);
}

async function go(written: string): Promise<void> {
  // A link that starts with # stays on the current page, whatever the base element says.
  const address = written.startsWith("#") ? new URL(written, current.address) : await locate(written);
  if (!address) return;
  if (fileOf(address) === fileOf(current.address)) {
    scrollToPlace({ address });
  } else if (/\.html?$/i.test(address.pathname)) {
    trail.push({ ...current, scrolled: scrollY });
    await show({ address });
  } else {
    host.postMessage({ type: "open", file: fileOf(address) });
  }
}

addEventListener("click", follow, true);
await show(current);
