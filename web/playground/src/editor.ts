// CodeMirror, set up for assembly and for the results.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import { diff } from "@codemirror/legacy-modes/mode/diff";
import { simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";
import { lintGutter } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import type { Syntax } from "./views.js";

const assembly = simpleMode({
  start: [
    { regex: /;.*/, token: "comment" },
    { regex: /"(?:[^"\\]|\\.)*"?/, token: "string" },
    { regex: /%[^\s;"]+/, token: "labelName" },
    { regex: /Op[A-Z]\w*/, token: "keyword" },
    { regex: /-?\d[\w.+-]*/, token: "number" },
    { regex: /\w+/, token: null },
  ],
});

function words(list: string): Record<string, boolean> {
  return Object.fromEntries(list.split(" ").map((word) => [word, true]));
}

/** One set of words is enough for the four languages. */
const shader = clike({
  name: "shader",
  keywords: words(
    "break buffer case cbuffer const constant continue continuing default device discard do else enable fn for fragment " +
      "if in inout kernel layout let loop namespace out override precision register return static struct switch " +
      "uniform using var vertex void while",
  ),
  atoms: words("true false"),
});

const LANGUAGES: Record<Syntax, Extension> = {
  assembly: StreamLanguage.define(assembly),
  diff: StreamLanguage.define(diff),
  shader: StreamLanguage.define(shader),
  plain: [],
};

// The colours are the style sheet's, which has a light and a dark set.
const highlighting = HighlightStyle.define([
  { tag: tags.comment, color: "var(--faint)" },
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.labelName, color: "var(--accent)" },
  { tag: [tags.number, tags.atom], color: "var(--warning)" },
  { tag: [tags.string, tags.inserted], color: "var(--good)" },
  { tag: tags.deleted, color: "var(--bad)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "13px" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-2px" },
  ".cm-gutters, .cm-panels, .cm-tooltip": { background: "var(--bar)", color: "var(--faint)", border: "none" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "#8882" },
  ".cm-cursor": { borderColor: "var(--text)" },
  "&.cm-editor .cm-scroller > .cm-selectionLayer .cm-selectionBackground": { background: "#68f5" },
});

function extensions(label: string, syntax: Syntax): Extension {
  const attributes = EditorView.contentAttributes.of({ "aria-label": label });
  return [basicSetup, theme, syntaxHighlighting(highlighting), attributes, LANGUAGES[syntax]];
}

export function createSourceEditor(parent: HTMLElement, onChange: () => void): EditorView {
  const listener = EditorView.updateListener.of((update) => update.docChanged && onChange());
  // The page opens a dropped file as a module, where the editor would insert its bytes.
  const leaveFiles = EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) });
  return new EditorView({
    parent,
    extensions: [extensions("Assembly", "assembly"), lintGutter(), listener, leaveFiles],
  });
}

/** As an edit, so that the user can undo it. */
export function replaceText(editor: EditorView, text: string): void {
  editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: text } });
}

export function showResult(editor: EditorView, text: string, syntax: Syntax): void {
  editor.setState(
    EditorState.create({ doc: text, extensions: [extensions("Result", syntax), EditorState.readOnly.of(true)] }),
  );
}
