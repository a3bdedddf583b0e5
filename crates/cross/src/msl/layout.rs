//! Finds Metal types whose bytes lie where the module's offsets and strides say.
//!
//! Metal has one layout, that of C++. Another is reached with packed vectors, padding, and arrays for matrices.

use smallvec::SmallVec;
use spirv_kit_grammar::Decoration;

use super::dialect::number_name;
use crate::collections::HashMap;
use crate::error::Result;
use crate::tree::{Base, Length, Member, Number, Program, StructDef, Ty, Type, numbered};

/// Few shaders have more types in their buffers.
const USUAL_LAYOUTS: usize = 14;

/// An index into [`Layouts`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Handle(usize);

impl Handle {
    /// That of any scalar, if its type and size do not matter.
    pub(super) const NUMBER: Self = Self(0);
}

/// How memory holds a value of some type.
pub(super) struct Layout {
    /// The type that is declared.
    pub(super) ty: Ty,
    pub(super) size: u64,
    pub(super) align: u64,
    /// Whether a value is loaded as it is.
    pub(super) is_natural: bool,
    /// Whether it has bytes that a store must leave alone.
    pub(super) has_gaps: bool,
    pub(super) shape: Shape,
}

pub(super) enum Shape {
    Number,
    Packed,
    /// A matrix of which memory holds the rows, as the columns of another.
    Transposed(Handle),
    /// An array, or the columns of a matrix. A padded element is the first member of a structure.
    Array {
        element: Handle,
        is_padded: bool,
    },
    /// The declared index and the layout of each member.
    Struct(Vec<(u32, Handle)>),
}

/// What a layout depends on beside the type.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Context {
    matrix_stride: u32,
    row_major: bool,
    /// Vectors are aligned only as their components are.
    is_tight: bool,
    /// The next member starts in the padding after the last element, so that element is left undeclared.
    is_clipped: bool,
    /// Nothing larger than a vector can be copied: C++ cannot copy a volatile structure.
    is_volatile: bool,
}

impl Context {
    pub(super) fn new(is_volatile: bool) -> Self {
        Self { is_volatile, ..Self::default() }
    }
}

pub(super) struct Layouts {
    /// Unless it is empty, it starts with [`Handle::NUMBER`].
    all: Vec<Layout>,
    known: HashMap<(Ty, Context), Handle>,
    padded: HashMap<(Ty, u64), Ty>,
    has_volatile_pointers: bool,
}

impl std::ops::Index<Handle> for Layouts {
    type Output = Layout;

    fn index(&self, handle: Handle) -> &Layout {
        &self.all[handle.0]
    }
}

impl Layouts {
    pub(super) fn new(has_volatile_pointers: bool) -> Self {
        Self { all: Vec::new(), known: HashMap::default(), padded: HashMap::default(), has_volatile_pointers }
    }

    /// The layout of what a physical pointer points to. A vector on its own need not be aligned as a whole.
    pub(super) fn of_pointee(&mut self, program: &mut Program<'_>, ty: Ty) -> Result<Handle> {
        self.of(
            program,
            ty,
            Context { is_tight: !program.is_aggregate(ty), ..Context::new(self.has_volatile_pointers) },
        )
    }

    pub(super) fn of(&mut self, program: &mut Program<'_>, ty: Ty, context: Context) -> Result<Handle> {
        if self.all.is_empty() {
            self.all.reserve(USUAL_LAYOUTS);
            self.known.reserve(USUAL_LAYOUTS);
            self.all.push(natural(Ty::default(), 1, 1));
        }
        if let Some(&known) = self.known.get(&(ty, context)) {
            return Ok(known);
        }
        let layout = match program[ty] {
            Type::Number(number) if number.is_matrix() => self.matrix(program, ty, number, context)?,
            Type::Number(number) => vector(program, ty, number, context),
            Type::Array { element, length, stride } => {
                let array = self.array(program, element, length, stride, context)?;
                if array.is_natural { Layout { ty, ..array } } else { array }
            }
            Type::Struct(_) => self.structure(program, ty, context)?,
            _ => natural(ty, 8, 8),
        };
        self.all.push(layout);
        let handle = Handle(self.all.len() - 1);
        self.known.insert((ty, context), handle);
        Ok(handle)
    }

    fn matrix(&mut self, program: &mut Program<'_>, ty: Ty, number: Number, context: Context) -> Result<Layout> {
        if context.row_major {
            let rows = program.intern(Number { components: number.columns, columns: number.components, ..number });
            let rows = self.of(program, rows, Context { row_major: false, ..context })?;
            return Ok(Layout { is_natural: false, shape: Shape::Transposed(rows), ..self[rows] });
        }
        let column = program.part_type(ty, 0);
        let columns =
            self.array(program, column, Length::Fixed(number.columns.into()), context.matrix_stride, context)?;
        Ok(if columns.is_natural { natural(ty, columns.size, columns.align) } else { columns })
    }

    fn array(
        &mut self,
        program: &mut Program<'_>,
        of: Ty,
        length: Length,
        stride: u32,
        context: Context,
    ) -> Result<Layout> {
        let fits =
            |element: &Layout| stride == 0 || element.size <= stride.into() && u64::from(stride) % element.align == 0;
        // What follows the array stays at its offset, however specialization changes the length.
        if let Length::Constant(var) = length
            && stride != 0
        {
            let usual = program[var].initializer.and_then(|value| program.as_literal(value)).unwrap_or(1);
            let fixed = self.array(program, of, Length::Fixed(usual.max(1) as u32), stride, context)?;
            return Ok(Layout { is_natural: false, ..fixed });
        }
        if let Length::Fixed(count) = length
            && context.is_clipped
        {
            let shorter = match count {
                0 | 1 => self.array_of(program, of, length, 0, context, |_| true)?,
                _ => self.array_of(
                    program,
                    of,
                    Length::Fixed(count - 1),
                    stride,
                    Context { is_clipped: false, ..context },
                    fits,
                )?,
            };
            return Ok(Layout { is_natural: false, ..shorter });
        }
        self.array_of(program, of, length, stride, context, fits)
    }

