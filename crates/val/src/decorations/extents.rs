//! The alignment and size of each type of a module, by the rules of [`Packing`].

use smallvec::SmallVec;
use spirv_kit_grammar::{Decoration, Op};
use spirv_kit_ir::{Id, MatrixLayout, Packing, Section, view};

use crate::DescriptorLayout;
use crate::context::{Context, Decorated, Form, Holds, Ty};

/// The layout decorations of a member.
#[derive(Clone, Copy, Default)]
pub(super) struct Member {
    /// `None` if it is missing, or if specialization decides it.
    pub(super) offset: Option<u32>,
    pub(super) has_offset: bool,
    /// Whether it is `RowMajor` or `ColMajor`.
    pub(super) has_major: bool,
    pub(super) matrices: MatrixLayout,
}

impl Member {
    /// The type and the layout of each member of a structure.
    #[inline]
    pub(super) fn all<'c>(cx: &'c Context, ty: Id) -> impl Iterator<Item = (&'c Ty, Self)> {
        // The decorations are in order of member, so each is looked at once.
        let mut decorations = cx.decorations(ty);
        cx.members(ty).iter().zip(0..).map(move |(&member_type, index)| {
            let mut member = Self::default();
            while let [each, later @ ..] = decorations
                && each.member <= Some(index)
            {
                if each.member.is_some() {
                    member.add(cx, each);
                }
                decorations = later;
            }
            (cx.type_info(member_type), member)
        })
    }

    #[inline]
    fn add(&mut self, cx: &Context, each: &Decorated) {
        match each.kind {
            Decoration::Offset | Decoration::OffsetIdEXT => {
                self.has_offset = true;
                self.offset = stated_bytes(cx, each);
            }
            Decoration::MatrixStride => self.matrices.stride = each.value(),
            Decoration::RowMajor | Decoration::ColMajor => {
                self.has_major = true;
                self.matrices.is_row_major = each.kind == Decoration::RowMajor;
            }
            _ => {}
        }
    }
}

/// What is kept for each structure and array, so that no question has to descend into one.
#[derive(Clone, Copy, Default)]
struct Aggregate {
    /// A structure's alignment under `Packing::Scalar`.
    scalar_alignment: u32,
    /// A structure's alignment under `Packing::Base`.
    base_alignment: u32,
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
        // The extent of a structure matters only to a type that holds it, and most modules have no such type.
        let nests_structs = cx.types().iter().any(|ty| ty.depth > u32::from(ty.is_struct()));
        // A type's parts are declared before it, so they are measured first.
        for ty in cx.types() {
            let matters = ty.holds(Holds::LAYOUT) && (nests_structs || !ty.is_struct());
            let aggregate = if matters { extents.measure(ty) } else { Aggregate::default() };
            extents.aggregates.push(aggregate);
        }
        extents
    }

    fn measure(&self, ty: &Ty) -> Aggregate {
        let cx = self.cx;
        let mut whole = Aggregate::default();
        if ty.is_array() {
            let element = cx.type_info(ty.element);
            let within = if element.is_array() { self.aggregate(element).extent } else { Some(0) };
            let stride = array_stride(cx, ty).unwrap_or(0);
            whole.extent = within.filter(|_| ty.count > 0).map(|within| Packing::array_size(ty.count, stride, within));
            return whole;
        }
        for (member, Member { offset, matrices, .. }) in Member::all(cx, ty.id) {
            whole.scalar_alignment = whole.scalar_alignment.max(self.alignment(member, matrices, Packing::Scalar));
            whole.base_alignment = whole.base_alignment.max(self.alignment(member, matrices, Packing::Base));
            // Members need not be listed in the order of their offsets.
            let end = self.size(member, matrices).saturating_add(offset.unwrap_or(0).into());
            whole.extent = whole.extent.max(Some(end));
        }
        whole
    }

    fn aggregate(&self, ty: &Ty) -> Aggregate {
        self.cx.type_number(ty.id).and_then(|number| self.aggregates.get(number)).copied().unwrap_or_default()
    }

    pub(super) fn alignment(&self, ty: &Ty, matrices: MatrixLayout, packing: Packing) -> u32 {
        let element = self.cx.type_info(ty.innermost);
        let base = if element.is_struct() {
            let Aggregate { scalar_alignment, base_alignment, .. } = self.aggregate(element);
            if packing == Packing::Scalar { scalar_alignment } else { base_alignment }.max(1)
        } else {
            let scalar = unit(self.cx, element).alignment;
            let components = match element.form {
                Form::Matrix => {
                    let (_, components) = matrices.vectors(element.count, element.component_count);
                    components
                }
                Form::Vector => element.component_count,
                _ => 1,
            };
            packing.vector_alignment(scalar, components)
        };
        let is_aggregate = ty.is_array() || ty.is_struct() || ty.form == Form::Matrix;
        if is_aggregate { packing.aggregate_alignment(base) } else { base }
    }

    /// The bytes from the start to the end of the last scalar, or of a matrix's last column with its padding; 0 if a
    /// length is unknown.
    pub(super) fn size(&self, ty: &Ty, matrices: MatrixLayout) -> u64 {
        let element = self.cx.type_info(ty.innermost);
        let scalar = u64::from(unit(self.cx, element).size);
        let last = match element.form {
            Form::Matrix => {
                let (vectors, components) = matrices.vectors(element.count, element.component_count);
                let last = if matrices.is_row_major { u64::from(components) * scalar } else { matrices.stride.into() };
                Packing::array_size(vectors, matrices.stride, last)
            }
            Form::Vector => u64::from(element.component_count) * scalar,
            _ if element.is_struct() => self.aggregate(element).extent.unwrap_or(0),
            _ => scalar,
        };
        if ty.is_array() { self.aggregate(ty).extent.map_or(0, |start| start.saturating_add(last)) } else { last }
    }
}

