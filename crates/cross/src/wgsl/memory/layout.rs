//! Finds a WGSL type that has the same bytes as a type of the module's ("Memory Layout").
//!
//! WGSL has no offsets or strides, only `@size` on members, and it has atomics in types. So a type is stored as itself
//! where that fits, and else in a [`Form`] that accesses have to see through.

use spirv_kit_grammar::Decoration;

use crate::collections::{HashMap, HashSet};
use crate::tree::{Base, Length, Member, Number, Program, Struct, StructDef, Ty, Type, numbered};

/// What a uniform buffer aligns its arrays and structures to.
const UNIFORM_ALIGNMENT: u32 = 16;

pub(super) const SIGNED_ATOMIC: &str = "atomic<i32>";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Uniform,
    Storage,
    /// The host does not see it, so only its atomics matter.
    Workgroup,
}

/// A type of the module's, with all that decides how it is stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Request {
    ty: Ty,
    space: Space,
    has_atomics: bool,
    matrix_stride: u32,
    row_major: bool,
    /// The stride of the array that it is an element of, or zero.
    stride: u32,
}

impl Request {
    pub(super) fn whole(ty: Ty, space: Space, has_atomics: bool) -> Self {
        Self { ty, space, has_atomics, matrix_stride: 0, row_major: false, stride: 0 }
    }
}

/// A type as it is stored.
#[derive(Clone, Copy)]
pub(super) struct Stored {
    pub(super) ty: Ty,
    pub(super) form: Form,
    pub(super) size: u32,
    alignment: u32,
    pub(super) has_arrays: bool,
}

/// The forms name their parts by positions in [`Layouts`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// The type itself, and so are all its parts.
    Same,
    Atomic,
    /// An array of the elements, columns or components. A structure around each may give it its stride.
    Elements {
        element: usize,
        is_padded: bool,
    },
    /// The matrix whose columns are its rows.
    Transposed(usize),
    /// A structure. The position is that of the first of its [`Home`]s.
    Members(usize),
}

/// Where a member lies in the stored structure.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub(super) index: u32,
    pub(super) stored: Stored,
    /// A vector that WGSL would align further has a member for each component, and `stored` is that of one.
    pub(super) is_spread: bool,
}

/// A member of a stored structure.
struct Slot {
    member: Member,
    offset: u32,
    stored: Stored,
}

pub(super) struct Layouts<'w> {
    /// The members on the way to what atomics touch.
    atomic_members: HashSet<(Ty, u32)>,
    attributes: &'w mut HashMap<(Struct, u32), String>,
    known: HashMap<Request, Option<Stored>>,
    paddings: HashMap<(Ty, u32), Ty>,
    pub(super) parts: Vec<Stored>,
    pub(super) homes: Vec<Home>,
}

impl<'w> Layouts<'w> {
    pub(super) fn new(atomic_members: HashSet<(Ty, u32)>, attributes: &'w mut HashMap<(Struct, u32), String>) -> Self {
        let (known, paddings) = Default::default();
        Self { atomic_members, attributes, known, paddings, parts: Vec::new(), homes: Vec::new() }
    }

    /// `None` if no type of WGSL has the layout.
    pub(super) fn store(&mut self, program: &mut Program<'_>, request: Request) -> Option<Stored> {
        if request.space == Space::Workgroup && !request.has_atomics {
            return Some(Stored { ty: request.ty, form: Form::Same, size: 0, alignment: 1, has_arrays: false });
        }
        if let Type::Number(number) = program[request.ty] {
            return self.number(program, number, request);
        }
        if let Some(&known) = self.known.get(&request) {
            return known;
        }
        let stored = match program[request.ty] {
            Type::Array { element, length, stride } => {
                self.array(program, request.ty, Request { ty: element, stride, ..request }, length)
            }
            Type::Struct(handle) => self.structure(program, handle, request),
            _ => None,
        };
        self.known.insert(request, stored);
        stored
    }

