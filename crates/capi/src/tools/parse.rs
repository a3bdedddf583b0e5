//! `spvBinaryParse`: a callback for the header, and one for each instruction.

use std::ffi::{c_uint, c_void};

use spirv_kit::binary::{self, ByteOrder, Parser};
use spirv_kit::grammar::{ExtInstSet, FPEncoding, MAGIC, OperandKind};
use spirv_kit::ir::{Id, InstRef, Type, view};

use super::Status;
use super::context::{Context, DiagnosticOut, call};
use super::messages::Failure;
use super::operand_types::operand_type;
use crate::boundary::Array;

/// `spv_parsed_operand_t`
#[repr(C)]
struct ParsedOperand {
    offset: u16,
    word_count: u16,
    ty: c_uint,
    /// The kind of number, its width and its encoding.
    number: [c_uint; 3],
}

/// `spv_parsed_instruction_t`
#[repr(C)]
struct ParsedInstruction {
    words: *const u32,
    word_count: u16,
    opcode: u16,
    ext_inst_type: c_uint,
    type_id: u32,
    result_id: u32,
    operands: *const ParsedOperand,
    operand_count: u16,
}

type OnHeader = extern "C" fn(*mut c_void, c_uint, u32, u32, u32, u32, u32) -> Status;
type OnInstruction = extern "C" fn(*mut c_void, &ParsedInstruction) -> Status;

/// The values of `spv_ext_inst_type_t`, from 1. Any other set has the next.
#[rustfmt::skip]
const SETS: [ExtInstSet; 16] = {
    use ExtInstSet as Set;
    [
        Set::Glsl, Set::OpenCl, Set::AmdExplicitVertexParameter, Set::AmdTrinaryMinMax, Set::AmdGcnShader,
        Set::AmdShaderBallot, Set::DebugInfo, Set::OpenClDebugInfo, Set::ClspvReflection, Set::GraphDebugInfo,
        Set::ShaderDebugInfo, Set::VkspReflection, Set::Tosa, Set::MotionEngine, Set::ExperimentalMl, Set::DebugPrintf,
    ]
};

/// The values of `spv_fp_encoding_t`. A type that names no encoding has zero.
const ENCODINGS: [(FPEncoding, c_uint); 8] = [
    (FPEncoding::BFloat16KHR, 4),
    (FPEncoding::Float8E4M3EXT, 5),
    (FPEncoding::Float8E5M2EXT, 6),
    (FPEncoding::Float6E2M3EXT, 7),
    (FPEncoding::Float6E3M2EXT, 8),
    (FPEncoding::Float4E2M1EXT, 9),
    (FPEncoding::Float8UnsignedE8M0EXT, 10),
    (FPEncoding::MXInt8EXT, 11),
];

fn number(inst: InstRef<'_>, kind: OperandKind) -> [c_uint; 3] {
    let module = inst.module();
    let ty = match kind {
        OperandKind::LiteralInteger => Type::Int { width: 32, signed: false },
        OperandKind::LiteralFloat => return [3, 32, 0],
        OperandKind::LiteralContextDependentNumber => match inst.view::<view::Switch>() {
            Some(switch) => module.value_type(switch.selector),
            None => module.ty(inst.ty()),
        },
        _ => Type::None,
    };
    match ty {
        Type::Int { width, signed } => [1 + c_uint::from(signed), width, 0],
        Type::Float { width, encoding, .. } => {
            [3, width, ENCODINGS.iter().find(|(known, _)| Some(*known) == encoding).map_or(0, |&(_, value)| value)]
        }
        _ => [0; 3],
    }
}

fn describe(inst: InstRef<'_>, operands: &mut Vec<ParsedOperand>) -> ParsedInstruction {
    let results = [(inst.ty(), OperandKind::IdResultType), (inst.id(), OperandKind::IdResult)];
    let results = results.into_iter().filter(|&(id, _)| id != Id::NONE).map(|(_, kind)| (kind, 1));
    let mut offset = 1;
    operands.clear();
    for (kind, word_count) in
        results.chain(inst.typed_operands().map(|operand| (operand.kind, operand.words.len() as u16)))
    {
        operands.push(ParsedOperand { offset, word_count, ty: operand_type(kind), number: number(inst, kind) });
        offset += word_count;
    }
    let position = |set| SETS.iter().position(|&known| known == set).unwrap_or(SETS.len()) as c_uint;
    ParsedInstruction {
        words: inst.words().as_ptr(),
        word_count: offset,
        opcode: inst.op().0,
        ext_inst_type: inst.ext_inst().map_or(0, |(set, _)| position(set) + 1),
        type_id: inst.ty().0,
        result_id: inst.id().0,
        operands: operands.as_ptr(),
        operand_count: operands.len() as u16,
    }
}

/// A callback's own status ends the parse, and comes with no message.
fn obey(status: Status) -> Result<(), Failure> {
    if status == Status::SUCCESS { Ok(()) } else { Err(Failure { status, messages: Vec::new() }) }
}

#[unsafe(no_mangle)]
extern "C" fn spvBinaryParse(
    context: Option<&Context>,
    user: *mut c_void,
    words: Array<u32>,
    count: usize,
    on_header: Option<OnHeader>,
    on_instruction: Option<OnInstruction>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    call(context, diagnostic, |_| {
        // SAFETY: `count` is the module's own.
        let words = unsafe { words.items(count) }.ok_or_else(Failure::no_module)?;
        let parser = Parser::new(words)?;
        let (header, is_big) =
            (parser.header(), (parser.byte_order() == ByteOrder::Swapped) != cfg!(target_endian = "big"));
        on_header.map_or(Ok(()), |tell| {
            obey(tell(user, is_big.into(), MAGIC, header.version, header.generator, header.bound, header.schema))
        })?;
        // The instructions before a bad one are still told.
        let mut options = binary::ReadOptions::default();
        options.unknown_insts = binary::UnknownInsts::Refuse;
        let (module, outcome) = match binary::read_with(words, &options) {
            Ok(module) => (module, Ok(())),
            Err(binary::Error::Malformed(bad)) => {
                (binary::read(&words[..bad.word_offset])?, Err(binary::Error::Malformed(bad)))
            }
            Err(other) => return Err(other.into()),
        };
        let mut operands = Vec::new();
        on_instruction.map_or(Ok(()), |tell| {
            module.insts().try_for_each(|inst| obey(tell(user, &describe(inst, &mut operands))))
        })?;
        Ok(outcome?)
    })
}
