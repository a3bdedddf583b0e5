//! What an entry point asks of the fixed stages around it. No run shows that, so it is compared as it is stated.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use spirv_kit_ir::grammar::{Decoration, ExecutionMode, ExecutionModel, StorageClass};
use spirv_kit_ir::view::EntryPoint;
use spirv_kit_ir::{Id, Module, Section, view};

use crate::Doubt;

const INTERPOLATIONS: [Decoration; 4] =
    [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];

/// The decorations of a variable, or of the members of a structure.
#[derive(Default)]
struct Input {
    location: Option<u32>,
    component: u32,
    interpolation: BTreeSet<u32>,
}

pub(crate) struct Settings<'m> {
    module: &'m Module,
    /// By the function of the entry point.
    modes: HashMap<Id, BTreeSet<(u32, &'m [u32])>>,
    inputs: HashMap<Id, Input>,
}

impl<'m> Settings<'m> {
    pub(crate) fn new(module: &'m Module) -> Self {
        let mut settings = Self { module, modes: HashMap::default(), inputs: HashMap::default() };
        // The runs compare the size of the workgroup, which has other spellings.
        let modes = module.views::<view::ExecutionMode<'_>>(Section::ExecutionModes);
        for stated in modes.filter(|stated| stated.mode != ExecutionMode::LocalSize) {
            settings.modes.entry(stated.entry_point).or_default().insert((stated.mode.0, stated.parameters));
        }
        for decorate in module.views::<view::Decorate<'_>>(Section::Annotations) {
            settings.note(decorate.target, decorate.decoration, decorate.parameters);
        }
        let of_members = module.views::<view::MemberDecorate<'_>>(Section::Annotations);
        for decorate in of_members.filter(|decorate| INTERPOLATIONS.contains(&decorate.decoration)) {
            settings.note(decorate.structure_type, decorate.decoration, &[]);
        }
        settings
    }

    fn note(&mut self, target: Id, decoration: Decoration, parameters: &[u32]) {
        match (decoration, parameters) {
            (Decoration::Location, &[location]) => self.inputs.entry(target).or_default().location = Some(location),
            (Decoration::Component, &[component]) => self.inputs.entry(target).or_default().component = component,
            _ if INTERPOLATIONS.contains(&decoration) => {
                self.inputs.entry(target).or_default().interpolation.insert(decoration.0);
            }
            _ => {}
        }
    }

    /// How a fragment shader's inputs are interpolated, by their locations and components.
    fn interpolations(&self, entry: EntryPoint<'_>) -> BTreeMap<(u32, u32), BTreeSet<u32>> {
        let of_variable = |&variable: &Id| {
            let pointer = self.module.type_of(variable);
            let is_input = self.module.storage_class(pointer) == Some(StorageClass::Input);
            let own = self.inputs.get(&variable).filter(|_| is_input)?;
            let members = self.module.pointee(pointer).and_then(|held| self.inputs.get(&held));
            let all = own.interpolation.iter().chain(members.iter().flat_map(|members| &members.interpolation));
            Some(((own.location?, own.component), all.copied().collect()))
        };
        let is_interpolated = entry.execution_model == ExecutionModel::Fragment;
        entry.interface.iter().filter(|_| is_interpolated).filter_map(of_variable).collect()
    }
}

/// The first setting in which an entry point differs from its namesake.
pub(crate) fn change(settings: &[Settings<'_>; 2], entries: [EntryPoint<'_>; 2]) -> Option<Doubt> {
    let none = BTreeSet::new();
    let [before, after] = [0, 1].map(|side| settings[side].modes.get(&entries[side].entry_point).unwrap_or(&none));
    if let Some(&(mode, _)) = before.symmetric_difference(after).next() {
        return Some(Doubt::OtherMode(ExecutionMode(mode)));
    }
    let [before, after] = [0, 1].map(|side| settings[side].interpolations(entries[side]));
    let changed = before.iter().find(|&(place, original)| after.get(place).is_some_and(|found| found != original));
    changed.map(|(&(location, _), _)| Doubt::OtherInterpolation { location })
}
