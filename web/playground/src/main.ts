// Connects the page's controls, the editor and the worker.

import gradient from "../../../test-data/examples/gradient.spvasm";
import lighting from "../../../test-data/examples/lighting.spvasm";
import type { TargetEnv } from "../../package/dist/index.js";
import collatz from "../examples/collatz.spvasm";
import { Background } from "./background.js";
import { createSourceEditor, replaceText } from "./editor.js";
import { createTabs, element, offer } from "./elements.js";
import type { Answer, Request } from "./messages.js";
import { showProblems } from "./problems.js";
import { show } from "./results.js";
import { VIEWS } from "./views.js";

/** A first line that gives the command of a test means nothing here. */
function withoutCommand(text: string): string {
  return text.replace(/^; (spvc|spirv-\w+) .*\n/, "");
}

const EXAMPLES = new Map([
  ["A loop and a call", collatz],
  ["A lit texture", withoutCommand(lighting)],
  ["A gradient", withoutCommand(gradient)],
  ["A mistake", withoutCommand(gradient).replace("OpFDiv %float", "OpFDiv %vec4")],
]);
const RULES: [TargetEnv, ...TargetEnv[]] = ["vulkan1.4", "vulkan1.2", "vulkan1.0", "opengl4.5", "opencl2.2", "spv1.6"];
const TYPING_PAUSE_MS = 150;

const example = element("example", HTMLSelectElement);
const rules = element("rules", HTMLSelectElement);
const variant = element("variant", HTMLSelectElement);
const entry = element("entry", HTMLSelectElement);
const panel = element("panel", HTMLElement);
const fileInput = element("file", HTMLInputElement);

let view = VIEWS[0];
let typingTimer: number | undefined;
/** A file that was opened, until the worker has made text of it. */
let openedFile: ArrayBuffer | undefined;

const background = new Background(receive);
const editor = createSourceEditor(element("source", HTMLElement), () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(update, TYPING_PAUSE_MS);
  panel.ariaBusy = "true";
});

function update(): void {
  clearTimeout(typingTimer);
  typingTimer = undefined;
  const request: Request = {
    module: openedFile ?? editor.state.doc.toString(),
    targetEnv: RULES[rules.selectedIndex] ?? RULES[0],
    view: view.name,
    variant: view.variants[variant.selectedIndex],
    entryPoint: entry.selectedIndex,
  };
  panel.ariaBusy = "true";
  background.ask(request);
}

function receive(answer: Answer): void {
  if (typingTimer !== undefined) {
    // The text has changed since, so the lines may be wrong.
    return;
  }
  openedFile = undefined;
  if (answer.source !== undefined) {
    replaceText(editor, answer.source);
    // The answer is already that for the new text.
    clearTimeout(typingTimer);
    typingTimer = undefined;
    example.selectedIndex = -1;
  }
  showProblems(answer.problems, editor);
  const entryPoints = answer.entryPoints.map(({ name, mode }) => `${name} (${mode})`);
  offer(entry, entryPoints);
  element("entry-label", HTMLElement).hidden = entryPoints.length < 2;
  show(answer.result, view);
  panel.ariaBusy = "false";
}

async function open(file: File | undefined): Promise<void> {
  if (file) {
    openedFile = await file.arrayBuffer();
    update();
  }
}

function loadExample(): void {
  replaceText(editor, EXAMPLES.get(example.value) ?? "");
}

offer(example, [...EXAMPLES.keys()]);
offer(rules, RULES);
example.onchange = loadExample;
for (const select of [rules, variant, entry]) {
  select.onchange = update;
}

element("open", HTMLButtonElement).onclick = () => fileInput.click();
fileInput.onchange = async () => {
  await open(fileInput.files?.[0]);
  // So that the same file can be opened again after it has changed.
  fileInput.value = "";
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  return open(event.dataTransfer?.files[0]);
};

loadExample();
const titles = VIEWS.map(({ title }) => title);
createTabs(element("tabs", HTMLElement), panel, titles, (index) => {
  view = VIEWS[index] ?? view;
  const labels = view.variants.map(({ label }) => label);
  offer(variant, labels);
  element("variant-name", HTMLElement).textContent = view.choice;
  element("variant-label", HTMLElement).hidden = labels.length === 0;
  update();
});
