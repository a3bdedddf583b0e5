//! Finds or adds types, constants, capabilities, extensions and imports, so that each is declared once.
//!
//! The table is a cache: an entry whose instruction has since changed simply no longer matches.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use spirv_kit_grammar::{Capability, ExtInstSet, Extension, Op, StorageClass};

use super::{At, Editor};
use crate::{Id, ImageType, Inst, InstRef, Operands, Section, Type, Words, view};

type Key<'a> = (Op, Id, &'a [u32]);

fn key(inst: InstRef<'_>) -> Key<'_> {
    (inst.op(), inst.ty(), inst.operands())
}

fn hash(key: Key<'_>) -> u64 {
    foldhash::fast::FixedState::default().hash_one(key)
}

impl Editor {
    /// Whether an instruction can stand for every other with the same words.
    fn is_shareable(&self, inst: InstRef<'_>) -> bool {
        let op = inst.op();
        // SPIR-V allows several declarations of an aggregate or a pointer type, so that their decorations can differ.
        let is_plain = || self.decorations(inst.id()).next().is_none();
        inst.section() == Some(Section::Globals)
            && match op {
                Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray => is_plain(),
                Op::TypePointer | Op::TypeUntypedPointerKHR | Op::Undef => is_plain(),
                _ if op.is_constant() => !op.is_spec_constant() && is_plain(),
                _ => op.is_type() && inst.id() != Id::NONE,
            }
    }

    fn find_in(&self, table: &HashTable<Inst>, wanted: Key<'_>) -> Option<Id> {
        let matches = |&inst: &Inst| key(self.inst(inst)) == wanted && self.is_shareable(self.inst(inst));
        table.find(hash(wanted), matches).map(|&inst| self.inst(inst).id())
    }

    fn enter(&self, table: &mut HashTable<Inst>, inst: InstRef<'_>) {
        if self.is_shareable(inst) && self.find_in(table, key(inst)).is_none() {
            table.insert_unique(hash(key(inst)), inst.handle(), |&other| hash(key(self.inst(other))));
        }
    }

    #[inline]
    pub(super) fn offer_for_interning(&mut self, inst: Inst) {
        if self.inst(inst).section() == Some(Section::Globals)
            && let Some(mut table) = self.interned.take()
        {
            self.enter(&mut table, self.inst(inst));
            self.interned = Some(table);
        }
    }

    /// The undecorated type, constant or `OpUndef` with these words, added if the module has none.
    ///
    /// The result is shared, so do not decorate it: add a type of its own for that.
    pub fn intern<M>(&mut self, op: Op, ty: Id, operands: impl Operands<M>) -> Id {
        self.intern_words(op, ty, &operands.to_words())
    }

    fn intern_words(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let table = self.interned.take().unwrap_or_else(|| {
            // Many edits declare nothing, so the table is built on first use.
            let mut table = HashTable::with_capacity(self.section(Section::Globals).count());
            self.section(Section::Globals).for_each(|inst| self.enter(&mut table, inst));
            table
        });
        let found = self.find_in(&table, (op, ty, operands));
        self.interned = Some(table);
        found.unwrap_or_else(|| self.add_value(At::Section(Section::Globals), op, ty, operands))
    }

    /// `OpTypeVoid`.
    pub fn void_type(&mut self) -> Id {
        self.intern(Op::TypeVoid, Id::NONE, ())
    }

    /// `OpTypeBool`.
    pub fn bool_type(&mut self) -> Id {
        self.intern(Op::TypeBool, Id::NONE, ())
    }

    /// An integer type.
    pub fn int_type(&mut self, width: u32, signed: bool) -> Id {
        self.intern(Op::TypeInt, Id::NONE, (width, u32::from(signed)))
    }

    /// An IEEE float type.
    pub fn float_type(&mut self, width: u32) -> Id {
        self.intern(Op::TypeFloat, Id::NONE, width)
    }

    /// A vector type, or `component` itself for a count of one.
    pub fn vector_type(&mut self, component: Id, count: u32) -> Id {
        if count == 1 { component } else { self.intern(Op::TypeVector, Id::NONE, (component, count)) }
    }

    /// A matrix type with `count` columns of a vector type.
    pub fn matrix_type(&mut self, column: Id, count: u32) -> Id {
        self.intern(Op::TypeMatrix, Id::NONE, (column, count))
    }

    /// An array type without a stride.
    pub fn array_type(&mut self, element: Id, length: u32) -> Id {
        let length = self.u32_constant(length);
        self.intern(Op::TypeArray, Id::NONE, (element, length))
    }

    /// A runtime array type without a stride, as for an array of descriptors.
    pub fn runtime_array_type(&mut self, element: Id) -> Id {
        self.intern(Op::TypeRuntimeArray, Id::NONE, element)
    }

    /// A new struct type, which may be named and decorated.
    pub fn struct_type(&mut self, members: &[Id]) -> Id {
        self.add_value(At::Section(Section::Globals), Op::TypeStruct, Id::NONE, members)
    }

    /// An image type.
    pub fn image_type(&mut self, image: ImageType) -> Id {
        let ImageType { sampled_type, dim, depth, arrayed, multisampled, sampled, format, access } = image;
        self.intern(Op::TypeImage, Id::NONE, (sampled_type, dim, depth, arrayed, multisampled, sampled, format, access))
    }

    /// `OpTypeSampler`.
    pub fn sampler_type(&mut self) -> Id {
        self.intern(Op::TypeSampler, Id::NONE, ())
    }

    /// The type of an image together with a sampler.
    pub fn sampled_image_type(&mut self, image: Id) -> Id {
        self.intern(Op::TypeSampledImage, Id::NONE, image)
    }

    /// A pointer type.
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.intern(Op::TypePointer, Id::NONE, (class, pointee))
    }

    /// A function type.
    pub fn function_type(&mut self, result: Id, parameters: &[Id]) -> Id {
        self.intern(Op::TypeFunction, Id::NONE, (result, parameters))
    }

    /// The constant of a scalar type with the low bits of `bits`.
    pub fn scalar_constant(&mut self, ty: Id, bits: u64) -> Id {
        match self.ty(ty) {
            Type::Bool => self.intern(if bits & 1 != 0 { Op::ConstantTrue } else { Op::ConstantFalse }, ty, ()),
            _ => self.intern(Op::Constant, ty, self.literal_words(ty, bits)),
        }
    }

    /// The low bits of `bits` as a literal of an integer or float type.
    pub fn literal_words(&self, ty: Id, bits: u64) -> Words {
        let (width, signed) = match self.ty(ty) {
            Type::Int { width, signed } => (width, signed),
            Type::Float { width, .. } => (width, false),
            _ => (32, false),
        };
        // A literal is extended to whole words by its type's signedness.
        let unused = 64 - width.clamp(1, 64);
        let bits = if signed { ((bits << unused) as i64 >> unused) as u64 } else { bits << unused >> unused };
        let extension = if signed && (bits as i64) < 0 { u32::MAX } else { 0 };
        let words = [bits as u32, (bits >> 32) as u32].into_iter().chain(std::iter::repeat(extension));
        // An invalid module can state any width, but no instruction holds more words than this.
        let word_count = width.div_ceil(32).min(1 << 16);
        words.take(word_count as usize).collect()
    }

    /// A Boolean constant.
    pub fn bool_constant(&mut self, value: bool) -> Id {
        let ty = self.bool_type();
        self.scalar_constant(ty, u64::from(value))
    }

    /// A 32-bit unsigned constant.
    pub fn u32_constant(&mut self, value: u32) -> Id {
        let ty = self.int_type(32, false);
        self.intern(Op::Constant, ty, value)
    }

    /// A composite constant.
    pub fn composite_constant(&mut self, ty: Id, constituents: &[Id]) -> Id {
        self.intern(Op::ConstantComposite, ty, constituents)
    }

    /// The zero of a type: a plain constant for a scalar, else `OpConstantNull`.
    pub fn null_constant(&mut self, ty: Id) -> Id {
        match self.ty(ty) {
            Type::Bool | Type::Int { .. } | Type::Float { .. } => self.scalar_constant(ty, 0),
            _ => self.intern(Op::ConstantNull, ty, ()),
        }
    }

    /// An undefined value of a type.
    pub fn undef(&mut self, ty: Id) -> Id {
        self.intern(Op::Undef, ty, ())
    }

    /// Declares a capability, unless it is declared or implied.
    pub fn add_capability(&mut self, capability: Capability) {
        if !self.features().has_capability(capability) {
            self.add(At::Section(Section::Capabilities), Op::Capability, capability);
        }
    }

    /// Removes the declarations of a capability.
    pub fn remove_capability(&mut self, capability: Capability) {
        let declares_it = |declaration: view::Capability<'_>| declaration.capability == capability;
        self.remove_if(Section::Capabilities, |inst| inst.view().is_some_and(declares_it));
    }

    /// Declares an extension, unless it is declared.
    pub fn add_extension(&mut self, extension: Extension) {
        if !self.features().has_extension(extension) {
            self.add(At::Section(Section::Extensions), Op::Extension, extension.name());
        }
    }

    /// Removes the declarations of an extension.
    pub fn remove_extension(&mut self, extension: Extension) {
        let declares_it = |declaration: view::Extension<'_>| declaration.name == extension.name().as_bytes();
        self.remove_if(Section::Extensions, |inst| inst.view().is_some_and(declares_it));
    }

    /// The id of an instruction set, imported if the module lacks it.
    pub fn import(&mut self, set: ExtInstSet) -> Id {
        let imported = self.features().import_of(set);
        imported.unwrap_or_else(|| {
            self.add_value(At::Section(Section::Imports), Op::ExtInstImport, Id::NONE, set.import_name())
        })
    }

    /// Removes the instructions of a section that `filter` accepts.
    pub fn remove_if(&mut self, section: Section, mut filter: impl FnMut(InstRef<'_>) -> bool) {
        let chosen: Vec<Inst> = self.section(section).filter(|&inst| filter(inst)).map(Inst::from).collect();
        chosen.into_iter().for_each(|inst| self.remove(inst));
    }
}
