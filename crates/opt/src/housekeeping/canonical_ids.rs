//! Numbers each id by a hash of what it stands for, so that equal code in two modules has equal words.

use spirv_kit_grammar::OperandKind;
use spirv_kit_ir::DecodeError;

use crate::prelude::*;

/// Modules of usual sizes share one range of ids, which fits two bytes.
const LEAST_RANGE: usize = 1 << 15;

/// A step of a hash that is the same on every machine and in every release.
fn mix(hash: u32, word: u32) -> u32 {
    (hash.rotate_left(13) ^ word).wrapping_add(1).wrapping_mul(0x9E37_79B1)
}

pub(super) fn canonicalize(module: &Module) -> std::result::Result<Module, DecodeError> {
    // At most half of the range is taken, so a free number is never far.
    let range = (module.inst_count() * 2).next_power_of_two().max(LEAST_RANGE);
    let mut hashes = module.id_map::<u32>();
    // What has a name is known by that alone.
    for name in module.views::<view::Name>(Section::Names) {
        hashes[name.target] = name.name.iter().fold(0, |hash, &byte| mix(hash, byte.into()));
    }
    let mut numbers = module.id_map::<Id>();
    let mut is_taken = vec![false; range];
    let mut repeats = Map::<u32, u32>::default();
    // Equal hashes are told apart by how often they have come before, and then take the next free number.
    let mut place = |hash: u32| {
        let repeat = repeats.entry(hash).or_default();
        *repeat += 1;
        let start = (mix(mix(hash, *repeat), 0) >> 7) as usize;
        let free = (start..start + range).map(|slot| slot % range).find(|&slot| !is_taken[slot]).unwrap_or_default();
        is_taken[free] = true;
        Id(free as u32 + 1)
    };
    // A label or a local value is known by its own words and those of the declarations that it names, so that an
    // edit renumbers nothing that follows from it.
    for inst in module.insts().filter(|inst| inst.id() != Id::NONE) {
        let is_declaration = |id| module.def(id).is_some_and(|def| def.block().is_none());
        let words = inst.words().iter().zip(inst.word_kinds()).map(|(&word, &kind)| match kind {
            OperandKind::IdResult => 0,
            _ if !kind.is_id() => word,
            _ if is_declaration(Id(word)) => hashes[Id(word)],
            _ => module.op_of(Id(word)).0.into(),
        });
        let hash = if hashes[inst.id()] == 0 { words.fold(0, mix) } else { hashes[inst.id()] };
        hashes[inst.id()] = hash;
        numbers[inst.id()] = place(hash);
    }
    // Ids that nothing defines go after the range.
    let mut unused = range as u32;
    module.map_ids(|id| {
        if numbers[id] == Id::NONE {
            unused += 1;
            numbers[id] = Id(unused);
        }
        numbers[id]
    })
}
