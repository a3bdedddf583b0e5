//! SPIRV-Tools in process, through the C interface of its shared library (`libspirv.h`).

#![allow(unsafe_code, reason = "calls a C library; nothing here ships")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;

use crate::paths;

type Handle = *mut c_void;

/// `spv_binary_t` and `spv_text_t`.
#[repr(C)]
struct Buffer<T> {
    start: *const T,
    length: usize,
}

/// `spv_diagnostic_t`.
#[repr(C)]
struct RawDiagnostic {
    line: usize,
    column: usize,
    index: usize,
    message: *const c_char,
    is_text_source: bool,
}

/// `SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES`, the defaults of `spirv-dis`.
const DISASSEMBLER_DEFAULTS: u32 = 1 << 3 | 1 << 6;

/// The validator flags that the corpus uses, and the functions that set them.
const SWITCHES: &[(&str, &str)] = &[
    ("--scalar-block-layout", "spvValidatorOptionsSetScalarBlockLayout"),
    ("--skip-block-layout", "spvValidatorOptionsSetSkipBlockLayout"),
];

/// Declares the C functions, and looks each up once.
macro_rules! interface {
    ($($field:ident = $symbol:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        /// The loaded library.
        pub struct Reference {
            $($field: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            library: Library,
        }

        impl Reference {
            /// Loads the library that `cargo xtask setup` installs.
            pub fn load() -> Result<Self> {
                let path = paths::judges()?.join("lib").join(libloading::library_filename("SPIRV-Tools-opt"));
                // The optimizer's library links the main one, so it answers for the functions of both.
                // SAFETY: the signatures are those of libspirv.h, and `library` lives as long as the pointers.
                unsafe {
                    let library = Library::new(path).context("cannot load SPIRV-Tools: run `cargo xtask setup`")?;
                    Ok(Self { $($field: *library.get(stringify!($symbol).as_bytes())?,)* library })
                }
            }
        }
    };
}

interface! {
    parse_target_env = spvParseTargetEnv(*const c_char, *mut c_int) -> bool;
    create_context = spvContextCreate(c_int) -> Handle;
    destroy_context = spvContextDestroy(Handle);
    create_options = spvValidatorOptionsCreate() -> Handle;
    destroy_options = spvValidatorOptionsDestroy(Handle);
    validate = spvValidateWithOptions(Handle, Handle, *const Buffer<u32>, *mut *mut RawDiagnostic) -> c_int;
    disassemble = spvBinaryToText(Handle, *const u32, usize, u32, *mut *mut Buffer<u8>, *mut *mut RawDiagnostic) -> c_int;
    assemble = spvTextToBinary(Handle, *const u8, usize, *mut *mut Buffer<u32>, *mut *mut RawDiagnostic) -> c_int;
    create_optimizer = spvOptimizerCreate(c_int) -> Handle;
    destroy_optimizer = spvOptimizerDestroy(Handle);
    add_pass = spvOptimizerRegisterPassFromFlag(Handle, *const c_char) -> bool;
    create_optimizer_options = spvOptimizerOptionsCreate() -> Handle;
    destroy_optimizer_options = spvOptimizerOptionsDestroy(Handle);
    set_validation = spvOptimizerOptionsSetRunValidator(Handle, bool);
    optimize = spvOptimizerRun(Handle, *const u32, usize, *mut *mut Buffer<u32>, Handle) -> c_int;
    destroy_text = spvTextDestroy(*mut Buffer<u8>);
    destroy_binary = spvBinaryDestroy(*mut Buffer<u32>);
    destroy_diagnostic = spvDiagnosticDestroy(*mut RawDiagnostic);
}

/// The reference, set up for one target environment and one set of validator options. A refusal is its message.
pub struct Judge<'a> {
    reference: &'a Reference,
    env: c_int,
    context: Handle,
    options: Handle,
}

impl Reference {
    /// Sets the reference up as these `spirv-val` flags say.
    pub fn judge(&self, flags: &[String]) -> Result<Judge<'_>> {
        let named_env = flags.iter().skip_while(|flag| *flag != "--target-env").nth(1);
        let env_name = CString::new(named_env.map_or("spv1.6", String::as_str))?;
        let mut env = 0;
        // SAFETY: the name ends in a NUL, and each setter has the signature (options, bool).
        unsafe {
            ensure!((self.parse_target_env)(env_name.as_ptr(), &mut env), "unknown environment {env_name:?}");
            let judge =
                Judge { reference: self, env, context: (self.create_context)(env), options: (self.create_options)() };
            for flag in flags.iter().filter(|flag| *flag != "--target-env" && Some(*flag) != named_env) {
                let Some((_, setter)) = SWITCHES.iter().find(|(name, _)| name == flag) else {
                    bail!("{flag} has no row in the table of the reference's switches")
                };
                self.library.get::<unsafe extern "C" fn(Handle, bool)>(setter.as_bytes())?(judge.options, true);
            }
            Ok(judge)
        }
    }
}

