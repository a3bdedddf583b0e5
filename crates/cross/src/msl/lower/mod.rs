//! Turns the instructions that are left into Metal's functions.

mod atomics;
mod barriers;
mod cooperative;
mod cubes;
mod groups;
mod images;
mod integers;
mod logging;
mod math;
mod queries;
mod rays;
mod ycbcr;

use spirv_kit_grammar::{BuiltIn, Effects, ExecutionModel, ExtInstSet, Op, StorageClass};

pub(super) use self::barriers::Convergence;
pub(super) use self::rays::pipeline_method;
use super::dialect::{length_suffix, number_name};
use super::metal::Metal;
use super::{built_ins, demotion, features, helpers};
use crate::error::Result;
use crate::gate::Feature;
use crate::lower::Lowering;
use crate::tree::{Address, Base, BinaryOp, Expr, Flags, ImageAccess, Kind, Node, Number, Program, Stmt, Ty};

type Lower<'a, 'm, 'o> = crate::lower::Lower<'a, 'm, Metal<'o>>;

pub(super) fn instructions(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<()> {
    cooperative::check_uses(program)?;
    let guard = demotion::guard_flag(program, metal);
    guard.map_or(Ok(()), |flag| demotion::guard_instructions(program, flag))?;
    crate::lower::instructions(program, metal)?;
    guard.map_or(Ok(()), |flag| demotion::guard_stores(program, flag))?;
    integers::wrap_narrow_integers(program)
}

impl Lowering for Metal<'_> {
    const NAME: &'static str = "MSL";

    #[inline]
    fn may_change(node: &Node) -> bool {
        matches!(node.kind, Kind::Binary(_) | Kind::Glsl(_) | Kind::Ext(..) | Kind::Op(_))
    }

    fn any(lower: &mut Lower<'_, '_, '_>) -> Result<Expr> {
        match lower.program[lower.expr].kind {
            Kind::Binary(op) => Ok(lower.operator(op)),
            Kind::Glsl(op) => lower.standard(op),
            Kind::Ext(ExtInstSet::DebugPrintf, _) => lower.log(),
            Kind::Op(op) => lower.op(
                op,
                &[
                    Lower::arithmetic,
                    Lower::integer,
                    Lower::other,
                    Lower::image_query,
                    Lower::barrier,
                    Lower::atomic,
                    Lower::group,
                    Lower::ray,
                    Lower::cooperative,
                ],
            ),
            _ => Ok(lower.expr),
        }
    }

    fn image_access(lower: &mut Lower<'_, '_, '_>, access: ImageAccess) -> Result<Expr> {
        lower.image_access(access)
    }

    fn define(program: &mut Program<'_>, name: &str) {
        helpers::define(program, name);
    }
}

