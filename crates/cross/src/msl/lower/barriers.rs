//! Barriers and fences.
//!
//! Before 3.2 only a barrier orders memory, and all threads of its group have to reach it (MSL 4.1, 6.10.1).

use spirv_kit_grammar::{Effects, ExecutionModel as Stage, MemorySemantics, Op, Scope};
use spirv_kit_ir::{Block, Module, view};
use spirv_kit_uniformity::{Level, Uniformity};

use super::Lower;
use crate::collections::HashSet;
use crate::error::Result;
use crate::msl::features;
use crate::msl::metal::Subgroups;
use crate::tree::{Expr, Ty};

const DEVICE_MEMORY: MemorySemantics = MemorySemantics(
    MemorySemantics::UniformMemory.0 | MemorySemantics::CrossWorkgroupMemory.0 | MemorySemantics::AtomicCounterMemory.0,
);
const GROUP_MEMORY: MemorySemantics = MemorySemantics(
    MemorySemantics::WorkgroupMemory.0 | MemorySemantics::SubgroupMemory.0 | MemorySemantics::OutputMemory.0,
);

/// Which threads reach each block together.
pub(in crate::msl) struct Convergence {
    uniformity: Uniformity,
    /// A valid shader has the whole workgroup reach these, whatever the analysis can prove.
    blocks_with_barriers: HashSet<Block>,
}

impl Convergence {
    fn of(module: &Module) -> Self {
        let barriers = module.insts().filter_map(|inst| inst.view::<view::ControlBarrier<'_>>());
        let for_workgroup = barriers.filter(|barrier| {
            let scope = module.def_as::<view::Constant>(barrier.execution);
            scope.is_some_and(|scope| scope.value == [Scope::Workgroup.0])
        });
        let blocks_with_barriers = for_workgroup.filter_map(|barrier| barrier.inst.block()).collect();
        Self { uniformity: Uniformity::of_module(module), blocks_with_barriers }
    }

    fn level(&self, block: Block) -> Level {
        if self.blocks_with_barriers.contains(&block) { Level::Workgroup } else { self.uniformity.block(block) }
    }
}

impl Lower<'_, '_, '_> {
    pub(super) fn barrier(&mut self, op: Op) -> Result<Option<Expr>> {
        match op {
            Op::ControlBarrier => {
                let [execution, memory, semantics] = self.program.operands(self.expr);
                self.control_barrier(self.reach(execution), self.reach(memory), self.semantics(semantics))?;
            }
            Op::MemoryBarrier => {
                let [memory, semantics] = self.program.operands(self.expr);
                self.memory_barrier(self.reach(memory), self.semantics(semantics))?;
            }
            _ => return Ok(None),
        }
        Ok(Some(self.nothing()))
    }

    /// The threads that a scope takes in. One that is not known yet may take in all.
    pub(super) fn reach(&self, scope: Expr) -> Level {
        match self.known(scope).map(Scope) {
            Ok(Scope::Invocation) => Level::Invocation,
            Ok(Scope::Subgroup) if self.dialect.subgroups() == Subgroups::SingleThreads => Level::Invocation,
            Ok(Scope::Subgroup) => Level::Subgroup,
            Ok(Scope::Workgroup) => Level::Workgroup,
            _ => Level::Dispatch,
        }
    }

    /// What is not known yet may be anything.
    pub(super) fn semantics(&self, semantics: Expr) -> MemorySemantics {
        MemorySemantics(self.known(semantics).unwrap_or(u32::MAX))
    }

    fn has_threadgroups(&self) -> bool {
        self.program.entry.has_workgroups() || self.program.entry.stage == Stage::TessellationControl
    }

