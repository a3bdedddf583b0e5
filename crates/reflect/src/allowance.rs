//! Bounds what a module can make us list: each use of a type repeats its dimensions and its name.

use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Id, Module, Section, view};

use crate::{DataType, Element, Error, Length, Reflection};

/// The bytes of a name that count as one item.
const NAME_BYTES: usize = 32;

/// How many more dimensions, decorations from groups and pieces of names there may be.
pub(crate) struct Allowance {
    whole: usize,
    left: usize,
}

impl Allowance {
    pub(crate) fn of(module: &Module) -> Self {
        let whole = module.body().len().saturating_mul(4) + (1 << 20);
        Self { whole, left: whole }
    }

    pub(crate) fn spend(&mut self, items: usize) -> Result<(), Error> {
        self.left = self.left.checked_sub(items).ok_or(Error::TooLarge { limit: self.whole })?;
        Ok(())
    }
}

impl Reflection<'_> {
    pub(crate) fn spend_on_types(&self, allowance: &mut Allowance) -> Result<(), Error> {
        for inst in self.module.section(Section::Globals) {
            let used = match inst.op() {
                Op::TypeStruct => inst.fields::<view::TypeStruct>().member_types,
                Op::Variable => &[self.module.pointee(inst.ty()).unwrap_or_default()],
                Op::UntypedVariableKHR => &[inst.fields::<view::UntypedVariableKHR>().data_type.unwrap_or_default()],
                op if op.is_type() => &[inst.id()],
                _ => &[],
            };
            for ty in used.iter().map(|&id| self.data_type(id)) {
                allowance.spend(self.items(&ty))?;
                if let Element::Pointer { pointee: Some(pointee) } = ty.element {
                    allowance.spend(self.items(&self.data_type(pointee)))?;
                }
            }
        }
        Ok(())
    }

    fn items(&self, ty: &DataType) -> usize {
        let name = |id: Id| self.name(id).map_or(0, |name| name.len() / NAME_BYTES);
        let dimensions = ty.dimensions.iter().map(|dimension| match dimension.length {
            Length::Specialized { constant, .. } => 1 + name(constant),
            _ => 1,
        });
        name(ty.element_id) + dimensions.sum::<usize>()
    }
}
