//! What SPIRV-Cross's C++ classes tell of types, constants and entry points beyond its C functions.

use hashbrown::{HashMap, HashSet};
use spirv_kit_grammar::{ExecutionMode, Op, SourceLanguage, StorageClass};
use spirv_kit_ir::{Id, Module, Section, Type, view};
use spirv_kit_reflect::Reflection;

use super::constants::{SIDE, constituent, is_specialization};
use super::{Compiler, bad_argument};
use crate::Result;

/// The version of GLSL for a module that was not compiled from GLSL.
const USUAL_GLSL_VERSION: u32 = 450;

/// How a type is built, which a [`FlatType`](super::FlatType) hides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TypeDetails {
    /// The instruction that declares it.
    pub op: Op,
    /// The type one level inwards: what it points to, its element, its column or its component.
    pub parent: Option<Id>,
    /// How many pointers lie among its levels.
    pub pointer_depth: u32,
    /// Whether `OpTypeForwardPointer` announces it.
    pub is_forward_pointer: bool,
    /// The operands of the cooperative matrix (use, rows, columns and scope), cooperative vector, tensor or heap buffer
    /// within its pointers and arrays. All others are zero.
    pub operands: [u32; 4],
}

/// The shape of a [`Constant`](super::Constant), and which of its parts can be specialized.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ConstantDetails {
    /// How many columns it holds by value. It is 1 unless it is a matrix.
    pub columns: u32,
    /// How many components each of those has.
    pub rows: u32,
    /// Whether its instruction is one of the `OpSpecConstant` kind.
    pub is_specialization: bool,
    /// Whether one constituent fills it.
    pub is_replicated: bool,
    /// Whether the length of an array depends on it.
    pub is_array_length: bool,
    /// The columns of a matrix that depend on specialization.
    pub specialized_columns: [Option<Id>; SIDE],
    /// The components that do, by column and then row.
    pub specialized_components: [[Option<Id>; SIDE]; SIDE],
}

/// An entry point with its execution modes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntryPointDetails<'c> {
    /// Its instruction.
    pub declaration: view::EntryPoint<'c>,
    /// Whether it is the one that is translated.
    pub is_current: bool,
    /// Each mode and its parameters, in the module's order.
    pub modes: Vec<(ExecutionMode, &'c [u32])>,
}

/// The ids that other declarations say something about.
#[derive(Clone, Debug, Default)]
pub(super) struct Mentions {
    forward_pointers: HashSet<Id>,
    array_lengths: HashSet<Id>,
}

impl Mentions {
    fn new(module: &Module) -> Self {
        let mut mentions = Self::default();
        let mut pending_lengths = Vec::new();
        for inst in module.section(Section::Globals) {
            if let Some(view::TypeForwardPointer { pointer_type, .. }) = inst.view() {
                mentions.forward_pointers.insert(pointer_type);
            } else if let Type::Array { length, .. } = module.ty(inst.id()) {
                pending_lengths.push(length);
            }
        }
        while let Some(length) = pending_lengths.pop() {
            if mentions.array_lengths.insert(length) {
                pending_lengths.extend(inputs_of(module, length));
            }
        }
        mentions
    }
}

/// The constants that a specialization constant is made of.
fn inputs_of(module: &Module, constant: Id) -> &[Id] {
    if let Some(view::SpecConstantComposite { constituents, .. }) = module.def_as(constant) {
        return constituents;
    }
    let Some(view::SpecConstantOp { opcode, operands, .. }) = module.def_as(constant) else { return &[] };
    // These end in literals, which must not be taken for ids.
    let id_count = match opcode {
        Op::CompositeExtract => 1,
        Op::CompositeInsert | Op::VectorShuffle => 2,
        _ => operands.len(),
    };
    Id::slice(operands).get(..id_count).unwrap_or_default()
}

fn parent_of(module: &Module, ty: Id) -> Option<Id> {
    match module.ty(ty) {
        Type::Pointer { pointee, .. } => Some(pointee),
        Type::Matrix { column, .. } => Some(column),
        Type::Array { element, .. }
        | Type::RuntimeArray { element }
        | Type::Vector { element, .. }
        | Type::VectorId { element, .. }
        | Type::CooperativeMatrix { element, .. } => Some(element),
        _ => None,
    }
}

fn extension_operands(module: &Module, ty: Id) -> [u32; 4] {
    let number = |id: Option<Id>| id.map_or(0, |id| id.0);
    if let Some(view::TypeTensorARM { element_type, rank, shape, .. }) = module.def_as(ty) {
        return [element_type.0, number(rank), number(shape), 0];
    }
    if let Some(view::TypeBufferEXT { storage_class, .. }) = module.def_as(ty) {
        return [storage_class.0, 0, 0, 0];
    }
    match module.ty(ty) {
        Type::CooperativeMatrix { scope, rows, columns, usage, .. } => [number(usage), rows.0, columns.0, scope.0],
        Type::VectorId { element, count } => [element.0, count.0, 0, 0],
        _ => [0; 4],
    }
}

