// Shows diagnostics in the editor, and as a list below it.

import { type Diagnostic as Mark, setDiagnostics } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import type { EditorView } from "codemirror";
import type { Diagnostic } from "../../package/dist/index.js";
import { element } from "./elements.js";

const LISTED_AT_MOST = 100;

function markOf(problem: Diagnostic, text: Text): Mark {
  const message = [problem.message, problem.help].filter(Boolean).join(". Help: ");
  const mark = { severity: problem.severity, source: problem.vuid ?? problem.code, message };
  const span = problem.places.find((place) => place.kind === "span");
  if (!span || span.line > text.lines) {
    return { ...mark, from: 0, to: 0 };
  }
  const line = text.line(span.line);
  // The highlight counts bytes of UTF-8, and the editor counts units of UTF-16.
  const bytes = new TextEncoder().encode(line.text);
  const position = (offset: number): number => line.from + new TextDecoder().decode(bytes.subarray(0, offset)).length;
  return { ...mark, from: position(span.highlight.start), to: Math.min(position(span.highlight.end), line.to) };
}

function itemOf(mark: Mark, editor: EditorView): HTMLLIElement {
  const button = document.createElement("button");
  button.className = mark.severity;
  const place = mark.to > 0 ? `Line ${editor.state.doc.lineAt(mark.from).number}, ` : "";
  button.textContent = `${place}${mark.severity}: ${mark.message} [${mark.source}]`;
  button.onclick = () => {
    editor.dispatch({ selection: { anchor: Math.min(mark.from, editor.state.doc.length) }, scrollIntoView: true });
    editor.focus();
  };
  const item = document.createElement("li");
  item.append(button);
  return item;
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function showProblems(problems: Diagnostic[], editor: EditorView): void {
  const marks = problems.map((problem) => markOf(problem, editor.state.doc));
  editor.dispatch(setDiagnostics(editor.state, marks));
  const items = marks.slice(0, LISTED_AT_MOST).map((mark) => itemOf(mark, editor));
  element("problems", HTMLUListElement).replaceChildren(...items);

  const errors = problems.filter(({ severity }) => severity === "error").length;
  const warnings = problems.length - errors;
  const verdict = errors > 0 ? count(errors, "error") : "Valid";
  const status = element("status", HTMLElement);
  status.textContent = warnings > 0 ? `${verdict}, with ${count(warnings, "warning")}` : verdict;
  status.className = errors > 0 ? "error" : "valid";
}
