//! Random statements, and the control flow around them.

use super::generator::{Exit, Generator, Place, braced};
use super::types::{BOOL, INT, Scalar, Type, UINT};

/// Each writes a resource. `$a` stands for a `uint`, `$i` for an `int` and `$c` for a `bool`.
const WRITES: &[&str] = &[
    "bytes[ME][$i & 3] = uint8_t($a);",
    "shorts[ME][$i & 3] = int16_t($i);",
    "halves[ME][$i & 3] = float16_t(float($i & 255));",
    "halves[ME][$i & 3] = halves[ME][$i & 3];",
    "if ($c) shorts[ME][0] = shorts[ME][1]; else shorts[ME][0] = shorts[ME][2];",
    "imageStore(texels, int(ME) * 4 + ($i & 3), uvec4($a));",
    "imageAtomicMax(texels, 16, $a);",
    "atomicAdd(totals[0], $a);",
    "atomicXor(totals[1], $a);",
    "ROW($i).values[ME] = $i;",
    "{ Row row = LINKED; if ($c) row = ROW(1); row.values[ME] += $i; }",
    "{ int copy[4] = table; hash += uint(copy[$i & 3]); }",
];

impl Generator {
    pub(super) fn statement(&mut self, depth: u32, exits: &[Exit]) -> Vec<String> {
        // Only the kinds below 64 are simple statements.
        let kind = self.random.u32(..if depth > 0 { 100 } else { 64 });
        match kind {
            0..10 => {
                let ty = self.any_type();
                vec![self.declare(ty)]
            }
            10..32 => Vec::from_iter(self.assignment()),
            32..42 => vec![self.fill(WRITES, &UINT, 1)],
            42..48 if !self.functions.is_empty() => {
                let callee = self.pick(&self.functions.clone());
                Vec::from_iter(self.call(&callee, 1).map(|call| call + ";"))
            }
            42..56 if !exits.is_empty() => vec![format!("if ({}) {}", self.value(&BOOL, 2), self.leave(exits))],
            42..64 => {
                let recent = self.scope[self.scope.len().saturating_sub(8)..].to_vec();
                let place = self.pick(&recent);
                self.observe(&place)
            }
            64..78 => self.selection(depth - 1, exits),
            78..94 => self.repetition(depth - 1, exits),
            _ => self.switch(depth - 1, exits),
        }
    }

    pub(super) fn declare(&mut self, ty: Type) -> String {
        let value = self.value(&ty, 2);
        format!("{ty} {} = {value};", self.add_variable("v", ty.clone(), true))
    }

    fn assignment(&mut self) -> Option<String> {
        let place = self.place(None, 1, true)?;
        let operator = if place.ty.is_integer() { self.pick(&["=", "+=", "^="]) } else { "=" };
        Some(format!("{} {operator} {};", place.text, self.value(&place.ty, 2)))
    }

    /// Mixes some parts of a place into the invocation's result.
    pub(super) fn observe(&mut self, place: &Place) -> Vec<String> {
        let mut parts: Vec<(usize, Type)> = place.ty.parts().into_iter().enumerate().collect();
        if parts.is_empty() {
            let is_wide = matches!(place.ty, Type::Numeric { scalar: Scalar::Int64 | Scalar::Uint64, .. });
            let high = if is_wide { format!(" + uint({} >> 32)", place.text) } else { String::new() };
            return vec![format!("hash = hash * 31u + uint(int({})){high};", place.text)];
        }
        self.random.shuffle(&mut parts);
        let mut lines = Vec::new();
        for (index, ty) in parts.into_iter().take(2) {
            lines.extend(self.observe(&Place { text: place.text.clone() + &place.ty.selector(index), ty, ..*place }));
        }
        lines
    }

    pub(super) fn leave(&mut self, exits: &[Exit]) -> String {
        match self.pick(exits) {
            Exit::Break => "break;".to_owned(),
            Exit::Continue => "continue;".to_owned(),
            Exit::Return => format!("return {};", self.value(&self.result.clone(), 1)),
        }
    }

    fn block(&mut self, depth: u32, exits: &[Exit]) -> Vec<String> {
        let outer_scope = self.scope.len();
        let mut lines = Vec::new();
        for _ in 0..self.random.u32(1..=3) {
            lines.extend(self.statement(depth, exits));
        }
        if !exits.is_empty() && self.chance(20) {
            lines.push(self.leave(exits));
        }
        self.scope.truncate(outer_scope);
        braced(lines)
    }

    fn selection(&mut self, depth: u32, exits: &[Exit]) -> Vec<String> {
        let mut lines = vec![format!("if ({})", self.value(&BOOL, 2))];
        lines.extend(self.block(depth, exits));
        if self.random.bool() {
            lines.push("else".to_owned());
            lines.extend(self.block(depth, exits));
        }
        lines
    }

    fn repetition(&mut self, depth: u32, exits: &[Exit]) -> Vec<String> {
        let hint = self.pick(&["", "", "[[unroll]] ", "[[dont_unroll]] "]);
        let count = self.fill(&["0", "1", "2", "3", "4", "5", "SPECIAL", "($i & 3)", "int(ME)"], &INT, 1);
        let also = if self.chance(15) { format!(" && {}", self.value(&BOOL, 1)) } else { String::new() };
        let i = self.add_variable("i", INT, false);
        let body = self.block(depth, &[exits, &[Exit::Break, Exit::Continue]].concat());
        self.scope.pop();
        let (head, tail) = match self.random.u32(..4) {
            0 => (format!("{hint}for (int {i} = 0; {i} < {count}{also}; {i}++)"), String::new()),
            1 => (format!("{hint}for (int {i} = {count}; {i} >= 0{also}; {i} -= 2)"), String::new()),
            2 => (format!("int {i} = 0; {hint}do"), format!("while (++{i} < {count}{also});")),
            _ => (format!("int {i} = 0; {hint}while (true) {{ if ({i}++ >= {count}) break;"), "}".to_owned()),
        };
        [vec![head], body, vec![tail]].concat()
    }

    fn switch(&mut self, depth: u32, exits: &[Exit]) -> Vec<String> {
        let mut lines = vec![format!("switch ({} & 3) {{", self.value(&INT, 1))];
        let was_in_switch = std::mem::replace(&mut self.is_in_switch, true);
        let mut labels = ["case 0:", "case 1:", "case 2:", "case 3:", "default:"];
        self.random.shuffle(&mut labels);
        for label in labels.into_iter().take(self.random.usize(1..=4)) {
            lines.push(label.to_owned());
            lines.extend(self.block(depth, &[exits, &[Exit::Break]].concat()));
            if self.chance(60) {
                lines.push("break;".to_owned());
            }
        }
        self.is_in_switch = was_in_switch;
        lines.push("break; }".to_owned());
        lines
    }
}
