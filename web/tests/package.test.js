// Installs the packed tarball in a new project, and uses it from there.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

const web = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const { version } = JSON.parse(readFileSync(web("package/package.json"), "utf8"));
const tarball = web(`target/spirv-kit-${version}.tgz`);
const project = mkdtempSync(join(tmpdir(), "spirv-kit-"));
after(() => rmSync(project, { recursive: true }));

writeFileSync(join(project, "package.json"), '{ "type": "module", "private": true }');
execFileSync("npm", ["install", "--offline", "--no-audit", "--no-fund", tarball], { cwd: project });
writeFileSync(join(project, "kit.js"), 'export * from "spirv-kit";');
const kit = await import(pathToFileURL(join(project, "kit.js")));

const lighting = readFileSync(web("../test-data/examples/lighting.spvasm"), "utf8");
const collatz = readFileSync(web("playground/examples/collatz.spvasm"), "utf8");

function diagnosticsOf(work) {
  try {
    work();
  } catch (error) {
    assert.ok(error instanceof kit.SpirvError, error);
    return error.diagnostics;
  }
  assert.fail("nothing was thrown");
}

test("the tarball is at most 1.5 MB", () => {
  assert.ok(readFileSync(tarball).length <= 1_500_000);
});

test("a binary is the same module in each form", () => {
  const words = kit.assemble(lighting);
  const text = kit.disassemble(words);
  assert.match(text, /%albedo = OpVariable/);
  const bytes = Buffer.from(words.slice().buffer);
  const unaligned = Buffer.concat([Buffer.of(0), bytes]).subarray(1);
  for (const form of [words.buffer, unaligned, Buffer.from(bytes).swap32()]) {
    assert.equal(kit.disassemble(form), text);
  }
});

test("text is the same module however it was saved", () => {
  const saved = `\uFEFF${lighting.replaceAll("\n", "\r\n")}`;
  for (const form of [
    saved,
    Buffer.from(saved),
    Buffer.from(saved, "utf16le"),
    Buffer.from(saved, "utf16le").swap16(),
  ]) {
    assert.deepEqual(kit.assemble(form), kit.assemble(lighting));
  }
});

test("an error has its code, its line and the names of the text", () => {
  assert.deepEqual(kit.validate(lighting, { targetEnv: "vulkan1.3" }), []);
  const broken = lighting.replace("OpDot %float", "OpDot %int");
  const [problem] = kit.validate(broken);
  assert.equal(problem.severity, "error");
  assert.match(problem.message, /%int/);
  const span = problem.places.find(({ kind }) => kind === "span");
  assert.equal(span.line, broken.split("\n").findIndex((line) => line.includes("OpDot")) + 1);
  assert.deepEqual(diagnosticsOf(() => kit.optimize(broken))[0], problem);
  assert.equal(diagnosticsOf(() => kit.translate(broken, "glsl"))[0].code, problem.code);
});

test("the optimizer inlines, and the diff shows it", () => {
  const optimized = kit.optimize(collatz);
  assert.doesNotMatch(kit.disassemble(optimized), /OpFunctionCall/);
  assert.match(kit.diff(collatz, optimized).text, /^-.*OpFunctionCall/m);
  assert.equal(kit.diff(collatz, kit.optimize(collatz, { passes: ["--compact-ids"] })).changedLines, 0);
  assert.match(kit.controlFlow(collatz), /<svg/);
});

test("the linker resolves an import", () => {
  const library = (linkage, initializer) => `OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
    OpDecorate %v LinkageAttributes "v" ${linkage}
    %int = OpTypeInt 32 1 %p = OpTypePointer Private %int %seven = OpConstant %int 7
    %v = OpVariable %p Private ${initializer}`;
  const linked = kit.link([library("Import", ""), library("Export", "%seven")], { createLibrary: true });
  assert.equal(kit.disassemble(linked).match(/OpVariable/g).length, 1);
  assert.equal(diagnosticsOf(() => kit.link([lighting, "OpNonsense"]))[0].file, "module 1");
});

test("reflection and each translation name the resources", () => {
  assert.equal(kit.reflect(lighting).textures[0].binding, 1);
  const languages = [
    ["glsl", { version: 300, es: true }, /#version 300 es/],
    ["hlsl", { "shader-model": 50 }, /albedo : register\(t1\)/],
    ["msl", {}, /albedo \[\[texture\(0\)\]\]/],
    ["wgsl", {}, /var albedo: texture_2d<f32>/],
  ];
  for (const [language, flags, expected] of languages) {
    const { source, slots } = kit.translate(lighting, language, { flags });
    assert.match(source, expected);
    assert.ok(slots.length >= 2, language);
  }
});

test("bad arguments are errors that name the cause", () => {
  assert.match(diagnosticsOf(() => kit.validate(lighting, { targetEnvironment: 1 }))[0].message, /targetEnvironment/);
  assert.match(diagnosticsOf(() => kit.translate(lighting, "cobol"))[0].message, /cobol/);
  assert.match(diagnosticsOf(() => kit.translate(lighting, "glsl", { flags: { fast: true } }))[0].message, /fast/);
  assert.equal(diagnosticsOf(() => kit.disassemble(7))[0].code, "input-type");
});

test("damaged modules give errors, and the package works afterwards", () => {
  const words = kit.assemble(collatz);
  const expected = kit.translate(words, "msl").source;
  const uses = [kit.disassemble, kit.optimize, kit.reflect, kit.lint, kit.controlFlow, (m) => kit.translate(m, "msl")];
  let refusals = 0;
  for (let position = 0; position < words.length; position += 3) {
    const damaged = words.with(position, position % 2 ? words[position] + 1 : 0xffffffff);
    for (const use of uses) {
      try {
        use(damaged);
      } catch (error) {
        assert.notEqual(error.diagnostics[0].code, "internal", `word ${position}: ${error.message}`);
        refusals += 1;
      }
    }
  }
  assert.ok(refusals > words.length / 3);
  assert.equal(kit.translate(words, "msl").source, expected);
});

test("the package works after an exception in the middle of a call", () => {
  const options = {
    get targetEnv() {
      throw new RangeError("cut short");
    },
  };
  assert.equal(diagnosticsOf(() => kit.validate(lighting, options))[0].code, "internal");
  assert.deepEqual(kit.validate(lighting), []);
});

test("TypeScript knows the types", () => {
  const program = `import { optimize, translate } from "spirv-kit";
    export const source: string = translate(optimize(new Uint32Array()), "wgsl").source;
    // @ts-expect-error
    translate("", "cobol");`;
  writeFileSync(join(project, "user.ts"), program);
  execFileSync(web("node_modules/.bin/tsc"), ["--strict", "--noEmit", "--module", "nodenext", "user.ts"], {
    cwd: project,
  });
});
