//! What the transforms decide and the printer needs, beyond the tree.

use spirv_kit_grammar::{Decoration, Dim, ExecutionModel, StorageClass};

use super::constants::Specialization;
use super::lower::Convergence;
use super::stages::SpareThreads;
use super::{MslContents, MslOptions, MslPlatform, MslSlot, MslTable, MslTranslation, MslYcbcrConversion, keywords};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::gate::{Feature, Gate, Language, Version};
use crate::tree::{BinaryOp, Expr, Flags, Image, Kind, Length, Number, Program, Storage, Struct, Ty, Type, Var};

/// Metal has no global variables: each is declared in the entry point, by default as a local.
#[derive(Clone, Debug)]
pub(super) enum Home {
    /// A parameter with these attributes.
    Parameter(String),
    /// In an argument buffer.
    Argument(Argument),
    /// The memory of another variable, as another type.
    Alias(Var),
    /// What a parameter of another pointer type points to.
    Cast(Var),
    /// An array of buffers, each of which is a parameter.
    Table(Vec<Var>),
    /// A name for the place that is its initializer.
    Reference,
    /// A `constexpr` sampler with these arguments.
    Constexpr(String),
}

#[derive(Clone, Debug)]
pub(super) struct Argument {
    pub(super) buffer: Var,
    /// The variable that the member is declared for. Others at the same id see that member as their own type.
    pub(super) member: Var,
    pub(super) id: u32,
    pub(super) attributes: String,
    /// Whether the member is the block itself, and not its address.
    pub(super) is_inline: bool,
    /// The buffer of dynamic offsets, and the index of the first that is added to an address.
    pub(super) offset: Option<(Var, u32)>,
}

/// What a subgroup is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subgroups {
    SimdGroups,
    Quads,
    SingleThreads,
}

/// `name<types, rest>`
pub(super) struct Template {
    pub(super) name: &'static str,
    pub(super) types: Vec<Ty>,
    pub(super) rest: String,
}

/// The variables that stand beside a resource.
#[derive(Clone, Copy, Default)]
pub(super) struct Companions {
    pub(super) sampler: Option<Var>,
    pub(super) atomics: Option<Var>,
    /// The array that has its size or swizzle, and the index in it.
    pub(super) entry: Option<(Var, u32)>,
    /// For a subpass input, the parameter that has its colour from the framebuffer.
    pub(super) attachment: Option<Var>,
    pub(super) ycbcr: Option<Planes>,
}

/// What a Y'CbCr image has beside its first texture and its sampler.
#[derive(Clone, Copy)]
pub(super) struct Planes {
    pub(super) conversion: MslYcbcrConversion,
    pub(super) chroma: [Option<Var>; 2],
    pub(super) chroma_sampler: Option<Var>,
}

/// A member of an argument buffer that the entry point does not use, and that keeps the others in their places.
pub(super) struct Placeholder {
    pub(super) buffer: Var,
    pub(super) id: u32,
    pub(super) count: u32,
    pub(super) table: MslTable,
}

pub(super) struct Metal<'o> {
    pub(super) options: &'o MslOptions,
    stage: ExecutionModel,
    gate: Gate,
    pub(super) interface: MslTranslation,
    /// What stands before the entry point's result type.
    pub(super) qualifier: String,
    pub(super) homes: HashMap<Var, Home>,
    /// The globals that are parameters or arguments, in order.
    pub(super) received: Vec<Var>,
    pub(super) placeholders: Vec<Placeholder>,
    pub(super) companions: HashMap<Var, Companions>,
    pub(super) member_attributes: HashMap<Struct, Vec<String>>,
    pub(super) templates: HashMap<Ty, Template>,
    /// The parameter for each attribute of a built-in.
    pub(super) system_values: Vec<(&'static str, Var)>,
    /// The object whose methods launch meshes or trace rays, as a place.
    pub(super) context: Option<Expr>,
    /// The array types that are wrapped in a structure, so that they can be copied.
    pub(super) wrapped: HashSet<Ty>,
    /// The constants on which the length of an array depends.
    pub(super) lengths: HashSet<Var>,
    /// Where each specialization constant gets its value.
    pub(super) specializations: HashMap<Var, Specialization>,
    /// The constants that are lengths of arrays of resources, each with the length that was declared.
    pub(super) length_limits: Vec<(Var, u32)>,
    /// The auxiliary buffers that something has asked for.
    auxiliaries: Vec<(MslContents, Var)>,
    /// The address space of what physical pointers point to, with its qualifiers.
    pub(super) pointer_space: &'static str,
    pub(super) writes_textures: bool,
    /// Whether the shader writes to the log.
    pub(super) logs: bool,
    /// Whether the atomics of some image work on a buffer that backs it.
    pub(super) has_backed_images: bool,
    /// Computed for the first memory barrier that needs it.
    pub(super) convergence: Option<Convergence>,
    /// In a control stage, what tells the threads that only fetch an input vertex.
    pub(super) spare_threads: Option<SpareThreads>,
}

