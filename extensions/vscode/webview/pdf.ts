// Shows the PDF that the page's body names, in PDF.js's viewer. The viewer draws each page when it comes near the view.

// A webview cannot start a worker from a file. Loaded here, PDF.js's worker runs on this thread.
import "pdfjs-dist/legacy/build/pdf.worker.mjs";
import { AnnotationEditorType, AnnotationMode, getDocument } from "pdfjs-dist/legacy/build/pdf.mjs";
import { EventBus, PDFLinkService, PDFViewer } from "pdfjs-dist/legacy/web/pdf_viewer.mjs";
import { addBar, button, label } from "./viewer_bar";

const container = document.body.appendChild(Object.assign(document.createElement("div"), { id: "pages", tabIndex: 0 }));
container.appendChild(document.createElement("div")).className = "pdfViewer";

const eventBus = new EventBus();
const linkService = new PDFLinkService({ eventBus });
const viewer = new PDFViewer({
  container,
  eventBus,
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- PDF.js declares this interface as a class.
  linkService,
  removePageBorders: true,
  annotationMode: AnnotationMode.ENABLE,
  annotationEditorMode: AnnotationEditorType.DISABLE,
});
linkService.setViewer(viewer);

const fit = (): void => void (viewer.currentScaleValue = "page-width");
const status = label("");
addBar().append(
  button("−", "Zoom out", () => viewer.decreaseScale()),
  button("+", "Zoom in", () => viewer.increaseScale()),
  button("Fit", "Fit to width", fit),
  status,
);

eventBus.on("pagesinit", () => (viewer.currentScaleValue = "auto"));
eventBus.on("updateviewarea", () => {
  status.textContent = `${Math.round(viewer.currentScale * 100)}% · Page ${viewer.currentPageNumber} of ${viewer.pagesCount}`;
});
// Setting a scale such as "page-width" again works it out for the new size.
new ResizeObserver(() => {
  const { currentScaleValue, pagesCount } = viewer;
  if (pagesCount > 0 && currentScaleValue) viewer.currentScaleValue = currentScaleValue;
  viewer.update();
}).observe(container);

// A pinch on a touchpad arrives as a wheel with Control.
container.addEventListener(
  "wheel",
  (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    const delta = Math.max(-25, Math.min(event.deltaY, 25));
    viewer.updateScale({ scaleFactor: Math.exp(-delta / 100), origin: [event.clientX, event.clientY], drawingDelay: 200 });
  },
  { passive: false },
);

try {
  const beside = (folder: string): string => new URL(`${folder}/`, import.meta.url).href;
  const response = await fetch(document.body.dataset.source ?? "");
  const pdf = await getDocument({
    data: await response.arrayBuffer(),
    cMapUrl: beside("cmaps"),
    standardFontDataUrl: beside("standard_fonts"),
    wasmUrl: beside("wasm"),
    isEvalSupported: false,
  }).promise;
  viewer.setDocument(pdf);
  linkService.setDocument(pdf);
} catch (error) {
  container.textContent = `This PDF cannot be shown: ${String(error)}`;
}
