//! What the transforms decide and the printer needs, beyond the tree.

use spirv_kit_grammar::{Decoration, ExecutionModel, StorageClass};

use super::constants::Specialization;
use super::lower::Convergence;
use super::stages::SpareThreads;
use super::{MslContents, MslOptions, MslPlatform, MslSlot, MslTable, MslTranslation, keywords};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::gate::{Feature, Gate, Language, Version};
use crate::tree::{BinaryOp, Expr, Flags, Kind, Length, Number, Program, Storage, Struct, Ty, Type, Var};
use crate::{Error, ErrorKind};

/// Metal has no global variables: each is declared in the entry point, by default as a local.
#[derive(Clone, Debug)]
pub(super) enum Home {
    /// A parameter with these attributes.
    Parameter(String),
    /// A member, with these attributes, of an argument buffer.
    Argument { buffer: Var, id: u32, attributes: String },
    /// The memory of another variable, as another type.
    Alias(Var),
    /// An array of buffers, each of which is a parameter.
    Table(Vec<Var>),
    /// A name for the place that is its initializer.
    Reference,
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
    /// The buffer that says which views are drawn, once something has asked for it.
    pub(super) view_mask: Option<Var>,
    /// The address space of what physical pointers point to, with its qualifiers.
    pub(super) pointer_space: &'static str,
    pub(super) writes_textures: bool,
    /// Whether the atomics of some image work on a buffer that backs it.
    pub(super) has_backed_images: bool,
    /// Computed for the first memory barrier that needs it.
    pub(super) convergence: Option<Convergence>,
    /// In a control stage, what tells the threads that only fetch an input vertex.
    pub(super) spare_threads: Option<SpareThreads>,
}

impl<'o> Metal<'o> {
    pub(super) fn new(program: &mut Program<'_>, options: &'o MslOptions) -> Result<Self> {
        if !(10200..100_000).contains(&options.version) || options.version / 100 % 100 > 9 {
            let message = format_args!("{} is not a version of MSL from 1.2 on, such as 10200", options.version);
            return Err(Error::new(ErrorKind::Options, message));
        }
        let name = keywords::entry_point(crate::lift::entry_point(program.module, &options.common)?.name);
        let entry = program.entry.function;
        program[entry].name = program.texts.reserve(&name);
        program[entry].fixed_name = true;
        let language = if options.platform == MslPlatform::Ios { Language::MslForIos } else { Language::MslForMacOs };
        let number = options.version / 10000 * 10 + options.version / 100 % 100;
        Ok(Self {
            options,
            gate: Gate::new(Version { language, number }),
            placeholders: Vec::new(),
            specializations: HashMap::default(),
            view_mask: None,
            pointer_space: "device",
            writes_textures: false,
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

    /// One of the buffers of `element`s that have a fixed index.
    pub(super) fn auxiliary(&mut self, program: &mut Program<'_>, contents: MslContents, element: Ty) -> Var {
        let device = StorageClass::StorageBuffer;
        let constant = StorageClass::Uniform;
        let (name, index, class) = match contents {
            MslContents::DrawIndex => ("spvDrawIndex", 19, constant),
            MslContents::Inputs => ("spvIn", 22, device),
            MslContents::ViewMask => ("spvViewMask", 24, constant),
            MslContents::TessellationFactors => ("spvTessLevel", 26, device),
            MslContents::PatchOutputs => ("spvPatchOut", 27, device),
            MslContents::Indices => ("spvIndices", 27, device),
            MslContents::Outputs => ("spvOut", 28, device),
            MslContents::IndirectParameters => ("spvIndirectParams", 29, constant),
            MslContents::Swizzles => ("spvSwizzleConstants", 30, constant),
            _ => ("spvBufferSizeConstants", self.options.buffer_size_buffer_index, constant),
        };
        let ty = unsized_array(program, element);
        let var = add_global(program, name, ty, class);
        program.fix_name(var, name);
        self.receive(var, format!("buffer({index})"));
        self.interface.slots.push(MslSlot {
            contents,
            table: MslTable::Buffer,
            index,
            count: 1,
            argument_buffer: None,
        });
        var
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
        matches!(program[var].class(), Some(StorageClass::Uniform | StorageClass::StorageBuffer))
            && matches!(program[program[var].ty], Type::Array { element, length: Length::Fixed(_), .. }
                if program.as_struct(element).is_some_and(|block| program[block].is_block()))
    }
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
