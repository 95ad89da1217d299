// This file runs by itself after the user's click or key in a browser pane. The pane's image of the page does not
// include the browser's pop-ups, such as the list of a select.

/**
 * A Picker stands in for one of the browser's pop-ups. `question` has the fields of the daemon's PageQuestion. `take`
 * applies an answer. If that fails, it returns the reason: "gone", or what is wrong with the answer. `isOpen` says
 * whether the browser's pop-up is open.
 * @typedef {{question: object, isOpen?: () => boolean, take: (text: string) => string | undefined}} Picker
 */

/**
 * Returns the picker that the user has just opened in a tree, if any.
 * @param {Document | ShadowRoot} root
 * @param {{x: number, key: string}} by the user's click or key
 * @returns {Picker | undefined}
 */
function openPicker(root, { x, key }) {
  const open = root.querySelector("select:open, input:open");
  if (open instanceof HTMLSelectElement) {
    const drawsInPage = open.multiple || getComputedStyle(open).appearance === "base-select";
    return drawsInPage ? undefined : optionPicker(open);
  }
  const input = open ?? root.activeElement;
  if (!(input instanceof HTMLInputElement) || input.readOnly) return undefined;
  if (open && /^(date|time|datetime-local|month|week|color)$/.test(input.type)) return valuePicker(input);
  // A click elsewhere than on the field's arrow is for typing.
  const arrow = key ? key === "ArrowDown" : input.matches(":hover") && x > input.getBoundingClientRect().right - 24;
  return arrow && input.list?.options.length && input.selectionStart !== null ? suggestionPicker(input, input.list) : undefined;
}

/** @type {(field: HTMLInputElement | HTMLSelectElement) => string} */
function captionOf(field) {
  const label = field.labels?.[0];
  const own = label && [...label.childNodes].filter((node) => !node.contains(field)).map((node) => node.textContent).join("");
  return (field.ariaLabel || own || field.title || field.name).trim().replace(/\s+/g, " ");
}

/** @type {(field: HTMLInputElement | HTMLSelectElement) => boolean} */
const isUsable = (field) => field.isConnected && !field.matches(":disabled");

/** @type {(field: Element) => undefined} */
function announcePick(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @type {(select: HTMLSelectElement) => Picker} */
function optionPicker(select) {
  const offered = [...select.options].filter((option) => !option.matches(":disabled") && getComputedStyle(option).display !== "none");
  const options = offered.map((option) => ({ label: option.label, detail: option.closest("optgroup")?.label, current: option.selected }));
  const values = offered.map(({ value }) => value);
  return {
    isOpen: () => select.matches(":open"),
    question: { kind: "option", title: captionOf(select), options },
    take(index) {
      // Since the question was asked, the page may have replaced the option elements with equal ones, or given them
      // other values.
      const at = Number(index);
      const same = (/** @type {HTMLOptionElement} */ each) => each.value === values[at] && each.label === options[at]?.label && !each.matches(":disabled");
      const equal = [...select.options].filter(same);
      const option = equal.find((each) => each === offered[at]) ?? equal[0];
      if (!option || !isUsable(select)) return "gone";
      if (option.selected) return undefined;
      option.selected = true;
      return announcePick(select);
    },
  };
}

/** @type {(input: HTMLInputElement, list: HTMLDataListElement) => Picker} */
function suggestionPicker(input, list) {
  const options = [...list.options].filter(({ value, disabled }) => value && !disabled).map(({ value, label }) => ({ label: value, detail: label === value ? "" : label }));
  return {
    question: { kind: "option", title: captionOf(input), options },
    take(index) {
      const option = options[Number(index)];
      if (!option || !isUsable(input)) return "gone";
      input.value = option.label;
      return announcePick(input);
    },
  };
}

/** @type {(input: HTMLInputElement) => Picker} */
function valuePicker(input) {
  const { type, value, min, max } = input;
  return {
    isOpen: () => input.matches(":open"),
    question: { kind: type, title: captionOf(input), value, min, max },
    take(text) {
      if (!isUsable(input) || input.type !== type) return "gone";
      const trial = Object.assign(document.createElement("input"), { type, min, max, step: "any", value: text });
      if (type === "color" ? !/^#[0-9a-f]{6}$/i.test(text) : text && !trial.value) return "write a valid one in the form of the example";
      if (trial.validity.rangeUnderflow) return "it is too early";
      if (trial.validity.rangeOverflow) return "it is too late";
      if (input.value === trial.value) return undefined;
      input.value = trial.value;
      return announcePick(input);
    },
  };
}

/** @type {(input: HTMLInputElement) => Picker} The daemon sets the files. A script's input need not be in the document. */
function filePicker(input) {
  const connected = input.isConnected;
  return {
    question: { kind: input.webkitdirectory ? "folder" : input.multiple ? "files" : "file", title: captionOf(input) },
    take(cancelled) {
      if (cancelled) input.dispatchEvent(new Event("cancel", { bubbles: true }));
      return input.type !== "file" || (connected && !isUsable(input)) ? "gone" : undefined;
    },
  };
}
