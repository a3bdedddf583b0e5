//! What tells an id from all others wherever it stands: its name, its entry point, or its slot.

use spirv_kit_ir::grammar::Decoration;
use spirv_kit_ir::{Id, view};

use crate::fingerprint::{Side, Sort, hash_words, mix};

/// Ids, each with a hash of what identifies it.
pub(crate) type Keyed = Vec<(u64, Id)>;

/// The kinds of identity, the most telling first.
pub(crate) const IDENTITIES: [fn(&Side<'_>) -> Keyed; 4] = [entry_points, names, slots, origins];

fn hash_text(text: &[u8]) -> u64 {
    text.iter().fold(0, |hash, &byte| mix(hash, byte.into()))
}

fn entry_points(side: &Side<'_>) -> Keyed {
    let key = |entry: view::EntryPoint<'_>| mix(hash_text(entry.name), entry.execution_model.0.into());
    // After an unknown execution model the function's number is only a word, which another id may happen to have.
    let with_function = side.module.entry_points().filter(|entry| side.module.def(entry.entry_point).is_some());
    with_function.map(|entry| (key(entry), entry.entry_point)).collect()
}

fn names(side: &Side<'_>) -> Keyed {
    let named = side.insts.iter().filter_map(|inst| inst.view::<view::Name<'_>>()).filter(|it| !it.name.is_empty());
    named.map(|it| (mix(hash_text(it.name), Sort::of(side.module, it.target) as u64), it.target)).collect()
}

/// The decorations by which a host or another stage finds a variable or a constant.
fn slots(side: &Side<'_>) -> Keyed {
    use Decoration as D;
    let mut hashes = side.module.id_map::<Option<u64>>();
    let mut targets = Vec::new();
    for found in side.insts.iter().filter_map(|inst| inst.view::<view::Decorate<'_>>()) {
        if let D::BuiltIn | D::DescriptorSet | D::Binding | D::Location | D::Component | D::Index | D::SpecId =
            found.decoration
        {
            let hash = hashes[found.target].get_or_insert_with(|| {
                targets.push(found.target);
                // An input and an output may have one location.
                side.module.storage_class(side.module.type_of(found.target)).map_or(0, |class| class.0.into())
            });
            *hash = hash.wrapping_add(mix(hash_words(found.parameters), found.decoration.0.into()));
        }
    }
    targets.into_iter().filter_map(|target| Some((hashes[target]?, target))).collect()
}

/// All that a result is made from. This finds a type, a constant or a value that has moved.
fn origins(side: &Side<'_>) -> Keyed {
    let results = side.fingerprints().into_iter().zip(&side.insts);
    results.filter_map(|(fingerprint, inst)| Some((fingerprint.origin, inst.id().present()?))).collect()
}
