//! Matches two stages member by member. Vulkan lets a member of a block feed a variable, or a member of another block.

use hashbrown::{HashMap, HashSet};
use spirv_kit_grammar::{Decoration, StorageClass};
use spirv_kit_ir::{Id, Type};

use super::varyings::{self, INTERPOLATION, Varying};
use super::{Stage, shapes};

/// A variable that is no structure, or a member of one that is.
#[derive(Clone, Copy)]
struct Value {
    varying: Varying,
    /// The structure, and the index in it.
    member: Option<(Id, u32)>,
}

/// Makes each input agree with the value that it reads. `None` if one that is read has no match.
pub(super) fn connect(producer: &mut Stage, consumer: &mut Stage) -> Option<()> {
    let outputs = values(producer, StorageClass::Output)?.into_iter().map(|value| (value.varying.place(), value));
    let outputs: HashMap<_, _> = outputs.collect();
    let used: HashSet<Id> = consumer.editor.used_variables(consumer.function).into_iter().collect();
    let mut pairs = Vec::new();
    for mut input in values(consumer, StorageClass::Input)? {
        if !used.contains(&input.varying.variable) {
            continue;
        }
        let output = *outputs.get(&input.varying.place())?;
        if input.member.is_none() {
            varyings::widen(consumer, &mut input.varying, producer, output.varying);
        }
        shapes::corresponding_structs(&producer.editor, &consumer.editor, (output.varying.ty, input.varying.ty))?;
        pairs.push((output, input));
    }
    for (output, input) in pairs {
        for decoration in INTERPOLATION {
            output.set(producer, decoration, input.has(consumer, decoration));
        }
        input.set(consumer, Decoration::Invariant, output.has(producer, Decoration::Invariant));
    }
    Some(())
}

fn values(stage: &Stage, class: StorageClass) -> Option<Vec<Value>> {
    let editor = &stage.editor;
    let mut values = Vec::new();
    for whole in stage.varyings(class) {
        let Type::Struct { members } = editor.ty(whole.ty) else {
            values.push(Value { varying: whole, member: None });
            continue;
        };
        let mut next_location = whole.location;
        for (&ty, index) in members.iter().zip(0..) {
            let stated =
                |decoration| editor.member_decoration(whole.ty, index, decoration)?.parameters.first().copied();
            let mut varying = whole;
            varying.ty = ty;
            varying.location = stated(Decoration::Location).unwrap_or(next_location);
            varying.component = stated(Decoration::Component).unwrap_or(0);
            next_location = varying.location.checked_add(shapes::locations(editor, ty)?)?;
            values.push(Value { varying, member: Some((whole.ty, index)) });
        }
    }
    Some(values)
}

impl Value {
    /// A member also has the decorations of its variable.
    fn has(self, stage: &Stage, decoration: Decoration) -> bool {
        let on_member = |(structure, index)| varyings::has(&stage.editor, structure, Some(index), decoration);
        varyings::has(&stage.editor, self.varying.variable, None, decoration) || self.member.is_some_and(on_member)
    }

    fn set(self, stage: &mut Stage, decoration: Decoration, is_wanted: bool) {
        let editor = &mut stage.editor;
        varyings::set(editor, self.varying.variable, None, decoration, is_wanted && self.member.is_none());
        if let Some((structure, index)) = self.member {
            varyings::set(editor, structure, Some(index), decoration, is_wanted);
        }
    }
}
