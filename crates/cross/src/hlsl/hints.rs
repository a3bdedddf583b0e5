//! Chooses the attributes of loops and branches.
//!
//! In SPIR-V they are hints, but in HLSL one that cannot be followed is an error. Those are dropped here.

use spirv_kit_grammar::StorageClass;

use super::ShaderModel;
use super::model::Target;
use crate::error::Result;
use crate::tree::{BinaryOp, Block, Expr, Hint, Kind, Loop, Number, Program, Stmt, Storage, Test, Var};

/// Both compilers give up on unrolling after this many iterations.
const MAX_UNROLLED: i64 = 1024;
/// A longer loop is better left rolled than unrolled for the sake of its derivatives.
const MAX_UNROLLED_UNASKED: i64 = 64;
/// Direct3D 9 ends every loop after this many.
const MAX_LEGACY_ITERATIONS: i64 = 255;

/// How the names of the functions and methods that take derivatives start, and the exceptions.
const WITH_DERIVATIVES: &[&str] = &["Sample", "CalculateLevelOfDetail", "tex", "ddx", "ddy", "fwidth"];
const WITHOUT_DERIVATIVES: &[&str] = &["Level", "LevelZero", "Grad", "lod", "grad"];

bitflags::bitflags! {
    /// What some statements hold, callees included.
    #[derive(Clone, Copy, Default)]
    struct Contents: u8 {
        const DERIVATIVES = 1;
        /// Writes to memory that other invocations see, barriers, and the like.
        const SIDE_EFFECTS = 1 << 1;
        /// A `break` or `return` that leaves them.
        const BREAK = 1 << 2;
        const RETURN = 1 << 3;
    }
}

struct Chooser<'a> {
    target: &'a Target,
    /// Whether some index is known only once loops are unrolled.
    must_unroll: bool,
    functions: Vec<Contents>,
    stores: Vec<u32>,
}

/// It runs after `Structure`, and refuses the loops that no attribute makes the compiler take.
pub(super) fn choose(program: &mut Program<'_>, target: &Target, must_unroll: bool) -> Result<()> {
    if !program.has_statement(|stmt| matches!(stmt, Stmt::Loop(_)) || stmt.hint().is_some()) {
        return Ok(());
    }
    let mut stores = vec![0; program.variables.len()];
    program.walk(|stmt| {
        if let Stmt::Store { place, .. } = *stmt {
            program.root(place).into_iter().for_each(|var| stores[var.index()] += 1);
        }
    });
    let functions = vec![Contents::empty(); program.functions.len()];
    let mut chooser = Chooser { target, must_unroll, functions, stores };
    program.for_each_body(|program, body| {
        let contents = chooser.block(program, body)?;
        chooser.functions[program.current.unwrap_or_default().index()] = contents - Contents::RETURN;
        Ok(())
    })
}

