/** A binary in either byte order, or assembly text. */
export type Module = Uint8Array | Uint32Array | ArrayBuffer | string;

/** Where a problem is. Lines, columns and instructions count from 1. */
export type Place = { label: string | null } & (
  | { kind: "instruction"; number: number; text: string }
  /** In assembly text. `text` is the line, and `highlight` is a range of its UTF-8 bytes. */
  | { kind: "span"; line: number; column: number; text: string; highlight: { start: number; end: number } }
  /** In the shader that the module was compiled from. */
  | { kind: "shader"; file: string; line: number; column: number; text: string | null }
);

export interface Diagnostic {
  severity: "error" | "warning";
  /** The stable name of the rule or kind of failure. */
  code: string;
  /** Vulkan's name for the rule. */
  vuid: string | null;
  message: string;
  /** Which of the linker's inputs it is about. */
  file: string | null;
  /** Where the problem is, and then related places. */
  places: Place[];
  notes: string[];
  /** How to fix it. */
  help: string | null;
}

/** An environment as `spirv-val --target-env` names it. */
export type TargetEnv = `spv1.${number}` | `vulkan1.${string}` | `opengl4.${number}` | `opencl${string}`;

export interface AssembleOptions {
  targetEnv?: TargetEnv;
  /** Makes `%7` the id 7. */
  preserveNumericIds?: boolean;
}

export interface DisassembleOptions {
  /** Writes ids as numbers, and not as names. */
  rawIds?: boolean;
  noHeader?: boolean;
  noIndent?: boolean;
  /** Indents blocks by their nesting. */
  nestedIndent?: boolean;
  comments?: boolean;
}

export interface ValidateOptions {
  /** By default, the newest SPIR-V without the rules of any API. */
  targetEnv?: TargetEnv;
  relaxBlockLayout?: boolean;
  scalarBlockLayout?: boolean;
  uniformBufferStandardLayout?: boolean;
  beforeHlslLegalization?: boolean;
  /** The codes of rules to turn off. */
  allow?: string[];
}

export interface OptimizeOptions {
  /** Flags of `spirv-opt`, such as `-Os` or `--strip-debug`. The default is `-O`. */
  passes?: string[];
  preserveBindings?: boolean;
  preserveInterface?: boolean;
  preserveSpecConstants?: boolean;
  /** Validates neither the input nor the result. */
  skipValidation?: boolean;
  rules?: ValidateOptions;
}

export interface LinkOptions {
  targetEnv?: TargetEnv;
  /** Keeps the exports. */
  createLibrary?: boolean;
  allowPartialLinkage?: boolean;
  useHighestVersion?: boolean;
}

export interface ReflectOptions {
  /** By default, the module's first. */
  entryPoint?: string;
  /** Such as `vert`, `frag` or `comp`, to choose among entry points of one name. */
  stage?: string;
  skipValidation?: boolean;
}

export interface Resource {
  name: string;
  /** A type of GLSL, or a key of `types`. */
  type: string;
  set?: number;
  binding?: number;
  location?: number;
  array?: number[];
  block_size?: number;
  [detail: string]: unknown;
}

/** What `spirv-cross --reflect` prints. A list that would be empty is absent. */
export interface Reflection {
  entryPoints?: { name: string; mode: string; workgroup_size?: number[] }[];
  types?: Record<string, { name: string; members?: Resource[] }>;
  inputs?: Resource[];
  outputs?: Resource[];
  ubos?: Resource[];
  ssbos?: Resource[];
  push_constants?: Resource[];
  textures?: Resource[];
  separate_images?: Resource[];
  separate_samplers?: Resource[];
  images?: Resource[];
  subpass_inputs?: Resource[];
  acceleration_structures?: Resource[];
  specialization_constants?: { name: string; id: number; type: string; default_value: number | boolean }[];
}

export type Language = "glsl" | "hlsl" | "msl" | "wgsl";

type Operand = string | number;

/** `true` for a flag that stands alone, its operands, or a list of those for a flag that is given many times. */
export type FlagValue = boolean | Operand | Operand[] | Operand[][];

export interface TranslateOptions extends ReflectOptions {
  /** By default the module is only cleaned up lightly. */
  optimize?: "none" | "performance" | "size";
  /** The language's flags of `spvc`, without their dashes: `{ version: 300, es: true }`. */
  flags?: Record<string, FlagValue>;
}

/** Where a host binds a resource. */
export interface Slot {
  /** The variable, with its set and binding in the module. What the translation adds has none. */
  id?: number | null;
  set?: number | null;
  binding?: number | null;
  name?: string;
  kind: string;
  slot: number | null;
  count?: number | null;
  [detail: string]: unknown;
}

/** The text, with what `spvc --slots-json` prints. */
export interface Translation {
  source: string;
  language: Language;
  slots: Slot[];
  names: { id: number; name: string; type_name: string | null }[];
  entry_point?: string;
  shader_model?: number;
  extensions?: string[];
  [detail: string]: unknown;
}

export interface Diff {
  /** Both modules in one listing, with `-` and `+` before the lines that differ. */
  text: string;
  changedLines: number;
}
