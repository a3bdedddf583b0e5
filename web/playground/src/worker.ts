// All work on modules happens here, so that typing never waits for it.

import * as kit from "../../package/dist/index.js";
import wasm from "../../package/generated/bindings_bg.wasm";
import type { Answer, EntryPoint, Request, Result } from "./messages.js";

const MAGIC = 0x07230203;

function isBinary(file: ArrayBuffer): boolean {
  const view = new DataView(file);
  return file.byteLength >= 4 && (view.getUint32(0, true) === MAGIC || view.getUint32(0, false) === MAGIC);
}

function textOf(module: Request["module"]): string {
  if (typeof module === "string") {
    return module;
  }
  return isBinary(module) ? kit.disassemble(module) : kit.decodeText(module);
}

function compute(source: string, request: Request, entry: EntryPoint | undefined): Result {
  const { targetEnv, view, variant } = request;
  const optimized = (): Uint32Array => kit.optimize(source, { passes: variant?.passes, rules: { targetEnv } });
  // The module has been validated under the rules that the user chose.
  const selection = { entryPoint: entry?.name, stage: entry?.mode, skipValidation: true };
  switch (view) {
    case "optimized": {
      const binary = optimized();
      const summary = `${kit.assemble(source).byteLength} bytes become ${binary.byteLength}`;
      return { kind: "text", text: kit.disassemble(binary), summary, binary };
    }
    case "diff": {
      const { text, changedLines } = kit.diff(source, optimized());
      return { kind: "text", text, summary: `Changed lines: ${changedLines}` };
    }
    case "flow":
      return { kind: "picture", svg: kit.controlFlow(variant?.passes ? optimized() : source) };
    case "resources":
      return { kind: "text", text: kit.describeResources(source, selection) };
    default:
      return { kind: "text", text: kit.translate(source, view, { ...selection, flags: variant?.flags }).source };
  }
}

function refusal(thrown: unknown): Result {
  const lines =
    thrown instanceof kit.SpirvError ? thrown.diagnostics.flatMap(({ message, help }) => [message, help]) : [];
  return { kind: "refusal", reason: lines.filter(Boolean).join("\n") || String(thrown) };
}

function entryPointsOf(source: string): EntryPoint[] {
  try {
    return kit.reflect(source, { skipValidation: true }).entryPoints ?? [];
  } catch {
    // Reflection refuses some valid modules, which can still be optimized and drawn. Its own tab says why.
    return [];
  }
}

function answer(request: Request): Answer {
  const found: Omit<Answer, "result"> = { problems: [], entryPoints: [] };
  try {
    const source = textOf(request.module);
    if (source !== request.module) {
      found.source = source;
    }
    found.problems = kit.validate(source, { targetEnv: request.targetEnv });
    if (found.problems.some(({ severity }) => severity === "error")) {
      return { ...found, result: { kind: "refusal", reason: "The module has errors." } };
    }
    found.problems.push(...kit.lint(source));
    found.entryPoints = entryPointsOf(source);
    const entry = found.entryPoints[request.entryPoint] ?? found.entryPoints[0];
    return { ...found, result: compute(source, request, entry) };
  } catch (thrown) {
    const isUnreadableFile = typeof request.module !== "string" && found.source === undefined;
    if (isUnreadableFile && thrown instanceof kit.SpirvError) {
      found.problems = thrown.diagnostics;
    }
    return { ...found, result: refusal(thrown) };
  }
}

const loaded = kit.init(wasm);

self.onmessage = async ({ data }: MessageEvent<Request>): Promise<void> => {
  await loaded;
  self.postMessage(answer(data));
};