impl Judge<'_> {
    /// What `spirv-val` does.
    pub fn validate(&self, words: &[u32]) -> Result<(), String> {
        let binary = Buffer { start: words.as_ptr(), length: words.len() };
        // SAFETY: the handles are live, and `binary` describes `words`.
        self.call(|diagnostic| unsafe { (self.reference.validate)(self.context, self.options, &binary, diagnostic) })
    }

    /// What `spirv-dis` does with no flags.
    pub fn disassemble(&self, words: &[u32]) -> Result<Vec<u8>, String> {
        let mut text = null_mut();
        // SAFETY: the pointer and length are those of `words`. On success `text` is a buffer for us to destroy.
        unsafe {
            let (start, length) = (words.as_ptr(), words.len());
            let disassemble = self.reference.disassemble;
            self.call(|problem| disassemble(self.context, start, length, DISASSEMBLER_DEFAULTS, &mut text, problem))?;
            Ok(take(text, self.reference.destroy_text))
        }
    }

    /// What `spirv-as` does.
    pub fn assemble(&self, text: &[u8]) -> Result<Vec<u32>, String> {
        let mut binary = null_mut();
        // SAFETY: the pointer and length are those of `text`. On success `binary` is a buffer for us to destroy.
        unsafe {
            let assemble = self.reference.assemble;
            self.call(|problem| assemble(self.context, text.as_ptr(), text.len(), &mut binary, problem))?;
            Ok(take(binary, self.reference.destroy_binary))
        }
    }

    /// What `spirv-opt --skip-validation` does with these flags of passes.
    pub fn optimize(&self, words: &[u32], flags: &[&CStr]) -> Result<Vec<u32>, String> {
        let (reference, mut binary) = (self.reference, null_mut());
        // SAFETY: each handle is destroyed once, after its last use. On success `binary` is a buffer for us to destroy.
        unsafe {
            let (optimizer, options) = ((reference.create_optimizer)(self.env), (reference.create_optimizer_options)());
            (reference.set_validation)(options, false);
            let has_run = flags.iter().all(|flag| (reference.add_pass)(optimizer, flag.as_ptr()))
                && (reference.optimize)(optimizer, words.as_ptr(), words.len(), &mut binary, options) == 0;
            (reference.destroy_optimizer_options)(options);
            (reference.destroy_optimizer)(optimizer);
            if has_run { Ok(take(binary, reference.destroy_binary)) } else { Err("the optimizer failed".to_owned()) }
        }
    }

    fn call(&self, function: impl FnOnce(*mut *mut RawDiagnostic) -> c_int) -> Result<(), String> {
        let mut diagnostic: *mut RawDiagnostic = null_mut();
        let status = function(&mut diagnostic);
        // SAFETY: the library leaves null or a diagnostic with a C string, and destroying null is allowed.
        unsafe {
            let message = diagnostic.as_ref().map(|raw| CStr::from_ptr(raw.message).to_string_lossy().into_owned());
            (self.reference.destroy_diagnostic)(diagnostic);
            if status == 0 { Ok(()) } else { Err(message.unwrap_or_else(|| format!("status {status}"))) }
        }
    }
}

/// Copies a buffer that the library made, and gives it back.
unsafe fn take<T: Clone>(buffer: *mut Buffer<T>, destroy: unsafe extern "C" fn(*mut Buffer<T>)) -> Vec<T> {
    // SAFETY: the caller passes a live buffer and its destructor.
    unsafe {
        let content = std::slice::from_raw_parts((*buffer).start, (*buffer).length).to_vec();
        destroy(buffer);
        content
    }
}

impl Drop for Judge<'_> {
    fn drop(&mut self) {
        // SAFETY: both handles were made for this judge alone.
        unsafe {
            (self.reference.destroy_options)(self.options);
            (self.reference.destroy_context)(self.context);
        }
    }
}