impl<'o> Metal<'o> {
    pub(super) fn new(program: &mut Program<'_>, options: &'o MslOptions) -> Result<Self> {
        options.check()?;
        let name = keywords::entry_point(crate::lift::entry_point(program.module, &options.common)?.name);
        let entry = program.entry.function;
        program[entry].name = program.texts.reserve(&name);
        program[entry].fixed_name = true;
        let language = if options.platform == MslPlatform::Ios { Language::MslForIos } else { Language::MslForMacOs };
        let number = options.version / 10000 * 10 + options.version / 100 % 100;
        Ok(Self {
            options,
            stage: program.entry.stage,
            gate: Gate::new(Version { language, number }),
            placeholders: Vec::new(),
            specializations: HashMap::default(),
            length_limits: Vec::new(),
            auxiliaries: Vec::new(),
            pointer_space: "device",
            writes_textures: false,
            logs: false,
            has_backed_images: false,
            convergence: None,
            spare_threads: None,
            interface: MslTranslation { entry_point: name, ..MslTranslation::default() },
            qualifier: String::new(),
            homes: HashMap::default(),
            received: Vec::new(),
            companions: HashMap::default(),
            member_attributes: HashMap::default(),
            templates: HashMap::default(),
            system_values: Vec::new(),
            context: None,
            wrapped: HashSet::default(),
            lengths: HashSet::default(),
        })
    }

    pub(super) fn has(&self, feature: &Feature) -> bool {
        self.gate.has(feature)
    }

    pub(super) fn need(&self, program: &Program<'_>, feature: &Feature) -> Result<()> {
        if self.has(feature) { Ok(()) } else { Err(self.gate.refusal(program, feature)) }
    }

    /// Whether this is a vertex stage that runs as a kernel, before tessellation.
    pub(super) fn is_vertex_kernel(&self) -> bool {
        self.stage == ExecutionModel::Vertex && self.options.vertex_for_tessellation
    }

    /// Whether this is a vertex stage whose outputs go to a buffer.
    pub(super) fn captures_vertices(&self) -> bool {
        self.stage == ExecutionModel::Vertex && (self.options.capture_output || self.options.vertex_for_tessellation)
    }

    /// Whether this is a control stage with several patches in a threadgroup.
    pub(super) fn has_many_patches(&self) -> bool {
        self.stage == ExecutionModel::TessellationControl && self.options.multi_patch_workgroup
    }

    pub(super) fn subgroups(&self) -> Subgroups {
        if self.options.emulate_subgroups {
            Subgroups::SingleThreads
        } else if self.options.platform == MslPlatform::Ios && !self.options.ios_use_simdgroup_functions {
            Subgroups::Quads
        } else {
            Subgroups::SimdGroups
        }
    }

    /// Whether a 1D image is a 2D texture with one row. Metal has no 1D depth texture.
    pub(super) fn has_one_row(&self, image: Image) -> bool {
        image.dim == Dim::Dim1D && (image.depth || self.options.texture_1d_as_2d)
    }

    /// Whether an array of cube maps is a 2D array.
    pub(super) fn has_faces_as_layers(&self, image: Image) -> bool {
        image.dim == Dim::Cube && image.arrayed && self.options.emulate_cube_array
    }

