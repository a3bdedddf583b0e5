//! What every crate promises of its public types. A broken promise fails to compile.

#![cfg(all(feature = "opt", feature = "link", feature = "reflect", feature = "val", feature = "interp"))]

use std::fmt::Debug;

use spirv_kit::{Diagnostic, Module, binary, grammar, interp, ir, link, opt, reflect, text, val};

const fn is_shared<T: Clone + Debug + Send + Sync + 'static>() {}

const fn is_error<T: std::error::Error + Clone + Eq + Send + Sync + 'static>() {}

const fn is_options<T: Default + Clone + Debug + Eq + std::hash::Hash + Send + Sync + 'static>() {}

const _: () = {
    is_shared::<Module>();
    is_shared::<ir::Editor>();
    is_shared::<ir::Builder>();
    is_shared::<ir::ControlFlow>();
    is_shared::<opt::Pipeline>();
    is_shared::<opt::Specializer>();
    is_shared::<reflect::Reflection<'static>>();
    is_shared::<interp::Outcome>();

    is_error::<Diagnostic>();
    is_error::<grammar::UnknownTargetEnv>();
    is_error::<ir::DecodeError>();
    is_error::<ir::EditError>();
    is_error::<binary::Error>();
    is_error::<text::AssembleError>();
    is_error::<text::HexDumpError>();
    is_error::<val::Error>();
    is_error::<interp::Error>();
    is_error::<opt::Error>();
    is_error::<link::Error>();
    is_error::<reflect::Error>();

    is_options::<binary::ReadOptions>();
    is_options::<text::AssembleOptions>();
    is_options::<text::DisassembleOptions>();
    is_options::<val::Options>();
    is_options::<interp::Options>();
    is_options::<opt::Options>();
    is_options::<link::Options>();
};
