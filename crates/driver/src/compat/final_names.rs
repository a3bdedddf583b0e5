//! What the last translation calls things. Clients look for these names where they found the module's.

use std::ffi::{CStr, CString};

use hashbrown::HashMap;
use spirv_kit_cross::FinalName;
use spirv_kit_ir::Id;

use super::Compiler;
use crate::Output;

#[derive(Clone, Debug, Default)]
pub(super) struct FinalNames {
    /// Of global variables, constants and functions.
    own: HashMap<Id, CString>,
    /// Of the block that a variable holds.
    blocks: HashMap<Id, CString>,
}

impl FinalNames {
    fn new(output: &Output) -> Self {
        let listed: &[FinalName] = match output {
            Output::Glsl(translation) => &translation.names,
            Output::Hlsl(translation) => &translation.names,
            Output::Msl(translation) => &translation.names,
            Output::Wgsl(translation) => &translation.names,
            Output::Binary(_) => &[],
        };
        let entry = |id: Id, name: &str| Some((id, CString::new(name).ok()?));
        Self {
            own: listed.iter().filter_map(|named| entry(named.id, &named.name)).collect(),
            blocks: listed.iter().filter_map(|named| entry(named.id, named.type_name.as_ref()?)).collect(),
        }
    }

    pub(super) fn own(&self, id: Id) -> Option<&CStr> {
        self.own.get(&id).map(CString::as_c_str)
    }

    pub(super) fn block(&self, variable: Id) -> Option<&CStr> {
        self.blocks.get(&variable).map(CString::as_c_str)
    }
}

impl Compiler {
    #[inline]
    pub(super) fn final_names(&self) -> Option<&FinalNames> {
        let output = self.output.as_ref()?;
        Some(self.final_names.get_or_init(|| FinalNames::new(output)))
    }

    /// Lets a name that the caller gives show at once. It may be that of any variable's block.
    pub(super) fn forget_final_name(&mut self, id: Id) {
        self.final_names();
        if let Some(names) = self.final_names.get_mut() {
            self.former_names.extend(names.own.remove(&id));
            self.former_names.extend(std::mem::take(&mut names.blocks).into_values());
        }
    }

    /// Drops the last translation, and all answers that come from it.
    pub(super) fn forget_output(&mut self) {
        self.output = None;
        if let Some(names) = self.final_names.take() {
            self.former_names.extend(names.own.into_values().chain(names.blocks.into_values()));
        }
    }
}