    fn number(&mut self, program: &mut Program<'_>, number: Number, request: Request) -> Option<Stored> {
        if !matches!((number.base, number.bits), (Base::Int | Base::Uint | Base::Float, 32) | (Base::Float, 16)) {
            return None;
        }
        let width = u32::from(number.bits / 8);
        let components = u32::from(number.components);
        let alignment = width * components.next_power_of_two();
        let same = |size| Some(Stored { ty: request.ty, form: Form::Same, size, alignment, has_arrays: false });
        let part = program.part_type(request.ty, 0);
        if number.is_matrix() && request.row_major {
            let ty = program.intern(Number { components: number.columns, columns: number.components, ..number });
            let rows = self.store(program, Request { ty, row_major: false, ..request })?;
            self.parts.push(rows);
            Some(Stored { form: Form::Transposed(self.parts.len() - 1), ..rows })
        } else if number.is_matrix() && request.matrix_stride == alignment && !request.has_atomics {
            same(alignment * u32::from(number.columns))
        } else if number.is_matrix() {
            let column = Request { ty: part, stride: request.matrix_stride, ..request };
            self.array(program, request.ty, column, Length::Fixed(number.columns.into()))
        } else if !number.is_scalar() && (request.has_atomics || !request.stride.is_multiple_of(alignment)) {
            self.array(program, request.ty, Request { ty: part, stride: width, ..request }, Length::Fixed(components))
        } else if request.has_atomics {
            let ty = atomic_type(program, number.base);
            (width == 4).then_some(Stored { ty, form: Form::Atomic, size: 4, alignment, has_arrays: false })
        } else {
            same(width * components)
        }
    }

    /// Stores `whole` as an array of what `request` asks for.
    fn array(&mut self, program: &mut Program<'_>, whole: Ty, request: Request, length: Length) -> Option<Stored> {
        let element = self.store(program, request)?;
        let stride = request.stride;
        let is_padded =
            request.space != Space::Workgroup && element.size.checked_next_multiple_of(element.alignment)? != stride;
        let alignment =
            if request.space == Space::Uniform { element.alignment.max(UNIFORM_ALIGNMENT) } else { element.alignment };
        if request.space != Space::Workgroup && (stride < element.size || !stride.is_multiple_of(alignment)) {
            return None;
        }
        let count = if let Length::Fixed(count) = length { count } else { 1 };
        let size = stride.checked_mul(count)?;
        let stored = Stored { ty: whole, form: Form::Same, size, alignment: element.alignment, has_arrays: true };
        if element.form == Form::Same && !is_padded && program.is_aggregate(whole) {
            return Some(stored);
        }
        let element_type = if is_padded { self.padded(program, element.ty, stride) } else { element.ty };
        let ty = program.intern(Type::Array { element: element_type, length, stride });
        self.parts.push(element);
        Some(Stored { ty, form: Form::Elements { element: self.parts.len() - 1, is_padded }, ..stored })
    }

    /// A structure of `size` bytes around one value.
    fn padded(&mut self, program: &mut Program<'_>, ty: Ty, size: u32) -> Ty {
        *self.paddings.entry((ty, size)).or_insert_with(|| {
            let members = vec![Member { name: program.texts.intern("value"), ty, ..Member::default() }];
            let name = program.texts.intern("Padded");
            let padded = program.add_struct(StructDef { name, members, ..StructDef::default() });
            self.attributes.extend(program.as_struct(padded).map(|handle| ((handle, 0), size_attribute(size))));
            padded
        })
    }

    fn structure(&mut self, program: &mut Program<'_>, handle: Struct, request: Request) -> Option<Stored> {
        let (slots, homes) = self.arrange(program, handle, request)?;
        let alignment = slots.iter().map(|slot| slot.stored.alignment).max()?;
        let last = slots.last()?;
        let natural_size = last.offset.checked_add(last.stored.size)?.checked_next_multiple_of(alignment)?;
        // As the element of an array, the structure itself can fill the stride.
        let fills_stride = request.space != Space::Workgroup
            && request.stride > natural_size
            && request.stride.is_multiple_of(alignment);
        let mut sizes =
            if request.space == Space::Workgroup { Vec::new() } else { sizes(program, &slots, request.space)? };
        if fills_stride {
            sizes.push((slots.len() as u32 - 1, request.stride - last.offset));
        }
        let is_in_place =
            |(home, index): (&Home, u32)| home.index == index && home.stored.form == Form::Same && !home.is_spread;
        let mut stored = Stored {
            ty: request.ty,
            form: Form::Same,
            size: if fills_stride { request.stride } else { natural_size },
            alignment,
            has_arrays: slots.iter().any(|slot| slot.stored.has_arrays),
        };
        if fills_stride || !homes.iter().zip(0..).all(is_in_place) {
            let StructDef { id, name, .. } = program[handle];
            let decorations = program[handle].decorations.clone();
            let members = slots.into_iter().map(|slot| slot.member).collect();
            stored.ty = program.add_struct(StructDef { id, name, decorations, members });
            stored.form = Form::Members(self.homes.len());
            self.homes.extend(homes);
        }
        let declared = program.as_struct(stored.ty)?;
        self.attributes.extend(sizes.into_iter().map(|(index, size)| ((declared, index), size_attribute(size))));
        Some(stored)
    }

