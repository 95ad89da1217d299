// The bar at the top of a shared file's viewer. It is in a shadow tree, out of reach of a page's styles.

export const barHeight = 32;

const styles = `
  :host { all: initial !important; position: fixed !important; inset: 0 0 auto !important; z-index: 2147483647 !important }
  nav {
    display: flex; align-items: center; gap: 6px; box-sizing: border-box; height: ${barHeight}px; padding: 0 8px; white-space: nowrap;
    font: 12px var(--vscode-font-family); color: var(--vscode-editorWidget-foreground); background: var(--vscode-editorWidget-background);
    border-bottom: 1px solid var(--vscode-editorWidget-border);
  }
  nav:empty { display: none }
  span { flex: 1; overflow: hidden; text-overflow: ellipsis }
  button {
    min-width: 24px; padding: 3px 8px; border: 1px solid var(--vscode-button-border, transparent); border-radius: 2px; font: inherit; cursor: pointer;
    color: var(--vscode-button-secondaryForeground); background: var(--vscode-button-secondaryBackground);
  }
  button.primary { color: var(--vscode-button-foreground); background: var(--vscode-button-background) }`;

/** Adds an empty bar to the document, and returns the element to fill. */
export function addBar(): HTMLElement {
  const shadow = document.documentElement.appendChild(document.createElement("thole-bar")).attachShadow({ mode: "open" });
  shadow.appendChild(document.createElement("style")).textContent = styles;
  return shadow.appendChild(document.createElement("nav"));
}

export function button(text: string, title: string, onclick: () => void): HTMLButtonElement {
  return Object.assign(document.createElement("button"), { textContent: text, title, ariaLabel: title, onclick });
}

export function label(text: string): HTMLSpanElement {
  return Object.assign(document.createElement("span"), { textContent: text, title: text, role: "status" });
}
