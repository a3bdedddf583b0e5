//! Contexts and results: initializing and compiling.

use std::ffi::{CString, c_char, c_void};

use spirv_kit::cross::front::Compiler;

use super::options::{Language, Options};
use super::{Failure, Outcome, Status, fail, need};
use crate::boundary::{Array, c_string, guard, object};

#[derive(Default)]
pub(super) struct Context {
    compiler: Option<Compiler>,
    /// A line for each, and then a zero byte if there are any.
    messages: Vec<u8>,
}

/// Runs the work of a C function, and keeps what it has to say.
fn call(context: Option<&mut Context>, work: impl FnOnce(&mut Option<Compiler>) -> Outcome) -> Status {
    let Some(context) = context else { return Status::MissingContext };
    let outcome = guard(fail(Status::Internal, "spirv-kit has met a fault of its own"), || work(&mut context.compiler));
    let Err(Failure(status, message)) = outcome else { return Status::Success };
    context.messages.pop();
    context.messages.extend(c_string(message + "\n").as_bytes_with_nul());
    status
}

/// [`call`] for work that needs an initialized context.
pub(super) fn with_compiler(context: Option<&mut Context>, work: impl FnOnce(&mut Compiler) -> Outcome) -> Status {
    call(context, |compiler| {
        compiler.as_mut().map_or_else(|| fail(Status::Uninitialized, "the context has not been initialized"), work)
    })
}

object!(Context: shaderc_spvc_context_create, shaderc_spvc_context_destroy);

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_context_get_messages(context: Option<&Context>) -> *const c_char {
    context
        .filter(|context| !context.messages.is_empty())
        .map_or(c"".as_ptr(), |context| context.messages.as_ptr().cast())
}

/// There is no object of SPIRV-Cross to give.
#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_context_get_compiler(_: Option<&Context>) -> *mut c_void {
    std::ptr::null_mut()
}

/// There is one parser.
#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_context_set_use_spvc_parser(_: Option<&Context>, _: bool) {}

macro_rules! initializers {
    ($($name:ident: $language:ident,)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(context: Option<&mut Context>, words: Array<u32>, count: usize, options: Option<&Options>) -> Status {
            // SAFETY: `count` is the module's own.
            call(context, |compiler| initialize(compiler, unsafe { words.items(count) }, options, Language::$language))
        }
    )+};
}

initializers! {
    shaderc_spvc_initialize_for_glsl: Glsl,
    shaderc_spvc_initialize_for_hlsl: Hlsl,
    shaderc_spvc_initialize_for_msl: Msl,
    shaderc_spvc_initialize_for_vulkan: Vulkan,
}

/// The earlier module goes in any case, so that it cannot be compiled in place of one that failed.
fn initialize(
    compiler: &mut Option<Compiler>,
    words: Option<&[u32]>,
    options: Option<&Options>,
    language: Language,
) -> Outcome {
    *compiler = None;
    let Some(options) = options else { return fail(Status::Configuration, "the options are null") };
    let Some(words) = words else { return fail(Status::Validation, "the pointer to the module is null") };
    *compiler = Some(Compiler::from_words(words, options.target(language)?, &options.front()?)?);
    Ok(())
}

#[derive(Default)]
struct Compiled {
    text: CString,
    words: Vec<u32>,
}

object!(Compiled: shaderc_spvc_result_create, shaderc_spvc_result_destroy);

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_compile_shader(context: Option<&mut Context>, result: Option<&mut Compiled>) -> Status {
    call(context, |compiler| {
        let Some(compiler) = compiler else {
            return fail(Status::Configuration, "the context must be initialized before it compiles");
        };
        let (result, output) = (need(result)?, compiler.compile()?);
        *result = Compiled {
            text: c_string(output.text().unwrap_or_default()),
            words: output.words().unwrap_or_default().to_vec(),
        };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_result_get_string_output(result: Option<&Compiled>) -> *const c_char {
    result.map_or(c"", |result| &result.text).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_result_get_binary_output(result: Option<&Compiled>) -> *const u32 {
    result.filter(|result| !result.words.is_empty()).map_or(std::ptr::null(), |result| result.words.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn shaderc_spvc_result_get_binary_length(result: Option<&Compiled>) -> u32 {
    result.map_or(0, |result| result.words.len() as u32)
}