impl Compiler {
    /// The version of the module's source and whether that is ESSL, or 450 if it is in another language.
    pub fn source_glsl_version(&self) -> (u32, bool) {
        match self.module().views::<view::Source<'_>>(Section::Sources).next() {
            Some(source) if source.source_language == SourceLanguage::GLSL => (source.version, false),
            Some(source) if source.source_language == SourceLanguage::ESSL => (source.version, true),
            _ => (USUAL_GLSL_VERSION, false),
        }
    }

    /// All the entry points, in the module's order.
    pub fn entry_point_details(&self) -> Vec<EntryPointDetails<'_>> {
        let module = self.module();
        let mut modes = HashMap::<Id, Vec<_>>::new();
        for declared in module.views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes) {
            modes.entry(declared.entry_point).or_default().push((declared.mode, declared.parameters));
        }
        let details = module.entry_points().enumerate().map(|(position, declaration)| EntryPointDetails {
            is_current: position == self.entry_position,
            modes: modes.get(&declaration.entry_point).cloned().unwrap_or_default(),
            declaration,
        });
        details.collect()
    }

    /// The pointer type and the storage class of a variable.
    ///
    /// # Errors
    /// If `variable` is not one.
    pub fn variable_declaration(&self, variable: Id) -> Result<(Id, StorageClass)> {
        let found = self.module().def_as::<view::AnyVariable<'_>>(variable);
        let found = found.ok_or_else(|| bad_argument(format_args!("{variable} is not a variable")))?;
        Ok((found.inst.ty(), found.storage_class))
    }

    /// GLSL's names for what some variables hold, less any array dimensions.
    ///
    /// # Errors
    /// If an id is not a variable, or the module's types are malformed.
    pub fn glsl_type_names(&self, variables: &[Id]) -> Result<Vec<String>> {
        let reflection = Reflection::new(self.module())?;
        let name_for = |&id: &Id| Ok(reflection.element_name(&reflection.data_type(self.variable_type(id)?.base_id)));
        variables.iter().map(name_for).collect()
    }

    /// Describes how a type is built.
    ///
    /// # Errors
    /// As for [`flat_type`](Self::flat_type).
    pub fn type_details(&self, id: Id) -> Result<TypeDetails> {
        let module = self.module();
        let base = self.flat_type(id)?.base_id;
        // `flat_type` has found that these levels end at `base`.
        let levels = std::iter::successors(Some(id), |&level| parent_of(module, level).filter(|_| level != base));
        let is_pointer = |&level: &Id| matches!(module.ty(level), Type::Pointer { .. } | Type::UntypedPointer { .. });
        Ok(TypeDetails {
            op: module.op_of(id),
            parent: parent_of(module, id),
            pointer_depth: levels.filter(is_pointer).count() as u32,
            is_forward_pointer: self.mentions().forward_pointers.contains(&id),
            operands: extension_operands(module, base),
        })
    }

    /// Describes the shape of a constant.
    ///
    /// # Errors
    /// As for [`constant`](Self::constant).
    pub fn constant_details(&self, id: Id) -> Result<ConstantDetails> {
        let module = self.module();
        let ty = self.constant(id)?.ty;
        let op = module.op_of(id);
        let specialized = |part: Option<Id>| part.filter(|&part| module.constant(part).is_none());
        let components = |vector: Id| std::array::from_fn(|row| specialized(constituent(module, vector, row)));
        let mut details = ConstantDetails {
            columns: 1,
            rows: 1,
            is_specialization: is_specialization(op),
            is_replicated: matches!(op, Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT),
            is_array_length: self.mentions().array_lengths.contains(&id),
            ..ConstantDetails::default()
        };
        match module.ty(ty) {
            Type::Vector { count, .. } if count as usize <= SIDE => {
                details.rows = count;
                details.specialized_components[0] = components(id);
            }
            Type::Matrix { column, count } => {
                details.columns = count.min(SIDE as u32);
                details.rows = module.component_count(column).min(SIDE as u32);
                let columns: [_; SIDE] = std::array::from_fn(|index| constituent(module, id, index));
                details.specialized_columns = columns.map(specialized);
                details.specialized_components = columns.map(|column| column.map(components).unwrap_or_default());
            }
            _ => {}
        }
        Ok(details)
    }

    /// The value of an integer or Boolean constant, which may be computed from specialization constants.
    ///
    /// # Errors
    /// If `id` is no such constant, or its value is undefined or needs over 32 bits.
    pub fn evaluate_constant(&self, id: Id) -> Result<u32> {
        let value = self.defaults().get(id).and_then(|bits| u32::try_from(bits).ok());
        value.ok_or_else(|| bad_argument(format_args!("{id} is not a constant with an integer value of 32 bits")))
    }

    fn mentions(&self) -> &Mentions {
        self.facts.mentions.get_or_init(|| Mentions::new(self.module()))
    }
}
