//! Writes the inputs out as one module, section by section.

use std::collections::BTreeMap;

use spirv_kit_ir::grammar::{Capability, Decoration, LinkageType, Op, Version};
use spirv_kit_ir::view::{self, AnyDecorate};
use spirv_kit_ir::{Header, Id, IdMap, InstRef, Module, Section, UnknownInsts};

use crate::numbers::Ids;
use crate::symbols::Symbols;
use crate::workgroups::Sizes;
use crate::{Error, Input, Options, Set};

/// Functions without a body must come before those with one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Half {
    Declarations,
    Definitions,
}

/// A part of the result. The parts are joined in this order.
type Place = (Section, Half);

/// The first word of an instruction.
fn first_word(op: Op, operand_count: usize) -> u32 {
    (operand_count as u32 + 1) << 16 | u32::from(op.0)
}

struct Writer<'w> {
    ids: &'w Ids,
    sizes: &'w Sizes,
    options: &'w Options,
    parts: BTreeMap<Place, Vec<u32>>,
    /// The instructions that must not be repeated, as they were written.
    seen: Set<Vec<u32>>,
    /// The declarations and forward pointers that have been written.
    is_declared: IdMap<bool>,
    is_announced: Set<Id>,
    keeps_linkage: bool,
}

pub(crate) fn write(
    inputs: &[Input<'_>],
    ids: &Ids,
    symbols: &Symbols<'_>,
    sizes: &Sizes,
    version: Version,
    options: &Options,
) -> Result<Module, Error> {
    let stays = |linkage| options.create_library || linkage == LinkageType::Import;
    // A module without an entry point is valid only as a library.
    let is_library = inputs.iter().all(|input| input.module.entry_points().next().is_none());
    let mut all_symbols = symbols.by_name.values().flatten();
    let has_symbols = all_symbols.any(|symbol| stays(symbol.linkage) && ids.is_leader(symbol.input, symbol.def.id()));
    let mut writer = Writer {
        ids,
        sizes,
        options,
        parts: BTreeMap::new(),
        seen: Set::default(),
        is_declared: IdMap::with_len(ids.count()),
        is_announced: Set::default(),
        keeps_linkage: is_library || has_symbols,
    };
    for (index, input) in inputs.iter().enumerate() {
        writer
            .input(index, input.module)
            .map_err(|id| Error::new("link-undefined", format!("{} uses {id} and does not define it", input.name)))?;
    }
    let body = writer.parts.into_values().collect::<Vec<_>>().concat();
    Ok(Module::from_body(Header { bound: ids.bound, ..Header::new(version) }, body, UnknownInsts::Keep)?)
}

/// What an `OpName` or an `OpMemberName` is about. Both have it in the same place.
fn named_id(inst: InstRef<'_>) -> Id {
    inst.id_at(view::Name::TARGET)
}

fn is_line(inst: InstRef<'_>) -> bool {
    matches!(inst.op(), Op::Line | Op::NoLine)
}

impl Writer<'_> {
    /// Fails with an id that has no definition.
    fn input(&mut self, input: usize, module: &Module) -> Result<(), Id> {
        // The lines before the first function are that function's.
        let lines = module.section(Section::Globals).rev().take_while(|&inst| is_line(inst)).last();
        let first_of_functions = lines.or(module.section(Section::Functions).next()).map(InstRef::handle);
        let mut insts = module.insts().peekable();
        let mut is_in_line = false;
        while let Some(section) =
            insts.peek().filter(|inst| Some(inst.handle()) != first_of_functions).and_then(|inst| inst.section())
        {
            let mut words = self.parts.remove(&(section, Half::Declarations)).unwrap_or_default();
            while let Some(inst) =
                insts.next_if(|inst| inst.section() == Some(section) && Some(inst.handle()) != first_of_functions)
            {
                is_in_line = inst.op() == Op::Line || is_in_line && inst.op() != Op::NoLine;
                self.global(input, inst, &mut words)?;
            }
            // The next input's declarations are not on this one's last line.
            if std::mem::take(&mut is_in_line) {
                words.push(first_word(Op::NoLine, 0));
            }
            self.parts.insert((section, Half::Declarations), words);
        }
        for (op, operands) in self.sizes.modes(input) {
            let modes = self.parts.entry((Section::ExecutionModes, Half::Declarations)).or_default();
            modes.push(first_word(*op, operands.len()));
            modes.extend_from_slice(operands);
        }
        // One function at a time, with the lines before it; or one instruction that stands outside any.
        while let Some(first) = insts.peek().copied() {
            let function = std::iter::successors(Some(first), |inst| inst.next())
                .find(|&inst| !is_line(inst))
                .and_then(InstRef::function);
            let section = first.section().filter(|&section| section > Section::Functions).unwrap_or(Section::Functions);
            let has_body = function.is_none_or(|function| module.entry_block(function).is_some());
            let place = (section, if has_body { Half::Definitions } else { Half::Declarations });
            let is_kept = function.is_none_or(|function| self.ids.is_leader(input, module.function_def(function).id()));
            let words = self.parts.entry(place).or_default();
            for inst in insts.by_ref() {
                if is_kept {
                    copy(self.ids, input, inst, words)?;
                }
                if inst.op() == Op::FunctionEnd || function.is_none() && !is_line(inst) {
                    break;
                }
            }
        }
        Ok(())
    }

    fn global(&mut self, input: usize, inst: InstRef<'_>, words: &mut Vec<u32>) -> Result<(), Id> {
        if !self.is_wanted(input, inst) {
            return Ok(());
        }
        let start = words.len();
        copy(self.ids, input, inst, words)?;
        let is_continued = || inst.next().is_some_and(|next| next.op() == Op::SourceContinued);
        let may_repeat = match inst.section() {
            Some(Section::Globals | Section::Annotations | Section::EntryPoints) => true,
            Some(Section::Names) => inst.module().def(named_id(inst)).is_some_and(|target| target.block().is_some()),
            _ => inst.id() != Id::NONE || inst.op() == Op::SourceContinued || is_continued(),
        };
        if !may_repeat && !self.seen.insert(words[start..].to_vec()) {
            words.truncate(start);
        }
        Ok(())
    }

    fn is_wanted(&mut self, input: usize, inst: InstRef<'_>) -> bool {
        let ids = self.ids;
        let module = inst.module();
        match inst.op() {
            _ if self.sizes.replaces(input, inst) => false,
            Op::Capability => {
                let view::Capability { capability, .. } = inst.fields();
                self.keeps_linkage || !matches!(capability, Capability::Linkage | Capability::WeakLinkageAMD)
            }
            // Vulkan refuses a module that declares an extension that it does not have.
            Op::Extension => {
                let view::Extension { name, .. } = inst.fields();
                self.keeps_linkage || !matches!(name, b"SPV_AMD_weak_linkage" | b"SPV_KHR_linkonce_odr")
            }
            Op::TypeForwardPointer => {
                let pointer = ids.of(input, inst.fields::<view::TypeForwardPointer>().pointer_type);
                !self.is_declared[pointer] && self.is_announced.insert(pointer)
            }
            // A merged type keeps every name that it had. A replaced symbol has its definition's.
            Op::Name | Op::MemberName => {
                let target = named_id(inst);
                ids.is_leader(input, target) || module.op_of(target).is_type() || module.op_of(target).is_constant()
            }
            _ if let Some(found) = inst.view::<AnyDecorate<'_>>() => {
                let is_export = found.decoration == Decoration::LinkageAttributes
                    && found.parameters.last() != Some(&LinkageType::Import.0);
                ids.is_leader(input, found.target) && (self.options.create_library || !is_export)
            }
            // Whichever of equal types or constants comes first is written, so that it precedes all their uses.
            op if op.is_type() || op.is_constant() => {
                inst.id() == Id::NONE || !std::mem::replace(&mut self.is_declared[ids.of(input, inst.id())], true)
            }
            _ => inst.id() == Id::NONE || ids.is_leader(input, inst.id()),
        }
    }
}

/// Appends `inst` with the ids of the result. Fails with an id that has no definition.
#[inline]
fn copy(ids: &Ids, input: usize, inst: InstRef<'_>, words: &mut Vec<u32>) -> Result<(), Id> {
    let start = words.len();
    words.extend_from_slice(inst.words());
    for (word, _) in words[start..].iter_mut().zip(inst.word_kinds()).filter(|(_, kind)| kind.is_id()) {
        *word = ids.of(input, Id(*word)).present().ok_or(Id(*word))?.0;
    }
    // A conversion between two types that have become one must not remain.
    if let Some(view::CopyLogical { operand, .. }) = inst.view()
        && ids.of(input, inst.ty()) == ids.of(input, inst.module().type_of(operand))
    {
        words[start] = words[start] & !0xFFFF | u32::from(Op::CopyObject.0);
    }
    Ok(())
}
