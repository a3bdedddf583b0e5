// Has Dawn, in the npm package `webgpu`, compile and run WGSL.
//
//   node dawn.mjs BACKEND < REQUESTS 3> ANSWERS
//
// Each request and each answer is a line of JSON. Dawn prints to standard output itself, so answers go to descriptor 3.
// `cargo xtask webgpu` copies this file beside the package.
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { create } from 'webgpu';

/**
 * @typedef {{ location: number, type: string }} Varying
 * @typedef {{ group: number, slot: number, entry: Omit<GPUBindGroupLayoutEntry, 'visibility'> }} Slot
 * @typedef {{ entry_point: string, slots: Slot[], inputs: Varying[], outputs: Varying[] }} Interface
 *   What `spvc --slots-json` prints.
 * @typedef {{ source: string, interface: Interface }} Stage
 * @typedef {{ kind: 'check', source: string }} Check
 * @typedef {{ kind: 'run', stage: Stage, buffers: string[], bound: number[] }} Run
 *   `buffers` are in base64, and `bound` has the position of the one for each slot.
 * @typedef {{ kind: 'render', vertex: Stage, fragment: Stage }} Render
 */

const ANSWERS = 3;
const Visibility = { VERTEX: 1, FRAGMENT: 2, COMPUTE: 4 };
const Usage = { MAP_READ: 1, COPY_SRC: 4, COPY_DST: 8, UNIFORM: 64, STORAGE: 128 };

// Dawn crashes if this is collected while a device lives.
const gpu = create([`backend=${process.argv[2]}`]);
Object.assign(globalThis, { gpu });
const adapter = await gpu.requestAdapter();
if (!adapter) throw new Error('Dawn has no adapter');
/** @type {Record<string, number>} */
const requiredLimits = {};
for (const name in adapter.limits) requiredLimits[name] = Reflect.get(adapter.limits, name);
const requiredFeatures = /** @type {GPUFeatureName[]} */ ([...adapter.features]);
const device = await adapter.requestDevice({ requiredFeatures, requiredLimits });

/** @param {string} code */
async function compile(code) {
  const module = device.createShaderModule({ code });
  const { messages } = await module.getCompilationInfo();
  const error = messages.find((message) => message.type === 'error');
  if (error) throw new Error(`line ${error.lineNum}: ${error.message}`);
  return module;
}

/**
 * The layouts that the translations report, so that Dawn checks those too.
 * @param {[Stage, number][]} stages each with its visibility
 */
function groupLayouts(stages) {
  /** @type {Map<number, GPUBindGroupLayoutEntry>[]} */
  const groups = [];
  for (const [stage, own] of stages) {
    for (const { group, slot, entry } of stage.interface.slots) {
      const entries = (groups[group] ??= new Map());
      const other = entries.get(slot);
      const merged = { ...entry, visibility: own | (other?.visibility ?? 0) };
      if (merged.buffer) {
        merged.buffer.minBindingSize = Math.max(merged.buffer.minBindingSize ?? 0, other?.buffer?.minBindingSize ?? 0);
      }
      // A texture that one stage samples and the other only loads from has to be filterable.
      if (other?.texture?.sampleType === 'float') merged.texture = other.texture;
      entries.set(slot, merged);
    }
  }
  return Array.from(groups, (entries) => device.createBindGroupLayout({ entries: [...(entries?.values() ?? [])] }));
}

/**
 * Runs one workgroup, and gives the buffers after it.
 * @param {Run} request
 */
async function run({ stage, buffers, bound }) {
  const compute = { module: await compile(stage.source), entryPoint: stage.interface.entry_point };
  const bindGroupLayouts = groupLayouts([[stage, Visibility.COMPUTE]]);
  const pipeline = device.createComputePipeline({ layout: device.createPipelineLayout({ bindGroupLayouts }), compute });
  const filled = buffers.map((text) => {
    const bytes = Uint8Array.from(Buffer.from(text, 'base64'));
    const usage = Usage.UNIFORM | Usage.STORAGE | Usage.COPY_SRC | Usage.COPY_DST;
    const buffer = device.createBuffer({ size: bytes.length, usage });
    device.queue.writeBuffer(buffer, 0, bytes);
    return buffer;
  });
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  bindGroupLayouts.forEach((layout, index) => {
    const entries = stage.interface.slots.flatMap(({ group, slot }, position) =>
      group === index ? [{ binding: slot, resource: { buffer: filled[bound[position]] } }] : [],
    );
    pass.setBindGroup(index, device.createBindGroup({ layout, entries }));
  });
  pass.dispatchWorkgroups(1);
  pass.end();
  const copies = filled.map((buffer) => {
    const copy = device.createBuffer({ size: buffer.size, usage: Usage.MAP_READ | Usage.COPY_DST });
    encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
    return copy;
  });
  device.queue.submit([encoder.finish()]);
  await Promise.all(copies.map((copy) => copy.mapAsync(Usage.MAP_READ)));
  const results = copies.map((copy) => Buffer.from(copy.getMappedRange()).toString('base64'));
  for (const buffer of [...filled, ...copies]) buffer.destroy();
  return results;
}

/**
 * The word for the numbers of a type such as `vec3f` or `u32` in the names of formats.
 * @param {string} type
 */
function numbers(type) {
  const letter = type.startsWith('vec') ? type[4] : type[0];
  return letter === 'i' ? 'sint' : letter === 'u' ? 'uint' : 'float';
}

/** @param {Render} request */
async function render({ vertex, fragment }) {
  const attributes = vertex.interface.inputs.map(({ location, type }) => {
    return { shaderLocation: location, offset: 0, format: /** @type {GPUVertexFormat} */ (`${numbers(type)}32x4`) };
  });
  /** @type {(GPUColorTargetState | null)[]} */
  const targets = [];
  for (const { location, type } of fragment.interface.outputs) {
    targets[location] = { format: /** @type {GPUTextureFormat} */ (`r16${numbers(type)}`) };
  }
  const bindGroupLayouts = groupLayouts([
    [vertex, Visibility.VERTEX],
    [fragment, Visibility.FRAGMENT],
  ]);
  device.createRenderPipeline({
    layout: device.createPipelineLayout({ bindGroupLayouts }),
    vertex: { module: await compile(vertex.source), buffers: [{ arrayStride: 16, attributes }] },
    fragment: { module: await compile(fragment.source), targets: Array.from(targets, (target) => target ?? null) },
    depthStencil: { format: 'depth32float', depthWriteEnabled: true, depthCompare: 'less' },
  });
}

/** @param {Check | Run | Render} request */
async function answer(request) {
  /** @type {{ buffers?: string[], error?: string }} */
  const outcome = {};
  device.pushErrorScope('internal');
  device.pushErrorScope('validation');
  try {
    if (request.kind === 'check') await compile(request.source);
    else if (request.kind === 'render') await render(request);
    else outcome.buffers = await run(request);
  } catch (error) {
    outcome.error = error instanceof Error ? error.message : String(error);
  }
  for (const error of [await device.popErrorScope(), await device.popErrorScope()]) outcome.error ??= error?.message;
  return outcome;
}

for await (const line of createInterface({ input: process.stdin })) {
  const bytes = Buffer.from(`${JSON.stringify(await answer(JSON.parse(line)))}\n`);
  for (let written = 0; written < bytes.length; ) written += writeSync(ANSWERS, bytes, written);
}
process.exit(0);
