//! Names and decorations, of ids and of members.

use std::ffi::{c_char, c_uint};

use spirv_kit::cross::front::compat::Subject;
use spirv_kit::grammar::Decoration;
use spirv_kit::ir::Id;

use super::compiler::{Compiler, ask, ask_text, run};
use super::{give, need};
use crate::boundary::{Out, Text};

/// Declares the same functions for ids and for members, whose `subject` is made of the parameters before it.
macro_rules! annotation_functions {
    (
        ($($parameter:ident),+) => $subject:expr,
        $get_name:ident, $set_name:ident, $has:ident, $get:ident, $get_string:ident, $set:ident, $set_string:ident, $unset:ident,
    ) => {
        #[unsafe(no_mangle)]
        extern "C" fn $get_name(compiler: Option<&mut Compiler>, $($parameter: u32),+) -> *const c_char {
            ask_text(compiler, |compiler| Ok(compiler.inner.name($subject).as_ptr()))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $set_name(compiler: Option<&mut Compiler>, $($parameter: u32),+, name: Text) {
            run(compiler, |compiler| Ok(compiler.inner.set_name($subject, need(name.bytes())?)?));
        }

        #[unsafe(no_mangle)]
        extern "C" fn $has(compiler: Option<&mut Compiler>, $($parameter: u32),+, which: u32) -> bool {
            ask(compiler, |compiler| Ok(compiler.inner.has_decoration($subject, Decoration(which))))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $get(compiler: Option<&mut Compiler>, $($parameter: u32),+, which: u32) -> c_uint {
            ask(compiler, |compiler| Ok(compiler.inner.decoration($subject, Decoration(which)).unwrap_or(0)))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $get_string(compiler: Option<&mut Compiler>, $($parameter: u32),+, which: u32) -> *const c_char {
            ask_text(compiler, |compiler| Ok(compiler.inner.decoration_string($subject, Decoration(which)).as_ptr()))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $set(compiler: Option<&mut Compiler>, $($parameter: u32),+, which: u32, value: c_uint) {
            run(compiler, |compiler| Ok(compiler.inner.set_decoration($subject, Decoration(which), value)?));
        }

        #[unsafe(no_mangle)]
        extern "C" fn $set_string(compiler: Option<&mut Compiler>, $($parameter: u32),+, which: u32, text: Text) {
            run(compiler, |compiler| {
                Ok(compiler.inner.set_decoration_string($subject, Decoration(which), need(text.bytes())?)?)
            });
        }

        #[unsafe(no_mangle)]
        extern "C" fn $unset(compiler: Option<&mut Compiler>, $($parameter: u32),+, which: u32) {
            run(compiler, |compiler| {
                compiler.inner.unset_decoration($subject, Decoration(which));
                Ok(())
            });
        }
    };
}

annotation_functions! {
    (id) => Subject::from(Id(id)),
    spvc_compiler_get_name,
    spvc_compiler_set_name,
    spvc_compiler_has_decoration,
    spvc_compiler_get_decoration,
    spvc_compiler_get_decoration_string,
    spvc_compiler_set_decoration,
    spvc_compiler_set_decoration_string,
    spvc_compiler_unset_decoration,
}

annotation_functions! {
    (id, member) => Subject::member(Id(id), member),
    spvc_compiler_get_member_name,
    spvc_compiler_set_member_name,
    spvc_compiler_has_member_decoration,
    spvc_compiler_get_member_decoration,
    spvc_compiler_get_member_decoration_string,
    spvc_compiler_set_member_decoration,
    spvc_compiler_set_member_decoration_string,
    spvc_compiler_unset_member_decoration,
}

#[unsafe(no_mangle)]
extern "C" fn spvc_compiler_get_binary_offset_for_decoration(
    compiler: Option<&mut Compiler>,
    id: u32,
    which: u32,
    out: Out<'_, c_uint>,
) -> bool {
    ask(compiler, |compiler| {
        let Some(offset) = compiler.inner.decoration_offset(Id(id), Decoration(which)) else { return Ok(false) };
        give(out, offset)?;
        Ok(true)
    })
}