    /// The dimensions of the texture that stands for an image.
    pub(super) fn texture_dim(&self, image: Image) -> Dim {
        match image.dim {
            Dim::Buffer if self.options.texture_buffer_native => Dim::Buffer,
            Dim::Dim1D if !self.has_one_row(image) => Dim::Dim1D,
            Dim::Cube if !self.has_faces_as_layers(image) => Dim::Cube,
            Dim::Dim3D => Dim::Dim3D,
            _ => Dim::Dim2D,
        }
    }

    /// Makes a global a parameter of the entry point.
    pub(super) fn receive(&mut self, var: Var, attributes: impl Into<String>) {
        self.homes.insert(var, Home::Parameter(attributes.into()));
        self.received.push(var);
    }

    /// The parameter that has a built-in's attribute.
    pub(super) fn system_value(&mut self, program: &mut Program<'_>, attribute: &'static str, number: Number) -> Var {
        if let Some(&(_, var)) = self.system_values.iter().find(|known| known.0 == attribute) {
            return var;
        }
        let ty = program.intern(number);
        let var = add_global(program, attribute.split(',').next().unwrap_or(attribute), ty, StorageClass::Input);
        self.system_values.push((attribute, var));
        self.receive(var, attribute);
        var
    }

    /// One of the buffers of `element`s that have a fixed index. It is declared when it is first asked for.
    pub(super) fn auxiliary(&mut self, program: &mut Program<'_>, contents: MslContents, element: Ty) -> Var {
        use MslContents as Contents;
        if let Some(&(_, var)) = self.auxiliaries.iter().find(|known| known.0 == contents) {
            return var;
        }
        let device = StorageClass::StorageBuffer;
        let constant = StorageClass::Uniform;
        let options = self.options;
        let (name, index, class) = match contents {
            Contents::ReversedDepthViewports => {
                ("spvEmulatedReversedDepthViewportMask", options.reversed_depth_viewport_buffer_index, constant)
            }
            Contents::DrawIndex => ("spvDrawIndex", options.draw_id_buffer_index, constant),
            Contents::PatchInputs => ("spvPatchIn", options.shader_patch_input_buffer_index, device),
            Contents::VertexIndices => ("spvIndices", options.shader_index_buffer_index, device),
            Contents::Inputs => ("spvIn", options.shader_input_buffer_index, device),
            Contents::DynamicOffsets => ("spvDynamicOffsets", options.dynamic_offsets_buffer_index, constant),
            Contents::ViewMask => ("spvViewMask", options.view_mask_buffer_index, constant),
            Contents::TessellationFactors => ("spvTessLevel", options.shader_tess_factor_buffer_index, device),
            Contents::PatchOutputs => ("spvPatchOut", options.shader_patch_output_buffer_index, device),
            Contents::Indices => ("spvIndices", options.shader_patch_output_buffer_index, device),
            Contents::Outputs => ("spvOut", options.shader_output_buffer_index, device),
            Contents::IndirectParameters => ("spvIndirectParams", options.indirect_params_buffer_index, constant),
            Contents::DispatchBase => ("spvDispatchBase", options.indirect_params_buffer_index, constant),
            Contents::Swizzles => ("spvSwizzleConstants", options.swizzle_buffer_index, constant),
            _ => ("spvBufferSizeConstants", options.buffer_size_buffer_index, constant),
        };
        let ty = unsized_array(program, element);
        let var = add_global(program, name, ty, class);
        let is_input = matches!(contents, Contents::Inputs | Contents::PatchInputs | Contents::VertexIndices);
        if is_input || self.stage == ExecutionModel::TessellationEvaluation {
            program[var].decorations.set(Decoration::NonWritable, 0);
        }
        program.fix_name(var, name);
        self.receive(var, format!("buffer({index})"));
        self.interface.slots.push(MslSlot::single(contents, MslTable::Buffer, index));
        self.auxiliaries.push((contents, var));
        var
    }

    /// One of the `uint`s in such a buffer.
    pub(super) fn auxiliary_word(&mut self, program: &mut Program<'_>, contents: MslContents, index: u32) -> Expr {
        let uint = program.intern(Number::UINT);
        let buffer = self.auxiliary(program, contents, uint);
        let buffer = program.place(buffer);
        let word = program.part(buffer, index);
        program.load(word)
    }

