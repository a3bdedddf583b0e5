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
    for inst in editor.insts() {
        liveness.visit(inst);
    }
    let mut shrunk = Shrunk::default();
    for inst in editor.section(Section::Globals).filter(|inst| inst.op() == Op::TypeStruct) {
        let id = inst.id();
        let count = inst.operands().len() as u32;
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
    for inst in others.into_iter().chain(structs) {
        renumber(editor, &shrunk, inst);
    }
}

/// The members that stay, in order, of each struct that loses some.
type Shrunk = Map<Id, Vec<u32>>;

/// The operands by which an instruction selects a part of a composite.
struct Path {
    op: Op,
    /// The type that it selects from.
    composite: Id,
    /// The position of the first index. All later operands are indices too.
    first: usize,
}

impl Path {
    fn of(editor: &Editor, inst: InstRef<'_>) -> Option<Self> {
        // An `OpSpecConstantOp` has the operands of its operation after that opcode.
        let (op, skipped) = match inst.view::<view::SpecConstantOp>() {
            Some(wrapped) => (wrapped.opcode, view::SpecConstantOp::OPERANDS),
            None => (inst.op(), 0),
        };
        let operand = |position| inst.id_at(skipped + position);
        let (composite, first) = match op {
            Op::AccessChain | Op::InBoundsAccessChain => {
                (editor.pointee_of(operand(view::AccessChain::BASE))?, view::AccessChain::INDEXES)
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                (editor.pointee_of(operand(view::PtrAccessChain::BASE))?, view::PtrAccessChain::INDEXES)
            }
            Op::ArrayLength => {
                (editor.pointee_of(operand(view::ArrayLength::STRUCTURE))?, view::ArrayLength::ARRAY_MEMBER)
            }
            Op::CompositeExtract => {
                (editor.type_of(operand(view::CompositeExtract::COMPOSITE)), view::CompositeExtract::INDEXES)
            }
            Op::CompositeInsert => (inst.ty(), view::CompositeInsert::INDEXES),
            _ => return None,
        };
        Some(Self { op, composite, first: skipped + first })
    }

    /// Each step's operand, the type that it selects from, and its index if that is constant.
    fn steps<'e>(&self, editor: &'e Editor, inst: InstRef<'e>) -> impl Iterator<Item = (usize, Id, u32)> + use<'e> {
        (self.first..inst.operands().len()).scan(self.composite, move |ty, operand| {
            let is_id = inst.operand_kinds()[operand].is_id();
            let index = if is_id { editor.u32_value(inst.id_at(operand)).unwrap_or(0) } else { inst.word_at(operand) };
            let outer = *ty;
            *ty = editor.element_type(outer, index)?;
            Some((operand, outer, index))
        })
    }
}

struct Liveness<'e> {
    editor: &'e Editor,
    /// The types that keep all their members.
    is_whole: spirv_kit_ir::IdMap<bool>,
    /// The structs and members that something selects.
    read: Set<(Id, u32)>,
}

impl Liveness<'_> {
    /// Notes the members that `inst` reads. Where that cannot be told, every type that it names stays whole.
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
        let is_private = |pointer| matches!(editor.pointer_class(pointer), Some(Class::Function | Class::Private));
        let is_understood = match inst.op() {
            // Memory that the host or another stage can read must keep its members.
            Op::TypePointer => match inst.fields::<view::TypePointer>().storage_class {
                Class::Function | Class::Private | Class::PushConstant => true,
                Class::Uniform => {
                    let block = traits::innermost_element(editor, inst.fields::<view::TypePointer>().ty);
                    !editor.has_decoration(block, Decoration::BufferBlock)
                }
                Class::Workgroup => !editor.features().has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR),
                _ => false,
            },
            Op::Variable | Op::Function => !editor.has_decoration(inst.id(), Decoration::LinkageAttributes),
            Op::Store | Op::CopyMemory => {
                let target = inst.fields::<view::Write>().target;
                is_private(target) && editor.pointee_of(target).is_some()
            }
            Op::Load => editor.pointee_of(inst.fields::<view::Load>().pointer).is_some(),
            Op::Phi | Op::Select | Op::CopyObject | Op::Undef | Op::ConstantNull => true,
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => true,
            Op::FunctionCall | Op::FunctionParameter | Op::ReturnValue => true,
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeFunction => true,
            // Such a layout is allowed only for a type that holds a descriptor, read or not.
            Op::DecorateId => inst.fields::<view::DecorateId>().decoration != Decoration::ArrayStrideIdEXT,
            Op::MemberDecorateIdEXT => false,
            _ => inst.section() < Some(Section::Globals),
        };
        if !is_understood {
            for id in inst.referenced_ids() {
                self.keep_whole(editor.type_of(id).present().unwrap_or(id));
            }
        }
    }

    /// Keeps all members of `ty`, and of the types that it is made of.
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

/// Updates one instruction for the members that go.
fn renumber(editor: &mut Editor, shrunk: &Shrunk, handle: Inst) {
    let inst = editor.inst(handle);
    let position = |kept: &Vec<u32>, member| kept.binary_search(&member).ok().map(|found| found as u32);
    if let Some(path) = Path::of(editor, inst) {
        let moves = path
            .steps(editor, inst)
            .filter_map(|(operand, ty, old)| Some((operand, old, position(shrunk.get(&ty)?, old))));
        for (operand, old, new) in moves.collect::<SmallVec<[_; 4]>>() {
            match new {
                // Only an insert can name a dead member. It gives way to its composite, which stands before its
                // indices.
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
        _ if let Some(found) = inst.view::<view::MemberAnnotation>() => {
            let Some(kept) = shrunk.get(&found.structure) else { return };
            match position(kept, found.member) {
                Some(new) => editor.set_literal(handle, view::MemberAnnotation::MEMBER, new),
                None => editor.remove(handle),
            }
        }
        // Each of these has one operand for each member.
        op @ (Op::TypeStruct | Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite) => {
            let ty = inst.ty().present().unwrap_or(inst.id());
            if let Some(kept) = shrunk.get(&ty) {
                let operands: Words =
                    kept.iter().filter_map(|&member| inst.operands().get(member as usize).copied()).collect();
                editor.rewrite(handle, op, operands);
            }
        }
        _ => {}
    }
}