/// In bytes.
struct Unit {
    size: u32,
    alignment: u32,
}

/// The size and alignment of one scalar, pointer, descriptor or bindless handle of a type that is no aggregate.
fn unit(cx: &Context, ty: &Ty) -> Unit {
    if !ty.holds(Holds::TEXTURE | Holds::DESCRIPTOR) {
        return Unit { size: ty.widest.max(1), alignment: ty.widest.max(1) };
    }
    let bindless = cx.views::<view::SamplerImageAddressingModeNV>(Section::SamplerImageAddressing).next();
    let handle_bytes = bindless.filter(|_| ty.holds(Holds::TEXTURE)).map(|mode| mode.bit_width / 8);
    match (handle_bytes, descriptor_layout(cx, ty)) {
        (Some(size), _) => Unit { size, alignment: size.max(1) },
        (None, Some(DescriptorLayout { size, alignment })) => Unit { size, alignment: alignment.max(1) },
        // Only the device knows, so any place will do.
        (None, None) => Unit { size: 0, alignment: 1 },
    }
}

fn descriptor_layout(cx: &Context, descriptor: &Ty) -> Option<DescriptorLayout> {
    match descriptor.op {
        Op::TypeSampler => cx.options.sampler_descriptor_layout,
        Op::TypeImage | Op::TypeSampledImage => cx.options.image_descriptor_layout,
        Op::TypeTensorARM => cx.options.tensor_descriptor_layout,
        _ => cx.options.buffer_descriptor_layout,
    }
}

/// The number in an offset or a stride, unless specialization or an unknown device decides it.
#[inline]
fn stated_bytes(cx: &Context, decorated: &Decorated) -> Option<u32> {
    if !is!(decorated.kind, Decoration::{OffsetIdEXT | ArrayStrideIdEXT}) {
        return Some(decorated.value());
    }
    let constant = Id(decorated.value());
    let Some(view::ConstantSizeOfEXT { ty: descriptor, .. }) = cx.def_as(constant) else {
        return cx.u32_value(constant);
    };
    let DescriptorLayout { size, alignment } = descriptor_layout(cx, cx.type_info(descriptor))?;
    size.checked_next_multiple_of(alignment.max(1))
}

pub(super) fn array_stride(cx: &Context, array: &Ty) -> Option<u32> {
    let is_stride = |each: &&Decorated| is!(each.kind, Decoration::{ArrayStride | ArrayStrideIdEXT});
    stated_bytes(cx, cx.decorations(array.id).iter().find(is_stride)?)
}