impl Chooser<'_> {
    fn block(&self, program: &mut Program<'_>, block: &mut Block) -> Result<Contents> {
        let mut all = Contents::empty();
        for stmt in block {
            let mut own = self.operands(program, stmt);
            // What a constant condition rules out, the compilers drop first.
            let only_side = match *stmt {
                Stmt::If { condition, .. } => program.as_literal(condition).map(|truth| usize::from(truth == 0)),
                _ => None,
            };
            if stmt.has_blocks() {
                for (side, inner) in stmt.blocks_mut().enumerate() {
                    if only_side.is_none_or(|only| only == side) {
                        own |= self.block(program, inner)?;
                    } else {
                        inner.clear();
                    }
                }
            }
            match stmt {
                Stmt::Break => own |= Contents::BREAK,
                Stmt::Return(_) => own |= Contents::RETURN,
                &mut Stmt::Store { place, .. } => {
                    let is_shared = |var: Var| {
                        matches!(program[var].class(), Some(StorageClass::Workgroup | StorageClass::StorageBuffer))
                    };
                    if program.root(place).is_some_and(is_shared) {
                        own |= Contents::SIDE_EFFECTS;
                    }
                }
                Stmt::If { hint, .. } => *hint = hint.filter(|&hint| self.can_follow(hint, own)),
                Stmt::Switch { hint, .. } => {
                    *hint = hint.filter(|&hint| self.can_follow(hint, own));
                    own -= Contents::BREAK;
                }
                Stmt::Loop(repeat) => {
                    repeat.hint = self.for_loop(program, repeat, own)?;
                    own -= Contents::BREAK;
                }
                _ => {}
            }
            all |= own;
        }
        Ok(all)
    }

    fn operands(&self, program: &Program<'_>, stmt: &Stmt) -> Contents {
        let mut contents = Contents::empty();
        program.any_in_statement(stmt, &mut |inner| {
            match program[inner].kind {
                Kind::Call(callee) => contents |= self.functions[callee.index()],
                Kind::Intrinsic(name) | Kind::Method(name) if takes_derivatives(&program.texts[name]) => {
                    contents |= Contents::DERIVATIVES;
                }
                // `discard` can be made conditional.
                Kind::Word(_) => {}
                _ if program[inner].effects.writes() => contents |= Contents::SIDE_EFFECTS,
                _ => {}
            }
            false
        });
        contents
    }

    fn can_follow(&self, hint: Hint, contents: Contents) -> bool {
        match hint {
            Hint::Flatten => !(self.target.is_for_fxc() && contents.contains(Contents::SIDE_EFFECTS)),
            _ => !(self.target.is_legacy() && contents.contains(Contents::DERIVATIVES)),
        }
    }

    fn for_loop(&self, program: &mut Program<'_>, repeat: &Loop, contents: Contents) -> Result<Option<Hint>> {
        let test = repeat.test.map(|(Test::Before(test) | Test::After(test))| test);
        program.origin = test.and_then(|test| program[test].origin).or(Some(program.entry.origin));
        let leaves_early = contents.intersects(Contents::BREAK | Contents::RETURN);
        if !leaves_early && test.is_none_or(|test| program.as_literal(test) == Some(1)) {
            return Err(program.unsupported("HLSL's compilers refuse a loop that never ends"));
        }

        let count = self.trip_count(program, repeat);
        let is_within = |limit| count.is_some_and(|count| count <= limit);
        let has_derivatives = contents.contains(Contents::DERIVATIVES);
        if self.target.is_legacy() && !is_within(MAX_LEGACY_ITERATIONS) {
            self.target.need_exactly(program, "loops of more than 255 iterations")?;
            if has_derivatives && (leaves_early || !counts_up(program, repeat)) {
                self.target.need(program, ShaderModel::V4_0, "derivatives in a loop that is not simply counted")?;
            }
        }
        let can_roll = !(self.must_unroll || self.target.is_legacy() && has_derivatives);
        Ok(match repeat.hint {
            Some(Hint::Unroll) if is_within(MAX_UNROLLED) => Some(Hint::Unroll),
            Some(Hint::DontUnroll) if can_roll => Some(Hint::DontUnroll),
            // FXC unrolls a loop with derivatives that invocations may leave apart, and fails if it cannot (X3511).
            _ if has_derivatives && self.target.is_for_fxc() && can_roll && !is_within(MAX_UNROLLED_UNASKED) => {
                Some(Hint::DontUnroll)
            }
            _ => None,
        })
    }

    /// The most iterations of `for (i = first; i < bound; i += step)` and the like, with constants for all three.
    fn trip_count(&self, program: &Program<'_>, repeat: &Loop) -> Option<i64> {
        let (&[Stmt::Declare { var, value: Some(first) }], Some(Test::Before(test))) = (&repeat.init[..], repeat.test)
        else {
            return None;
        };
        let is_counter = |expr| program.as_variable(expr) == Some(var);
        let next = repeat.continuing.iter().find_map(|stmt| match *stmt {
            Stmt::Store { place, value } if is_counter(place) => Some(value),
            _ => None,
        })?;
        let [stepped, step] = program.operands(next);
        let [tested, bound] = program.operands(test);
        if self.stores[var.index()] != 1 || !is_counter(stepped) || !is_counter(tested) {
            return None;
        }
        let step = match program[next].kind {
            Kind::Binary(BinaryOp::Add) => known(program, step)?,
            Kind::Binary(BinaryOp::Sub) => -known(program, step)?,
            _ => return None,
        };
        let distance = known(program, bound)? - known(program, first)?;
        let steps = (distance / step).max(0.0);
        let count = match program[test].kind {
            Kind::Binary(BinaryOp::Less) if step > 0.0 => steps.ceil(),
            Kind::Binary(BinaryOp::Greater) if step < 0.0 => steps.ceil(),
            Kind::Binary(BinaryOp::LessEqual) if step > 0.0 => steps.floor() + 1.0,
            Kind::Binary(BinaryOp::GreaterEqual) if step < 0.0 => steps.floor() + 1.0,
            Kind::Binary(BinaryOp::NotEqual) if steps * step == distance && steps.fract() == 0.0 => steps,
            _ => return None,
        };
        Some(count as i64)
    }
}

/// Whether a loop counts an integer up from a constant, as Direct3D 9's `rep` can.
fn counts_up(program: &Program<'_>, repeat: &Loop) -> bool {
    let starts_at_constant = matches!(repeat.init[..], [Stmt::Declare { value: Some(first), .. }]
        if program.is_constant(first) && program.number_of(first).is_integer());
    starts_at_constant
        && matches!(repeat.test, Some(Test::Before(test)) if program[test].kind == Kind::Binary(BinaryOp::Less))
}

fn takes_derivatives(name: &str) -> bool {
    WITH_DERIVATIVES.iter().any(|start| name.starts_with(start))
        && !WITHOUT_DERIVATIVES.iter().any(|end| name.ends_with(end))
}

/// A literal of 32 bits, or the default of a specialization constant.
pub(super) fn known(program: &Program<'_>, value: Expr) -> Option<f64> {
    let constant = program.as_variable(value).filter(|&var| program[var].storage == Storage::Constant);
    let bits = program.as_literal(constant.and_then(|var| program[var].initializer).unwrap_or(value))? as u32;
    match program.number_of(value) {
        Number::INT => Some((bits as i32).into()),
        Number::UINT | Number::BOOL => Some(bits.into()),
        Number::FLOAT => Some(f32::from_bits(bits).into()),
        _ => None,
    }
}
