//! The rules of `BuiltIn` variables.

use crate::prelude::*;

rules! {}

pub(crate) fn check(_cx: &Context) {}
