//! Offsets and strides (Vulkan, "Offset and Stride Assignment"). Each type is visited once for each way in which it is
//! placed, however long its arrays are.

use std::fmt;

use smallvec::SmallVec;
use spirv_kit_grammar::{Family, Op, StorageClass, TargetEnv};
use spirv_kit_ir::{Id, MatrixLayout, Packing};

use super::extents::{Extents, Member, array_stride};
use crate::Rule;
use crate::context::{Context, Form, Holds, Ty};
use crate::inst::types::RUNTIME_ARRAY_PLACE;
use crate::report::Check;
use crate::small_set::SmallSet;

rules! {
    /// Under Vulkan and OpenGL, every member of a block has an `Offset`, every array an `ArrayStride`, and every matrix
    /// a `MatrixStride` and `RowMajor` or `ColMajor`.
    INCOMPLETE_LAYOUT;
    /// Under Vulkan, offsets and strides are multiples of their type's alignment, and nothing overlaps. Uniform blocks
    /// follow std140 and other blocks std430. If the device has a feature that relaxes this, pass
    /// `--relax-block-layout`, `--uniform-buffer-standard-layout` or `--scalar-block-layout`.
    BLOCK_LAYOUT;
    /// Under Vulkan, a shader record is laid out like a storage buffer: by std430 or, with `--scalar-block-layout`, by
    /// the alignment of its scalars.
    SHADER_RECORD_LAYOUT, warning;
    /// In every environment, the `Offset`s of a block keep its members apart.
    MEMBER_OVERLAP;
    /// A descriptor in a heap lies at a multiple of the device's alignment for it, which the `--*-descriptor-layout`
    /// flags state.
    DESCRIPTOR_ALIGNMENT = cites is_alignment_vuid;
}

/// A vector may not straddle a boundary of this many bytes.
const LINE: u32 = 16;

const ALIGNMENT_VUIDS: [(Op, &str); 5] = [
    (Op::TypeSampler, "VUID-RuntimeSpirv-samplerDescriptorAlignment-11476"),
    (Op::TypeImage, "VUID-RuntimeSpirv-imageDescriptorAlignment-11477"),
    (Op::TypeBufferEXT, "VUID-RuntimeSpirv-bufferDescriptorAlignment-11478"),
    (Op::TypeAccelerationStructureKHR, "VUID-RuntimeSpirv-bufferDescriptorAlignment-11479"),
    (Op::TypeTensorARM, "VUID-RuntimeSpirv-tensorDescriptorAlignment-11480"),
];

fn is_alignment_vuid(vuid: &str) -> bool {
    ALIGNMENT_VUIDS.iter().any(|&(_, known)| known == vuid)
}

/// A type at some place in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Placed {
    ty: Id,
    packing: Packing,
    matrices: MatrixLayout,
    /// Its offset from the start of the block, modulo [`LINE`].
    phase: u32,
}

/// A member whose offset is known.
struct Field<'c> {
    offset: u32,
    index: u32,
    ty: &'c Ty,
    matrices: MatrixLayout,
}

/// What the checks of a module's blocks share.
pub(super) struct Layouts<'c, 'm> {
    cx: &'c Context<'m>,
    /// Made for the first block, as many modules have none.
    extents: Option<Extents<'c, 'm>>,
    /// What has been checked already, in any block.
    placed: SmallSet<Placed>,
}

/// The check of one block.
struct Walk<'w, 'c, 'm> {
    cx: &'c Context<'m>,
    extents: &'w Extents<'c, 'm>,
    class: StorageClass,
    packing: Packing,
    /// Whether a vector need only be aligned like its scalars, as in `VK_KHR_relaxed_block_layout`.
    is_relaxed: bool,
    /// The rule that a wrong offset or stride breaks.
    rule: &'static Rule,
    /// Each with the structure to blame for it.
    pending: SmallVec<[(Placed, Id); 8]>,
}

impl<'c, 'm> Layouts<'c, 'm> {
    pub(super) fn new(cx: &'c Context<'m>) -> Self {
        Self { cx, extents: None, placed: SmallSet::new() }
    }

