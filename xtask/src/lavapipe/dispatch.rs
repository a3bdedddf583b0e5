//! One workgroup on seeded buffers, in a child process, so that a module that crashes or hangs the driver costs only
//! itself. The child reads the request as JSON, and writes the bytes of each storage buffer.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use spirv_kit::grammar::{Decoration, Dim, ExecutionModel, StorageClass};
use spirv_kit::interp::{Binding, Buffers, Resource};
use spirv_kit::ir::{Id, Section, Type, view};
use spirv_kit::{Module, binary};
use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::paths;

use super::device;
use crate::triage;

pub(crate) const BUFFER_BYTES: usize = 1 << 16;
pub(super) const PUSH_BYTES: usize = 128;
/// Lavapipe runs an invocation in each 32 bits of a vector, whose width we choose.
pub(super) const SUBGROUP_SIZE: u32 = 8;
const MAX_SETS: u32 = 8;
const MAX_ELEMENTS: u32 = 64;
const PATIENCE: Duration = Duration::from_secs(20);

/// Direct3D has neither push constants nor a count of workgroups, so a translation reads them from these buffers.
pub(crate) const PUSH_CONSTANTS_AS_BUFFER: Binding = Binding { set: MAX_SETS - 1, binding: 62, element: 0 };
pub(crate) const WORKGROUP_COUNT: Binding = Binding { set: MAX_SETS - 1, binding: 63, element: 0 };
const PUSH_SEED: u64 = u64::MAX;

/// What every word of input is.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Fill {
    /// From 0 to 15.
    Integers,
    /// Sixteenths from -8 up to 8.
    Floats,
}

impl Fill {
    pub(crate) fn of_entry(entry: &Entry) -> Vec<Self> {
        entry.runs.iter().map(|flag| if flag == "-f" { Self::Floats } else { Self::Integers }).collect()
    }

    fn bytes(self, seed: u64, len: usize) -> Arc<[u8]> {
        let mut random = fastrand::Rng::with_seed(seed);
        let word = |_| match self {
            Self::Integers => random.u32(..16),
            Self::Floats => (f32::from(random.i8(..)) / 16.0).to_bits(),
        };
        (0..len / 4).map(word).flat_map(u32::to_le_bytes).collect()
    }
}

/// The buffers at one binding.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Descriptor {
    pub(super) set: u32,
    pub(super) binding: u32,
    pub(super) count: u32,
    pub(super) is_storage: bool,
    /// Whether the shader sees the buffer as an image of 32-bit unsigned texels.
    pub(super) is_texel_buffer: bool,
}

impl Descriptor {
    pub(super) fn buffers(self) -> impl Iterator<Item = Binding> {
        (0..self.count).map(move |element| Binding { set: self.set, binding: self.binding, element })
    }
}

/// All that the host sets up.
#[derive(Serialize, Deserialize)]
pub(crate) struct Dispatch {
    pub(super) entry_point: String,
    /// By set, then binding.
    pub(super) descriptors: Vec<Descriptor>,
    pub(crate) fill: Fill,
    /// The binding, in set 0, of a buffer whose address ends the push constants.
    pub(super) addressed: Option<u32>,
}

