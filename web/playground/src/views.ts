// The tabs of results, and the choices that each offers.

import type { FlagValue, Language } from "../../package/dist/index.js";

export type ViewName = "optimized" | "diff" | "flow" | "resources" | Language;

export type Syntax = "assembly" | "diff" | "shader" | "plain";

export interface Variant {
  label: string;
  passes?: string[];
  flags?: Record<string, FlagValue>;
}

export interface View {
  name: ViewName;
  title: string;
  syntax: Syntax;
  /** The name under which the result is saved. */
  file: string;
  /** What the variants differ in. */
  choice: string;
  variants: Variant[];
}

const RECIPES: Variant[] = [
  { label: "Performance (-O)", passes: ["-O"] },
  { label: "Size (-Os)", passes: ["-Os"] },
];

export const VIEWS: [View, ...View[]] = [
  {
    name: "optimized",
    title: "Optimized",
    syntax: "assembly",
    file: "optimized.spv",
    choice: "For",
    variants: RECIPES,
  },
  { name: "diff", title: "Diff", syntax: "diff", file: "optimized.diff", choice: "For", variants: RECIPES },
  {
    name: "flow",
    title: "Control flow",
    syntax: "plain",
    file: "control-flow.svg",
    choice: "Optimized for",
    variants: [{ label: "Nothing" }, ...RECIPES],
  },
  { name: "resources", title: "Resources", syntax: "plain", file: "resources.txt", choice: "", variants: [] },
  {
    name: "glsl",
    title: "GLSL",
    syntax: "shader",
    file: "shader.glsl",
    choice: "Version",
    variants: [
      { label: "4.60 for Vulkan", flags: { version: 460, "no-es": true, "vulkan-semantics": true } },
      ...[450, 330].map((version) => ({ label: (version / 100).toFixed(2), flags: { version, "no-es": true } })),
      ...[310, 300, 100].map((version) => ({
        label: `ES ${(version / 100).toFixed(2)}`,
        flags: { version, es: true },
      })),
    ],
  },
  {
    name: "hlsl",
    title: "HLSL",
    syntax: "shader",
    file: "shader.hlsl",
    choice: "Shader model",
    variants: [68, 60, 51, 50, 30].map((model) => ({
      label: (model / 10).toFixed(1),
      flags: { "shader-model": model },
    })),
  },
  {
    name: "msl",
    title: "MSL",
    syntax: "shader",
    file: "shader.metal",
    choice: "Version",
    variants: ["3.2", "3.0", "2.4", "2.0"].map((version) => ({ label: version, flags: { "msl-version": version } })),
  },
  { name: "wgsl", title: "WGSL", syntax: "shader", file: "shader.wgsl", choice: "", variants: [] },
];
