//! Finds out whether GLSL, under a layout, puts each member of a block where the module has it.

use spirv_kit_grammar::Decoration;

use crate::collections::HashMap;
use crate::tree::{Length, Member, Program, Struct, Ty, Type};

/// The most words of padding in one place.
const MAX_PADDING: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rules {
    Std140,
    Std430,
    Scalar,
}

/// The rules, and how members get to offsets that those alone would not give them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub(super) rules: Rules,
    /// The block's own members state their offsets.
    pub(super) offsets: bool,
    /// The block's own members are declared in the order of their offsets.
    pub(super) sorted: bool,
    /// A member may start in the padding at the end of the one before, as under Vulkan.
    pub(super) tight: bool,
    /// Structures may get unused members.
    pub(super) padded: bool,
}

#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    alignment: u64,
}

pub(super) struct Packer<'a> {
    program: &'a Program<'a>,
    layout: Layout,
    /// The padding that other blocks have settled on.
    settled: &'a HashMap<Struct, Vec<u32>>,
    /// For each structure within the block, its extent and its padding.
    found: HashMap<Struct, (Extent, Vec<u32>)>,
}

impl<'a> Packer<'a> {
    /// The padding that the block and its structures need under `layout`, if that can work.
    pub(super) fn fit(
        program: &'a Program<'a>,
        block: Struct,
        layout: Layout,
        settled: &'a HashMap<Struct, Vec<u32>>,
    ) -> Option<Vec<(Struct, Vec<u32>)>> {
        let mut packer = Self { program, layout, settled, found: HashMap::default() };
        let mut all = vec![(block, packer.members(block, true, None)?.1)];
        all.extend(packer.found.into_iter().map(|(handle, (_, padding))| (handle, padding)));
        Some(all)
    }

    fn rounded(&self, alignment: u64) -> u64 {
        if self.layout.rules == Rules::Std140 { alignment.max(16) } else { alignment }
    }

    fn vector(&self, bits: u8, components: u8) -> Extent {
        let scalar = u64::from(bits / 8);
        let components = u64::from(components);
        Extent {
            size: scalar * components,
            alignment: if self.layout.rules == Rules::Scalar {
                scalar
            } else {
                scalar * components.next_power_of_two()
            },
        }
    }

    /// `count` elements, if the rules put them `stride` apart.
    fn repeated(&self, element: Extent, count: u32, stride: u32) -> Option<Extent> {
        let alignment = self.rounded(element.alignment);
        let natural = element.size.next_multiple_of(alignment);
        let unused = if self.layout.rules == Rules::Scalar { natural - element.size } else { 0 };
        let size = natural.checked_mul(count.max(1).into())? - unused;
        (natural == u64::from(stride) && size < 1 << 48).then_some(Extent { size, alignment })
    }

    /// `room` is the stride of the array that the type is an element of.
    fn extent(&mut self, ty: Ty, member: &Member, room: Option<u32>) -> Option<Extent> {
        let program = self.program;
        match program[ty] {
            Type::Number(number) if number.is_matrix() => {
                let is_row_major = member.decorations.has(Decoration::RowMajor);
                let (components, count) = if is_row_major {
                    (number.columns, number.components)
                } else {
                    (number.components, number.columns)
                };
                self.repeated(
                    self.vector(number.bits, components),
                    count.into(),
                    member.decorations.get(Decoration::MatrixStride)?,
                )
            }
            Type::Number(number) => Some(self.vector(number.bits, number.components)),
            Type::Pointer(_) => Some(self.vector(64, 1)),
            Type::Array { element, length, stride } => {
                let count = match length {
                    Length::Fixed(count) => count,
                    Length::Constant(var) => {
                        program[var].initializer.and_then(|value| program.as_literal(value)).unwrap_or(1) as u32
                    }
                    Length::Runtime => 1,
                };
                let element = self.extent(element, member, Some(stride))?;
                self.repeated(element, count, stride)
            }
            Type::Struct(handle) => {
                if !self.found.contains_key(&handle) {
                    let found = self.members(handle, false, room)?;
                    self.found.insert(handle, found);
                }
                Some(self.found[&handle].0)
            }
            _ => None,
        }
    }

    /// The words of padding that lead from `end` to `start`, where rounding up to `alignment` does not.
    fn gap(&self, end: u64, start: u64, alignment: u64) -> Option<u32> {
        if start == end.next_multiple_of(alignment) {
            return Some(0);
        }
        let words = start.checked_sub(end.next_multiple_of(4))? / 4;
        (self.layout.padded && start.is_multiple_of(alignment.max(4)) && words <= MAX_PADDING).then_some(words as u32)
    }

    fn members(&mut self, handle: Struct, is_block: bool, room: Option<u32>) -> Option<(Extent, Vec<u32>)> {
        let has_offsets = is_block && self.layout.offsets;
        let members = &self.program[handle].members;
        let mut padding = vec![0; members.len() + 1];
        let mut end = 0;
        let mut alignment = self.rounded(1);
        let mut order: Vec<usize> = (0..members.len()).collect();
        if is_block && self.layout.sorted {
            order.sort_by_key(|&index| members[index].decorations.get(Decoration::Offset));
        }
        for (position, index) in order.into_iter().enumerate() {
            let member = &members[index];
            let extent = self.extent(member.ty, member, None)?;
            let offset = u64::from(member.decorations.get(Decoration::Offset)?);
            if !has_offsets {
                padding[position] = self.gap(end, offset, extent.alignment)?;
            } else if offset < end && !self.layout.tight || !offset.is_multiple_of(extent.alignment) {
                return None;
            }
            (end, alignment) = (end.max(offset + extent.size), alignment.max(extent.alignment));
        }
        if members.is_empty() {
            (padding[0], end) = (1, 4);
        }
        if let Some(room) = room.map(u64::from).filter(|&room| room != end.next_multiple_of(alignment)) {
            padding[members.len()] += self.gap(end, room, alignment)?;
            end = room;
        }
        if padding.iter().any(|&words| words > 0) {
            alignment = alignment.max(4);
        }
        let size = if self.layout.rules == Rules::Scalar { end } else { end.next_multiple_of(alignment) };
        self.settled
            .get(&handle)
            .is_none_or(|settled| *settled == padding)
            .then_some((Extent { size, alignment }, padding))
    }
}