impl Dispatch {
    /// For the first compute entry point.
    pub(crate) fn of(module: &Module, fill: Fill) -> Result<Self> {
        let entry = module.entry_points().find(|entry| entry.execution_model == ExecutionModel::GLCompute);
        let entry_point = String::from_utf8(entry.context("the module has no compute entry point")?.name.to_vec())?;
        let decorations: HashMap<_, _> = module
            .views::<view::AnyDecorate<'_>>(Section::Annotations)
            .map(|decorate| ((decorate.target, decorate.decoration), decorate.parameters.first().copied().unwrap_or(0)))
            .collect();
        let mut descriptors = BTreeMap::new();
        for variable in module.views::<view::Variable<'_>>(Section::Globals) {
            let (id, class) = (variable.inst.id(), variable.storage_class);
            if !matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant) {
                continue;
            }
            let ty = module.pointee(variable.inst.ty()).context("a variable is not a pointer")?;
            let image = match module.ty(ty) {
                Type::SampledImage { image } => module.ty(image),
                other => other,
            };
            let texel_buffer = match image {
                Type::Image(image) if image.dim == Dim::Buffer => Some(image),
                _ => None,
            };
            let (block, count) = match module.ty(ty) {
                _ if texel_buffer.is_some() => (ty, 1),
                _ if class == StorageClass::UniformConstant => {
                    bail!("{id} is not a buffer, and only buffers are bound")
                }
                Type::Struct { .. } => (ty, 1),
                Type::Array { element, length } => (element, default_value(module, length).unwrap_or(0)),
                _ => bail!("{id} is an array of buffers without a length"),
            };
            let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
                .map(|decoration| decorations.get(&(id, decoration)).copied().unwrap_or(0));
            ensure!(set < MAX_SETS && (1..=MAX_ELEMENTS).contains(&count), "{id} needs too many sets or buffers");
            let is_storage = class == StorageClass::StorageBuffer
                || decorations.contains_key(&(block, Decoration::BufferBlock))
                || texel_buffer.is_some_and(|image| image.sampled == 2);
            let is_texel_buffer = texel_buffer.is_some();
            descriptors.insert((set, binding), Descriptor { set, binding, count, is_storage, is_texel_buffer });
        }
        Ok(Self { entry_point, descriptors: descriptors.into_values().collect(), fill, addressed: None })
    }

    /// Passes the address of the buffer at `binding` in the last 8 bytes of the push constants.
    pub(crate) fn with_address_of(self, binding: u32) -> Self {
        Self { addressed: Some(binding), ..self }
    }

    pub(crate) fn inputs(&self) -> Buffers {
        let buffer = |at: Binding| {
            let seed = u64::from(at.set) << 48 | u64::from(at.element) << 32 | u64::from(at.binding);
            let bytes = match at {
                PUSH_CONSTANTS_AS_BUFFER => self.fill.bytes(PUSH_SEED, BUFFER_BYTES),
                WORKGROUP_COUNT => 1_u32.to_le_bytes().repeat(BUFFER_BYTES / 4).into(),
                _ => self.fill.bytes(seed, BUFFER_BYTES),
            };
            (Resource::Buffer(at), bytes)
        };
        let buffers = self.descriptors.iter().flat_map(|descriptor| descriptor.buffers()).map(buffer);
        buffers.chain([(Resource::PushConstants, self.fill.bytes(PUSH_SEED, PUSH_BYTES))]).collect()
    }

    pub(crate) fn storage_buffers(&self) -> impl Iterator<Item = Resource> {
        let storage = self.descriptors.iter().filter(|descriptor| descriptor.is_storage);
        storage.flat_map(|descriptor| descriptor.buffers()).map(Resource::Buffer)
    }

    /// The storage buffers after `module`, which must be valid, has run.
    pub(crate) fn run(&self, module: &Module) -> Result<Buffers> {
        self.run_each(&[module])?.pop().context("lavapipe gave no result")
    }

    /// [`run`](Self::run) for several modules, each on fresh buffers. Starting the driver once saves much of the time.
    pub(crate) fn run_each(&self, modules: &[&Module]) -> Result<Vec<Buffers>> {
        let mut command = Command::new(std::env::current_exe()?);
        choose_lavapipe(command.arg("lavapipe-worker"))?;
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let request = serde_json::to_vec(&(self, Vec::from_iter(modules.iter().map(|module| binary::write(module)))))?;
        child.stdin.take().context("the child has no pipe")?.write_all(&request)?;
        let output = child.wait_with_output()?;
        let message = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "lavapipe ended with {}: {}", output.status, triage::first_line(&message));

        let names: Vec<_> = self.storage_buffers().collect();
        ensure!(
            output.stdout.len() == modules.len() * names.len() * BUFFER_BYTES,
            "lavapipe gave too few or too many bytes"
        );
        let mut contents = output.stdout.chunks(BUFFER_BYTES).map(Arc::from);
        Ok(modules.iter().map(|_| names.iter().cloned().zip(&mut contents).collect()).collect())
    }
}

/// Makes lavapipe the Vulkan driver of a command.
pub(crate) fn choose_lavapipe(command: &mut Command) -> Result<()> {
    let driver = paths::judges()?.join(format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH));
    ensure!(driver.is_file(), "lavapipe is not installed: run `cargo xtask setup`");
    command.env("VK_DRIVER_FILES", driver);
    command.env("LP_NATIVE_VECTOR_WIDTH", (32 * SUBGROUP_SIZE).to_string());
    command.env("LP_NUM_THREADS", "1").env("MESA_SHADER_CACHE_DISABLE", "true");
    // One workgroup runs in far less time than LLVM would take to optimize it.
    command.env("GALLIVM_PERF", "nopt");
    Ok(())
}

/// The child's side.
pub(crate) fn serve() -> Result<()> {
    let (dispatch, modules): (Dispatch, Vec<Vec<u32>>) = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let patience = PATIENCE * modules.len() as u32;
    std::thread::spawn(move || {
        std::thread::sleep(patience);
        eprintln!("no result after {patience:?}");
        std::process::abort();
    });
    let device = device::open()?;
    for words in &modules {
        io::stdout().write_all(&device::run(&device, &dispatch, words)?)?;
    }
    Ok(())
}

/// The low word of a constant, or of a specialization constant's default.
fn default_value(module: &Module, id: Id) -> Option<u32> {
    let fixed = module.def_as::<view::Constant>(id).map(|constant| constant.value);
    let words = fixed.or_else(|| module.def_as::<view::SpecConstant>(id).map(|constant| constant.value))?;
    words.first().copied()
}