    /// Checks a type that lies at the start of some memory.
    pub(super) fn check(&mut self, ty: &Ty, class: StorageClass, packing: Packing) -> Check {
        let cx = self.cx;
        // The relaxed layout is part of Vulkan from 1.1.
        let is_relaxed = packing != Packing::Scalar
            && (cx.options.relax_block_layout || cx.options.target_env != TargetEnv::Vulkan1_0);
        let rule = if class == StorageClass::ShaderRecordBufferKHR { &SHADER_RECORD_LAYOUT } else { &BLOCK_LAYOUT };
        let extents = self.extents.get_or_insert_with(|| Extents::new(cx));
        let mut walk = Walk { cx, extents, class, packing, is_relaxed, rule, pending: SmallVec::new() };
        walk.visit_later(ty, MatrixLayout::default(), 0, ty.id);
        while let Some((placed, owner)) = walk.pending.pop() {
            if !self.placed.insert(placed) {
                continue;
            }
            if cx.type_info(placed.ty).is_struct() {
                walk.structure(placed)?;
            } else {
                walk.array(placed, owner)?;
            }
        }
        Ok(())
    }
}

impl<'c> Walk<'_, 'c, '_> {
    fn visit_later(&mut self, ty: &Ty, matrices: MatrixLayout, offset: u32, owner: Id) {
        if ty.is_struct() || ty.is_array() {
            self.pending.push((Placed { ty: ty.id, packing: self.packing, matrices, phase: offset % LINE }, owner));
        }
    }

    /// Whether the environment demands that the layout is stated in full.
    fn must_be_complete(&self) -> bool {
        is!(self.cx.options.target_env.family(), Family::{Vulkan | OpenGl})
    }

    /// Whether Vulkan's rules of alignment apply.
    fn must_be_aligned(&self) -> bool {
        self.cx.vulkan && !self.cx.options.skip_block_layout
    }

    /// The rules in force, for a message.
    fn rules(&self) -> impl fmt::Display {
        let name = match self.packing {
            Packing::Scalar => "scalar",
            Packing::Base => "std430",
            Packing::Extended => "std140",
        };
        let relaxed = if self.is_relaxed { "relaxed " } else { "" };
        fmt::from_fn(move |formatter| write!(formatter, "under the {relaxed}{name} layout of the {} class", self.class))
    }

