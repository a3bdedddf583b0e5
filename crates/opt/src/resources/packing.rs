//! Gives the members of one struct the least offsets that a layout rule allows. What is inside each member stays.

use spirv_kit_ir::{IdMap, MatrixLayout, Packing};

use crate::ErrorKind;
use crate::analysis::traits;
use crate::prelude::*;

/// The rules by which [`struct_packing`](crate::passes::struct_packing) can place the members of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PackingRule {
    /// GLSL's `std140`, for uniform buffers.
    Std140,
    /// GLSL's `std430`, for storage buffers.
    Std430,
    /// That of an HLSL constant buffer, where no vector straddles 16 bytes.
    HlslCbuffer,
    /// Everything is aligned like its scalars.
    Scalar,
}

const RULES: [(&str, PackingRule); 8] = [
    ("std140", PackingRule::Std140),
    ("std140EnhancedLayout", PackingRule::Std140),
    ("std430", PackingRule::Std430),
    ("std430EnhancedLayout", PackingRule::Std430),
    ("hlslCbuffer", PackingRule::HlslCbuffer),
    ("hlslCbufferPackOffset", PackingRule::HlslCbuffer),
    ("scalar", PackingRule::Scalar),
    ("scalarEnhancedLayout", PackingRule::Scalar),
];

/// The bytes of a vector of four floats.
const REGISTER: u64 = 16;

/// Parses `NAME:RULE`. The name may hold colons itself.
pub(super) fn parse_argument(text: &str) -> std::result::Result<(String, PackingRule), String> {
    let (name, rule_name) = text.rsplit_once(':').ok_or_else(|| format!("`{text}` has no colon"))?;
    match RULES.into_iter().find(|&(known, _)| known == rule_name) {
        Some((_, rule)) => Ok((name.to_owned(), rule)),
        None => Err(format!("`{rule_name}` is none of the rules {}", RULES.map(|(name, _)| name).join(", "))),
    }
}

#[derive(Clone, Copy, Default)]
struct Extent {
    size: u64,
    alignment: u32,
}

pub(super) fn pack(editor: &mut Editor, name: &str, rule: PackingRule) -> Result {
    let mut structs = editor.id_map::<Extent>();
    let mut is_found = false;
    // Every struct is measured, in order, since the chosen one may hold others.
    let all = editor.section(Section::Globals).filter(|inst| inst.op() == Op::TypeStruct);
    for (handle, id) in all.map(|inst| (inst.handle(), inst.id())).collect::<Vec<_>>() {
        let is_chosen = editor.name(id) == Some(name.as_bytes());
        let member_types = editor.inst(handle).fields::<view::TypeStruct>().member_types.to_vec();
        let mut members = vec![Member::default(); member_types.len()];
        for found in editor.decorations(id) {
            Member::note(&mut members, found);
        }
        // Where the members end once they are packed, and where they end now.
        let mut end = 0_u64;
        let mut old_end = 0;
        let mut alignment = 1;
        for (member, ty) in members.into_iter().zip(member_types) {
            let Some((decoration, old)) = member.offset else { continue };
            let extent = rule.extent(editor, &structs, ty, member);
            let mut offset = end.next_multiple_of(extent.alignment.into());
            if rule == PackingRule::HlslCbuffer && offset % REGISTER + extent.size > REGISTER {
                offset = offset.next_multiple_of(REGISTER);
            }
            end = offset + extent.size;
            old_end = old_end.max(u64::from(old) + extent.size);
            alignment = alignment.max(extent.alignment);
            if is_chosen {
                let too_far =
                    |_| Error::unsupported(editor.inst(handle), "an offset in this struct does not fit 32 bits");
                editor.set_literal(
                    decoration,
                    view::MemberDecorate::PARAMETERS,
                    u32::try_from(offset).map_err(too_far)?,
                );
                is_found = true;
            }
        }
        let is_nested = || {
            editor.users(id).any(|user| {
                matches!(user.op(), Op::TypeStruct) || editor.has_decoration(user.id(), Decoration::ArrayStride)
            })
        };
        if is_chosen && end > old_end && is_nested() {
            return Err(Error::unsupported(editor.inst(handle), "this struct would outgrow its place in another type"));
        }
        let alignment = rule.for_aggregates().aggregate_alignment(alignment);
        structs[id] = Extent { size: if is_chosen { end } else { old_end }, alignment };
    }
    if is_found {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::Unsupported, format!("no struct with offsets is named `{name}`")))
    }
}

