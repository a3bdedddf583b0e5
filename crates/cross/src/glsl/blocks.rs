//! Gives each interface block and pointer type a structure of its own, and chooses its layout.

use spirv_kit_grammar::{Decoration, StorageClass};

use super::dialect::Glsl;
use super::features::*;
use super::packing::{Layout, Packer, Rules};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::tree::{Member, Program, Struct, StructDef, Ty, Type, Usage, Var, numbered};

/// Whether a pointer to this type is a block of its members, and not a block of one member `value`.
pub(super) fn is_own_reference(program: &Program<'_>, pointee: Ty) -> bool {
    program.as_struct(pointee).is_some_and(|handle| {
        program[handle].is_block() || program[handle].members.last().is_some_and(|last| program.is_unsized(last.ty))
    })
}

/// The structure that a global is declared with as a block. Otherwise it is a plain variable.
pub(super) fn block_of(program: &Program<'_>, glsl: &Glsl<'_>, var: Var) -> Option<Struct> {
    let handle = program.as_struct(program.innermost(program[var].ty))?;
    let is_block = match program[var].class()? {
        StorageClass::StorageBuffer | StorageClass::ShaderRecordBufferKHR => true,
        StorageClass::Uniform => glsl.target.has(&UNIFORM_BLOCKS) && !glsl.options.uniform_buffers_as_plain_uniforms,
        StorageClass::PushConstant => glsl.target.vulkan || glsl.options.push_constants_as_uniform_buffer,
        StorageClass::Input | StorageClass::Output | StorageClass::Workgroup => program[handle].is_block(),
        _ => false,
    };
    is_block.then_some(handle)
}

pub(super) fn plan(program: &mut Program<'_>, usage: &mut Usage, glsl: &mut Glsl<'_>) -> Result<()> {
    let globals = usage.globals.clone();
    let pointers: Vec<(Ty, Ty)> = usage
        .types
        .iter()
        .filter_map(|&ty| if let Type::Pointer(pointee) = program[ty] { Some((ty, pointee)) } else { None })
        .collect();
    globals
        .iter()
        .filter(|&&var| block_of(program, glsl, var).is_none())
        .for_each(|&var| usage.add_value_type(program, program[var].ty));
    pointers
        .iter()
        .filter(|pair| !is_own_reference(program, pair.1))
        .for_each(|pair| usage.add_value_type(program, pair.1));
    let mut planner = Planner { taken: HashSet::default(), orders: MatrixOrders::default() };
    let mut block_names = HashSet::default();
    let mut renamed = Vec::new();
    for var in globals {
        let Some(shared) = block_of(program, glsl, var) else { continue };
        program.blame(program[var].id);
        let (ty, handle) = planner.own(program, usage, program.innermost(program[var].ty), shared);
        program[var].ty = program.with_innermost(program[var].ty, ty);
        let is_uniform = match program[var].class() {
            Some(StorageClass::Input | StorageClass::Output) => continue,
            Some(StorageClass::PushConstant) => glsl.options.push_constants_as_uniform_buffer,
            class => class == Some(StorageClass::Uniform),
        };
        let name = program[handle].name;
        if glsl.options.name_blocks_after_variables && (name.is_empty() || !block_names.insert(name)) {
            renamed.push((handle, fallback_name(program, shared, var)));
        }
        planner.lay_out(program, glsl, handle, is_uniform)?;
    }
    // Only now, since a later block may have been a copy of one of these.
    for (handle, name) in renamed {
        program[handle].name = name;
    }
    for (pointer, pointee) in pointers {
        let handle = match program.as_struct(pointee).filter(|_| is_own_reference(program, pointee)) {
            Some(shared) => planner.own(program, usage, pointee, shared).1,
            None => wrapper(program, usage, pointee),
        };
        program.blame(program[handle].id);
        planner.lay_out(program, glsl, handle, false)?;
        glsl.references.insert(pointer, handle);
    }
    glsl.padding.retain(|_, padding| padding.iter().any(|&words| words > 0));
    // A structure needs a member.
    for (_, handle) in usage.structs(program).filter(|&(_, handle)| program[handle].members.is_empty()) {
        glsl.padding.entry(handle).or_insert(vec![1]);
    }
    Ok(())
}

/// What SPIRV-Cross's reflection calls a block that its type does not name, and so what a host asks OpenGL for.
fn fallback_name(program: &mut Program<'_>, block: Struct, var: Var) -> crate::tree::Text {
    if !program[var].name.is_empty() {
        return program[var].name;
    }
    let made_up = numbered("_", program[block].id.0, &numbered("_", program[var].id.0, ""));
    program.texts.intern(&made_up)
}

