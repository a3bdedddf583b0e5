//! Removes the capabilities that nothing needs, of those whose every need we know.

use Capability as Can;
use spirv_kit_grammar::{
    Category, Dim, Enumerant, Extension, ImageFormat, InstInfo, OperandKind, RayFlags, Requirements, Scope,
};

use crate::analysis::traits;
use crate::prelude::*;

/// The grammar and [`Needs::add_unwritten`] between them know every use of these.
#[rustfmt::skip]
const TRIMMABLE: &[Capability] = &[
    Can::Float16, Can::Float64, Can::Int8, Can::Int16, Can::Int64,
    Can::StorageBuffer16BitAccess, Can::UniformAndStorageBuffer16BitAccess, Can::StoragePushConstant16,
    Can::StorageInputOutput16, Can::StorageBuffer8BitAccess, Can::UniformAndStorageBuffer8BitAccess,
    Can::StoragePushConstant8, Can::PhysicalStorageBufferAddresses, Can::VulkanMemoryModelDeviceScope,
    Can::Geometry, Can::Tessellation, Can::DrawParameters, Can::DerivativeControl, Can::InterpolationFunction,
    Can::ComputeDerivativeGroupLinearKHR, Can::ComputeDerivativeGroupQuadsKHR, Can::DemoteToHelperInvocation,
    Can::FragmentShaderPixelInterlockEXT, Can::FragmentShaderSampleInterlockEXT,
    Can::FragmentShaderShadingRateInterlockEXT, Can::QuadControlKHR, Can::ShaderClockKHR,
    Can::ImageMSArray, Can::ImageQuery, Can::MinLod, Can::SparseResidency,
    Can::StorageImageReadWithoutFormat, Can::StorageImageWriteWithoutFormat,
    Can::Groups, Can::GroupNonUniform, Can::GroupNonUniformArithmetic, Can::GroupNonUniformClustered,
    Can::GroupNonUniformPartitionedEXT, Can::GroupNonUniformVote, Can::GroupNonUniformShuffle,
    Can::GroupNonUniformShuffleRelative,
    Can::RayQueryKHR, Can::RayTracingKHR, Can::RayTraversalPrimitiveCullingKHR,
];

/// Each lets a module declare 16-bit numbers; the 8-bit ones likewise. They are for storage buffers, uniform buffers,
/// push constants and the stage's interface, in this order.
const STORAGE_16: &[Capability] = &[
    Can::StorageBuffer16BitAccess,
    Can::UniformAndStorageBuffer16BitAccess,
    Can::StoragePushConstant16,
    Can::StorageInputOutput16,
];
const STORAGE_8: &[Capability] =
    &[Can::StorageBuffer8BitAccess, Can::UniformAndStorageBuffer8BitAccess, Can::StoragePushConstant8];

pub(super) fn trim(cx: &mut Context<'_>) -> Result {
    let before = cx.features().clone();
    // What will be linked to a module may count on its capabilities.
    if before.has_capability(Can::Linkage) || cx.check_known().is_err() {
        return Ok(());
    }
    let mut needs = Needs { editor: cx, choices: Vec::new(), seen: Set::default(), extensions: Set::default() };
    for inst in cx.insts().filter(|inst| inst.op() != Op::Capability) {
        needs.add_inst(inst);
    }
    let Needs { mut choices, mut extensions, .. } = needs;

    let mut kept: Vec<Capability> = before.capabilities().filter(|found| !TRIMMABLE.contains(found)).collect();
    // Needs with few choices go first, since what they keep may meet the others.
    choices.sort_by_key(SmallVec::len);
    for choice in choices {
        if !choice.iter().any(|found| kept.contains(found)) {
            let declared = choice.iter().find(|&&found| before.declares_capability(found));
            kept.extend(declared.or(choice.first()));
        }
    }
    for &capability in TRIMMABLE {
        if before.declares_capability(capability) && !kept.contains(&capability) {
            cx.remove_capability(capability);
        }
    }
    // Some were only implied by one that has gone. Later ones imply earlier ones.
    for capability in kept.into_iter().rev() {
        cx.add_capability(capability);
    }

    // An extension goes if it came with a trimmable capability, and nothing that is left needs it.
    let requirements =
        |capability: Capability| OperandKind::Capability.enumerant(capability.0).map(Enumerant::requirements);
    for found in cx.features().capabilities().filter_map(requirements) {
        extensions.extend(needed_extensions(found, cx.version()));
    }
    let offered =
        TRIMMABLE.iter().filter(|&&found| before.has_capability(found)).filter_map(|&found| requirements(found));
    for &extension in offered.flat_map(Requirements::extensions) {
        let is_imported = cx.features().imports().any(|(_, set)| set.import_name() == extension.name());
        if !extensions.contains(&extension) && !is_imported {
            cx.remove_extension(extension);
        }
    }
    Ok(())
}

