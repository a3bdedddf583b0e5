// What the page asks of the worker, and what it gets back.

import type { Diagnostic, TargetEnv } from "../../package/dist/index.js";
import type { Variant, ViewName } from "./views.js";

export interface EntryPoint {
  name: string;
  mode: string;
}

export interface Request {
  /** The editor's text, or the bytes of a file that was just opened. */
  module: string | ArrayBuffer;
  targetEnv: TargetEnv;
  view: ViewName;
  variant: Variant | undefined;
  /** The position of the chosen entry point. */
  entryPoint: number;
}

export type Result =
  | { kind: "text"; text: string; summary?: string; binary?: Uint32Array }
  | { kind: "picture"; svg: string }
  | { kind: "refusal"; reason: string };

export interface Answer {
  /** The text for the editor, if the request held a file. */
  source?: string;
  problems: Diagnostic[];
  entryPoints: EntryPoint[];
  result: Result;
}