    fn structure(&mut self, Placed { ty: id, phase, .. }: Placed) -> Check {
        let cx = self.cx;
        let mut fields = SmallVec::<[Field<'c>; 16]>::new();
        for ((ty, member), index) in Member::all(cx, id).zip(0..) {
            if self.must_be_complete() {
                self.complete(id, index, ty, member)?;
            }
            if let Some(offset) = member.offset {
                self.visit_later(ty, member.matrices, phase + offset % LINE, id);
                fields.push(Field { offset, index, ty, matrices: member.matrices });
            }
        }
        // Members need not be listed in the order of their offsets.
        fields.sort_unstable_by_key(|field| (field.offset, field.index));
        if self.must_be_aligned() {
            self.aligned(id, &fields, phase)
        } else if cx.options.skip_block_layout {
            Ok(())
        } else {
            self.apart(id, &fields)
        }
    }

    /// Checks that a member has all the decorations that its layout needs.
    fn complete(&self, owner: Id, index: u32, ty: &Ty, member: Member) -> Check {
        let is_matrix = self.cx.op_of(ty.innermost) == Op::TypeMatrix;
        let missing = match member {
            Member { has_offset: false, .. } => "Offset",
            _ if is_matrix && member.matrices.stride == 0 => "MatrixStride above 0",
            _ if is_matrix && !member.has_major => "RowMajor or ColMajor",
            _ => return Ok(()),
        };
        fail!(
            self.cx,
            owner,
            INCOMPLETE_LAYOUT,
            "member {index} has no {missing}, which the {} class needs",
            self.class
        )
    }

    /// What SPIR-V itself asks of `Offset`.
    fn apart(&self, owner: Id, fields: &[Field]) -> Check {
        for (earlier, later) in fields.iter().zip(fields.iter().skip(1)) {
            // The padding of a matrix's last column may be used, so its stride proves nothing here.
            let size =
                if earlier.ty.holds(Holds::MATRIX) { 1 } else { self.extents.size(earlier.ty, earlier.matrices) };
            ensure!(
                self.cx,
                owner,
                u64::from(later.offset - earlier.offset) >= size,
                MEMBER_OVERLAP,
                "member {} at offset {} lies inside member {}",
                later.index,
                later.offset,
                earlier.index
            );
        }
        Ok(())
    }

    /// Vulkan's rules for the members of one structure, which are sorted by offset.
    fn aligned(&self, owner: Id, fields: &[Field], phase: u32) -> Check {
        let cx = self.cx;
        // The first byte that the next member may take.
        let mut free = 0;
        for (position, field @ &Field { offset, index, ty, matrices }) in fields.iter().enumerate() {
            let size = self.extents.size(ty, matrices);
            let is_loose = self.is_relaxed && ty.is_vector();
            let alignment = self.extents.alignment(ty, matrices, if is_loose { Packing::Scalar } else { self.packing });
            ensure!(
                cx,
                owner,
                ty.op != Op::TypeRuntimeArray || position + 1 == fields.len(),
                RUNTIME_ARRAY_PLACE,
                "member {index} is a runtime array, but other members lie after its offset {offset}"
            );
            if !offset.is_multiple_of(alignment) {
                self.misaligned(owner, field, alignment)?;
            }
            ensure!(
                cx,
                owner,
                u64::from(offset) >= free,
                self.rule,
                "member {index} is at offset {offset}, but {} the one before it takes up the bytes below {free}",
                self.rules()
            );
            let start = (phase + offset % LINE) % LINE;
            ensure!(
                cx,
                owner,
                !is_loose || start == 0 || u64::from(start) + size <= u64::from(LINE),
                self.rule,
                "member {index} at offset {offset} is a vector that straddles a 16-byte boundary, which it cannot {}",
                self.rules()
            );
            self.matrix_stride(owner, field)?;
            free = size.saturating_add(offset.into());
            // Nothing may lie in the padding at the end of a structure or array, except under the scalar layout.
            if self.packing != Packing::Scalar && (ty.is_struct() || ty.is_array()) {
                free = free.checked_next_multiple_of(alignment.into()).unwrap_or(free);
            }
        }
        Ok(())
    }

    #[cold]
    fn misaligned(&self, owner: Id, &Field { offset, index, ty, .. }: &Field, alignment: u32) -> Check {
        let cx = self.cx;
        let vuid = ALIGNMENT_VUIDS.iter().find(|&&(op, _)| op == ty.op).map(|&(_, vuid)| vuid.to_owned());
        cx.fail_citing(
            owner,
            if vuid.is_some() { &DESCRIPTOR_ALIGNMENT } else { self.rule },
            vuid,
            format_args!(
                "member {index} is at offset {offset}, but {} {} is aligned to {alignment} bytes",
                self.rules(),
                cx.show(ty.id)
            ),
        )
    }

    fn matrix_stride(&self, owner: Id, &Field { index, ty, matrices, .. }: &Field) -> Check {
        let matrix = self.cx.type_info(ty.innermost);
        if matrix.form != Form::Matrix {
            return Ok(());
        }
        let stride = matrices.stride;
        let alignment = self.extents.alignment(matrix, matrices, self.packing);
        ensure!(
            self.cx,
            owner,
            stride.is_multiple_of(alignment),
            self.rule,
            "member {index} has a MatrixStride of {stride}, but {} it must be a multiple of {alignment}",
            self.rules()
        );
        let (noun, components) =
            if matrices.is_row_major { ("row", matrix.count) } else { ("column", matrix.component_count) };
        let size = components.saturating_mul(matrix.widest);
        ensure!(
            self.cx,
            owner,
            stride >= size,
            self.rule,
            "member {index} has a MatrixStride of {stride}, but each {noun} takes {size} bytes"
        );
        Ok(())
    }

    fn array(&mut self, Placed { ty: id, matrices, phase, .. }: Placed, owner: Id) -> Check {
        let cx = self.cx;
        let ty = self.cx.type_info(id);
        let element = cx.type_info(ty.element);
        ensure!(
            cx,
            owner,
            cx.has_array_stride(id) || !self.must_be_complete(),
            INCOMPLETE_LAYOUT,
            "{} has no ArrayStride, which the {} class needs",
            cx.show(id),
            self.class
        );
        let Some(stride) = array_stride(cx, ty).filter(|_| self.must_be_aligned()) else {
            self.visit_later(element, matrices, phase, owner);
            return Ok(());
        };
        let alignment = self.extents.alignment(ty, matrices, self.packing);
        ensure!(
            cx,
            owner,
            stride != 0 && stride.is_multiple_of(alignment),
            self.rule,
            "{} has a stride of {stride}, but {} it must be a positive multiple of {alignment}",
            cx.show(id),
            self.rules()
        );
        let size = self.extents.size(element, matrices);
        ensure!(
            cx,
            owner,
            size <= u64::from(stride),
            self.rule,
            "{} has a stride of {stride}, but each element takes {size} bytes",
            cx.show(id)
        );
        // Later elements repeat the phases of these.
        let period = LINE >> stride.trailing_zeros().min(LINE.trailing_zeros());
        for index in 0..ty.count.clamp(1, period) {
            self.visit_later(element, matrices, phase + index * (stride % LINE), owner);
        }
        Ok(())
    }
}
