//! Removes the struct members that nothing reads. A member lives or dies for all values of its type at once, and
//! those that stay keep their offsets.

use crate::analysis::traits;
use crate::prelude::*;

pub(crate) fn remove_dead_members(editor: &mut Editor) {
    // Physical addressing gives every struct a layout that follows from its members.
    if !editor.features().has_capability(Capability::Shader) || editor.features().has_capability(Capability::Kernel) {
        return;
    }
    // An unknown instruction may read any member, or be the index of one.
    if editor.unknown_insts().any(|inst| inst.op() != Op::Capability) {
        return;
    }
    let mut liveness = Liveness { editor, is_whole: editor.id_map(), read: Set::default() };
    editor.insts().for_each(|inst| liveness.visit(inst));
    let mut shrunk = Shrunk::default();
    for inst in editor.section(Section::Globals).filter(|inst| inst.op() == Op::TypeStruct) {
        let (id, count) = (inst.id(), inst.operands().len() as u32);
        let mut kept: Vec<u32> = (0..count).filter(|&member| liveness.read.contains(&(id, member))).collect();
        if kept.is_empty() {
            // Shading languages have no empty structs.
            kept.push(0);
        }
        if !liveness.is_whole[id] && kept.len() < count as usize {
            shrunk.insert(id, kept);
        }
    }
    if shrunk.is_empty() {
        return;
    }
    // Paths are read against the old structs, so those change last.
    let (structs, others): (Vec<_>, Vec<_>) =
        editor.insts().handles().into_iter().partition(|&inst| editor.inst(inst).op() == Op::TypeStruct);
    others.into_iter().chain(structs).for_each(|inst| renumber(editor, &shrunk, inst));
}

/// The members that stay, in order, of each struct that loses some.
type Shrunk = Map<Id, Vec<u32>>;

/// The operands by which an instruction selects a part of a composite.
struct Path {
    op: Op,
    composite: Id,
    first: usize,
}

impl Path {
    fn of(editor: &Editor, inst: InstRef<'_>) -> Option<Self> {
        let (op, skipped) =
            if inst.op() == Op::SpecConstantOp { (Op(inst.word_at(0) as u16), 1) } else { (inst.op(), 0) };
        let (composite, first) = match op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength => (editor.pointee_of(inst.id_at(skipped))?, 1),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (editor.pointee_of(inst.id_at(skipped))?, 2),
            Op::CompositeExtract => (editor.type_of(inst.id_at(skipped)), 1),
            Op::CompositeInsert => (inst.ty(), 2),
            _ => return None,
        };
        Some(Self { op, composite, first: first + skipped })
    }

    /// Each step's operand, the type that it selects from, and its index if that is constant.
    fn steps<'e>(&self, editor: &'e Editor, inst: InstRef<'e>) -> impl Iterator<Item = (usize, Id, u32)> + use<'e> {
        (self.first..inst.operands().len()).scan(self.composite, move |ty, operand| {
            let is_id = inst.operand_kinds()[operand].is_id();
            let index = if is_id { editor.u32_value(inst.id_at(operand)).unwrap_or(0) } else { inst.word_at(operand) };
            Some((operand, std::mem::replace(ty, editor.element_type(*ty, index)?), index))
        })
    }
}

struct Liveness<'e> {
    editor: &'e Editor,
    is_whole: spirv_kit_ir::IdMap<bool>,
    read: Set<(Id, u32)>,
}

impl Liveness<'_> {
    fn visit(&mut self, inst: InstRef<'_>) {
        use StorageClass as Class;
        let editor = self.editor;
        if let Some(path) = Path::of(editor, inst) {
            if path.op != Op::CompositeInsert {
                let steps = path.steps(editor, inst).filter(|&(_, ty, _)| editor.op_of(ty) == Op::TypeStruct);
                self.read.extend(steps.map(|(_, ty, index)| (ty, index)));
            }
            return;
        }
        let is_private =
            |pointer| matches!(editor.storage_class(editor.type_of(pointer)), Some(Class::Function | Class::Private));
        let is_understood = match inst.op() {
            Op::TypePointer => match inst.enum_at(0) {
                Class::Function | Class::Private | Class::PushConstant => true,
                Class::Uniform => {
                    !editor.has_decoration(traits::innermost_element(editor, inst.id_at(1)), Decoration::BufferBlock)
                }
                Class::Workgroup => !editor.features().has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR),
                _ => false,
            },
            Op::Variable | Op::Function => !editor.has_decoration(inst.id(), Decoration::LinkageAttributes),
            Op::Store | Op::CopyMemory => is_private(inst.id_at(0)) && editor.pointee_of(inst.id_at(0)).is_some(),
            Op::Load => editor.pointee_of(inst.id_at(0)).is_some(),
            Op::Phi | Op::Select | Op::CopyObject | Op::Undef | Op::ConstantNull => true,
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => true,
            Op::FunctionCall | Op::FunctionParameter | Op::ReturnValue => true,
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeFunction => true,
            // Such a layout is allowed only for a type that holds a descriptor, read or not.
            Op::DecorateId => inst.enum_at::<Decoration>(1) != Decoration::ArrayStrideIdEXT,
            Op::MemberDecorateIdEXT => false,
            _ => inst.section() < Some(Section::Globals),
        };
        if !is_understood {
            inst.referenced_ids().for_each(|id| self.keep_whole(editor.type_of(id).present().unwrap_or(id)));
        }
    }

    fn keep_whole(&mut self, ty: Id) {
        if self.is_whole[ty] {
            return;
        }
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            if !std::mem::replace(&mut self.is_whole[ty], true) {
                let def = self.editor.def(ty).filter(|def| def.op().is_type());
                pending.extend(def.into_iter().flat_map(InstRef::referenced_ids));
            }
        }
    }
}

fn renumber(editor: &mut Editor, shrunk: &Shrunk, handle: Inst) {
    let inst = editor.inst(handle);
    let position = |kept: &Vec<u32>, member| kept.binary_search(&member).ok().map(|found| found as u32);
    if let Some(path) = Path::of(editor, inst) {
        let moves = path
            .steps(editor, inst)
            .filter_map(|(operand, ty, old)| Some((operand, old, position(shrunk.get(&ty)?, old))));
        for (operand, old, new) in moves.collect::<SmallVec<[_; 4]>>() {
            match new {
                // Only an insert can name a dead member.
                None => return editor.replace(handle, editor.inst(handle).id_at(path.first - 1)),
                Some(new) if new == old => {}
                Some(new) if editor.inst(handle).operand_kinds()[operand].is_id() => {
                    let index = editor.scalar_constant(editor.type_of(editor.inst(handle).id_at(operand)), new.into());
                    editor.set_operand(handle, operand, index);
                }
                Some(new) => editor.set_literal(handle, operand, new),
            }
        }
        return;
    }
    match inst.op() {
        Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
            match shrunk.get(&inst.id_at(0)).map(|kept| position(kept, inst.word_at(1))) {
                Some(Some(new)) => editor.set_literal(handle, 1, new),
                Some(None) => editor.remove(handle),
                None => {}
            }
        }
        op @ (Op::TypeStruct | Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite) => {
            if let Some(kept) = shrunk.get(&inst.ty().present().unwrap_or(inst.id())) {
                let old = inst.ids_from(0).to_vec();
                editor.rewrite(
                    handle,
                    op,
                    kept.iter().filter_map(|&member| old.get(member as usize).copied()).collect::<Vec<_>>(),
                );
            }
        }
        _ => {}
    }
}