    /// The `mem_flags` for the kinds of memory that are named, unless there is none.
    fn memory_flags(&mut self, mut semantics: MemorySemantics) -> Result<Option<Expr>> {
        let stage = self.program.entry.stage;
        // The outputs of a control stage are in a buffer, and its levels in threadgroup memory.
        if stage == Stage::TessellationControl {
            semantics = semantics | DEVICE_MEMORY | GROUP_MEMORY;
        }
        let mut flags = Vec::new();
        if semantics.intersects(DEVICE_MEMORY) {
            flags.push("mem_flags::mem_device");
        }
        if semantics.intersects(GROUP_MEMORY) {
            flags.push("mem_flags::mem_threadgroup");
            // To Vulkan, the payload is workgroup memory.
            if stage == Stage::TaskEXT {
                flags.push("mem_flags::mem_object_data");
            }
        }
        if semantics.intersects(MemorySemantics::ImageMemory) {
            if self.dialect.has(&features::TEXTURE_BARRIERS) {
                flags.push("mem_flags::mem_texture");
            } else if self.dialect.writes_textures {
                self.need(&features::TEXTURE_BARRIERS)?;
            }
            // Before 3.1 the atomics of an image work on a buffer.
            if !semantics.intersects(DEVICE_MEMORY) && self.dialect.has_backed_images {
                flags.push("mem_flags::mem_device");
            }
        }
        Ok((!flags.is_empty()).then(|| self.word(&flags.join(" | "))))
    }

    fn emit_call(&mut self, name: &str, args: &[Expr]) {
        let call = self.program.intrinsic_with(name, Ty::default(), args, Effects::ALL);
        self.program.anchor(call);
    }

    /// Emits a fence, if the version has them and there is something to order.
    pub(super) fn fence(&mut self, memory: Level, semantics: MemorySemantics) -> Result<()> {
        let scope = match memory {
            _ if !self.dialect.has(&features::FENCES) => return Ok(()),
            Level::Invocation => return Ok(()),
            Level::Subgroup => "thread_scope_simdgroup",
            Level::Workgroup => "thread_scope_threadgroup",
            Level::Dispatch => "thread_scope_device",
        };
        if let Some(flags) = self.memory_flags(semantics)? {
            let args = [flags, self.word("memory_order_seq_cst"), self.word(scope)];
            self.emit_call("atomic_thread_fence", &args);
        }
        Ok(())
    }

    fn group_barrier(&mut self, group: Level, semantics: MemorySemantics) -> Result<()> {
        let flags = self.memory_flags(semantics)?.unwrap_or_else(|| self.word("mem_flags::mem_none"));
        if group == Level::Subgroup {
            self.need_lanes(&features::SIMD_BARRIER)?;
            self.emit_call("simdgroup_barrier", &[flags]);
        } else if self.has_threadgroups() {
            self.emit_call("threadgroup_barrier", &[flags]);
        }
        Ok(())
    }

    fn control_barrier(&mut self, execution: Level, memory: Level, semantics: MemorySemantics) -> Result<()> {
        if execution == Level::Invocation {
            return self.memory_barrier(memory, semantics);
        }
        // A barrier orders memory only within its own group.
        if memory <= execution {
            return self.group_barrier(execution, semantics);
        }
        self.fence(memory, semantics)?;
        self.group_barrier(execution, semantics)?;
        self.fence(memory, semantics)
    }

    fn memory_barrier(&mut self, memory: Level, semantics: MemorySemantics) -> Result<()> {
        if self.dialect.has(&features::FENCES) || !self.has_threadgroups() {
            return self.fence(memory, semantics);
        }
        if memory == Level::Invocation || self.memory_flags(semantics)?.is_none() {
            return Ok(());
        }
        match self.threads_here() {
            Level::Workgroup | Level::Dispatch => self.group_barrier(Level::Workgroup, semantics),
            Level::Subgroup if memory == Level::Subgroup => self.group_barrier(Level::Subgroup, semantics),
            _ => self.need(&features::FENCES),
        }
    }

    /// The widest group whose threads all reach the instruction if any does.
    fn threads_here(&mut self) -> Level {
        let is_one = |size: &Expr| self.program.as_literal(*size) == Some(1);
        if self.program.entry.workgroup_size.is_some_and(|sizes| sizes.iter().all(is_one)) {
            return Level::Workgroup;
        }
        let module = self.program.module;
        let convergence = self.dialect.convergence.get_or_insert_with(|| Convergence::of(module));
        let block = self.program[self.expr].origin.and_then(|inst| module.inst(inst).block());
        block.map_or(Level::Invocation, |block| convergence.level(block))
    }
}