impl Lower<'_, '_, '_> {
    fn other(&mut self, op: Op) -> Result<Option<Expr>> {
        let [a, b] = self.program.operands(self.expr);
        Ok(Some(match op {
            // These are taken apart where they are used.
            Op::SampledImage | Op::Image | Op::ImageTexelPointer => self.expr,
            // The resources are in a raster order group.
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => self.nothing(),
            Op::Kill | Op::TerminateInvocation => self.discard()?,
            Op::DemoteToHelperInvocation => self.demote()?,
            Op::IsHelperInvocationEXT => {
                match self.program.find_built_in(BuiltIn::HelperInvocation, StorageClass::Private) {
                    Some(flag) => self.program.read(flag),
                    None => built_ins::is_helper_thread(self.program, self.dialect)?,
                }
            }
            Op::EmitMeshTasksEXT => {
                let Some(grid) = self.dialect.context else { return Ok(None) };
                let counts = self.program.operands::<3>(self.expr).map(|count| self.unsigned(count));
                let counts = self.program.vector(Number::UINT.with_components(3), &counts);
                self.method("set_threadgroups_per_grid", self.ty(), &[grid, counts])
            }
            Op::ArrayLength => self.array_length(a, self.known(b)?)?,
            _ => return Ok(None),
        }))
    }

    fn discard(&mut self) -> Result<Expr> {
        let discard = self.call("discard_fragment", &[]);
        if !self.dialect.options.force_fragment_with_side_effects_execution {
            return Ok(discard);
        }
        // It changes nothing for a helper invocation, but the compiler can no longer tell that it always happens.
        let is_helper = built_ins::is_helper_thread(self.program, self.dialect)?;
        let is_live = self.program.not(is_helper);
        self.program.emit(Stmt::branch(is_live, vec![Stmt::Value(discard)], Vec::new()));
        Ok(self.nothing())
    }

    fn demote(&mut self) -> Result<Expr> {
        self.need(&features::DEMOTION)?;
        let discard = self.discard()?;
        let Some(flag) = self.program.find_built_in(BuiltIn::HelperInvocation, StorageClass::Private) else {
            return Ok(discard);
        };
        self.program.anchor(discard);
        let options = self.dialect.options;
        let is_helper = if options.manual_helper_invocation_updates || options.check_discarded_frag_stores {
            self.program.bool(true)
        } else {
            built_ins::is_helper_thread(self.program, self.dialect)?
        };
        let place = self.program.place(flag);
        self.program.store(place, is_helper);
        Ok(self.nothing())
    }

    /// The size in bytes of a storage buffer.
    fn size_of(&mut self, block: Expr) -> Option<Expr> {
        if !self.dialect.has_sized_descriptors(self.program, self.program.root(block)?) {
            return self.entry_of(block);
        }
        let [descriptors, index] = self.program.operands(block);
        let index = self.unsigned(index);
        Some(self.pure("spvBufferSize", Number::UINT, &[descriptors, index]))
    }

    /// What the host says of a resource, in the buffer of sizes or of swizzles.
    fn entry_of(&mut self, resource: Expr) -> Option<Expr> {
        let (array, first) = self.dialect.companions.get(&self.program.root(resource)?)?.entry?;
        let place =
            if matches!(self.program[resource].kind, Kind::Load) { self.program.arg(resource, 0) } else { resource };
        let array = self.program.place(array);
        let mut index = self.program.uint(first);
        if matches!(self.program[place].kind, Kind::Index) {
            let element = self.unsigned(self.program.arg(place, 1));
            index = self.program.binary(BinaryOp::Add, index, element);
        }
        let entry = self.program.element(array, index);
        Some(self.program.load(entry))
    }

    fn array_length(&mut self, block: Expr, member: u32) -> Result<Expr> {
        let size =
            self.size_of(block).ok_or_else(|| self.program.unsupported("only a buffer that is bound has a size"))?;
        let array = Address { ty: self.program[block].ty, ..Address::default() }.part(self.program, member);
        let [offset, stride] = [array.offset, array.stride(self.program).max(1)].map(|bytes| self.program.uint(bytes));
        let bytes = if array.offset == 0 { size } else { self.program.binary(BinaryOp::Sub, size, offset) };
        let length = self.program.binary(BinaryOp::Div, bytes, stride);
        Ok(self.as_result(length))
    }

    fn need(&self, feature: &Feature) -> Result<()> {
        self.dialect.need(self.program, feature)
    }

    fn need_fragment(&self, what: &str) -> Result<()> {
        match self.program.entry.stage {
            ExecutionModel::Fragment => Ok(()),
            _ => Err(self.program.unsupported(format_args!("Metal has {what} only in fragment functions"))),
        }
    }

    /// A call without effects that gives `number`.
    fn pure(&mut self, name: &str, number: Number, args: &[Expr]) -> Expr {
        helpers::define(self.program, name);
        let ty = self.program.intern(number);
        self.program.intrinsic(name, ty, args)
    }

    /// The same, with the type of its first operand.
    fn like_first(&mut self, name: &str, args: &[Expr]) -> Expr {
        self.pure(name, self.program.number_of(args[0]), args)
    }

    /// A method with the expression's effects.
    fn method(&mut self, name: &str, ty: Ty, args: &[Expr]) -> Expr {
        self.program.method(name, ty, args, self.program[self.expr].effects)
    }

    /// A value of a class of Metal's, which gets no variable.
    fn option(&mut self, class: &str, args: &[Expr]) -> Expr {
        helpers::define(self.program, class);
        let ty = self.program.word_type(class);
        let option = self.program.intrinsic(class, ty, args);
        self.program[option].flags.insert(Flags::INLINE);
        option
    }

    fn word(&mut self, text: &str) -> Expr {
        self.program.word(text, Ty::default(), Effects::PURE)
    }

    fn unsigned(&mut self, value: Expr) -> Expr {
        self.with_component_type(value, Number::UINT)
    }

    /// A value's bits as another type of its size.
    fn reinterpret(&mut self, value: Expr, to: Number) -> Expr {
        let from = self.program.number_of(value);
        if from.converts_exactly_to(to) {
            return self.program.convert(value, to);
        }
        let (scalar, length) = match to.bits {
            64 if !self.dialect.has(&features::LONGS) => ("size_t", ""),
            _ => (number_name(to), length_suffix(to)),
        };
        self.pure(&["as_type<", scalar, length, ">"].concat(), to, &[value])
    }

    /// Chooses component by component.
    fn select(&mut self, condition: Expr, if_true: Expr, if_false: Expr) -> Expr {
        if self.program.number_of(condition).is_scalar() {
            self.program.ternary(condition, if_true, if_false)
        } else if self.program.number_of(if_true).base == Base::Bool || self.program.current.is_none() {
            // A constant's initializer must not call a function.
            self.select_componentwise(condition, if_true, if_false)
        } else {
            self.like_first("select", &[if_false, if_true, condition])
        }
    }
}
