//! Random expressions of a given type.

use super::generator::{Features, Function, Generator, Place};
use super::types::{BOOL, FLOAT, INT, Scalar, Type, UINT};

const NUMBERS: &[i32] =
    &[0, 0, 1, 1, 2, 3, 4, 5, 7, 8, 15, 16, 255, -1, -1, -2, -8, 32767, -32768, i32::MAX, -i32::MAX];
const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];

// In a form, `$a` and `$b` stand for operands of the result's type, `$t` for that type and `$i` for an `int`.
const INTEGER_FORMS: &[&str] = &[
    "($a + $b)",
    "($a - $b)",
    "($a * $b)",
    "($a & $b)",
    "($a | $b)",
    "($a ^ $b)",
    "(~$a)",
    "(-$a)",
    "($a << ($b & $t(15)))",
    "($a >> ($b & $t(15)))",
    "min($a, $b)",
    "max($a, $b)",
    "($a / (($b & $t(7)) + $t(1)))",
    "(($a & $t(32767)) % (($b & $t(7)) + $t(1)))",
];
const FLOAT_FORMS: &[&str] = &["$a + $b", "$a - $b", "$a * $b", "-($a)", "abs($a)", "min($a, $b)", "floor($a * 0.5)"];
const SCALAR_FLOAT_FORMS: &[&str] = &["relaxed_float($a, $b)", "precise_float($a, $b)"];
/// Each reads a resource, or computes at another precision, and is converted to the result's type.
const RESOURCE_FORMS: &[&str] = &[
    "uint(bytes[ME][$i & 3])",
    "int(shorts[ME][$i & 3])",
    "imageLoad(texels, int(ME) * 4 + ($i & 3)).x",
    "imageAtomicAdd(texels, int(ME) * 4 + ($i & 3), uint($a))",
    "texelFetch(palette, $i & 63).x",
    "atomicExchange(own[ME], uint($a))",
    "atomicCompSwap(own[ME], uint($a) & 15u, uint($b))",
    "ROW($i).values[ME]",
    "table[SPECIAL]",
    "(relaxed_int($i & 63) << 20)",
];
const SUBGROUP_FORMS: &[&str] = &[
    "subgroupAdd(uint($a))",
    "subgroupMax($i)",
    "subgroupExclusiveAdd(1u)",
    "subgroupBallot(true).x",
    "subgroupBroadcastFirst($i)",
    "uint(subgroupElect())",
    "uint(subgroupAny($i > 3))",
];

impl Generator {
    pub(super) fn constant(&mut self, ty: &Type) -> String {
        match *ty {
            BOOL => self.random.bool().to_string(),
            FLOAT => format!("float({})", self.random.i32(-2..=4)),
            Type::Numeric { components: 1, .. } => format!("{ty}({})", self.pick(NUMBERS)),
            _ => format!("{ty}({})", Vec::from_iter(ty.parts().iter().map(|part| self.constant(part))).join(", ")),
        }
    }

    /// Something in scope, or a part of it, that has the `wanted` type if one is given.
    pub(super) fn place(&mut self, wanted: Option<&Type>, depth: u32, is_target: bool) -> Option<Place> {
        let roots: Vec<Place> = self.scope.iter().filter(|root| root.is_writable || !is_target).cloned().collect();
        for _ in 0..12 {
            let first = if self.chance(60) { roots.len().saturating_sub(6) } else { 0 };
            let mut place = self.pick(&roots[first..]);
            while !place.ty.parts().is_empty() && wanted.map_or_else(|| self.chance(60), |wanted| place.ty != *wanted) {
                let is_vector = matches!(place.ty, Type::Numeric { .. });
                place = self.step_into(place, depth);
                // A swizzle ends a place.
                if is_vector {
                    break;
                }
            }
            if wanted.is_none_or(|wanted| place.ty == *wanted) {
                return Some(place);
            }
        }
        None
    }

    fn step_into(&mut self, place: Place, depth: u32) -> Place {
        let parts = place.ty.parts();
        let index = self.random.usize(..parts.len());
        let (step, ty) = match place.ty {
            Type::Struct { .. } => (place.ty.selector(index), parts[index].clone()),
            _ if depth > 0 && self.chance(35) => {
                (format!("[uint({}) % {}u]", self.value(&INT, depth - 1), parts.len()), parts[index].clone())
            }
            Type::Numeric { scalar, components } => {
                let mut letters: Vec<char> = "xyzw".chars().take(components).collect();
                self.random.shuffle(&mut letters);
                letters.truncate(if self.random.bool() { 1 } else { index + 1 });
                (format!(".{}", String::from_iter(&letters)), Type::of(scalar, letters.len()))
            }
            _ => (place.ty.selector(index), parts[index].clone()),
        };
        Place { text: place.text + &step, ty, is_writable: place.is_writable }
    }

    pub(super) fn call(&mut self, function: &Function, depth: u32) -> Option<String> {
        if function.uses_subgroup && self.is_in_switch {
            return None;
        }
        self.calls_left = self.calls_left.checked_sub(1)?;
        self.uses_subgroup |= function.uses_subgroup;
        let mut arguments = Vec::new();
        for parameter in &function.parameters {
            arguments.push(match parameter.is_inout {
                true => self.place(Some(&parameter.ty), depth, true)?.text,
                false => self.value(&parameter.ty, depth),
            });
        }
        Some(format!("{}({})", function.name, arguments.join(", ")))
    }

