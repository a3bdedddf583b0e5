//! The alignment and size of types under Vulkan's layout rules.

use smallvec::SmallVec;

use crate::prelude::*;

/// A set of alignment rules.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Packing {
    /// Everything is aligned like its scalars.
    Scalar,
    /// Vectors are aligned to two or four components: std430.
    Base,
    /// As `Base`, with arrays, matrices and structures rounded up to 16 bytes: std140.
    Extended,
}

/// How a member lays out the matrices in it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct MatrixLayout {
    pub(super) stride: u32,
    is_row_major: bool,
}

/// The layout decorations of a member.
#[derive(Clone, Copy, Default)]
pub(super) struct Member {
    pub(super) offset: Option<u32>,
    pub(super) matrices: MatrixLayout,
}

impl Member {
    pub(super) fn of(cx: &Context, ty: Id, index: u32) -> Self {
        let mut member = Self::default();
        for each in cx.member_decorations(ty, index) {
            match each.kind {
                Decoration::Offset => member.offset = Some(each.value()),
                Decoration::MatrixStride => member.matrices.stride = each.value(),
                Decoration::RowMajor => member.matrices.is_row_major = true,
                _ => {}
            }
        }
        member
    }
}

/// What is kept for each structure and array, so that no question has to descend into one.
#[derive(Clone, Copy, Default)]
struct Aggregate {
    /// A structure's alignment under `Packing::Base`.
    alignment: u32,
    /// A structure's size, or where an array's last innermost element starts; `None` if the length is unknown.
    extent: Option<u64>,
}

pub(super) struct Extents<'c, 'm> {
    cx: &'c Context<'m>,
    /// In the order of `Context::types`.
    aggregates: SmallVec<[Aggregate; 32]>,
}

impl<'c, 'm> Extents<'c, 'm> {
    pub(super) fn new(cx: &'c Context<'m>) -> Self {
        let mut extents = Self { cx, aggregates: SmallVec::with_capacity(cx.types().len()) };
        for ty in cx.types() {
            let aggregate = if ty.holds(Holds::LAYOUT) { extents.measure(ty) } else { Aggregate::default() };
            extents.aggregates.push(aggregate);
        }
        extents
    }

    fn measure(&self, ty: &Ty) -> Aggregate {
        let cx = self.cx;
        if ty.is_array() {
            let element = cx.info(ty.element);
            let within = if element.is_array() { self.aggregate(element).extent } else { Some(0) };
            let before =
                ty.count.checked_sub(1).map(|steps| u64::from(steps) * u64::from(array_stride(cx, ty).unwrap_or(0)));
            return Aggregate {
                alignment: 1,
                extent: before.zip(within).map(|(before, within)| before.saturating_add(within)),
            };
        }
        let (mut alignment, mut size) = (1, 0);
        for (&member, index) in cx.members(ty.id).iter().zip(0..) {
            let (member, Member { offset, matrices }) = (cx.info(member), Member::of(cx, ty.id, index));
            alignment = alignment.max(self.alignment(member, matrices, Packing::Base));
            // Compilers rely on this: a matrix that ends a structure adds nothing to its size.
            size = self.size(member, MatrixLayout::default()).saturating_add(offset.unwrap_or(0).into());
        }
        Aggregate { alignment, extent: Some(size) }
    }

    fn aggregate(&self, ty: &Ty) -> Aggregate {
        self.cx.type_number(ty.id).and_then(|number| self.aggregates.get(number)).copied().unwrap_or_default()
    }

    /// The bytes of the widest scalar, counting a bindless handle as one.
    fn scalar_size(&self, ty: &Ty) -> u32 {
        let handle = self.cx.section(Section::SamplerImageAddressing).next().filter(|_| ty.holds(Holds::TEXTURE));
        handle.map_or(0, |mode| mode.word_at(0) / 8).max(ty.widest).max(1)
    }

    pub(super) fn alignment(&self, ty: &Ty, matrices: MatrixLayout, packing: Packing) -> u32 {
        let (element, scalar) = (self.cx.info(ty.innermost), self.scalar_size(ty));
        let vector = |lanes: u32| scalar.saturating_mul(if lanes > 2 { 4 } else { lanes.max(1) });
        let base = match element.form {
            _ if packing == Packing::Scalar => return scalar,
            Form::Matrix if matrices.is_row_major => vector(element.count),
            Form::Matrix | Form::Vector => vector(element.lanes),
            _ if element.is_struct() => self.aggregate(element).alignment.max(1),
            _ => scalar,
        };
        let is_rounded = packing == Packing::Extended && (ty.is_array() || ty.is_struct() || ty.form == Form::Matrix);
        if is_rounded { base.max(16) } else { base }
    }

    /// The bytes from the start to the end of the last scalar; 0 if a length is unknown.
    pub(super) fn size(&self, ty: &Ty, matrices: MatrixLayout) -> u64 {
        let element = self.cx.info(ty.innermost);
        let [scalar, lanes, columns, stride] =
            [self.scalar_size(element), element.lanes, element.count, matrices.stride].map(u64::from);
        let last = match element.form {
            Form::Matrix if matrices.is_row_major => {
                (lanes.saturating_sub(1) * stride).saturating_add(columns * scalar)
            }
            Form::Matrix => columns * stride,
            Form::Vector => lanes * scalar,
            _ if element.is_struct() => self.aggregate(element).extent.unwrap_or(0),
            _ => scalar,
        };
        if ty.is_array() { self.aggregate(ty).extent.map_or(0, |start| start.saturating_add(last)) } else { last }
    }
}

pub(super) fn array_stride(cx: &Context, array: &Ty) -> Option<u32> {
    cx.decoration(array.id, Decoration::ArrayStride).map(Decorated::value)
}
