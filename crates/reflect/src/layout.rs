//! Where the members of a struct are, and how big.

use std::borrow::Cow;

use spirv_kit_ir::grammar::{BuiltIn, Decoration};
use spirv_kit_ir::{Id, Section, Type};

use crate::{DataType, Element, Length, Qualifiers, Reflection};

/// A struct type with its members.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct StructLayout<'m> {
    /// The type.
    pub id: Id,
    /// Its name.
    pub name: Option<Cow<'m, str>>,
    /// Bytes up to the end of the member with the greatest offset, if every member has an offset.
    pub size: Option<u64>,
    /// Its members, in the order of their declaration.
    pub members: Vec<Member<'m>>,
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Member<'m> {
    /// Its name.
    pub name: Option<Cow<'m, str>>,
    /// Its type, with the strides of its array dimensions.
    pub ty: DataType,
    /// Bytes from the start of the struct.
    pub offset: Option<u32>,
    /// The bytes that it takes. An array whose length is known only at run time takes none.
    pub size: Option<u64>,
    /// Bytes from one column of a matrix to the next, or from one row if it is row-major.
    pub matrix_stride: Option<u32>,
    /// Whether a matrix is stored row by row.
    pub row_major: bool,
    /// Its location, in an input or output block.
    pub location: Option<u32>,
    /// Its first component within that location.
    pub component: Option<u32>,
    /// The built-in value that it is.
    pub built_in: Option<BuiltIn>,
    /// How it may be accessed.
    pub qualifiers: Qualifiers,
}

/// What is asked of a struct for each use of it, and so is worked out once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    pub(crate) size: Option<u64>,
    pub(crate) has_built_ins: bool,
    /// What holds for every member.
    pub(crate) qualifiers: Qualifiers,
}

impl<'m> Reflection<'m> {
    /// The members of a struct type; `None` for any other id.
    pub fn layout(&self, id: Id) -> Option<StructLayout<'m>> {
        let size = self.structs.get(&id)?.size;
        Some(StructLayout { id, name: self.name(id), size, members: self.members(id)? })
    }

    /// Every struct type, in the module's order.
    pub fn layouts(&self) -> impl Iterator<Item = StructLayout<'m>> {
        self.module.section(Section::Globals).filter_map(|inst| self.layout(inst.id()))
    }

    /// The structs that this one contains must have their summaries.
    pub(crate) fn summarize_struct(&mut self, id: Id) {
        let Some(members) = self.members(id) else { return };
        let is_laid_out = members.iter().all(|member| member.offset.is_some());
        let last = members.iter().max_by_key(|member| member.offset);
        let end = last.map_or(Some(0), |last| last.size?.checked_add(last.offset?.into()));
        let summary = Summary {
            size: end.filter(|_| is_laid_out),
            has_built_ins: members.iter().any(|member| member.built_in.is_some()),
            qualifiers: members.iter().map(|member| member.qualifiers).reduce(Qualifiers::common).unwrap_or_default(),
        };
        self.structs.insert(id, summary);
    }

    fn members(&self, id: Id) -> Option<Vec<Member<'m>>> {
        let Type::Struct { members } = self.module.ty(id) else { return None };
        Some((0..).zip(members).map(|(index, &ty)| self.member(id, index, ty)).collect())
    }

    fn member(&self, owner: Id, index: u32, ty: Id) -> Member<'m> {
        let value = |decoration| self.member_decoration(owner, index, decoration);
        let mut member = Member {
            name: self.annotations.name(owner, Some(index)),
            ty: self.data_type(ty),
            offset: value(Decoration::Offset),
            size: None,
            matrix_stride: value(Decoration::MatrixStride),
            row_major: value(Decoration::RowMajor).is_some(),
            location: value(Decoration::Location),
            component: value(Decoration::Component),
            built_in: value(Decoration::BuiltIn).map(BuiltIn),
            qualifiers: Qualifiers::of(|decoration| value(decoration).is_some()),
        };
        member.size = self.size_of(&member);
        member
    }

    fn size_of(&self, member: &Member<'_>) -> Option<u64> {
        match (member.ty.dimensions.first(), member.ty.element) {
            (Some(outer), _) if outer.length == Length::Runtime => Some(0),
            (Some(outer), _) => outer.length.value()?.checked_mul(outer.stride?.into()),
            (None, Element::Numeric { scalar, rows, columns: 1 }) => {
                Some(u64::from(scalar.width / 8) * u64::from(rows))
            }
            (None, Element::Numeric { rows, columns, .. }) => {
                Some(u64::from(member.matrix_stride?) * u64::from(if member.row_major { rows } else { columns }))
            }
            (None, Element::Struct) => self.structs.get(&member.ty.id)?.size,
            (None, Element::Pointer { .. }) => Some(8),
            _ => None,
        }
    }
}
