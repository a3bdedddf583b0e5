//! The enums of a core grammar, apart from any language.

use std::collections::BTreeSet;

use crate::{Category, Entries, Grammar};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Value,
    /// The positions of a set's bits.
    Shift,
    /// The same bits as masks.
    Mask,
}

impl Form {
    pub(super) fn suffix(self) -> &'static str {
        match self {
            Self::Value => "",
            Self::Shift => "Shift",
            Self::Mask => "Mask",
        }
    }
}

pub(super) struct Enum<'g> {
    /// Without the suffix of its form.
    pub(super) kind: &'g str,
    pub(super) form: Form,
    pub(super) entries: &'g Entries,
}

impl<'g> Enum<'g> {
    pub(super) fn all(grammar: &'g Grammar) -> impl Iterator<Item = Self> {
        let kinds = grammar.operand_kinds.values().flat_map(|kind| {
            let forms: &[Form] = match kind.category {
                Category::ValueEnum => &[Form::Value],
                Category::BitEnum => &[Form::Shift, Form::Mask],
                _ => &[],
            };
            forms.iter().map(|&form| Self { kind: &kind.name, form, entries: &kind.enumerants })
        });
        kinds.chain([Self { kind: "Op", form: Form::Value, entries: &grammar.instructions }])
    }

    pub(super) fn name(&self) -> String {
        format!("{}{}", self.kind, self.form.suffix())
    }

    /// Every value with every name that it has, in order. A set of bits has only its single bits.
    pub(super) fn members(&self) -> BTreeSet<(u32, &'g str)> {
        let entries = self.entries.iter().filter(|entry| self.form == Form::Value || entry.value.is_power_of_two());
        let value = |value: u32| if self.form == Form::Shift { value.trailing_zeros() } else { value };
        entries.flat_map(|entry| entry.names().map(move |name| (value(entry.value), name))).collect()
    }
}
