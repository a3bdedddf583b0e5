//! What a function reaches through its calls.

use hashbrown::HashSet;
use spirv_kit_grammar::{Op, StorageClass, Version};

use crate::{Id, Module};

impl Module {
    /// The global variables that a function uses, each once: itself, through the functions that it calls, or through
    /// the initializers and constants that hold their addresses. A variable to which an unknown instruction may refer
    /// counts as used.
    pub fn used_variables(&self, function: Id) -> Vec<Id> {
        let mut seen = HashSet::new();
        let mut pending = vec![function];
        let mut used = Vec::new();
        while let Some(user) = pending.pop() {
            // `user` is a function, or a declaration that may hold an address.
            let body = self.function_named(user).map(|function| self.function_insts(function));
            let declaration = self.def(user).filter(|_| body.is_none());
            let code = body.into_iter().flatten().chain(declaration).filter(|inst| !inst.is_debug_info());
            for id in code.flat_map(|inst| inst.id_operands().map(|(_, id)| id).chain(inst.possible_ids())) {
                match self.def(id).map(|def| (def.op(), def.block())) {
                    Some((Op::Function | Op::SpecConstantOp | Op::SpecConstantComposite, _)) if seen.insert(id) => {
                        pending.push(id);
                    }
                    Some((Op::Variable | Op::UntypedVariableKHR, None)) if seen.insert(id) => {
                        used.push(id);
                        pending.push(id);
                    }
                    _ => {}
                }
            }
        }
        used
    }

    /// Those of the [used variables](Self::used_variables) that an entry point with this function must list: before
    /// SPIR-V 1.4 its inputs and outputs, and from then on all.
    pub fn required_interface(&self, function: Id) -> Vec<Id> {
        let mut used = self.used_variables(function);
        if self.version() < Version::V1_4 {
            used.retain(|&id| {
                matches!(self.storage_class(self.type_of(id)), Some(StorageClass::Input | StorageClass::Output))
            });
        }
        used
    }
}
