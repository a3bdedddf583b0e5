//! Barriers, and the order that atomics give other accesses.
//!
//! Every barrier in WGSL also waits for the whole workgroup, none reaches further, and atomics order nothing. A memory
//! barrier alone has an effect only through a control barrier or an atomic. So in a stage without atomics, the control
//! barriers take over what the memory barriers order.

use spirv_kit_grammar::{Decoration, Effects, ExecutionModel, MemorySemantics, Op, Scope, StorageClass};

use super::Lower;
use crate::error::Result;
use crate::tree::{Expr, Kind, Program, Ty};
use crate::wgsl::extensions::Extensions;
use crate::wgsl::{Wgsl, memory};

/// Each kind of memory, with its barrier.
const BARRIERS: [(MemorySemantics, &str); 3] = [
    (MemorySemantics::UniformMemory, "storageBarrier"),
    (MemorySemantics::ImageMemory, "textureBarrier"),
    (MemorySemantics::WorkgroupMemory, "workgroupBarrier"),
];

/// Sets of kinds of memory, as the bits of semantics.
#[derive(Clone, Copy, Default)]
pub(in crate::wgsl) struct Ordering {
    has_atomics: bool,
    /// What the stage writes.
    written: u32,
    /// What of that one invocation can publish to another without a control barrier.
    coherent: u32,
    /// What the memory barriers order.
    fenced: u32,
}

impl Ordering {
    fn of(program: &Program<'_>, wgsl: &Wgsl<'_>) -> Self {
        let mut ordering = Self { has_atomics: program.has_op(memory::is_atomic), ..Self::default() };
        let writes_images = program.has_op(|op| op == Op::ImageWrite);
        for &var in &program.globals {
            let variable = &program[var];
            let is_written = wgsl.resources.get(&var).is_some_and(|resource| resource.is_written);
            let kind = match variable.class() {
                Some(StorageClass::Workgroup) => MemorySemantics::WorkgroupMemory,
                Some(StorageClass::StorageBuffer) if is_written => MemorySemantics::UniformMemory,
                _ if writes_images && program.as_image(variable.ty).is_some_and(|image| image.storage) => {
                    MemorySemantics::ImageMemory
                }
                _ => continue,
            };
            let members = program.members(variable.ty).iter().map(|member| &member.decorations);
            let is_coherent = members
                .chain([&variable.decorations])
                .any(|own| own.has(Decoration::Coherent) || own.has(Decoration::Volatile));
            ordering.written |= kind.0;
            if is_coherent || kind == MemorySemantics::WorkgroupMemory {
                ordering.coherent |= kind.0;
            }
        }
        for &fence in program.instructions.iter().filter(|&&expr| program[expr].kind == Kind::Op(Op::MemoryBarrier)) {
            ordering.fenced |= program.as_literal(program.arg(fence, 1)).unwrap_or(u64::MAX) as u32;
        }
        ordering
    }
}

impl Lower<'_, '_, '_> {
    fn ordering(&mut self) -> Ordering {
        let ordering = self.dialect.ordering.unwrap_or_else(|| Ordering::of(self.program, self.dialect));
        self.dialect.ordering = Some(ordering);
        ordering
    }

    pub(super) fn check_order_of_atomic(&mut self, scope: Expr, semantics: Expr) -> Result<()> {
        use MemorySemantics as Order;
        let semantics = self.known(semantics)?;
        let orders = Order(semantics)
            .intersects(Order::Acquire | Order::Release | Order::AcquireRelease | Order::SequentiallyConsistent);
        if orders && semantics & self.ordering().coherent != 0 && Scope(self.known(scope)?) != Scope::Invocation {
            return Err(self
                .program
                .unsupported("atomics in WGSL are relaxed, and this one has to order other accesses"));
        }
        Ok(())
    }

    pub(super) fn barrier(&mut self, op: Op) -> Result<Option<Expr>> {
        let (execution, [scope, semantics]) = match (op, self.program.operands::<3>(self.expr)) {
            (Op::ControlBarrier, [execution, memory @ ..]) => (Some(Scope(self.known(execution)?)), memory),
            (Op::MemoryBarrier, [memory @ .., _]) => (None, memory),
            _ => return Ok(None),
        };
        let ordering = self.ordering();
        let scope = Scope(self.known(scope)?);
        let mut kinds = self.known(semantics)? & ordering.written;
        let is_compute = self.program.entry.stage == ExecutionModel::GLCompute;
        let published = if ordering.has_atomics && scope != Scope::Invocation { kinds & ordering.coherent } else { 0 };
        let reaches_further = !is_compute || !matches!(scope, Scope::Workgroup | Scope::Subgroup);
        if reaches_further && published & !MemorySemantics::WorkgroupMemory.0 != 0 {
            return Err(self.program.unsupported("a barrier in WGSL orders memory only within a workgroup"));
        }
        match execution {
            Some(Scope::Workgroup) if is_compute => kinds |= ordering.fenced & ordering.written,
            Some(_) => {
                return Err(self.program.unsupported("a barrier in WGSL waits for a workgroup, and for nothing else"));
            }
            None if published == 0 => return Ok(Some(self.nothing())),
            None => kinds = published,
        }
        if kinds == 0 {
            kinds = MemorySemantics::WorkgroupMemory.0;
        }
        if kinds & MemorySemantics::ImageMemory.0 != 0 {
            self.dialect.extensions |= Extensions::READABLE_STORAGE_TEXTURES;
        }
        for (_, name) in BARRIERS.into_iter().filter(|(kind, _)| kinds & kind.0 != 0) {
            let barrier = self.program.intrinsic_with(name, Ty::default(), &[], Effects::ALL);
            self.program.anchor(barrier);
        }
        Ok(Some(self.nothing()))
    }
}
