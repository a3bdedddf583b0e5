// In Node the module is loaded on import.

import { readFileSync } from "node:fs";
import { initFromBytes } from "./runtime.js";

initFromBytes(readFileSync(new URL("../generated/bindings_bg.wasm", import.meta.url)));

export * from "./index.js";
