import * as bindings from "../generated/bindings.js";
import { bytesOf, call } from "./runtime.js";
import type {
  AssembleOptions,
  Diagnostic,
  Diff,
  DisassembleOptions,
  FlagValue,
  Language,
  LinkOptions,
  Module,
  OptimizeOptions,
  Reflection,
  ReflectOptions,
  TranslateOptions,
  Translation,
  ValidateOptions,
} from "./types.js";

export { decodeText, init, SpirvError } from "./runtime.js";
export type * from "./types.js";

/** Turns assembly text into the words of a binary. It does not validate. */
export function assemble(text: string | Uint8Array, options: AssembleOptions = {}): Uint32Array {
  return call(() => bindings.assemble(bytesOf(text), JSON.stringify(options)));
}

/** Writes a module as assembly text. */
export function disassemble(module: Module, options: DisassembleOptions = {}): string {
  return call(() => bindings.disassemble(bytesOf(module), JSON.stringify(options)));
}

/** Lists all errors and warnings. The module is valid if none has the severity `error`. Only bad options are thrown. */
export function validate(module: Module, options: ValidateOptions = {}): Diagnostic[] {
  return JSON.parse(call(() => bindings.validate(bytesOf(module), JSON.stringify(options))));
}

/** Lists likely mistakes in a valid module. */
export function lint(module: Module): Diagnostic[] {
  return JSON.parse(call(() => bindings.lint(bytesOf(module))));
}

/** Validates and optimizes a module. */
export function optimize(module: Module, options: OptimizeOptions = {}): Uint32Array {
  return call(() => bindings.optimize(bytesOf(module), JSON.stringify(options)));
}

/** Joins modules into one, and resolves their imports. */
export function link(modules: Module[], options: LinkOptions = {}): Uint32Array {
  return call(() => {
    const parts = modules.map(bytesOf);
    const lengths = Uint32Array.from(parts, (part) => part.length);
    const joined = new Uint8Array(lengths.reduce((sum, length) => sum + length, 0));
    let offset = 0;
    for (const part of parts) {
      joined.set(part, offset);
      offset += part.length;
    }
    return bindings.link(joined, lengths, JSON.stringify(options));
  });
}

/** Describes the entry points, resources and types of a module. */
export function reflect(module: Module, options: ReflectOptions = {}): Reflection {
  return JSON.parse(call(() => bindings.reflect(bytesOf(module), false, JSON.stringify(options))));
}

/** The same as tables for people to read. */
export function describeResources(module: Module, options: ReflectOptions = {}): string {
  return call(() => bindings.reflect(bytesOf(module), true, JSON.stringify(options)));
}

/** Compares two modules. Ids are matched by meaning, so renumbering shows nothing. */
export function diff(old: Module, changed: Module): Diff {
  const [text = "", changedLines] = call(() => bindings.diff(bytesOf(old), bytesOf(changed)));
  return { text, changedLines: Number(changedLines) };
}

/** Draws the control flow of each function, as an SVG document. */
export function controlFlow(module: Module): string {
  return call(() => bindings.controlFlow(bytesOf(module)));
}

/** The operands of each use of a flag. */
function usesOf(value: FlagValue | undefined): string[][] {
  if (value === undefined || typeof value === "boolean") {
    return value ? [[]] : [];
  }
  if (!Array.isArray(value)) {
    return [[String(value)]];
  }
  return value.every(Array.isArray) ? value.map((operands) => operands.map(String)) : [value.map(String)];
}

/** Validates a module, and translates one of its entry points. */
export function translate(module: Module, language: Language, options: TranslateOptions = {}): Translation {
  const [source, details = "{}"] = call(() => {
    const flags = Object.entries(options.flags ?? {}).flatMap(([name, value]) =>
      usesOf(value).map((operands) => [name, operands]),
    );
    return bindings.translate(bytesOf(module), language, JSON.stringify({ ...options, flags }));
  });
  return { source, ...JSON.parse(details) };
}
