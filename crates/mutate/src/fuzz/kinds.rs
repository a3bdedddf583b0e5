//! Every kind of transformation.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::regions::OtherSide;
use super::{Site, flow, functions, regions, synonyms};
use crate::cfg_editing;

type Apply = fn(&mut Site<'_>) -> Option<()>;

/// Records store the names, and seeds rely on the order, so neither may change.
const KINDS: &[(&str, Apply)] = &[
    ("split-block", flow::split_block),
    ("merge-blocks", |site| cfg_editing::join_successor(site.editor, site.block)),
    ("permute-blocks", flow::permute_blocks),
    ("dead-block", flow::dead_block),
    ("dead-break", |site| flow::dead_jump(site, |around| Some(around.merge))),
    ("dead-continue", |site| flow::dead_jump(site, |around| around.continue_target)),
    ("dead-return", flow::dead_return),
    ("dead-store", flow::dead_store),
    ("swap-branch", flow::swap_branch),
    ("branch-to-switch", flow::branch_to_switch),
    ("select-to-branch", flow::select_to_branch),
    ("change-hint", flow::change_hint),
    ("wrap-in-selection", |site| regions::wrap_in_selection(site, OtherSide::Empty)),
    ("duplicate-region", |site| regions::wrap_in_selection(site, OtherSide::Copy)),
    ("wrap-in-loop", regions::wrap_in_loop),
    ("wrap-in-switch", regions::wrap_in_switch),
    ("copy-value", |site| site.replace_operand(synonyms::copy)),
    ("undo-arithmetic", |site| site.replace_operand(synonyms::undone)),
    ("cast-and-back", |site| site.replace_operand(synonyms::cast_and_back)),
    ("through-select", |site| site.replace_operand(synonyms::through_select)),
    ("through-phi", |site| site.replace_operand(synonyms::through_phi)),
    ("through-vector", |site| site.replace_operand(synonyms::through_vector)),
    ("through-struct", |site| site.replace_operand(synonyms::through_struct)),
    ("through-variable", |site| site.replace_operand(synonyms::through_variable)),
    ("through-array", |site| site.replace_operand(synonyms::through_array)),
    ("obscure-constant", |site| site.replace_operand(synonyms::obscured)),
    ("swap-operands", synonyms::swap_operands),
    ("split-lanes", synonyms::split_components),
    ("outline", functions::outline),
    ("inline", |site| cfg_editing::inline(site.editor, site.inst)),
    ("through-call", |site| site.replace_operand(functions::through_call)),
    ("add-parameter", |site| site.replace_operand(functions::as_parameter)),
    ("permute-parameters", functions::permute_parameters),
];

/// A kind of transformation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind(usize);

impl Kind {
    /// Every kind.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..KINDS.len()).map(Self)
    }

    /// Its name in a record.
    pub fn name(self) -> &'static str {
        KINDS[self.0].0
    }

    pub(super) fn apply(self, site: &mut Site<'_>) -> Option<()> {
        KINDS[self.0].1(site)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let unknown = || serde::de::Error::custom(format!("no transformation is called `{name}`"));
        Self::all().find(|kind| kind.name() == name).ok_or_else(unknown)
    }
}