    fn array_of(
        &mut self,
        program: &mut Program<'_>,
        of: Ty,
        length: Length,
        stride: u32,
        context: Context,
        fits: impl Fn(&Layout) -> bool,
    ) -> Result<Layout> {
        let element = self.fitting(program, of, context, fits)?;
        let Layout { ty: mut declared, size, align, is_natural, has_gaps, .. } = self[element];
        let step = size.max(stride.into());
        let is_padded = step > size;
        if is_padded {
            declared = *self.padded.entry((declared, step)).or_insert_with(|| {
                let data = Member { name: program.texts.intern("data"), ty: declared, ..Member::default() };
                let members = vec![data, padding(program, step - size)];
                let name = program.texts.intern("spvPadded");
                program.add_struct(StructDef { name, members, ..StructDef::default() })
            });
        }
        let count = if let Length::Fixed(count) = length { count.into() } else { 1 };
        Ok(Layout {
            ty: program.intern(Type::Array { element: declared, length, stride }),
            size: step.saturating_mul(count).min(u32::MAX.into()),
            align,
            is_natural: is_natural && !is_padded && !context.is_volatile,
            has_gaps: has_gaps || is_padded,
            shape: Shape::Array { element, is_padded },
        })
    }

    /// The usual layout if it `fits`, and else the tight one.
    fn fitting(
        &mut self,
        program: &mut Program<'_>,
        ty: Ty,
        context: Context,
        fits: impl Fn(&Layout) -> bool,
    ) -> Result<Handle> {
        let tight = Context { is_tight: true, ..context };
        for context in [context, tight, Context { is_clipped: true, ..tight }] {
            let layout = self.of(program, ty, context)?;
            if fits(&self[layout]) {
                return Ok(layout);
            }
        }
        Err(program
            .unsupported("Metal cannot lay out parts that overlap, or that are not aligned as their components are"))
    }

    fn structure(&mut self, program: &mut Program<'_>, ty: Ty, context: Context) -> Result<Layout> {
        let original = program.as_struct(ty).map(|handle| program[handle].clone()).unwrap_or_default();
        let offset = |index: usize| original.members[index].decorations.get(Decoration::Offset).map(u64::from);
        let mut order: SmallVec<[usize; 16]> = (0..original.members.len()).collect();
        order.sort_by_key(|&index| offset(index));
        let mut parts = vec![(0, Handle::NUMBER); order.len()];
        let mut members = Vec::with_capacity(order.len());
        let mut end = 0;
        let mut align = 1;
        let mut is_natural = order.is_sorted() && !context.is_volatile;
        let mut has_gaps = false;
        for (position, &index) in order.iter().enumerate() {
            let member = &original.members[index];
            let has_matrices = program.holds_matrices(member.ty);
            let matrix_stride = member.decorations.get(Decoration::MatrixStride).filter(|_| has_matrices).unwrap_or(0);
            let row_major = has_matrices && member.decorations.has(Decoration::RowMajor);
            let is_clipped = context.is_clipped && position + 1 == order.len();
            let limit = order.get(position + 1).and_then(|&next| offset(next)).unwrap_or(u64::MAX);
            let fits =
                |part: &Layout| offset(index).is_none_or(|start| start % part.align == 0 && start + part.size <= limit);
            let handle =
                self.fitting(program, member.ty, Context { matrix_stride, row_major, is_clipped, ..context }, fits)?;
            let part = &self[handle];
            let aligned = u64::next_multiple_of(end, part.align);
            let start = offset(index).unwrap_or(aligned);
            if start > aligned {
                members.push(padding(program, start - end));
            }
            is_natural &= part.is_natural && start == aligned;
            has_gaps |= part.has_gaps || start > end;
            end = start + part.size;
            align = align.max(part.align);
            parts[index] = (members.len() as u32, handle);
            let name = if member.name.is_empty() {
                program.texts.intern(&numbered("_m", index as u32, ""))
            } else {
                member.name
            };
            members.push(Member { name, ty: part.ty, ..Member::default() });
        }
        let size = end.max(1).next_multiple_of(align);
        let ty = if is_natural { ty } else { program.add_struct(StructDef { members, ..original }) };
        Ok(Layout { ty, size, align, is_natural, has_gaps: has_gaps || size > end, shape: Shape::Struct(parts) })
    }
}

fn natural(ty: Ty, size: u64, align: u64) -> Layout {
    Layout { ty, size, align, is_natural: true, has_gaps: false, shape: Shape::Number }
}

fn vector(program: &mut Program<'_>, ty: Ty, number: Number, context: Context) -> Layout {
    let bytes = if number.base == Base::Bool { 1 } else { u64::from(number.bits / 8) };
    if number.is_scalar() || !context.is_tight {
        let size = bytes * u64::from(number.components.next_power_of_two());
        return natural(ty, size, size);
    }
    let ty = program.word_type(&format!("packed_{}{}", number_name(number), number.components));
    Layout { is_natural: false, shape: Shape::Packed, ..natural(ty, bytes * u64::from(number.components), bytes) }
}

fn padding(program: &mut Program<'_>, bytes: u64) -> Member {
    let element = program.word_type("char");
    let ty = program.intern(Type::Array { element, length: Length::Fixed(bytes as u32), stride: 0 });
    Member { name: program.texts.intern("_pad"), ty, ..Member::default() }
}
