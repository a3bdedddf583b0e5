//! A compiler's other backend, and its options that have no number.

use spirv_kit_cross::OptionTable;

use super::options::default_target;
use super::{Backend, Compiler, bad_argument};
use crate::{Result, Target};

impl Compiler {
    /// A compiler for the same entry point, with the edits made so far and with default options.
    pub fn with_backend(&self, backend: Backend) -> Self {
        let mut target = default_target(backend);
        // These options are about ids and names of the edited module.
        let (old, new) = (self.driver.target().common(), target.common_mut());
        new.entry_point.clone_from(&old.entry_point);
        new.stage = old.stage;
        new.dummy_sampler = old.dummy_sampler;
        new.combined_image_samplers.clone_from(&old.combined_image_samplers);
        Self {
            driver: crate::Compiler { target, ..self.driver.clone() },
            edited_index: self.edited_index.clone(),
            entry_position: self.entry_position,
            ..Self::new(&self.parsed, backend)
        }
    }

    /// Sets an option as [`OptionTable::apply_field`] does. An [installed](Self::install_options) value overrides it.
    ///
    /// # Errors
    /// If the backend has no such option, or the operands do not fit it.
    pub fn set_option(&mut self, field: &str, operands: &[&str]) -> Result<()> {
        let target = self.target_mut()?;
        let is_own = match target {
            Target::Glsl(options) => options.apply_field(field, operands)?,
            Target::Hlsl(options) => options.apply_field(field, operands)?,
            Target::Msl(options) => options.apply_field(field, operands)?,
            Target::Wgsl(options) => options.apply_field(field, operands)?,
            _ => false,
        };
        if is_own || target.common_mut().apply_field(field, operands)? {
            return Ok(());
        }
        Err(bad_argument(format_args!("this backend has no option {field:?} that can be set from text")))
    }
}
