//! Names for OpenGL, which links the stages of a program by the names in their text.

use hashbrown::{HashMap, HashSet};
use spirv_kit_grammar::{Decoration, StorageClass};
use spirv_kit_ir::{Editor, Id, Section, view};

use super::varyings::Connection;
use super::{Stage, shapes};
use crate::{Error, Output, Result};

/// What a translation keeps of a name. Two names with the same letters and digits may end up as one.
fn essence(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect()
}

/// The names that are in use.
#[derive(Default)]
struct Taken(HashSet<String>);

impl Taken {
    /// `wish`, or if that is taken, `wish` with the first number that makes it new.
    fn claim(&mut self, wish: &str) -> String {
        // From the count on, so that many equal wishes do not try the same numbers again.
        let numbered = (self.0.len()..).map(|number| format!("{wish}_{number}"));
        let mut candidates = std::iter::once(wish.to_owned()).chain(numbered);
        candidates.find(|name| self.0.insert(essence(name))).unwrap_or_default()
    }
}

impl Stage {
    fn globals(&self) -> impl Iterator<Item = (Id, StorageClass)> {
        self.editor
            .views::<view::Variable>(Section::Globals)
            .map(|variable| (variable.inst.id(), variable.storage_class))
    }

    /// The struct that a variable holds, alone or in arrays.
    fn struct_of(&self, variable: Id) -> Option<Id> {
        let innermost = shapes::innermost(&self.editor, self.held_type(variable));
        self.editor.def_as::<view::TypeStruct>(innermost).map(|_| innermost)
    }
}

/// Gives the structs and blocks in each input's type the names of those in its output's, which OpenGL compares even
/// where it has locations. With `matches_by_name`, the variables get one name too.
pub(super) fn share_varying_names(
    producer: &mut Stage,
    consumer: &mut Stage,
    connections: &[Connection],
    matches_by_name: bool,
) {
    let connected_outputs: HashSet<Id> = connections.iter().map(|connection| connection.output.variable).collect();
    let connected_inputs: HashSet<Id> = connections.iter().map(|connection| connection.input.variable).collect();

    // An input without an output must not find one by its name.
    let mut of_outputs = Taken::default();
    let outputs = producer.varyings(StorageClass::Output);
    of_outputs
        .0
        .extend(outputs.iter().filter_map(|output| producer.name_of(output.variable)).map(|name| essence(&name)));
    for input in consumer.varyings(StorageClass::Input) {
        if matches_by_name && !connected_inputs.contains(&input.variable) {
            let wish = consumer.name_of(input.variable).unwrap_or_else(|| "unconnected".into());
            consumer.editor.set_name(input.variable, of_outputs.claim(&wish));
        }
    }

    // A shared name has to be free in both stages, or one of them would change it.
    let mut taken = Taken::default();
    for (stage, connected) in [(&*producer, &connected_outputs), (&*consumer, &connected_inputs)] {
        let others = stage.globals().map(|(variable, _)| variable).filter(|variable| !connected.contains(variable));
        taken.0.extend(others.filter_map(|variable| stage.name_of(variable)).map(|name| essence(&name)));
    }
    // The producer's inputs have been given their types' names by the stage before.
    let of_inputs =
        producer.varyings(StorageClass::Input).into_iter().filter_map(|input| producer.struct_of(input.variable));
    let mut named_structs: HashSet<Id> = of_inputs.collect();
    taken.0.extend(named_structs.iter().filter_map(|&held| producer.name_of(held)).map(|name| essence(&name)));
    for Connection { output, input, structs } in connections {
        let by_location = format!("location_{}_{}", output.location, output.component);
        if matches_by_name {
            let mut sides = [(&*producer, output.variable), (&*consumer, input.variable)];
            // A name that the caller gave comes first, and else the output's.
            sides.sort_by_key(|(stage, variable)| !stage.renamed.contains(variable));
            let wish = sides.iter().find_map(|(stage, variable)| stage.name_of(*variable));
            let name = taken.claim(wish.as_ref().unwrap_or(&by_location));
            producer.editor.set_name(output.variable, &name);
            consumer.editor.set_name(input.variable, &name);
        }
        for &(ours, theirs) in structs {
            let name = match producer.name_of(ours) {
                Some(name) if !named_structs.insert(ours) => name,
                wish => taken.claim(&wish.unwrap_or_else(|| format!("{by_location}_type"))),
            };
            named_structs.insert(ours);
            producer.editor.set_name(ours, &name);
            consumer.editor.set_name(theirs, &name);
            copy_member_names(&producer.editor, ours, &mut consumer.editor, theirs);
        }
    }
}

