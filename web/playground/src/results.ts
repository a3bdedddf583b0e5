// The panel that shows a result, and saves it.

import { EditorView } from "codemirror";
import { showResult } from "./editor.js";
import { element } from "./elements.js";
import type { Result } from "./messages.js";
import type { View } from "./views.js";

const output = element("output", HTMLElement);
const editor = new EditorView({ parent: output });
const save = element("save", HTMLButtonElement);
let fileUrl = "";

function fileOf(result: Result): Blob {
  switch (result.kind) {
    case "picture":
      return new Blob([result.svg], { type: "image/svg+xml" });
    case "text":
      return new Blob([result.binary?.slice() ?? result.text], { type: "application/octet-stream" });
    case "refusal":
      return new Blob();
  }
}

export function show(result: Result, view: View): void {
  URL.revokeObjectURL(fileUrl);
  fileUrl = URL.createObjectURL(fileOf(result));
  save.disabled = result.kind === "refusal";
  save.onclick = () => Object.assign(document.createElement("a"), { href: fileUrl, download: view.file }).click();

  const refusal = element("refusal", HTMLElement);
  refusal.hidden = result.kind !== "refusal";
  output.hidden = result.kind !== "text";
  element("picture", HTMLElement).hidden = result.kind !== "picture";
  element("summary", HTMLElement).textContent = (result.kind === "text" && result.summary) || "";
  switch (result.kind) {
    case "refusal":
      refusal.textContent = result.reason;
      break;
    case "picture":
      // As an image, the drawing can run no script and reach nothing in the page.
      element("drawing", HTMLImageElement).src = fileUrl;
      break;
    case "text":
      showResult(editor, result.text, view.syntax);
  }
}
