//! Why a run ends early.

use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_ir::InstRef;
use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::view::{self, shader_debug};

/// Why a run has no outcome. A `String` names the instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing to run.
    #[error("the module has no such entry point")]
    NoEntryPoint,
    /// The interpreter does not know an instruction, or not with these operands.
    #[error("the interpreter cannot run {0}")]
    Unsupported(String),
    /// The run took [`Options::step_limit`](crate::Options::step_limit) steps.
    #[error("the run does not end within {0} steps")]
    StepLimit(u64),
    /// Values and variables need over four million scalars, or a workgroup has over 4,096 invocations.
    #[error("the run needs more memory than the interpreter allows")]
    MemoryLimit,
    /// A write through an index that is undefined or out of bounds.
    #[error("{0} writes out of bounds, or at an undefined index")]
    OutOfBounds(String),
    /// An undefined value chooses a branch or a texel.
    #[error("{0} depends on an undefined value")]
    Undefined(String),
    /// Control came to an `OpUnreachable`.
    #[error("the run reaches OpUnreachable")]
    Unreachable,
}

impl Error {
    /// Whether the module is to blame, and not the interpreter.
    pub(crate) fn is_fault(&self) -> bool {
        matches!(self, Self::StepLimit(_) | Self::OutOfBounds(_) | Self::Undefined(_) | Self::Unreachable)
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::NoEntryPoint => "interp-entry-point",
            Error::Unsupported(_) => "interp-unsupported",
            Error::StepLimit(_) | Error::MemoryLimit => "interp-limit",
            Error::OutOfBounds(_) | Error::Undefined(_) | Error::Unreachable => "interp-undefined",
        };
        Self::error(code, error.to_string())
    }
}

impl Diagnose for Error {}

/// An [`Error`] that does not yet name its instruction, and so is cheap to pass up.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Halt {
    Unsupported,
    MemoryLimit,
    OutOfBounds,
    Undefined,
    Unreachable,
}

impl Halt {
    #[cold]
    pub(crate) fn at(self, inst: InstRef<'_>) -> Error {
        let name = describe(inst);
        match self {
            Self::Unsupported => Error::Unsupported(name),
            Self::MemoryLimit => Error::MemoryLimit,
            Self::OutOfBounds => Error::OutOfBounds(name),
            Self::Undefined => Error::Undefined(name),
            Self::Unreachable => Error::Unreachable,
        }
    }
}

/// Names an instruction, with its line in the shader's source if the module tells that.
pub(crate) fn describe(inst: InstRef<'_>) -> String {
    let extended = inst.ext_inst().and_then(|(set, number)| set.inst(number));
    let name = extended.map_or_else(|| inst.op().to_string(), |info| format!("OpExtInst {}", info.name()));
    let name = match (inst.id().present(), inst.block()) {
        (Some(id), _) => format!("{name} ({id})"),
        (None, Some(block)) => format!("{name} (in block {})", inst.module().label(block)),
        (None, None) => name,
    };
    match source_line(inst) {
        Some((file, line)) => format!("{name} at {}:{line}", file.replace(char::is_control, "\u{fffd}")),
        None => name,
    }
}

/// The file and line that the marker in force at an instruction names. A marker reaches to the end of its block.
fn source_line(inst: InstRef<'_>) -> Option<(String, u32)> {
    let module = inst.module();
    let block = inst.block()?;
    let mut earlier =
        std::iter::successors(inst.previous(), |inst| inst.previous()).take_while(|inst| inst.block() == Some(block));
    let marker = earlier.find(|inst| {
        matches!(inst.op(), Op::Line | Op::NoLine)
            || inst.is::<shader_debug::DebugLine>()
            || inst.is::<shader_debug::DebugNoLine>()
    })?;
    let (file, line) = match marker.view::<shader_debug::DebugLine>() {
        Some(marker) => {
            (module.def_as::<shader_debug::DebugSource>(marker.source)?.file, module.u32_value(marker.line_start)?)
        }
        None => marker.view::<view::Line>().map(|marker| (marker.file, marker.line))?,
    };
    Some((String::from_utf8_lossy(module.def_as::<view::String>(file)?.string).into_owned(), line))
}

/// Turns what only an invalid or unknown instruction lacks into a [`Halt`].
pub(crate) trait Supported<T> {
    fn supported(self) -> Result<T, Halt>;
}

impl<T> Supported<T> for Option<T> {
    #[inline]
    fn supported(self) -> Result<T, Halt> {
        self.ok_or(Halt::Unsupported)
    }
}