fn copy_member_names(from: &Editor, source: Id, to: &mut Editor, target: Id) {
    to.remove_annotations_if(target, |inst| inst.is::<view::MemberName>());
    for (member, name) in member_names(from, source) {
        to.set_member_name(target, member, name);
    }
}

fn member_names(editor: &Editor, structure: Id) -> Vec<(u32, Vec<u8>)> {
    let names = editor.annotations(structure).filter_map(|inst| inst.view::<view::MemberName>());
    let mut names: Vec<_> = names.map(|name| (name.member, name.name.to_vec())).collect();
    names.sort();
    names
}

/// Renames a uniform or a block where an earlier stage has declared another under its name.
pub(super) fn separate_uniforms(stages: &mut [Stage]) {
    // For each name, the stage and the variable that had it first.
    let mut owners = HashMap::<String, (usize, Id)>::new();
    let mut taken = Taken::default();
    for stage in &*stages {
        let names = stage.editor.views::<view::Name>(Section::Names);
        taken.0.extend(names.map(|name| essence(&String::from_utf8_lossy(name.name))));
    }
    let mut shared = Vec::new();
    for current in 0..stages.len() {
        let is_uniform = |class| {
            use StorageClass as Class;
            matches!(class, Class::Uniform | Class::UniformConstant | Class::PushConstant | Class::StorageBuffer)
        };
        let uniforms: Vec<Id> =
            stages[current].globals().filter(|&(_, class)| is_uniform(class)).map(|(variable, _)| variable).collect();
        for variable in uniforms {
            for named in [Some(variable), stages[current].struct_of(variable)].into_iter().flatten() {
                // What has no name is called after its id.
                let name = stages[current].name_of(named).unwrap_or_else(|| format!("_{}", named.0));
                let (first, theirs) = *owners.entry(essence(&name)).or_insert((current, variable));
                if first == current {
                    continue;
                }
                if is_same_uniform(&stages[first], theirs, &stages[current], variable) {
                    shared.push([(first, theirs), (current, variable)]);
                } else {
                    let suffix = spirv_kit_reflect::stage_name(stages[current].model).unwrap_or("stage");
                    let name = taken.claim(&format!("{name}_{suffix}"));
                    stages[current].editor.set_name(named, &name);
                    owners.insert(essence(&name), (current, variable));
                }
            }
        }
    }
    name_inner_structs(stages, &shared, &mut taken);
}

/// A variable or a type, after the position of its stage.
type InStage = (usize, Id);

