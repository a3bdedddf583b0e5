//! Atomics and barriers. Metal's atomics are relaxed, and it has no fence without a barrier before 3.2.

use spirv_kit_grammar::{Dim, Effects, ExecutionModel as Stage, MemorySemantics, Op, Scope};

use super::Lower;
use crate::error::Result;
use crate::msl::dialect::number_name;
use crate::msl::metal::{Since, space};
use crate::msl::resources::TEXTURE_ATOMICS;
use crate::tree::{Args, Base, BinaryOp, Expr, Flags, Kind, Number, Ty};

const FENCES: Since = Since(32, 32);

/// The name of an operation, and the signedness that it needs.
fn operation(op: Op) -> Option<(&'static str, Option<Base>)> {
    Some(match op {
        Op::AtomicLoad => ("load", None),
        Op::AtomicStore => ("store", None),
        Op::AtomicExchange => ("exchange", None),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => ("compare_exchange", None),
        Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicFAddEXT => ("fetch_add", None),
        Op::AtomicISub | Op::AtomicIDecrement => ("fetch_sub", None),
        Op::AtomicAnd => ("fetch_and", None),
        Op::AtomicOr => ("fetch_or", None),
        Op::AtomicXor => ("fetch_xor", None),
        Op::AtomicSMin => ("fetch_min", Some(Base::Int)),
        Op::AtomicSMax => ("fetch_max", Some(Base::Int)),
        Op::AtomicUMin => ("fetch_min", Some(Base::Uint)),
        Op::AtomicUMax => ("fetch_max", Some(Base::Uint)),
        _ => return None,
    })
}

