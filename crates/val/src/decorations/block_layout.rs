//! Offsets and strides. Each type is visited once for each way in which it is placed, however long its arrays are.

use std::fmt;

use smallvec::SmallVec;

use super::extents::{Extents, MatrixLayout, Member, Packing, array_stride};
use crate::inst::types::RUNTIME_ARRAY_PLACE;
use crate::prelude::*;
use crate::small_set::SmallSet;

rules! {
    /// In a block, every member has an `Offset`, every array an `ArrayStride`, and every matrix a `MatrixStride` and
    /// `RowMajor` or `ColMajor`.
    INCOMPLETE_LAYOUT;
    /// Under Vulkan, offsets and strides are multiples of their type's alignment, and nothing overlaps. Uniform blocks
    /// follow std140 and other blocks std430. If the device has a feature that relaxes this, pass
    /// `--relax-block-layout`, `--uniform-buffer-standard-layout` or `--scalar-block-layout`.
    BLOCK_LAYOUT;
}

/// A vector may not straddle a boundary of this many bytes.
const LINE: u32 = 16;

/// A type at some place in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Placed {
    ty: Id,
    packing: Packing,
    matrices: MatrixLayout,
    /// Its offset from the start of the block, modulo [`LINE`].
    phase: u32,
}

pub(super) struct Layouts<'c, 'm> {
    cx: &'c Context<'m>,
    extents: Option<Extents<'c, 'm>>,
    complete: SmallSet<(Id, bool)>,
    placed: SmallSet<Placed>,
}

/// The check of one block.
struct Walk<'w, 'c, 'm> {
    cx: &'c Context<'m>,
    extents: &'w Extents<'c, 'm>,
    class: StorageClass,
    packing: Packing,
    is_relaxed: bool,
    /// Each with the structure to blame for it.
    pending: SmallVec<[(Placed, Id); 8]>,
}

impl<'c, 'm> Layouts<'c, 'm> {
    pub(super) fn new(cx: &'c Context<'m>) -> Self {
        Self { cx, extents: None, complete: SmallSet::new(), placed: SmallSet::new() }
    }

    /// Checks that a block has its layout decorations. Inside arrays only offsets are demanded.
    pub(super) fn check_complete(&mut self, block: &Ty) -> Check {
        let (cx, mut pending) = (self.cx, SmallVec::<[_; 8]>::from_slice(&[(block.id, false)]));
        while let Some((id, is_in_array)) = pending.pop() {
            if !self.complete.insert((id, is_in_array)) {
                continue;
            }
            for (&member, index) in cx.members(id).iter().zip(0..) {
                let (member, decorations) = (cx.info(member), cx.member_decorations(id, index));
                let require = |any: &[Decoration]| {
                    let is_stated = decorations.iter().any(|each| any.contains(&each.kind) && each.value() != u32::MAX);
                    ensure!(
                        cx,
                        block.id,
                        is_stated,
                        INCOMPLETE_LAYOUT,
                        "member {index} of {} has no {}",
                        cx.show(id),
                        any[0]
                    );
                    Ok(())
                };
                require(&[Decoration::Offset, Decoration::OffsetIdEXT])?;
                match cx.op_of(member.innermost) {
                    Op::TypeStruct => pending.push((member.innermost, is_in_array || member.is_array())),
                    Op::TypeMatrix if !is_in_array => {
                        require(&[Decoration::MatrixStride])?;
                        require(&[Decoration::ColMajor, Decoration::RowMajor])?;
                    }
                    _ => {}
                }
                ensure!(
                    cx,
                    block.id,
                    is_in_array || member.op != Op::TypeArray || cx.has_array_stride(member.id),
                    INCOMPLETE_LAYOUT,
                    "this block holds {}, which has no ArrayStride",
                    cx.show(member.id)
                );
            }
        }
        Ok(())
    }

    pub(super) fn check(&mut self, ty: &Ty, class: StorageClass, packing: Packing) -> Check {
        let cx = self.cx;
        if cx.options.skip_block_layout {
            return Ok(());
        }
        let is_relaxed = packing != Packing::Scalar
            && (cx.options.relax_block_layout || (cx.vulkan && cx.options.target_env != TargetEnv::Vulkan1_0));
        let extents = self.extents.get_or_insert_with(|| Extents::new(cx));
        let mut walk = Walk { cx, extents, class, packing, is_relaxed, pending: SmallVec::new() };
        walk.visit_later(ty, MatrixLayout::default(), 0, ty.id);
        while let Some((placed, owner)) = walk.pending.pop() {
            if self.placed.insert(placed) {
                if cx.info(placed.ty).is_struct() { walk.structure(placed)? } else { walk.array(placed, owner)? }
            }
        }
        Ok(())
    }
}

