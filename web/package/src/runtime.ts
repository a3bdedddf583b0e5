// Loads the WebAssembly module, and stands between it and the caller.

import load, * as bindings from "../generated/bindings.js";
import type { Diagnostic, Module } from "./types.js";

/** Why a function failed. The message is that of the first error. */
export class SpirvError extends Error {
  override readonly name = "SpirvError";

  constructor(readonly diagnostics: Diagnostic[]) {
    super((diagnostics.find(({ severity }) => severity === "error") ?? diagnostics[0])?.message);
  }
}

function failure(code: string, message: string): SpirvError {
  return new SpirvError([
    { severity: "error", code, vuid: null, message, file: null, places: [], notes: [], help: null },
  ]);
}

let isLoaded = false;

/** Loads the WebAssembly module: from `source`, or else from beside the package. Later calls do nothing. */
export async function init(source?: URL | string | Response | BufferSource | WebAssembly.Module): Promise<void> {
  if (!isLoaded) {
    await load({ module_or_path: source ?? new URL("../generated/bindings_bg.wasm", import.meta.url) });
    isLoaded = true;
  }
}

export function initFromBytes(bytes: BufferSource): void {
  bindings.initSync({ module: bytes });
  isLoaded = true;
}

/** Runs `work`, and turns whatever goes wrong in it into a `SpirvError`. */
export function call<Result>(work: () => Result): Result {
  if (!isLoaded) {
    throw failure("not-loaded", "await init() before calling any other function");
  }
  try {
    return work();
  } catch (thrown) {
    if (thrown instanceof SpirvError) {
      throw thrown;
    }
    if (typeof thrown === "string") {
      throw new SpirvError(JSON.parse(thrown));
    }
    // A trap, as when memory or the stack runs out, leaves the module's heap in an unknown state.
    bindings.__wbg_reset_state();
    throw failure("internal", `the work was cut short: ${thrown}`);
  }
}

/** The bytes of a binary, or of assembly text as UTF-8 without a byte order mark. */
export function bytesOf(module: Module): Uint8Array {
  if (typeof module === "string") {
    return new TextEncoder().encode(module.replace(/^\uFEFF/, ""));
  }
  if (!ArrayBuffer.isView(module) && !(module instanceof ArrayBuffer)) {
    throw failure("input-type", "a module is a string, a typed array or an ArrayBuffer");
  }
  const bytes = ArrayBuffer.isView(module)
    ? new Uint8Array(module.buffer, module.byteOffset, module.byteLength)
    : new Uint8Array(module);
  return encodingOf(bytes) ? bytesOf(decodeText(bytes)) : bytes;
}

function encodingOf(bytes: Uint8Array): string | undefined {
  return BYTE_ORDER_MARKS.get(((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0));
}

/** The text of a file of assembly: UTF-8, or UTF-16 if a byte order mark says so. */
export function decodeText(file: Uint8Array | ArrayBuffer): string {
  const bytes = new Uint8Array(file);
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/** By their first two bytes. */
const BYTE_ORDER_MARKS = new Map([
  [0xefbb, "utf-8"],
  [0xfffe, "utf-16le"],
  [0xfeff, "utf-16be"],
]);