/// OpenGL compares the names of the structs within a uniform that stages share. A module has one struct for each layout
/// of a source's struct, all of one name, and each stage would number them in its own order. So those get new names.
fn name_inner_structs(stages: &mut [Stage], shared: &[[InStage; 2]], taken: &mut Taken) {
    let mut repeated = HashSet::new();
    for stage in &*stages {
        let names = stage.editor.views::<view::Name>(Section::Names);
        let mut seen = HashSet::new();
        let names = names.map(|name| essence(&String::from_utf8_lossy(name.name)));
        repeated.extend(names.filter(|name| !seen.insert(name.clone())));
    }
    let mut new_names = HashMap::<InStage, String>::new();
    for &[(first, ours), (second, theirs)] in shared {
        let types = (stages[first].held_type(ours), stages[second].held_type(theirs));
        let structs = shapes::corresponding_structs(&stages[first].editor, &stages[second].editor, types);
        let block = stages[first].struct_of(ours);
        for (ours, theirs) in structs.into_iter().flatten().filter(|&(ours, _)| Some(ours) != block) {
            let name = stages[first].name_of(ours);
            if name.as_ref().is_none_or(|name| repeated.contains(&essence(name))) {
                let known = new_names.get(&(first, ours)).or(new_names.get(&(second, theirs))).cloned();
                let new_name = known.unwrap_or_else(|| taken.claim(name.as_deref().unwrap_or("Shared")));
                new_names.insert((first, ours), new_name.clone());
                new_names.insert((second, theirs), new_name);
            }
        }
    }
    // In a fixed order, since a struct without a name gets a new instruction.
    let mut new_names = Vec::from_iter(new_names);
    new_names.sort();
    for ((stage, structure), name) in new_names {
        stages[stage].editor.set_name(structure, &name);
    }
}

/// The names of a stage's images and samplers.
pub(super) fn of_handles(stage: &Stage) -> HashSet<String> {
    let handles = stage.globals().filter(|&(_, class)| class == StorageClass::UniformConstant);
    handles.map(|(id, _)| essence(&stage.name_of(id).unwrap_or_else(|| id.0.to_string()))).collect()
}

/// A combined sampler is called after its image and then its sampler, so `ab` with `c` has the name of `a` with `bc`.
/// Refuses two stages that mean different pairs by one name. Each stage comes with the result of [`of_handles`].
pub(super) fn check_combined<'s>(stages: impl Iterator<Item = (&'s Output, &'s HashSet<String>)>) -> Result<()> {
    // For each combined name, where the image's name may end in it, as the first stage that has it sees that.
    let mut images = HashMap::<&str, Vec<usize>>::new();
    for (output, handles) in stages {
        let Output::Glsl(glsl) = output else { continue };
        for slot in glsl.slots.iter().filter(|slot| slot.id.is_none()) {
            let Some(both) = slot.name.strip_prefix("SPIRV_Cross_Combined").map(essence) else { continue };
            let is_end_of_image = |&end: &usize| handles.contains(&both[..end]) && handles.contains(&both[end..]);
            let ends = Vec::from_iter((1..both.len()).filter(is_end_of_image));
            let earlier = images.entry(&slot.name).or_insert_with(|| ends.clone());
            if !ends.is_empty() && !earlier.is_empty() && !ends.iter().any(|end| earlier.contains(end)) {
                let name = &slot.name;
                return Err(Error::Mismatch(format!(
                    "two stages combine different images and samplers into '{name}'; rename one of them"
                )));
            }
        }
    }
    Ok(())
}

/// Whether two stages declare one resource alike, so that OpenGL takes the declarations for one.
fn is_same_uniform(first: &Stage, ours: Id, second: &Stage, theirs: Id) -> bool {
    let types = (first.held_type(ours), second.held_type(theirs));
    let Some(structs) = shapes::corresponding_structs(&first.editor, &second.editor, types) else { return false };
    let class = |stage: &Stage, variable| stage.editor.storage_class(stage.editor.type_of(variable));
    let is_declared_alike = |(a, b): shapes::Pair| {
        first.name_of(a) == second.name_of(b)
            && member_names(&first.editor, a) == member_names(&second.editor, b)
            && decorations(&first.editor, a) == decorations(&second.editor, b)
    };
    class(first, ours) == class(second, theirs)
        && decorations(&first.editor, ours) == decorations(&second.editor, theirs)
        && structs.into_iter().all(is_declared_alike)
}

fn decorations(editor: &Editor, id: Id) -> HashSet<(Option<u32>, Decoration, &[u32])> {
    editor.decorations(id).map(|found| (found.member, found.decoration, found.parameters)).collect()
}
