//! Writes the inputs out as one module, section by section.

use std::collections::BTreeMap;

use spirv_kit_ir::grammar::{Capability, Decoration, LinkageType, Op, Version};
use spirv_kit_ir::view::AnyDecorate;
use spirv_kit_ir::{Header, Id, IdMap, InstRef, Module, Section, UnknownInsts};

use crate::numbers::Ids;
use crate::symbols::Symbols;
use crate::workgroups::Sizes;
use crate::{Error, Input, Options, Set};

/// A section, and whether this is the part for functions with a body, which come after those without.
type Place = (Section, bool);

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
    let mut writer = Writer {
        ids,
        sizes,
        options,
        parts: BTreeMap::new(),
        seen: Set::default(),
        is_declared: IdMap::with_len(ids.count()),
        is_announced: Set::default(),
        // A module without an entry point is valid only as a library.
        keeps_linkage: inputs.iter().all(|input| input.module.entry_points().next().is_none())
            || symbols
                .by_name
                .values()
                .flatten()
                .any(|symbol| stays(symbol.linkage) && ids.is_leader(symbol.input, symbol.def.id())),
    };
    for (index, input) in inputs.iter().enumerate() {
        writer
            .input(index, input.module)
            .map_err(|id| Error::new("link-undefined", format!("{} uses {id} and does not define it", input.name)))?;
    }
    let body = writer.parts.into_values().collect::<Vec<_>>().concat();
    Ok(Module::from_body(Header { bound: ids.bound, ..Header::new(version) }, body, UnknownInsts::Keep)?)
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
            let mut words = self.parts.remove(&(section, false)).unwrap_or_default();
            while let Some(inst) =
                insts.next_if(|inst| inst.section() == Some(section) && Some(inst.handle()) != first_of_functions)
            {
                is_in_line = inst.op() == Op::Line || is_in_line && inst.op() != Op::NoLine;
                self.global(input, inst, &mut words)?;
            }
            // The next input's declarations are not on this one's last line.
            words.extend(std::mem::take(&mut is_in_line).then_some(1 << 16 | u32::from(Op::NoLine.0)));
            self.parts.insert((section, false), words);
        }
        for (op, operands) in self.sizes.modes(input) {
            let modes = self.parts.entry((Section::ExecutionModes, false)).or_default();
            modes.extend([(operands.len() as u32 + 1) << 16 | u32::from(op.0)].iter().chain(operands));
        }
        while let Some(first) = insts.peek().copied() {
            let function = std::iter::successors(Some(first), |inst| inst.next())
                .find(|&inst| !is_line(inst))
                .and_then(InstRef::function);
            let section = first.section().filter(|&section| section > Section::Functions).unwrap_or(Section::Functions);
            let place = (section, function.is_none_or(|function| module.entry_block(function).is_some()));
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
            Some(Section::Names) => inst.module().def(inst.id_at(0)).is_some_and(|target| target.block().is_some()),
            _ => inst.id() != Id::NONE || inst.op() == Op::SourceContinued || is_continued(),
        };
        if !may_repeat && !self.seen.insert(words[start..].to_vec()) {
            words.truncate(start);
        }
        Ok(())
    }

    fn is_wanted(&mut self, input: usize, inst: InstRef<'_>) -> bool {
        let (ids, module, first) = (self.ids, inst.module(), inst.id_at(0));
        match inst.op() {
            _ if self.sizes.replaces(input, inst) => false,
            Op::Capability => {
                self.keeps_linkage || !matches!(inst.enum_at(0), Capability::Linkage | Capability::WeakLinkageAMD)
            }
            // Vulkan refuses a module that declares an extension that it does not have.
            Op::Extension => {
                self.keeps_linkage || !matches!(inst.string_at(0), b"SPV_AMD_weak_linkage" | b"SPV_KHR_linkonce_odr")
            }
            Op::TypeForwardPointer => {
                !self.is_declared[ids.of(input, first)] && self.is_announced.insert(ids.of(input, first))
            }
            // A merged type keeps every name that it had. A replaced symbol has its definition's.
            Op::Name | Op::MemberName => {
                ids.is_leader(input, first) || module.op_of(first).is_type() || module.op_of(first).is_constant()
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

#[inline]
fn copy(ids: &Ids, input: usize, inst: InstRef<'_>, words: &mut Vec<u32>) -> Result<(), Id> {
    let start = words.len();
    words.extend_from_slice(inst.words());
    for (word, _) in words[start..].iter_mut().zip(inst.word_kinds()).filter(|(_, kind)| kind.is_id()) {
        *word = ids.of(input, Id(*word)).present().ok_or(Id(*word))?.0;
    }
    // A conversion between two types that have become one must not remain.
    if inst.op() == Op::CopyLogical && ids.of(input, inst.ty()) == ids.of(input, inst.module().type_of(inst.id_at(0))) {
        words[start] = words[start] & !0xFFFF | u32::from(Op::CopyObject.0);
    }
    Ok(())
}
