//! Opcodes, and what the grammar says of an instruction.

use std::fmt;

use crate::generated::{CORE_INST_COUNT, INSTS, OPERANDS, REQUIREMENTS};
use crate::span::Span;
use crate::{OpClass, OperandInfo, OperandKind, PaddedName, Requirements, lookup};

/// The opcode of a core instruction. Its constants drop the `Op` prefix: `Op::FAdd`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(pub u16);

const OPCODE_LIMIT: usize = INSTS[CORE_INST_COUNT - 1].opcode as usize + 1;

static POSITIONS: [u16; OPCODE_LIMIT] = {
    let mut positions = [CORE_INST_COUNT as u16; OPCODE_LIMIT];
    let mut position = 0;
    while position < CORE_INST_COUNT {
        positions[INSTS[position].opcode as usize] = position as u16;
        position += 1;
    }
    positions
};

impl Op {
    /// The row of this opcode in the tables of core instructions. Unknown opcodes share the row `CORE_INST_COUNT`.
    #[inline]
    pub(crate) const fn position(self) -> usize {
        if (self.0 as usize) < OPCODE_LIMIT { POSITIONS[self.0 as usize] as usize } else { CORE_INST_COUNT }
    }

    /// Every opcode of the grammar, in rising order.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        INSTS[..CORE_INST_COUNT].iter().map(|info| Self(info.opcode as u16))
    }

    /// The opcode with this full name or alias, such as `OpFAdd`.
    #[inline]
    pub fn from_name(name: &[u8]) -> Option<Self> {
        lookup::by_name(lookup::OP, name).map(Self)
    }

    /// [`from_name`](Self::from_name), which is faster where text follows the name.
    #[inline(always)]
    pub fn from_padded_name(name: PaddedName<'_>) -> Option<Self> {
        lookup::by_padded_name(lookup::OP, name).map(Self)
    }

    /// What the grammar says of this opcode, if it knows it.
    #[inline]
    pub const fn info(self) -> Option<&'static InstInfo> {
        if self.position() < CORE_INST_COUNT { Some(&INSTS[self.position()]) } else { None }
    }

    /// The section of the specification that prints it.
    #[inline]
    pub const fn class(self) -> OpClass {
        if let Some(info) = self.info() { info.class } else { OpClass::Unknown }
    }

    #[inline]
    const fn role(self) -> Role {
        if let Some(info) = self.info() { info.role } else { Role::Other }
    }

    /// Whether it ends a block by going to another.
    #[inline]
    pub const fn is_branch(self) -> bool {
        matches!(self, Self::Branch | Self::BranchConditional | Self::Switch)
    }

    /// Whether it ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.is_branch()
            || matches!(
                self,
                Self::Return
                    | Self::ReturnValue
                    | Self::Kill
                    | Self::Unreachable
                    | Self::TerminateInvocation
                    | Self::IgnoreIntersectionKHR
                    | Self::TerminateRayKHR
                    | Self::EmitMeshTasksEXT
                    | Self::AbortKHR
            )
    }

    /// Whether its result is a type. `OpTypeForwardPointer` and `OpTypeStructContinuedINTEL` have no result.
    #[inline]
    pub const fn is_type(self) -> bool {
        matches!(self.role(), Role::Type)
    }

    /// Whether its result is a constant or a specialization constant. `OpUndef` is neither.
    #[inline]
    pub const fn is_constant(self) -> bool {
        matches!(self.role(), Role::Constant | Role::SpecConstant)
    }

    /// Whether its result is a specialization constant.
    #[inline]
    pub fn is_spec_constant(self) -> bool {
        self.role() == Role::SpecConstant
    }

    /// Whether `OpSpecConstantOp` can name it.
    #[rustfmt::skip]
    pub fn is_spec_constant_operation(self) -> bool {
        matches!(
            self,
            Op::SConvert | Op::UConvert | Op::FConvert | Op::QuantizeToF16 | Op::Bitcast
            | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertFToU | Op::ConvertUToF
            | Op::ConvertPtrToU | Op::ConvertUToPtr | Op::GenericCastToPtr | Op::PtrCastToGeneric
            | Op::SNegate | Op::Not | Op::IAdd | Op::ISub | Op::IMul
            | Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod
            | Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::ShiftLeftLogical
            | Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd
            | Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod
            | Op::VectorShuffle | Op::CompositeExtract | Op::CompositeInsert
            | Op::LogicalOr | Op::LogicalAnd | Op::LogicalNot | Op::LogicalEqual | Op::LogicalNotEqual | Op::Select
            | Op::IEqual | Op::INotEqual | Op::ULessThan | Op::SLessThan | Op::UGreaterThan | Op::SGreaterThan
            | Op::ULessThanEqual | Op::SLessThanEqual | Op::UGreaterThanEqual | Op::SGreaterThanEqual
            | Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain
            | Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR
            | Op::CooperativeMatrixLengthNV | Op::CooperativeMatrixLengthKHR
        )
    }

    /// Whether it applies decorations, or declares a group of them.
    #[inline]
    pub const fn is_annotation(self) -> bool {
        matches!(self.class(), OpClass::Annotation)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.info() {
            Some(info) => f.pad(info.name()),
            None => write!(f, "OpUnknown({})", self.0),
        }
    }
}

debug_as_display!(Op);

/// What an instruction's result declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    Type,
    Constant,
    SpecConstant,
    Other,
}

/// What the grammar says of a core or extended instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstInfo {
    pub(crate) opcode: u32,
    pub(crate) name: Span,
    pub(crate) operands: Span,
    pub(crate) requirements: u16,
    pub(crate) class: OpClass,
    pub(crate) role: Role,
}

impl InstInfo {
    /// Its name in assembly text: `OpFAdd`, `Sin`.
    #[inline]
    pub const fn name(&self) -> &'static str {
        self.name.text()
    }

    /// [`name`](Self::name), in the form that is fastest to copy.
    #[inline]
    pub const fn padded_name(&self) -> PaddedName<'static> {
        self.name.padded_text()
    }

    /// Its opcode, or its number within its extended set.
    #[inline]
    pub const fn opcode(&self) -> u32 {
        self.opcode
    }

    /// A core instruction's operands, result type and result included; or the operands that follow an extended
    /// instruction's number in `OpExtInst`.
    #[inline]
    pub const fn operands(&self) -> &'static [OperandInfo] {
        self.operands.of(&OPERANDS)
    }

    /// Whether [`operands`](Self::operands) starts with a result type.
    #[inline]
    pub const fn has_type(&self) -> bool {
        matches!(self.operands(), [OperandInfo { kind: OperandKind::IdResultType, .. }, ..])
    }

    /// Whether [`operands`](Self::operands) has a result id.
    #[inline]
    pub const fn has_result(&self) -> bool {
        let (operands, position) = (self.operands(), self.has_type() as usize);
        position < operands.len() && matches!(operands[position].kind, OperandKind::IdResult)
    }

    /// What a module needs in order to use it.
    #[inline]
    pub fn requirements(&self) -> &'static Requirements {
        &REQUIREMENTS[usize::from(self.requirements)]
    }
}