impl Lower<'_, '_, '_> {
    pub(super) fn synchronization(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c] = self.program.operands(self.expr);
        match (op, operation(op)) {
            (Op::ControlBarrier, _) => self.barrier(Some(a), c).map(Some),
            (Op::MemoryBarrier, _) if self.dialect.has(FENCES) => Ok(Some(self.fence(a, b))),
            (Op::MemoryBarrier, _) => self.barrier(None, b).map(Some),
            (_, Some((name, sign))) => self.atomic(op, name, sign).map(Some),
            _ => Ok(None),
        }
    }

    /// What is not known yet may be anything.
    fn semantics(&self, semantics: Expr) -> MemorySemantics {
        MemorySemantics(self.known(semantics).unwrap_or(u32::MAX))
    }

    fn memory_flags(&mut self, semantics: Expr) -> Expr {
        let mut semantics = self.semantics(semantics);
        // The outputs of a control stage are in a buffer, and its levels in threadgroup memory.
        if self.program.entry.stage == Stage::TessellationControl {
            semantics = semantics | MemorySemantics::UniformMemory | MemorySemantics::WorkgroupMemory;
        }
        let kinds = [
            (
                MemorySemantics::UniformMemory
                    | MemorySemantics::CrossWorkgroupMemory
                    | MemorySemantics::AtomicCounterMemory,
                "mem_flags::mem_device",
            ),
            (
                MemorySemantics::WorkgroupMemory | MemorySemantics::SubgroupMemory | MemorySemantics::OutputMemory,
                "mem_flags::mem_threadgroup",
            ),
            (MemorySemantics::ImageMemory, "mem_flags::mem_texture"),
        ];
        let flags: Vec<&str> = kinds.iter().filter(|kind| semantics.intersects(kind.0)).map(|kind| kind.1).collect();
        self.word(&if flags.is_empty() { "mem_flags::mem_none".into() } else { flags.join(" | ") })
    }

    fn fence(&mut self, scope: Expr, semantics: Expr) -> Expr {
        let scope = match self.known(scope).map(Scope) {
            Ok(Scope::Subgroup) => "thread_scope_simdgroup",
            Ok(Scope::Workgroup) => "thread_scope_threadgroup",
            _ => "thread_scope_device",
        };
        let args = [self.memory_flags(semantics), self.word("memory_order_seq_cst"), self.word(scope)];
        self.program.intrinsic_with("atomic_thread_fence", Ty::default(), &args, Effects::ALL)
    }

    /// Without a scope of execution, the barrier stands in for a fence.
    fn barrier(&mut self, scope: Option<Expr>, semantics: Expr) -> Result<Expr> {
        let has_groups = self.program.entry.has_workgroups() || self.program.entry.stage == Stage::TessellationControl;
        let flags = self.memory_flags(semantics);
        let is_narrow = scope.is_some_and(|scope| self.known(scope).is_ok_and(|scope| Scope(scope) == Scope::Subgroup));
        Ok(match (has_groups, is_narrow) {
            (false, false) => self.nothing(),
            (true, false) => self.call("threadgroup_barrier", &[flags]),
            (_, true) => {
                self.need(if has_groups { Since(20, 12) } else { Since(22, 22) }, "simdgroup_barrier")?;
                self.call("simdgroup_barrier", &[flags])
            }
        })
    }

    /// The address of a scalar, as a pointer to `pointee`. A vector's component has none, so that is counted from the vector's.
    pub(super) fn address(&mut self, place: Expr, pointee: &str) -> Expr {
        let [base, index] = self.program.operands(place);
        let (place, component) = match self.program[place].kind {
            Kind::Swizzle(components) => (base, Some(self.program.uint(components.as_slice()[0].into()))),
            Kind::Index if self.program.as_number(self.program[base].ty).is_some_and(|own| !own.is_matrix()) => {
                (base, Some(index))
            }
            _ => (place, None),
        };
        let own = self.program.root(place).map_or("device", |var| space(self.program, var));
        let ty = self.program.word_type(&format!("{} {pointee}*", own.rsplit(' ').next().unwrap_or(own)));
        let address = self.program.add(Kind::AddressOf, ty, &[place]);
        self.program[address].flags.insert(Flags::INLINE);
        component.map_or(address, |component| self.program.binary(BinaryOp::Add, address, component))
    }

    fn atomic(&mut self, op: Op, name: &str, sign: Option<Base>) -> Result<Expr> {
        let (args, compares) = (self.program.arg_list(self.expr), name == "compare_exchange");
        let [mut place, scope, semantics] = self.program.operands(self.expr);
        let held = self.program.number_of(place);
        let mut number = held.with_base(sign.filter(|_| held.is_integer()).unwrap_or(held.base));
        let is_shared = self.program.root(place).is_some_and(|var| !space(self.program, var).ends_with("device"))
            && self.program.is_place(place);
        match (number.base, number.bits, number.components) {
            (Base::Float, 32, 1) if op == Op::AtomicFAddEXT && is_shared => {
                return Err(self.program.unsupported("Metal adds floats atomically only in buffers"));
            }
            (Base::Float, 32, 1) if op == Op::AtomicFAddEXT => self.need(Since(30, 30), "atomics on floats")?,
            (Base::Float, 32, 1) => number = Number::UINT,
            (Base::Int | Base::Uint, 32, 1) => {}
            _ => return Err(self.program.unsupported("Metal has such atomics only on 32-bit scalars")),
        }
        let mut values: Args =
            args.iter().skip(if compares { 4 } else { 3 }).map(|&value| self.reinterpret(value, number)).collect();
        values
            .extend(matches!(op, Op::AtomicIIncrement | Op::AtomicIDecrement).then(|| self.program.literal(number, 1)));
        let order = if self.dialect.has(FENCES) { self.semantics(semantics) } else { MemorySemantics(0) };
        let both = MemorySemantics::AcquireRelease | MemorySemantics::SequentiallyConsistent;
        if order.intersects(MemorySemantics::Release | both) {
            let fence = self.fence(scope, semantics);
            self.program.anchor(fence);
        }
        let ty = if op == Op::AtomicStore { Ty::default() } else { self.program.intern(number) };
        let is_texel = matches!(self.program[place].kind, Kind::Op(Op::ImageTexelPointer));
        let result = if is_texel && self.dialect.has(TEXTURE_ATOMICS) {
            if number != held {
                return Err(self.program.unsupported("Metal's atomics on a texture have the type of its texels"));
            }
            self.texel_atomic(place, name, ty, &values)?
        } else {
            if is_texel {
                place = self.backing_element(place)?;
            }
            values.insert(0, self.address(place, &format!("atomic_{}", number_name(number))));
            let name = if compares { "spvCompareExchange".into() } else { format!("atomic_{name}_explicit") };
            values.extend((!compares).then(|| self.word("memory_order_relaxed")));
            crate::msl::helpers::define(self.program, &name);
            self.program.intrinsic_with(&name, ty, &values, Effects::ALL)
        };
        self.program.anchor(result);
        if order.intersects(MemorySemantics::Acquire | both) {
            let fence = self.fence(scope, semantics);
            self.program.anchor(fence);
        }
        Ok(if op == Op::AtomicStore { result } else { self.reinterpret(result, self.result()) })
    }

    fn texel_atomic(&mut self, pointer: Expr, name: &str, ty: Ty, values: &[Expr]) -> Result<Expr> {
        let [image, coordinate] = self.program.operands(pointer);
        let (texture, number) = (self.program.load(image), self.program.number_of(pointer));
        let shape = self.shape_of(texture)?;
        if shape.multisampled {
            return Err(self.program.unsupported("Metal has no atomics on multisampled textures"));
        }
        let mut args = Args::from_slice(&[texture]);
        if name == "compare_exchange" {
            args.extend_from_slice(values);
            args.extend(self.texel_place(shape, coordinate));
            return Ok(self.call_as("spvTexelCompareExchange", number, &args));
        }
        args.extend(self.texel_place(shape, coordinate));
        args.extend(values.iter().map(|&value| self.program.splat(value, 4)));
        let texel = if ty == Ty::default() { ty } else { self.program.intern(number.with_components(4)) };
        let result = self.program.method(&format!("atomic_{name}"), texel, &args, Effects::ALL);
        Ok(if ty == Ty::default() { result } else { self.program.part(result, 0) })
    }

    /// A texel in the buffer that backs its image: rows are aligned, and layers follow each other.
    fn backing_element(&mut self, pointer: Expr) -> Result<Expr> {
        let [image, coordinate, sample] = self.program.operands(pointer);
        let buffer = self.program.root(image).and_then(|var| self.dialect.companions.get(&var)?.atomics);
        let buffer = buffer.ok_or_else(|| self.program.unsupported("the image of an atomic must be a variable"))?;
        let (texture, coordinate) = (self.program.load(image), self.unsigned(coordinate));
        let shape = self.shape_of(texture)?;
        let components = (shape.dimensions() + u8::from(shape.arrayed)).min(3);
        let mut index = self.program.swizzle(coordinate, [components - 1]);
        for component in (0..components - 1).rev() {
            let size = self.extent(texture, if component == 0 { "get_width" } else { "get_height" }, None);
            let size =
                if component == 0 && shape.dim != Dim::Dim1D { self.like_first("spvRowLength", &[size]) } else { size };
            let (before, own) =
                (self.program.binary(BinaryOp::Mul, index, size), self.program.swizzle(coordinate, [component]));
            index = self.program.binary(BinaryOp::Add, before, own);
        }
        if shape.multisampled {
            let (count, sample) = (self.extent(texture, "get_num_samples", None), self.unsigned(sample));
            let before = self.program.binary(BinaryOp::Mul, index, count);
            index = self.program.binary(BinaryOp::Add, before, sample);
        }
        let buffer = self.program.place(buffer);
        Ok(self.program.element(buffer, index))
    }
}
