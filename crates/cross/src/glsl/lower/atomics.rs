//! Atomic operations and barriers.

use spirv_kit_grammar::{Decoration, Effects, MemorySemantics as Semantics, Op, Scope};

use super::Lower;
use crate::error::Result;
use crate::glsl::features::*;

use crate::tree::{Args, Base, Expr, Kind, Ty, UnaryOp};

impl Lower<'_, '_, '_> {
    pub(super) fn synchronization(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b, c] = self.program.operands(self.expr);
        let name = match op {
            Op::ControlBarrier => {
                return self
                    .control_barrier(Scope(self.known(a)?), Scope(self.known(b)?), Semantics(self.known(c)?))
                    .map(Some);
            }
            Op::MemoryBarrier => {
                self.memory_barrier(Scope(self.known(a)?), Semantics(self.known(b)?))?;
                return Ok(Some(self.nothing()));
            }
            Op::AtomicLoad
            | Op::AtomicIAdd
            | Op::AtomicISub
            | Op::AtomicIIncrement
            | Op::AtomicIDecrement
            | Op::AtomicFAddEXT => "Add",
            Op::AtomicStore | Op::AtomicExchange => "Exchange",
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => "CompSwap",
            Op::AtomicSMin | Op::AtomicUMin | Op::AtomicFMinEXT => "Min",
            Op::AtomicSMax | Op::AtomicUMax | Op::AtomicFMaxEXT => "Max",
            Op::AtomicAnd => "And",
            Op::AtomicOr => "Or",
            Op::AtomicXor => "Xor",
            _ => return Ok(None),
        };
        self.between_barriers(Self::memory_barrier, |lower| lower.atomic(op, name, a)).map(Some)
    }

    fn atomic(&mut self, op: Op, name: &str, place: Expr) -> Result<Expr> {
        let [_, _, _, value, new, expected] = self.program.operands(self.expr);
        let number = self.program.number_of(place);
        let value = match op {
            Op::AtomicLoad => self.program.literal(number, 0),
            Op::AtomicIIncrement => self.program.literal(number, 1),
            Op::AtomicIDecrement => self.program.literal(number, u64::MAX),
            Op::AtomicISub => self.program.unary(UnaryOp::Negate, value),
            _ if name == "CompSwap" => return self.atomic_call(name, place, &[expected, new]),
            _ => value,
        };
        let base = match op {
            Op::AtomicSMin | Op::AtomicSMax => Base::Int,
            Op::AtomicUMin | Op::AtomicUMax => Base::Uint,
            _ => number.base,
        };
        if base == number.base {
            self.atomic_call(name, place, &[value])
        } else {
            self.swap_until_done(name, base, place, value)
        }
    }

    fn atomic_call(&mut self, name: &str, place: Expr, values: &[Expr]) -> Result<Expr> {
        let number = self.program.number_of(place);
        let is_image = matches!(self.program[place].kind, Kind::Op(Op::ImageTexelPointer));
        self.need(&match (number.base, number.bits) {
            (Base::Float, 32) if is_image && name == "Exchange" => {
                feature("exchanging floats", core(450).or(&["GL_EXT_shader_atomic_float"], 420), core(310))
            }
            (Base::Float, 32 | 64) if matches!(name, "Add" | "Exchange") => {
                extension(&["GL_EXT_shader_atomic_float"], 430, NO_ES)
            }
            (Base::Float, _) => extension(&["GL_EXT_shader_atomic_float2"], 430, NO_ES),
            (_, 64) if !is_image => extension(&["GL_EXT_shader_atomic_int64"], 440, NO_ES),
            _ => ALWAYS,
        })?;
        let mut args = Args::from_slice(&[place]);
        if is_image {
            self.need(&feature("atomics on images", core(130), core(320).or(&["GL_OES_shader_image_atomic"], 310)))?;
            let [image, coordinate, sample] = self.program.operands(place);
            let Some(ty) = self.program.as_image(self.program[image].ty) else {
                return Err(self.program.unsupported("the texel is not in an image"));
            };
            self.dialect.read_images.extend(self.program.root(image));
            self.dialect.written_images.extend(self.program.root(image));
            args = Args::from_slice(&[self.program.load(image), self.texel_position(ty, coordinate)]);
            args.extend(ty.multisampled.then(|| self.integer(sample, Base::Int)));
        } else if let Some(var) = self.program.root(place) {
            // Even a load or store both reads and writes.
            for promise in [Decoration::NonWritable, Decoration::NonReadable] {
                crate::glsl::variables::withdraw(self.program, var, promise);
            }
        }
        args.extend_from_slice(values);
        let name = format!("{}{name}", if is_image { "imageAtomic" } else { "atomic" });
        Ok(self.program.intrinsic_with(&name, self.program[place].ty, &args, Effects::READS | Effects::WRITES))
    }

    /// A minimum or maximum with another signedness than that of the memory.
    fn swap_until_done(&mut self, name: &str, base: Base, place: Expr, value: Expr) -> Result<Expr> {
        let number = self.program.number_of(place);
        self.program.anchor(value);
        let swapping = self.program.start_swapping(number);
        let guess = swapping.guess;
        let both = [guess, value].map(|each| self.program.with_sign(each, base));
        let new = self.program.intrinsic(&name.to_lowercase(), self.program[both[0]].ty, &both);
        let new = self.program.convert(new, number);
        let found = self.atomic_call("CompSwap", place, &[guess, new])?;
        Ok(self.program.finish_swapping(swapping, found))
    }

    fn barrier(&mut self, name: &str) -> Expr {
        self.program.intrinsic_with(name, Ty::default(), &[], Effects::ALL)
    }

    fn memory_barrier(&mut self, scope: Scope, semantics: Semantics) -> Result<()> {
        let kinds = [
            (Semantics::UniformMemory, "Buffer"),
            (Semantics::WorkgroupMemory, "Shared"),
            (Semantics::ImageMemory, "Image"),
        ];
        let kinds = kinds
            .into_iter()
            .filter(|kind| semantics.intersects(kind.0) && (kind.1 != "Shared" || self.program.entry.has_workgroups()));
        let kind = match Vec::from_iter(kinds.map(|kind| kind.1))[..] {
            _ if scope == Scope::Invocation => return Ok(()),
            [] => return Ok(()),
            [only] => only,
            _ => "",
        };
        self.need(&if scope == Scope::Subgroup {
            SUBGROUPS
        } else {
            feature("memory barriers", core(420), core(310))
        })?;
        let name = match scope {
            Scope::Subgroup => format!("subgroupMemoryBarrier{kind}"),
            Scope::Workgroup if kind.is_empty() && self.program.entry.has_workgroups() => "groupMemoryBarrier".into(),
            _ => format!("memoryBarrier{kind}"),
        };
        let barrier = self.barrier(&name);
        self.program.anchor(barrier);
        Ok(())
    }

    fn control_barrier(&mut self, execution: Scope, memory: Scope, semantics: Semantics) -> Result<Expr> {
        if execution == Scope::Subgroup {
            self.need(&SUBGROUPS)?;
            if memory != Scope::Subgroup {
                self.memory_barrier(memory, semantics)?;
            }
            return Ok(self.barrier("subgroupBarrier"));
        }
        // `barrier` itself orders shared memory and the outputs of tessellation control.
        if semantics.intersects(Semantics::UniformMemory | Semantics::ImageMemory) {
            self.memory_barrier(memory, semantics.without(Semantics::WorkgroupMemory))?;
        }
        Ok(self.barrier("barrier"))
    }
}
