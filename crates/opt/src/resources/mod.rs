//! Changes how a shader declares what the host binds.

mod members;

pub(crate) use self::members::remove_dead_members;
use crate::prelude::*;

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Resources",
    passes: &[PassInfo::new(
        "--eliminate-dead-members",
        "Remove unread struct members; the others keep their offsets",
        |cx| {
            remove_dead_members(cx);
            Ok(())
        },
    )],
};
