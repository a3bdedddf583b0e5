//! The vocabulary of the generated tables: a short constructor for each type of row.

pub(crate) use crate::Quantifier::{Many, One, Optional};
pub(crate) use crate::ext_inst::SetInfo;
pub(crate) use crate::instruction::Role;
pub(crate) use crate::lookup::{EXTENSION, Name, OP, in_set};
pub(crate) use crate::operand::KindInfo;
pub(crate) use crate::span::Span;
pub(crate) use crate::{Capability, Category, Enumerant, Extension, InstInfo, OpClass, OperandInfo, Requirements};
use crate::{OperandKind, Quantifier, Version};

/// A start and a length.
type Run = (u32, u32);

pub(crate) const fn span((start, length): Run) -> Span {
    Span::new(start, length)
}

pub(crate) const fn op(opcode: u32, name: Run, operands: Run, needs: u16, class: OpClass, role: Role) -> InstInfo {
    InstInfo { opcode, name: span(name), operands: span(operands), requirements: needs, class, role }
}

pub(crate) const fn ext(opcode: u32, name: Run, operands: Run, needs: u16) -> InstInfo {
    op(opcode, name, operands, needs, OpClass::Unknown, Role::Other)
}

pub(crate) const fn set(import_name: Run, any_version: bool, insts: Run) -> SetInfo {
    SetInfo { import_name: span(import_name), any_version, insts: span(insts) }
}

pub(crate) const fn kind(name: Run, category: Category, enumerants: Run, [first, second]: [u8; 2]) -> KindInfo {
    let pair = [OperandKind(first), OperandKind(second)];
    KindInfo { name: span(name), category, enumerants: span(enumerants), pair }
}

pub(crate) const fn value(value: u32, name: Run, parameters: Run, needs: u16) -> Enumerant {
    Enumerant { value, name: span(name), parameters: span(parameters), requirements: needs }
}

pub(crate) const fn arg(kind: u8, quantifier: Quantifier, name: Run) -> OperandInfo {
    OperandInfo { kind: OperandKind(kind), quantifier, name: span(name) }
}

pub(crate) const fn needs(
    capabilities: Run,
    extensions: Run,
    first_version: Option<Version>,
    last_version: Option<Version>,
) -> Requirements {
    Requirements { capabilities: span(capabilities), extensions: span(extensions), first_version, last_version }
}

pub(crate) const fn version(major: u8, minor: u8) -> Option<Version> {
    Some(Version { major, minor })
}

pub(crate) const fn name(namespace: u16, text: Run, meaning: u16) -> Name {
    Name { namespace, text: span(text), meaning }
}