    pub(super) fn value(&mut self, ty: &Type, depth: u32) -> String {
        if depth == 0 || self.chance(25) {
            return self.leaf(ty, depth);
        }
        let depth = depth - 1;
        let callees: Vec<Function> = self.functions.iter().filter(|function| function.result == *ty).cloned().collect();
        if !callees.is_empty() && self.chance(25) {
            let callee = self.pick(&callees);
            if let Some(call) = self.call(&callee, depth) {
                return call;
            }
        }
        // Before SPIR-V 1.4, glslang's choice between arrays is invalid.
        if !matches!(ty, Type::Array { .. }) && self.chance(12) {
            return format!("({} ? {} : {})", self.value(&BOOL, depth), self.value(ty, depth), self.value(ty, depth));
        }
        let Type::Numeric { scalar, components } = *ty else { return self.construct(ty, depth) };
        match scalar {
            _ if components > 1 && self.chance(30) => self.construct(ty, depth),
            _ if components > 1 && self.chance(20) => {
                let length = self.random.usize(2..=4);
                let letters: String = (0..components).map(|_| self.pick(&['x', 'y', 'z', 'w'][..length])).collect();
                format!("({}).{letters}", self.value(&Type::of(scalar, length), depth))
            }
            Scalar::Bool => self.condition(components, depth),
            Scalar::Float => self.float(components, depth),
            _ => self.integer(ty, components, depth),
        }
    }

    fn leaf(&mut self, ty: &Type, depth: u32) -> String {
        if self.chance(80)
            && let Some(place) = self.place(Some(ty), depth, false)
        {
            return place.text;
        }
        if *ty == INT && self.chance(50) {
            format!("inputs[{} + ME]", self.random.u32(..60))
        } else {
            self.constant(ty)
        }
    }

    fn construct(&mut self, ty: &Type, depth: u32) -> String {
        format!("{ty}({})", Vec::from_iter(ty.parts().iter().map(|part| self.value(part, depth))).join(", "))
    }

    /// One of the `forms`, with its operands filled in.
    pub(super) fn fill(&mut self, forms: &[&str], ty: &Type, depth: u32) -> String {
        let allowed = Vec::from_iter(forms.iter().copied().filter(|form| self.allows(form)));
        let mut pieces = self.pick(&allowed).split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_at(1);
            text += &match name {
                "t" => ty.to_string(),
                "i" => self.value(&INT, depth),
                "c" => self.value(&BOOL, depth),
                "b" if self.chance(35) => self.constant(ty),
                _ => self.value(ty, depth),
            };
            text += rest;
        }
        text
    }

    fn condition(&mut self, components: usize, depth: u32) -> String {
        let scalar = Some(self.any_scalar()).filter(|&scalar| scalar != Scalar::Bool).unwrap_or(Scalar::Int);
        let compared = Type::of(scalar, components);
        if components > 1 {
            let forms = ["lessThan($a, $b)", "equal($a, $b)", "notEqual($a, $b)", "greaterThanEqual($a, $b)"];
            return self.fill(&forms, &compared, depth);
        }
        let (operands, operators) = match self.random.u32(..4) {
            0 => (compared, COMPARISONS),
            1 => (INT, COMPARISONS),
            2 => (BOOL, &["&&", "||", "^^"][..]),
            _ => (self.any_type(), &["==", "!="][..]),
        };
        let negation = if self.chance(30) { "!" } else { "" };
        let operator = self.pick(operators);
        format!("{negation}({} {operator} {})", self.value(&operands, depth), self.value(&operands, depth))
    }

    fn float(&mut self, components: usize, depth: u32) -> String {
        let ty = Type::of(Scalar::Float, components);
        if self.chance(25) {
            return format!("{ty}({} & 15)", self.value(&Type::of(Scalar::Int, components), depth));
        }
        let unbounded = if components > 1 && self.chance(40) {
            let matrix = self.types[0].clone();
            let vector = Type::of(Scalar::Float, matrix.parts().len());
            format!("({} * {}).{}", self.value(&matrix, depth), self.value(&vector, depth), &"xyyx"[..components])
        } else if components == 1 && self.chance(30) {
            self.fill(SCALAR_FLOAT_FORMS, &ty, depth)
        } else {
            self.fill(FLOAT_FORMS, &ty, depth)
        };
        format!("clamp({unbounded}, -64.0, 64.0)")
    }

    fn integer(&mut self, ty: &Type, components: usize, depth: u32) -> String {
        if self.chance(15) {
            let source = self.any_scalar();
            let value = self.value(&Type::of(source, components), depth);
            // A negative float has no unsigned value.
            let is_float = source == Scalar::Float;
            return if is_float {
                format!("{ty}({}({value}))", Type::of(Scalar::Int, components))
            } else {
                format!("{ty}({value})")
            };
        }
        if self.chance(20) {
            return format!("{ty}({})", self.fill(RESOURCE_FORMS, &UINT, depth));
        }
        if self.features == Features::All && !self.is_in_switch && self.chance(15) {
            self.uses_subgroup = true;
            return format!("{ty}({})", self.fill(SUBGROUP_FORMS, &UINT, depth));
        }
        self.fill(INTEGER_FORMS, ty, depth)
    }
}