    /// The members to declare, in the order of their offsets, and the home of each of the module's.
    fn arrange(
        &mut self,
        program: &mut Program<'_>,
        handle: Struct,
        request: Request,
    ) -> Option<(Vec<Slot>, Vec<Home>)> {
        let is_laid_out = request.space != Space::Workgroup;
        let offset_of =
            |member: &Member| member.decorations.get(Decoration::Offset).filter(|_| is_laid_out).unwrap_or(0);
        let mut members = Vec::from_iter((0..).zip(program[handle].members.clone()));
        program.spend(members.len()).ok()?;
        members.sort_by_key(|(_, member)| offset_of(member));
        let mut slots = Vec::with_capacity(members.len());
        if offset_of(&members.first()?.1) > 0 {
            let ty = program.intern(Number::UINT);
            let member = Member { name: program.texts.intern("padding"), ty, ..Member::default() };
            slots.push(Slot {
                member,
                offset: 0,
                stored: self.store(program, Request::whole(ty, request.space, false))?,
            });
        }
        let mut homes = vec![None; members.len()];
        for (index, member) in members {
            let offset = offset_of(&member);
            let own = Request {
                ty: member.ty,
                space: request.space,
                has_atomics: request.has_atomics && self.atomic_members.contains(&(request.ty, index)),
                matrix_stride: member.decorations.get(Decoration::MatrixStride).unwrap_or(0),
                row_major: member.decorations.has(Decoration::RowMajor),
                stride: 0,
            };
            let mut stored = self.store(program, own)?;
            let vector = program.as_number(member.ty).filter(|number| !number.is_matrix());
            let spread = vector.filter(|_| !offset.is_multiple_of(stored.alignment));
            let first = slots.len() as u32;
            if let Some(vector) = spread {
                let ty = program.intern(vector.with_components(1));
                stored = self.store(program, Request { ty, ..own })?;
                for (letter, component) in ["_x", "_y", "_z", "_w"].into_iter().zip(0..vector.components) {
                    let outer = if member.name.is_empty() {
                        numbered("_m", index, "")
                    } else {
                        program.texts[member.name].into()
                    };
                    let name = program.texts.intern(&[outer.trim_end_matches('_'), letter].concat());
                    let offset = offset.checked_add(u32::from(component) * stored.size)?;
                    slots.push(Slot { member: Member { name, ty: stored.ty, ..Member::default() }, offset, stored });
                }
            } else {
                slots.push(Slot { member: Member { ty: stored.ty, ..member }, offset, stored });
            }
            homes[index as usize] = Some(Home { index: first, stored, is_spread: spread.is_some() });
        }
        Some((slots, homes.into_iter().flatten().collect()))
    }
}

/// The members that need `@size` to put the next at its offset, each with that size. `None` if no sizes would do.
fn sizes(program: &Program<'_>, slots: &[Slot], space: Space) -> Option<Vec<(u32, u32)>> {
    let mut sizes = Vec::new();
    for (pair, index) in slots.windows(2).zip(0..) {
        let [slot, next] = pair else { continue };
        let is_rounded = space == Space::Uniform && program.as_struct(slot.stored.ty).is_some();
        let least = slot.stored.size.checked_next_multiple_of(if is_rounded { UNIFORM_ALIGNMENT } else { 1 })?;
        let room = next.offset.checked_sub(slot.offset)?;
        let is_far_aligned = space == Space::Uniform && program.is_aggregate(next.stored.ty);
        let alignment = next.stored.alignment.max(if is_far_aligned { UNIFORM_ALIGNMENT } else { 1 });
        if room < least || !next.offset.is_multiple_of(alignment) || program.is_unsized(slot.stored.ty) {
            return None;
        }
        if (slot.offset + slot.stored.size).next_multiple_of(next.stored.alignment) != next.offset {
            sizes.push((index, room));
        }
    }
    Some(sizes)
}

fn size_attribute(size: u32) -> String {
    numbered("@size(", size, ")")
}

/// The atomic type for a kind of number. A float is kept as its bits.
pub(in crate::wgsl) fn atomic_type(program: &mut Program<'_>, base: Base) -> Ty {
    program.word_type(if base == Base::Int { SIGNED_ATOMIC } else { "atomic<u32>" })
}
