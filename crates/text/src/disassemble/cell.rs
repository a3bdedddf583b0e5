//! Short pieces of text that are spelled ahead of their uses, in cells of one size.
//!
//! A copy of fixed size is a few machine instructions, where one of any size is a call. So a cell is copied whole, and
//! the next piece overwrites what was too much.

use spirv_kit_grammar::{Op, OperandKind};
use spirv_kit_ir::Module;

use super::Names;

pub(super) const CELL_SIZE: usize = 32;
/// Where a cell has the length of its text, which is also the greatest length.
const LENGTH: usize = CELL_SIZE - 1;

#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct Cell(pub(super) [u8; CELL_SIZE]);

impl Cell {
    const EMPTY: Self = Self([0; _]);
    /// Stands for a text that is too long, or for a value without a name.
    const ABSENT: Self = Self([u8::MAX; _]);

    #[inline(always)]
    pub(super) const fn length(&self) -> usize {
        self.0[LENGTH] as usize
    }

    #[inline(always)]
    pub(super) const fn is_present(&self) -> bool {
        self.length() <= LENGTH
    }

    const fn followed_by(mut self, text: &[u8]) -> Self {
        let length = self.length() + text.len();
        if length > LENGTH {
            return Self::ABSENT;
        }
        let start = self.length();
        self.0.split_at_mut(length).0.split_at_mut(start).1.copy_from_slice(text);
        self.0[LENGTH] = length as u8;
        self
    }
}

const SPACE: Cell = Cell::EMPTY.followed_by(b" ");

/// The names of the common opcodes.
pub(super) static OPCODES: [Cell; 256] = {
    let mut cells = [Cell::ABSENT; _];
    let mut opcode = 0;
    while opcode < cells.len() {
        if let Some(info) = Op(opcode as u16).info() {
            cells[opcode] = Cell::EMPTY.followed_by(info.name().as_bytes());
        }
        opcode += 1;
    }
    cells
};

static NUMBERS: [Cell; 65] = {
    let mut cells = [SPACE; _];
    let mut number = 0;
    while number < cells.len() {
        let tens = if number < 10 { SPACE } else { cells[number / 10] };
        cells[number] = tens.followed_by(&[b'0' + (number % 10) as u8]);
        number += 1;
    }
    cells
};

static DECORATIONS: [Cell; 36] = enumerants(OperandKind::Decoration);
static STORAGE_CLASSES: [Cell; 13] = enumerants(OperandKind::StorageClass);
static CAPABILITIES: [Cell; 2] = enumerants(OperandKind::Capability);
static FUNCTION_CONTROLS: [Cell; 1] = enumerants(OperandKind::FunctionControl);
static SELECTION_CONTROLS: [Cell; 1] = enumerants(OperandKind::SelectionControl);

/// The names of the first values of a kind.
const fn enumerants<const COUNT: usize>(kind: OperandKind) -> [Cell; COUNT] {
    let mut cells = [Cell::ABSENT; COUNT];
    let mut enumerants = kind.enumerants();
    while let [enumerant, later @ ..] = enumerants
        && (enumerant.value() as usize) < COUNT
    {
        cells[enumerant.value() as usize] = SPACE.followed_by(enumerant.name().as_bytes());
        enumerants = later;
    }
    cells
}

/// For each kind of operand, the cells of its most common words. Each starts with a space.
pub(super) fn by_kind(ids: &[Cell]) -> [&[Cell]; OperandKind::COUNT] {
    let mut tables = [&[][..]; _];
    for kind in OperandKind::all().take_while(|kind| kind.is_id()) {
        tables[kind.index()] = ids;
    }
    tables[OperandKind::LiteralInteger.index()] = &NUMBERS;
    tables[OperandKind::Decoration.index()] = &DECORATIONS;
    tables[OperandKind::StorageClass.index()] = &STORAGE_CLASSES;
    tables[OperandKind::Capability.index()] = &CAPABILITIES;
    tables[OperandKind::FunctionControl.index()] = &FUNCTION_CONTROLS;
    tables[OperandKind::SelectionControl.index()] = &SELECTION_CONTROLS;
    tables
}

/// A space and the name of each id below the bound, which the caller has checked against the size of the module.
pub(super) fn of_ids(module: &Module, names: &Names) -> Vec<Cell> {
    let count = module.header().bound as usize;
    let mut cells = Vec::with_capacity(count + 10);
    // A number is the number of its tens, and one more digit.
    for tens in 0..=count / 10 {
        let stem = if tens == 0 { const { SPACE.followed_by(b"%") } } else { cells[tens] };
        cells.extend_from_slice(&[stem; 10]);
        for (cell, digit) in cells[10 * tens..].iter_mut().zip(*b"0123456789") {
            cell.0[stem.length() % CELL_SIZE] = digit;
            cell.0[LENGTH] = stem.0[LENGTH] + 1;
        }
    }
    for (id, name) in names.friendly() {
        let Some(cell) = cells.get_mut(id.0 as usize) else { continue };
        match name.block() {
            Some(block) if name.length() < LENGTH => {
                cell.0[1..].copy_from_slice(&block[..LENGTH]);
                cell.0[LENGTH] = 1 + name.length() as u8;
            }
            _ => *cell = Cell::ABSENT,
        }
    }
    cells
}
