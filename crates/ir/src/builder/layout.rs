//! Arrays and structs with the offsets and strides that a buffer needs.

use hashbrown::HashMap;
use spirv_kit_grammar::{Decoration, StorageClass};

use super::Builder;
use crate::{Id, InstBuilder, Packing, Type};

/// The room that a type takes in a buffer.
#[derive(Clone, Copy, Debug)]
struct Extent {
    /// In bytes, with any padding that ends an aggregate. `None` if a runtime array ends it.
    size: Option<u32>,
    alignment: u32,
    /// For a matrix or an array of matrices. The struct member that holds it has to state this.
    matrix_stride: Option<u32>,
}

impl Extent {
    /// Takes the place of an extent that cannot be computed, once that has been reported.
    const EMPTY: Self = Self { size: Some(0), alignment: 1, matrix_stride: None };
}

/// The arrays and structs that the builder has laid out.
#[derive(Clone, Debug, Default)]
pub(super) struct Layouts {
    extents: HashMap<(Id, Packing), Extent>,
    /// By element type and length.
    arrays: HashMap<(Id, Option<u32>, Packing), Id>,
}

impl Builder {
    /// An array type with an `ArrayStride`. Without a `length` it is a runtime array.
    ///
    /// An element that is an array or a struct has to be laid out with the same `packing`.
    #[track_caller]
    pub fn laid_out_array_type(&mut self, element: Id, length: Option<u32>, packing: Packing) -> Id {
        if let Some(&known) = self.layouts.arrays.get(&(element, length, packing)) {
            return known;
        }
        if length == Some(0) {
            self.report("an array needs at least one element");
        }
        if self.has_decoration(element, Decoration::Block) {
            self.report("an array of blocks is an array of descriptors, which has no stride; use `array_type`");
        }
        let inner = self.extent(element, packing);
        let alignment = packing.aggregate_alignment(inner.alignment);
        let element_size = self.expect_sized(element, inner);
        let stride = self.fit(u64::from(element_size).next_multiple_of(alignment.into()));
        let array = match length {
            Some(length) => {
                let length = self.u32_constant(length);
                self.type_array(element, length)
            }
            None => self.type_runtime_array(element),
        };
        self.decorate(array, Decoration::ArrayStride, stride);

        let bytes = self
            .fit(packing.padded_size(Packing::array_size(length.unwrap_or(0), stride, element_size.into()), alignment));
        let size = length.and(Some(bytes));
        self.layouts.extents.insert((array, packing), Extent { size, alignment, ..inner });
        self.layouts.arrays.insert((element, length, packing), array);
        array
    }

    /// A new struct type with named members, each at the first offset that `packing` allows. Matrices are column-major.
    ///
    /// A member that is an array or a struct has to be laid out with the same `packing`.
    #[track_caller]
    pub fn laid_out_struct_type(&mut self, members: &[(&str, Id)], packing: Packing) -> Id {
        let member_types: Vec<Id> = members.iter().map(|&(_, ty)| ty).collect();
        let structure = self.struct_type(&member_types);
        let mut end = Some(0);
        let mut widest_alignment = 1;
        for (member, &(name, ty)) in (0..).zip(members) {
            let extent = self.extent(ty, packing);
            if end.is_none() {
                self.report(format!("the member `{name}` follows a runtime array, which has to come last"));
            }
            let offset = self.fit(end.unwrap_or(0_u64).next_multiple_of(extent.alignment.into()));
            self.set_member_name(structure, member, name);
            self.decorate_member(structure, member, Decoration::Offset, offset);
            if let Some(stride) = extent.matrix_stride {
                self.decorate_member(structure, member, Decoration::ColMajor, ());
                self.decorate_member(structure, member, Decoration::MatrixStride, stride);
            }
            end = extent.size.map(|size| u64::from(offset) + u64::from(size));
            widest_alignment = widest_alignment.max(extent.alignment);
        }

        let alignment = packing.aggregate_alignment(widest_alignment);
        let bytes = self.fit(packing.padded_size(end.unwrap_or(0), alignment));
        let size = end.and(Some(bytes));
        self.layouts.extents.insert((structure, packing), Extent { size, alignment, matrix_stride: None });
        structure
    }

    /// A [laid-out struct](Self::laid_out_struct_type) with the decoration `Block`: the type of a uniform buffer, a
    /// storage buffer or the push constants.
    #[track_caller]
    pub fn block_type(&mut self, members: &[(&str, Id)], packing: Packing) -> Id {
        let block = self.laid_out_struct_type(members, packing);
        self.decorate(block, Decoration::Block, ());
        block
    }

    /// Declares a variable for the descriptor with this `set` and `binding`.
    #[track_caller]
    pub fn descriptor(&mut self, class: StorageClass, ty: Id, set: u32, binding: u32) -> Id {
        let variable = self.variable(class, ty, None);
        self.decorate(variable, Decoration::DescriptorSet, set);
        self.decorate(variable, Decoration::Binding, binding);
        variable
    }

    #[track_caller]
    fn extent(&mut self, ty: Id, packing: Packing) -> Extent {
        let known = self.layouts.extents.get(&(ty, packing)).copied().or_else(|| self.natural_extent(ty, packing));
        if known.is_none() {
            self.report(format!(
                "{ty} ({}) has no {packing:?} layout; a buffer holds numbers, vectors, matrices, and what \
                 `laid_out_array_type` and `laid_out_struct_type` make of them",
                self.op_of(ty)
            ));
        }
        known.unwrap_or(Extent::EMPTY)
    }

    /// The extent of a type that needs no decoration of its own.
    fn natural_extent(&self, ty: Id, packing: Packing) -> Option<Extent> {
        let (vector, columns) = match self.ty(ty) {
            Type::Matrix { column, count } => (column, Some(count)),
            _ => (ty, None),
        };
        let scalar_size = match self.ty(self.component_type(vector)) {
            Type::Int { width, .. } | Type::Float { width, .. } => width.div_ceil(8).max(1),
            Type::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => 8,
            _ => return None,
        };
        let components = self.component_count(vector);
        let size = scalar_size.checked_mul(components)?;
        let alignment = packing.vector_alignment(scalar_size, components);
        let Some(columns) = columns else { return Some(Extent { size: Some(size), alignment, matrix_stride: None }) };

        let alignment = packing.aggregate_alignment(alignment);
        let stride = size.checked_next_multiple_of(alignment)?;
        Some(Extent { size: Some(stride.checked_mul(columns)?), alignment, matrix_stride: Some(stride) })
    }

    #[track_caller]
    fn expect_sized(&mut self, element: Id, extent: Extent) -> u32 {
        if extent.size.is_none() {
            self.report(format!("{element} ends in a runtime array, so it cannot be the element of a laid-out array"));
        }
        extent.size.unwrap_or(0)
    }

    #[track_caller]
    fn fit(&mut self, bytes: u64) -> u32 {
        let fitted = u32::try_from(bytes);
        if fitted.is_err() {
            self.report(format!("the layout needs {bytes} bytes, and offsets have 32 bits"));
        }
        fitted.unwrap_or(0)
    }
}