fn add_struct(program: &mut Program<'_>, usage: &mut Usage, def: StructDef) -> (Ty, Struct) {
    let ty = program.add_struct(def);
    usage.types.push(ty);
    (ty, Struct::new(program.structs.len() - 1))
}

fn wrapper(program: &mut Program<'_>, usage: &mut Usage, pointee: Ty) -> Struct {
    let mut value = Member { name: program.texts.intern("value"), ty: pointee, ..Member::default() };
    value.decorations.set(Decoration::Offset, 0);
    let stem = match program[program.innermost(pointee)] {
        Type::Number(number) => {
            value
                .decorations
                .set(Decoration::MatrixStride, u32::from(number.bits / 8 * number.components.next_power_of_two()));
            super::types::number_name(number)
        }
        Type::Struct(handle) => program.texts[program[handle].name].into(),
        _ => String::new(),
    };
    let name = program.texts.intern(&format!("{stem}Pointer"));
    add_struct(program, usage, StructDef { name, members: vec![value], ..StructDef::default() }).1
}

/// The orders of the matrices within something.
#[derive(Clone, Copy, Default)]
pub(super) struct MatrixOrder {
    pub(super) has_column_major: bool,
    pub(super) has_row_major: bool,
}

/// Remembers them for each structure.
#[derive(Default)]
pub(super) struct MatrixOrders(HashMap<Struct, MatrixOrder>);

impl MatrixOrders {
    pub(super) fn within(&mut self, program: &Program<'_>, member: &Member) -> MatrixOrder {
        let Some(handle) = program.as_struct(program.innermost(member.ty)) else {
            let is_matrix = program.holds_matrices(member.ty);
            let has_row_major = is_matrix && member.decorations.has(Decoration::RowMajor);
            return MatrixOrder { has_column_major: is_matrix && !has_row_major, has_row_major };
        };
        if let Some(&known) = self.0.get(&handle) {
            return known;
        }
        let mut all = MatrixOrder::default();
        for member in &program[handle].members {
            let own = self.within(program, member);
            all.has_column_major |= own.has_column_major;
            all.has_row_major |= own.has_row_major;
        }
        self.0.insert(handle, all);
        all
    }
}

struct Planner {
    taken: HashSet<Struct>,
    orders: MatrixOrders,
}

impl Planner {
    /// A block's name can name nothing else, so a structure that has other uses is copied.
    fn own(&mut self, program: &mut Program<'_>, usage: &mut Usage, ty: Ty, shared: Struct) -> (Ty, Struct) {
        if !usage.is_value_type(ty) && self.taken.insert(shared) {
            return (ty, shared);
        }
        add_struct(program, usage, program[shared].clone())
    }

    fn lay_out(
        &mut self,
        program: &mut Program<'_>,
        glsl: &mut Glsl<'_>,
        block: Struct,
        is_uniform: bool,
    ) -> Result<()> {
        for index in 0..program[block].members.len() {
            let order = self.orders.within(program, &program[block].members[index]);
            if order.has_row_major && order.has_column_major {
                let message = "a structure behind a pointer cannot hold both row-major and column-major matrices";
                return Err(program.unsupported(message));
            }
            let decorations = &mut program[block].members[index].decorations;
            if order.has_row_major {
                decorations.set(Decoration::RowMajor, 0);
            } else {
                decorations.remove(Decoration::RowMajor);
            }
        }
        let target = &mut glsl.target;
        let tight = target.vulkan;
        let has_offsets = target.vulkan || target.can_have(&ENHANCED_LAYOUTS);
        let (plain, extended): (&[Rules], &[Rules]) = match is_uniform {
            true => (&[Rules::Std140], &[Rules::Std430, Rules::Scalar]),
            false => (&[Rules::Std430, Rules::Std140], &[Rules::Scalar]),
        };
        let ways = [(false, false), (true, false), (true, true), (false, true)]
            .into_iter()
            .filter(|way| has_offsets || !way.0);
        for (choices, needs_extension) in [(plain, false), (extended, true)] {
            for layout in ways.clone().flat_map(|(offsets, padded)| {
                choices.iter().map(move |&rules| Layout { rules, offsets, sorted: offsets || !tight, tight, padded })
            }) {
                let Some(padding) = Packer::fit(program, block, layout, &glsl.padding) else { continue };
                if needs_extension {
                    target.need(program, &SCALAR_LAYOUT)?;
                }
                if layout.offsets && !target.vulkan {
                    target.need(program, &ENHANCED_LAYOUTS)?;
                }
                glsl.padding.extend(padding);
                glsl.layouts.insert(block, layout);
                return Ok(());
            }
        }
        Err(program.unsupported("no layout of GLSL gives the block's offsets and strides"))
    }
}
