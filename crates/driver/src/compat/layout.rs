//! The sizes and offsets that a block declares, and the parts of it that are in use.

use spirv_kit_grammar::{Decoration, StorageClass};
use spirv_kit_ir::{Id, Type};

use super::{ArrayDimension, Compiler, FlatType, Subject, bad_argument};
use crate::Result;

/// A member of a block that the entry point addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BufferRange {
    /// The member's index.
    pub member: u32,
    /// Bytes from the start of the block.
    pub offset: u64,
    /// Bytes up to the next member, or the size of the last.
    pub range: u64,
}

/// The size of a member, or the struct whose size it has.
enum Extent {
    Bytes(u64),
    Struct(Id),
}

impl Compiler {
    /// The offset of a member of the struct type `structure`.
    ///
    /// # Errors
    /// If it has none.
    pub fn member_offset(&self, structure: Id, member: u32) -> Result<u32> {
        self.required(Subject::member(structure, member), Decoration::Offset)
    }

    /// The stride of a member that is an array.
    ///
    /// # Errors
    /// If it has none.
    pub fn member_array_stride(&self, structure: Id, member: u32) -> Result<u32> {
        self.required(self.member_type(structure, member)?.into(), Decoration::ArrayStride)
    }

    /// The stride of a member that is a matrix, or an array of them.
    ///
    /// # Errors
    /// If it has none.
    pub fn member_matrix_stride(&self, structure: Id, member: u32) -> Result<u32> {
        self.required(Subject::member(structure, member), Decoration::MatrixStride)
    }

    /// The bytes that a member takes. An array without a length takes none.
    ///
    /// # Errors
    /// If there is no such member, or it lacks a decoration that its size depends on.
    pub fn member_size(&self, structure: Id, member: u32) -> Result<u64> {
        match self.extent(structure, member)? {
            Extent::Bytes(size) => Ok(size),
            Extent::Struct(inner) => self.struct_size(inner, 0),
        }
    }

    /// Bytes up to the end of the member with the greatest offset. If the last member is an array without a length,
    /// it has `runtime_length` elements.
    ///
    /// # Errors
    /// If the type is not a struct with members, or lacks a decoration that its size depends on.
    pub fn struct_size(&self, structure: Id, runtime_length: u64) -> Result<u64> {
        let last = self.member_count(structure)? - 1;
        let mut size = 0_u64;
        if let Type::RuntimeArray { .. } = self.module().ty(self.member_type(structure, last)?) {
            size = runtime_length.saturating_mul(self.member_array_stride(structure, last)?.into());
        }
        // Only the furthest member counts at each level. An invalid module's struct may hold itself.
        let mut current = structure;
        for _ in 0..self.module().inst_count() {
            let mut furthest = (0, 0);
            for member in 0..self.member_count(current)? {
                let offset = self.member_offset(current, member)?;
                if offset > furthest.1 {
                    furthest = (member, offset);
                }
            }
            let (member, offset) = furthest;
            size = size.saturating_add(offset.into());
            match self.extent(current, member)? {
                Extent::Bytes(rest) => return Ok(size.saturating_add(rest)),
                Extent::Struct(inner) => current = inner,
            }
        }
        Err(bad_argument(format_args!("the struct {structure} contains itself")))
    }

    /// The members of a buffer that the entry point addresses one by one, in the order of their first use. As in
    /// SPIRV-Cross, loading the whole block does not count; `Reflection::active_buffer_ranges` counts that too.
    ///
    /// # Errors
    /// If `variable` is not a global variable, or a member in use lacks an offset or a size.
    pub fn active_buffer_ranges(&self, variable: Id) -> Result<Vec<BufferRange>> {
        let block = self.variable_type(variable)?.base_id;
        let Some(used) = self.usage().of(variable) else { return Ok(Vec::new()) };
        let range = |&member: &u32| {
            let offset = self.member_offset(block, member)?;
            let next = self.decoration(Subject::member(block, member + 1), Decoration::Offset);
            // Members need not be declared in the order of their offsets.
            let to_next = next.and_then(|next| next.checked_sub(offset));
            let range = to_next.map_or_else(|| self.member_size(block, member), |bytes| Ok(bytes.into()))?;
            Ok(BufferRange { member, offset: offset.into(), range })
        };
        used.members.iter().map(range).collect()
    }

    fn extent(&self, structure: Id, member: u32) -> Result<Extent> {
        let id = self.member_type(structure, member)?;
        let flat = self.flat_type(id)?;
        let subject = Subject::member(structure, member);
        let size = match self.module().ty(id) {
            Type::Struct { .. } => return Ok(Extent::Struct(id)),
            Type::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } | Type::UntypedPointer { .. } => 8,
            Type::Array { .. } | Type::RuntimeArray { .. } => {
                self.outer_length(&flat)?.saturating_mul(self.member_array_stride(structure, member)?.into())
            }
            Type::Matrix { .. } => {
                let is_row_major = self.has_decoration(subject, Decoration::RowMajor);
                let count = if is_row_major { flat.vector_size } else { flat.columns };
                u64::from(self.member_matrix_stride(structure, member)?) * u64::from(count)
            }
            _ if flat.width >= 8 => u64::from(flat.width / 8) * u64::from(flat.vector_size),
            _ => return Err(bad_argument(format_args!("the type of member {member} of {structure} has no size"))),
        };
        Ok(Extent::Bytes(size))
    }

    fn outer_length(&self, array: &FlatType) -> Result<u64> {
        match array.dimensions.last() {
            Some(&ArrayDimension::Constant(constant)) => (self.defaults().get(constant))
                .ok_or_else(|| bad_argument(format_args!("the length {constant} of an array has no known value"))),
            Some(&ArrayDimension::Literal(length)) => Ok(length.into()),
            None => Ok(1),
        }
    }

    fn member_count(&self, structure: Id) -> Result<u32> {
        match self.module().ty(structure) {
            Type::Struct { members } if !members.is_empty() => Ok(members.len() as u32),
            _ => Err(bad_argument(format_args!("{structure} is not a struct type with members"))),
        }
    }

    fn member_type(&self, structure: Id, member: u32) -> Result<Id> {
        let found = match self.module().ty(structure) {
            Type::Struct { members } => members.get(member as usize).copied(),
            _ => None,
        };
        found.ok_or_else(|| bad_argument(format_args!("{structure} is not a struct type with a member {member}")))
    }

    fn required(&self, subject: Subject, decoration: Decoration) -> Result<u32> {
        self.decoration(subject, decoration).ok_or_else(|| match subject.member {
            Some(member) => bad_argument(format_args!("member {member} of {} has no {decoration}", subject.id)),
            None => bad_argument(format_args!("{} has no {decoration}", subject.id)),
        })
    }
}
