//! Cleans control flow, and keeps it structured.

mod branches;
pub(crate) mod cases;
pub(crate) mod cfg_edit;
pub(crate) mod hints;
mod join;
pub(crate) mod passes;
mod prune;
pub(crate) mod repair;
pub(crate) mod returns;
mod select;

pub(crate) use self::branches::shorten_branches;
pub(crate) use self::join::join_blocks;
pub(crate) use self::prune::{case_for, prune, taken_target, target_for};
pub(crate) use self::select::{convert_ifs, select_condition};
