//! Finds an input that would give a value of a run another value.
//!
//! It walks the trace back from that value. At each operation it guesses operands from the result that is wanted and
//! from the other operand, as fuzzers do that log comparisons, and asks `eval` which guess comes closest.

use fastrand::Rng;
use smallvec::{SmallVec, smallvec};
use spirv_kit_eval::{Kernel, Scalar};

use crate::machine::Machine;
use crate::trace::{Cause, Node, Reading};

/// The longest way back to an input.
const MAX_HOPS: usize = 300;
/// An integer from here on makes for long loops and wild indices, and so is the last guess to be taken.
const HUGE: u64 = 1 << 20;
/// What one walk costs, in steps.
pub(super) const COST: usize = 1000;

type Guesses = SmallVec<[u64; 24]>;

/// The input, with its new bits. `None` as the wanted value means any other than the node has.
pub(super) fn solve(
    machine: &Machine<'_>,
    mut index: usize,
    mut wanted: Option<u64>,
    random: &mut Rng,
) -> Option<Reading> {
    let trace = &machine.trace;
    for _ in 0..MAX_HOPS {
        let node = &trace.nodes[index];
        let (position, value) = match node.cause {
            Cause::Read(reading) => {
                let reading = trace.readings[reading as usize];
                let bits = wanted.unwrap_or_else(|| nearby(reading.scalar, reading.bits, random));
                return Some(Reading { bits: bits & reading.scalar.mask(), ..reading });
            }
            Cause::Moved if node.sources[0].is_from_input() && (wanted.is_some() || random.u8(..4) != 0) => (0, wanted),
            Cause::Applied { kernel, .. } => {
                match best_operand(machine, machine.kernel(kernel), node, wanted, random) {
                    Some((position, value)) => (position, Some(value)),
                    None => (any_operand(node, random)?, None),
                }
            }
            _ => (any_operand(node, random)?, None),
        };
        index = node.sources[position].index();
        wanted = value;
    }
    None
}

fn free_operands(node: &Node) -> impl Iterator<Item = usize> {
    (0..node.sources.len()).filter(|&position| node.sources[position].is_from_input())
}

fn any_operand(node: &Node, random: &mut Rng) -> Option<usize> {
    free_operands(node).min_by_key(|_| random.u32(..))
}

/// The position and the new value of an operand; `None` if no guess changes the result.
fn best_operand(
    machine: &Machine<'_>,
    kernel: &Kernel,
    node: &Node,
    wanted: Option<u64>,
    random: &mut Rng,
) -> Option<(usize, u64)> {
    let operands = node.sources.map(|source| machine.trace.node(source).value);
    let current = kernel.apply(operands[0], operands[1], operands[2]);
    let aim = wanted.unwrap_or_else(|| {
        if current == Some(0) { one(kernel.result()) } else { nearby(kernel.result(), node.value, random) }
    });
    let minds_size = random.u8(..8) != 0;
    let mut best = None;
    for position in free_operands(node) {
        let scalar = *kernel.operands().get(position)?;
        let other =
            (position + usize::from(random.u8(1..kernel.operands().len().max(2) as u8))) % kernel.operands().len();
        let known = Known {
            own: operands[position],
            other: cast(kernel.operands()[other], scalar, operands[other]),
            result: cast(kernel.result(), scalar, node.value),
            aim: cast(kernel.result(), scalar, aim),
        };
        for guess in known.guesses(scalar, random) {
            let mut changed = operands;
            changed[position] = guess & scalar.mask();
            let Some(result) =
                kernel.apply(changed[0], changed[1], changed[2]).filter(|&result| Some(result) != current)
            else {
                continue;
            };
            let is_huge = minds_size && matches!(scalar, Scalar::Int(_)) && changed[position] >= HUGE && aim < HUGE;
            let miss = (number(kernel.result(), result) - number(kernel.result(), aim)).abs();
            // A distance is not negative, so its bits sort as it does, with a NaN last.
            let rank = (is_huge, miss.to_bits(), random.u32(..));
            if best.is_none_or(|(least, _)| rank < least) {
                best = Some((rank, (position, changed[position])));
            }
        }
    }
    best.map(|(_, choice)| choice)
}