    /// The address of a scalar, as a pointer to `pointee`. A vector's component has none, so that is counted from the
    /// vector's.
    pub(super) fn address(&self, program: &mut Program<'_>, place: Expr, pointee: &str) -> Expr {
        let [vector, index] = program.operands(place);
        let (place, component) = match program[place].kind {
            Kind::Swizzle(components) => (vector, Some(program.uint(components.as_slice()[0].into()))),
            _ if is_component(program, place) => (vector, Some(index)),
            _ => (place, None),
        };
        let space = program.root(place).map_or(self.pointer_space, |var| space(program, var));
        let ty = program.word_type(&format!("{} {pointee}*", space.trim_start_matches("const ")));
        let address = program.add(Kind::AddressOf, ty, &[place]);
        program[address].flags.insert(Flags::INLINE);
        match component {
            Some(component) if program.as_literal(component) != Some(0) => {
                program.binary(BinaryOp::Add, address, component)
            }
            _ => address,
        }
    }

    /// Whether a variable is an array of buffers, and so of pointers.
    pub(super) fn is_table(program: &Program<'_>, var: Var) -> bool {
        matches!(descriptor_count(program, var), Some(Length::Fixed(_))) && !program.is_opaque(program[var].ty)
    }

    /// Whether a variable is an array of resources without a length, and so a pointer to descriptors.
    pub(super) fn is_heap(program: &Program<'_>, var: Var) -> bool {
        descriptor_count(program, var) == Some(Length::Runtime)
    }

    /// Whether it is one whose descriptors have the sizes of their buffers.
    pub(super) fn has_sized_descriptors(&self, program: &Program<'_>, var: Var) -> bool {
        self.options.runtime_array_rich_descriptor
            && program[var].class() == Some(StorageClass::StorageBuffer)
            && Self::is_heap(program, var)
    }
}

/// The length of a variable that is an array of resources.
pub(super) fn descriptor_count(program: &Program<'_>, var: Var) -> Option<Length> {
    let Type::Array { element, length, .. } = program[program[var].ty] else { return None };
    let is_descriptor = match program[var].class()? {
        StorageClass::UniformConstant => program.is_opaque(element),
        StorageClass::Uniform | StorageClass::StorageBuffer => {
            program.as_struct(program.innermost(element)).is_some_and(|block| program[block].is_block())
        }
        _ => false,
    };
    is_descriptor.then_some(length)
}

/// Memory that other threadgroups use while this one does.
pub(super) const COHERENT_DEVICE: &str = "volatile coherent(device) device";
pub(super) const VOLATILE_DEVICE: &str = "volatile device";

/// The address space of a variable, with its qualifiers.
pub(super) fn space(program: &Program<'_>, var: Var) -> &'static str {
    let has = |decoration| program[var].decorations.has(decoration);
    let (Storage::Global(class) | Storage::Reference(class)) = program[var].storage else { return "thread" };
    match class {
        StorageClass::Uniform | StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR => "constant",
        StorageClass::StorageBuffer if has(Decoration::Coherent) => COHERENT_DEVICE,
        StorageClass::StorageBuffer if has(Decoration::Volatile) => VOLATILE_DEVICE,
        StorageClass::StorageBuffer if has(Decoration::NonWritable) => "const device",
        StorageClass::StorageBuffer => "device",
        StorageClass::Workgroup => "threadgroup",
        StorageClass::TaskPayloadWorkgroupEXT if program.entry.stage == ExecutionModel::MeshEXT => "const object_data",
        StorageClass::TaskPayloadWorkgroupEXT => "object_data",
        _ => "thread",
    }
}

/// Whether a place is some components of a vector, which may be a packed one.
pub(super) fn is_component(program: &Program<'_>, place: Expr) -> bool {
    match program[place].kind {
        Kind::Swizzle(_) => true,
        Kind::Index => match program.type_of(program.arg(place, 0)) {
            Type::Number(number) => !number.is_matrix(),
            whole => matches!(whole, Type::Word(_)),
        },
        _ => false,
    }
}

pub(super) fn add_global(program: &mut Program<'_>, name: &str, ty: Ty, class: StorageClass) -> Var {
    program.add_global(name, ty, Storage::Global(class))
}

/// As a variable's type, this is a pointer.
pub(super) fn unsized_array(program: &mut Program<'_>, element: Ty) -> Ty {
    program.intern(Type::Array { element, length: Length::Runtime, stride: 0 })
}