impl Walk<'_, '_, '_> {
    fn visit_later(&mut self, ty: &Ty, matrices: MatrixLayout, offset: u32, owner: Id) {
        if ty.is_struct() || ty.is_array() {
            self.pending.push((Placed { ty: ty.id, packing: self.packing, matrices, phase: offset % LINE }, owner));
        }
    }

    fn rules(&self) -> impl fmt::Display {
        let name = match self.packing {
            Packing::Scalar => "scalar",
            Packing::Base => "std430",
            Packing::Extended => "std140",
        };
        fmt::from_fn(move |formatter| {
            write!(
                formatter,
                "under the {}{name} layout of the {} class",
                if self.is_relaxed { "relaxed " } else { "" },
                self.class
            )
        })
    }

    fn structure(&mut self, Placed { ty: id, phase, .. }: Placed) -> Check {
        let cx = self.cx;
        let mut members = SmallVec::<[_; 16]>::new();
        for (&ty, index) in cx.members(id).iter().zip(0..) {
            match Member::of(cx, id, index) {
                Member { offset: Some(offset), matrices } => members.push((offset, index, cx.info(ty), matrices)),
                _ if cx.member_decoration(id, index, Decoration::OffsetIdEXT).is_some() => {}
                _ => fail!(
                    cx,
                    id,
                    INCOMPLETE_LAYOUT,
                    "member {index} has no Offset, which the {} class needs",
                    self.class
                )?,
            }
        }
        members.sort_unstable_by_key(|&(offset, index, ..)| (offset, index));
        let mut free = 0;
        for (position, &(offset, index, ty, matrices)) in members.iter().enumerate() {
            let (size, is_loose) = (self.extents.size(ty, matrices), self.is_relaxed && ty.is_vector());
            let alignment = self.extents.alignment(ty, matrices, if is_loose { Packing::Scalar } else { self.packing });
            ensure!(
                cx,
                id,
                ty.op != Op::TypeRuntimeArray || position + 1 == members.len(),
                RUNTIME_ARRAY_PLACE,
                "member {index} is a runtime array, but other members lie after its offset {offset}"
            );
            ensure!(
                cx,
                id,
                offset.is_multiple_of(alignment),
                BLOCK_LAYOUT,
                "member {index} is at offset {offset}, but {} {} is aligned to {alignment} bytes",
                self.rules(),
                cx.show(ty.id)
            );
            ensure!(
                cx,
                id,
                u64::from(offset) >= free,
                BLOCK_LAYOUT,
                "member {index} is at offset {offset}, but {} the one before it takes up the bytes below {free}",
                self.rules()
            );
            let start = (phase + offset % LINE) % LINE;
            ensure!(
                cx,
                id,
                !is_loose || start == 0 || u64::from(start) + size <= u64::from(LINE),
                BLOCK_LAYOUT,
                "member {index} at offset {offset} is a vector that straddles a 16-byte boundary, which it cannot {}",
                self.rules()
            );
            self.matrix_stride(ty, matrices, id, index)?;
            self.visit_later(ty, matrices, start, id);
            free = size.saturating_add(offset.into());
            if self.packing != Packing::Scalar && (ty.is_struct() || ty.is_array()) {
                free = free.checked_next_multiple_of(alignment.into()).unwrap_or(free);
            }
        }
        Ok(())
    }

    fn matrix_stride(&self, member: &Ty, matrices: MatrixLayout, owner: Id, index: u32) -> Check {
        let matrix = self.cx.info(member.innermost);
        if matrix.form == Form::Matrix {
            let (stride, alignment) = (matrices.stride, self.extents.alignment(matrix, matrices, self.packing));
            ensure!(
                self.cx,
                owner,
                stride.is_multiple_of(alignment),
                BLOCK_LAYOUT,
                "member {index} has a MatrixStride of {stride}, but {} it must be a multiple of {alignment}",
                self.rules()
            );
        }
        Ok(())
    }

    fn array(&mut self, Placed { ty: id, matrices, phase, .. }: Placed, owner: Id) -> Check {
        let (cx, ty) = (self.cx, self.cx.info(id));
        let element = cx.info(ty.element);
        let Some(stride) = array_stride(cx, ty) else {
            ensure!(
                cx,
                owner,
                cx.has_array_stride(id) || self.extents.size(element, matrices) == 0,
                INCOMPLETE_LAYOUT,
                "{} has no ArrayStride, which the {} class needs",
                cx.show(id),
                self.class
            );
            return Ok(());
        };
        let (alignment, size) =
            (self.extents.alignment(ty, matrices, self.packing), self.extents.size(element, matrices));
        ensure!(
            cx,
            owner,
            stride != 0 && stride.is_multiple_of(alignment),
            BLOCK_LAYOUT,
            "{} has a stride of {stride}, but {} it must be a positive multiple of {alignment}",
            cx.show(id),
            self.rules()
        );
        ensure!(
            cx,
            owner,
            size <= u64::from(stride),
            BLOCK_LAYOUT,
            "{} has a stride of {stride}, but each element takes {size} bytes",
            cx.show(id)
        );
        // Later elements repeat the phases of these.
        let period = LINE >> stride.trailing_zeros().min(LINE.trailing_zeros());
        (0..ty.count.clamp(1, period))
            .for_each(|step| self.visit_later(element, matrices, phase + step * (stride % LINE), owner));
        Ok(())
    }
}