/// The values around an operand, all in its type.
struct Known {
    own: u64,
    other: u64,
    result: u64,
    aim: u64,
}

impl Known {
    fn guesses(&self, scalar: Scalar, random: &mut Rng) -> Guesses {
        let mut guesses = match scalar {
            Scalar::Bool => smallvec![self.own ^ 1],
            Scalar::Int(_) => self.integer_guesses(random),
            _ => self.float_guesses(scalar, random),
        };
        guesses.extend([self.aim, self.other, nearby(scalar, self.own, random)]);
        guesses
    }

    fn integer_guesses(&self, random: &mut Rng) -> Guesses {
        let &Self { own, other, result, aim } = self;
        smallvec![
            other.wrapping_add(1),
            other.wrapping_sub(1),
            other.wrapping_add(random.u64(..=other.clamp(4, HUGE))),
            other / 2,
            aim.wrapping_add(other),
            aim.wrapping_sub(other),
            other.wrapping_sub(aim),
            aim.wrapping_mul(other),
            aim.div_ceil(other.max(1)),
            other / aim.max(1),
            aim.wrapping_shl(other as u32),
            aim.wrapping_shr(other as u32),
            own.wrapping_add(aim).wrapping_sub(result),
            own ^ result ^ aim,
            own | other,
            0,
            1,
        ]
    }

    fn float_guesses(&self, scalar: Scalar, random: &mut Rng) -> Guesses {
        let [own, other, result, aim] = [self.own, self.other, self.result, self.aim].map(|bits| number(scalar, bits));
        let step = (other.abs() + 0.1) * random.f64();
        let guesses = [other + step, other - step, aim - other, aim + other, other - aim, aim / other, aim * other];
        let more = [other / aim, aim * aim, aim.sqrt(), -aim, -own, own * aim / result, 0.0];
        guesses
            .into_iter()
            .chain(more)
            .filter(|guess| guess.is_finite())
            .filter_map(|guess| scalar.nearest_bits(guess))
            .collect()
    }
}

fn number(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::Bool => bits as f64,
        _ => scalar.to_f64(bits).unwrap_or_else(|| scalar.to_i64(bits) as f64),
    }
}

fn one(scalar: Scalar) -> u64 {
    scalar.nearest_bits(1.0).unwrap_or(1)
}

/// The same number in another type, as far as that goes.
fn cast(from: Scalar, to: Scalar, bits: u64) -> u64 {
    if from == to || from.to_f64(0).is_none() && to.to_f64(0).is_none() {
        return bits;
    }
    let number = number(from, bits);
    to.nearest_bits(number).unwrap_or(number as i64 as u64 & to.mask())
}

/// Another value, mostly of the same kind: a neighbour, a multiple, or one that programs often test for.
pub(super) fn nearby(scalar: Scalar, bits: u64, random: &mut Rng) -> u64 {
    if let Some(number) = scalar.to_f64(bits) {
        let choices = [0.0, 1.0, -1.0, -number, number * 16.0, number / 16.0, random.f64(), random.f64() * 8.0 - 4.0];
        return scalar.nearest_bits(choices[usize::from(random.u8(..8))]).unwrap_or(bits);
    }
    scalar.mask()
        & match random.u8(..12) {
            _ if scalar == Scalar::Bool => bits ^ 1,
            0 => bits.wrapping_add(1),
            1 => bits.saturating_sub(1),
            2 => bits.wrapping_mul(2),
            3 => bits / 2,
            4..=7 => random.u64(1..=4),
            8 => 1 << random.u32(..10),
            9 => random.u64(..32),
            10 => random.u64(..1000),
            _ => random.u64(..),
        }
}