/// What the decorations say of one member.
#[derive(Clone, Copy, Default)]
struct Member {
    /// The `Offset` decoration, and its value.
    offset: Option<(Inst, u32)>,
    matrices: MatrixLayout,
}

impl Member {
    fn note(members: &mut [Self], found: view::AnyDecorate<'_>) {
        let Some(member) = found.member.and_then(|index| members.get_mut(index as usize)) else { return };
        match (found.decoration, found.parameters) {
            (Decoration::Offset, &[offset]) => member.offset = Some((found.inst.handle(), offset)),
            (Decoration::MatrixStride, &[stride]) => member.matrices.stride = stride,
            (Decoration::RowMajor, _) => member.matrices.is_row_major = true,
            _ => {}
        }
    }
}

impl PackingRule {
    /// A constant buffer aligns its aggregates as std140 does.
    fn for_aggregates(self) -> Packing {
        match self {
            Self::Std140 | Self::HlslCbuffer => Packing::Extended,
            Self::Std430 => Packing::Base,
            Self::Scalar => Packing::Scalar,
        }
    }

    /// A vector of `count` scalars, or one scalar.
    fn vector(self, module: &Module, scalar: Id, count: u32) -> Extent {
        let bytes = match module.ty(scalar) {
            Type::Int { width, .. } | Type::Float { width, .. } => width.div_ceil(8).clamp(1, 8),
            // A Boolean has no layout and counts as a word. What is left is a physical pointer.
            Type::Bool => 4,
            _ => 8,
        };
        // In a constant buffer, a vector only must not straddle a register.
        let packing = if self == Self::HlslCbuffer { Packing::Scalar } else { self.for_aggregates() };
        Extent { size: u64::from(bytes) * u64::from(count), alignment: packing.vector_alignment(bytes, count) }
    }

    /// `count` of `element`, at this stride. In a constant buffer, the next member may follow the last one closely.
    fn repeated(self, element: Extent, count: u32, stride: u32) -> Extent {
        let last = if self == Self::HlslCbuffer { element.size } else { element.size.max(stride.into()) };
        let size = Packing::array_size(count, stride, last).min(u32::MAX.into());
        Extent { size, alignment: self.for_aggregates().aggregate_alignment(element.alignment) }
    }

    /// The size and alignment of a member of the type `ty`.
    fn extent(self, editor: &Editor, structs: &IdMap<Extent>, ty: Id, member: Member) -> Extent {
        let innermost = traits::innermost_element(editor, ty);
        let mut extent = match editor.ty(innermost) {
            Type::Struct { .. } if self == Self::HlslCbuffer => structs[innermost],
            Type::Struct { .. } => {
                let Extent { size, alignment } = structs[innermost];
                Extent { size: size.next_multiple_of(alignment.max(1).into()), alignment }
            }
            Type::Matrix { column, count } => {
                let scalar = editor.component_type(column);
                let rows = editor.component_count(column);
                let (vectors, components) = member.matrices.vectors(count, rows);
                self.repeated(self.vector(editor, scalar, components), vectors, member.matrices.stride)
            }
            _ => self.vector(editor, editor.component_type(innermost), editor.component_count(innermost)),
        };
        let arrays =
            std::iter::successors(Some(ty), |&outer| editor.element_type(outer, 0)).take_while(|&ty| ty != innermost);
        for array in Vec::from_iter(arrays).into_iter().rev() {
            // A length that can be specialized counts as its default.
            let length =
                editor.def_as::<view::TypeArray>(array).and_then(|array| editor.def_as::<view::Number>(array.length));
            let count = length.and_then(|length| length.value.first().copied()).unwrap_or(1);
            extent = self.repeated(extent, count, editor.decoration_value(array, Decoration::ArrayStride).unwrap_or(0));
        }
        extent
    }
}
