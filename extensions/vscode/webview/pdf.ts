// Draws the PDF that the page's body names, each page when it first comes near the view.

// A webview cannot start a worker from a file. Loaded here, PDF.js's worker runs on this thread.
import "pdfjs-dist/legacy/build/pdf.worker.mjs";
import { getDocument, type PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";

const pixelsPerPoint = 2;

function addPage(page: PDFPageProxy): void {
  const viewport = page.getViewport({ scale: pixelsPerPoint });
  const canvas = document.body.appendChild(document.createElement("canvas"));
  canvas.width = viewport.width;
  canvas.height = viewport.height;
  const observer = new IntersectionObserver((entries) => {
    if (entries.some((entry) => entry.isIntersecting)) {
      observer.disconnect();
      page.render({ canvas, viewport }).promise.then(() => (canvas.ariaLabel = `Page ${page.pageNumber}`), fail);
    }
  });
  observer.observe(canvas);
}

function fail(error: unknown): void {
  document.body.textContent = `This PDF cannot be shown: ${String(error)}`;
}

try {
  const response = await fetch(document.body.dataset.source ?? "");
  const pdf = await getDocument({ data: await response.arrayBuffer() }).promise;
  for (let number = 1; number <= pdf.numPages; number++) {
    addPage(await pdf.getPage(number));
  }
} catch (error) {
  fail(error);
}