/// The extensions that bring a feature, unless it is core in this version.
fn needed_extensions(requirements: &Requirements, version: Version) -> &'static [Extension] {
    if requirements.first_version().is_some_and(|first| first <= version) { &[] } else { requirements.extensions() }
}

type Choice = SmallVec<[Capability; 4]>;

struct Needs<'e> {
    editor: &'e Editor,
    /// The module needs one capability of each. All are enabled now.
    choices: Vec<Choice>,
    seen: Set<Choice>,
    extensions: Set<Extension>,
}

impl Needs<'_> {
    /// Notes that the module needs one of these.
    fn any_of(&mut self, capabilities: &[Capability]) {
        let choice: Choice =
            capabilities.iter().copied().filter(|&found| self.editor.features().has_capability(found)).collect();
        if !choice.is_empty() && self.seen.insert(choice.clone()) {
            self.choices.push(choice);
        }
    }

    fn add(&mut self, requirements: &Requirements) {
        self.any_of(requirements.capabilities());
        self.extensions.extend(needed_extensions(requirements, self.editor.version()));
    }

    /// Notes what the grammar asks for an instruction and its operands.
    fn add_inst(&mut self, inst: InstRef<'_>) {
        let Some(info) = inst.op().info() else { return };
        self.add(info.requirements());
        if let Some(extended) = inst.ext_inst().and_then(|(set, number)| set.inst(number)) {
            self.add(extended.requirements());
        }
        for (&word, &kind) in inst.operands().iter().zip(inst.operand_kinds()) {
            match kind.category() {
                Category::BitEnum => {
                    let bits = (0..32).map(|bit| word & 1 << bit).filter(|&bit| bit != 0);
                    for found in bits.filter_map(|bit| kind.enumerant(bit)) {
                        self.add(found.requirements());
                    }
                }
                Category::ValueEnum => {
                    let Some(found) = kind.enumerant(word).map(Enumerant::requirements) else { continue };
                    self.add(found);
                    // The operation says which of its opcode's capabilities is meant.
                    if kind == OperandKind::GroupOperation {
                        let both =
                            found.capabilities().iter().filter(|one| info.requirements().capabilities().contains(one));
                        self.any_of(&both.copied().collect::<Choice>());
                    }
                }
                _ if kind == OperandKind::IdScope => match self.editor.u32_value(Id(word)).map(Scope) {
                    Some(Scope::Device) => self.any_of(&[Can::VulkanMemoryModelDeviceScope]),
                    Some(Scope::ShaderCallKHR) => self.any_of(&[Can::RayTracingKHR]),
                    Some(_) => {}
                    // A scope that can be specialized may be either.
                    None => {
                        self.any_of(&[Can::VulkanMemoryModelDeviceScope]);
                        self.any_of(&[Can::RayTracingKHR]);
                    }
                },
                _ => {}
            }
        }
        self.add_unwritten(inst, info);
    }

    /// What the specifications ask for in prose.
    fn add_unwritten(&mut self, inst: InstRef<'_>, info: &InstInfo) {
        let editor = self.editor;
        let lacks_format = || {
            matches!(editor.value_type(inst.fields::<view::ImageAccess>().image), Type::Image(image)
                if image.format == ImageFormat::Unknown && image.dim != Dim::SubpassData)
        };
        let mut narrow = |arithmetic: Capability, storage: &[Capability]| {
            self.any_of(if editor.features().has_capability(arithmetic) {
                std::slice::from_ref(&arithmetic)
            } else {
                storage
            });
        };
        match (inst.op(), editor.ty(inst.id())) {
            (_, Type::Int { width: 8, .. }) => narrow(Can::Int8, STORAGE_8),
            (_, Type::Int { width: 16, .. }) => narrow(Can::Int16, STORAGE_16),
            (_, Type::Float { width: 16, .. }) => narrow(Can::Float16, STORAGE_16),
            (_, Type::Int { width: 64, .. }) => self.any_of(&[Can::Int64]),
            (_, Type::Float { width: 64, .. }) => self.any_of(&[Can::Float64]),
            (_, Type::Image(image)) if (image.arrayed, image.multisampled) == (1, 1) && image.sampled != 1 => {
                self.any_of(&[Can::ImageMSArray]);
            }
            (_, Type::Pointer { class, pointee }) => self.add_storage(class, pointee),
            (_, Type::UntypedPointer { .. }) => STORAGE_16.iter().chain(STORAGE_8).for_each(|&one| self.any_of(&[one])),
            (Op::ImageRead | Op::ImageSparseRead, _) if lacks_format() => {
                self.any_of(&[Can::StorageImageReadWithoutFormat])
            }
            (Op::ImageWrite, _) if lacks_format() => self.any_of(&[Can::StorageImageWriteWithoutFormat]),
            (Op::ExtInstImport, _) if inst.fields::<view::ExtInstImport>().name == b"SPV_AMD_shader_ballot" => {
                self.any_of(&[Can::Groups])
            }
            // Many opcodes take ray flags, so the operand is found by its name in the grammar.
            _ if editor.features().has_capability(Can::RayTraversalPrimitiveCullingKHR) => {
                let mut operands = info
                    .operands()
                    .iter()
                    .filter(|operand| !matches!(operand.kind, OperandKind::IdResult | OperandKind::IdResultType));
                let culling = RayFlags::SkipTrianglesKHR | RayFlags::SkipAABBsKHR;
                let flags =
                    operands.position(|operand| operand.name().contains("Ray") && operand.name().contains("Flags"));
                if flags.is_some_and(|at| editor.u32_value(inst.id_at(at)).is_none_or(|bits| bits & culling.0 != 0)) {
                    self.any_of(&[Can::RayTraversalPrimitiveCullingKHR]);
                }
            }
            _ => {}
        }
    }

    /// Notes what a pointer to narrow numbers needs in this storage class.
    fn add_storage(&mut self, class: StorageClass, pointee: Id) {
        use StorageClass as Class;
        let editor = self.editor;
        let is_marked = |decoration| editor.has_decoration(traits::innermost_element(editor, pointee), decoration);
        for (bits, storage) in [(16, STORAGE_16), (8, STORAGE_8)] {
            let is_narrow = |_, found: Type<'_>| match found {
                Type::Int { width, .. } | Type::Float { width, .. } => width == bits,
                _ => false,
            };
            let &[buffer, uniform, push_constant, ref interface @ ..] = storage else { continue };
            if !editor.features().has_any_capability(storage) || !traits::type_holds(editor, pointee, is_narrow) {
                continue;
            }
            match class {
                Class::Uniform if is_marked(Decoration::Block) || bits == 8 => self.any_of(&[uniform]),
                Class::Uniform if !is_marked(Decoration::BufferBlock) => self.any_of(&[uniform, buffer]),
                Class::Uniform | Class::StorageBuffer | Class::PhysicalStorageBuffer | Class::ShaderRecordBufferKHR => {
                    self.any_of(&[buffer]);
                }
                Class::PushConstant => self.any_of(&[push_constant]),
                Class::Input | Class::Output => self.any_of(interface),
                _ => {}
            }
        }
    }
}
