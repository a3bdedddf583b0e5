//! How problems reach the caller: as a diagnostic, or through a consumer.

use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::io::Write;

use spirv_kit::diagnostic::{Location, Severity, printable};
use spirv_kit::{Diagnostic, binary};

use super::Status;
use crate::boundary::{Owning, Text, c_string};

/// `spv_position_t`
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) column: usize,
    pub(super) index: usize,
}

/// `spv_diagnostic_t`
#[repr(C)]
pub(super) struct DiagnosticFields {
    position: Position,
    error: *const c_char,
    is_text_source: bool,
}

pub(super) type CDiagnostic = Owning<DiagnosticFields, CString>;

pub(super) struct Message {
    pub(super) severity: Severity,
    pub(super) position: Position,
    pub(super) text: String,
}

impl From<Diagnostic> for Message {
    /// The text has the instruction at fault on a line of its own.
    fn from(problem: Diagnostic) -> Self {
        let vuid = problem.vuid.as_ref().map(|vuid| format!("[{vuid}] ")).unwrap_or_default();
        let blamed = problem.places.first().and_then(|place| match &place.location {
            Location::Instruction { text, .. } => Some(text.trim()),
            _ => None,
        });
        let details = blamed.into_iter().chain(problem.help.as_deref()).map(|line| format!("\n  {}", printable(line)));
        let text = [vuid, printable(&problem.message).into_owned()].into_iter().chain(details).collect();
        Self {
            severity: problem.severity,
            position: Position { index: problem.instruction().unwrap_or(0), ..Position::default() },
            text,
        }
    }
}

/// Why a call fails.
pub(super) struct Failure {
    pub(super) status: Status,
    pub(super) messages: Vec<Message>,
}

impl Failure {
    pub(super) fn new(status: Status, problems: impl IntoIterator<Item = impl Into<Diagnostic>>) -> Self {
        Self { status, messages: problems.into_iter().map(|problem| problem.into().into()).collect() }
    }

    pub(super) fn saying(status: Status, text: impl Into<String>) -> Self {
        Self::new(status, [Diagnostic::error("c-interface", text)])
    }

    pub(super) fn null(what: &str) -> Self {
        Self::saying(Status::POINTER, format!("the pointer for {what} is null"))
    }

    pub(super) fn no_module() -> Self {
        Self::saying(Status::BINARY, "the pointer to the module is null")
    }

    pub(super) fn panic() -> Self {
        Self::saying(Status::INTERNAL, "spirv-kit has met a fault of its own")
    }

    /// All its messages, at the position of the first.
    pub(super) fn to_diagnostic(&self) -> Option<Box<CDiagnostic>> {
        let text = Vec::from_iter(self.messages.iter().map(|message| message.text.as_str())).join("\n");
        Some(diagnostic(
            self.messages.first()?.position,
            text.into(),
            matches!(self.status, Status::TEXT | Status::LOOKUP),
        ))
    }
}

impl From<binary::Error> for Failure {
    fn from(error: binary::Error) -> Self {
        Self::new(super::statuses::of_unreadable(&error), [error])
    }
}

pub(super) type PlainConsumer = extern "C" fn(c_uint, *const c_char, &Position, *const c_char);
pub(super) type UserConsumer = extern "C" fn(*mut c_void, c_uint, *const c_char, &Position, *const c_char);

#[derive(Clone, Copy, Default)]
pub(super) enum Consumer {
    #[default]
    None,
    Plain(PlainConsumer),
    WithUser(UserConsumer, *mut c_void),
}

impl Consumer {
    pub(super) fn with_user(function: Option<UserConsumer>, user: *mut c_void) -> Self {
        function.map_or(Self::None, |function| Self::WithUser(function, user))
    }

    pub(super) fn send(self, message: &Message) {
        let (level, text) =
            (if message.severity == Severity::Warning { 3 } else { 2 }, c_string(message.text.as_str()));
        match self {
            Self::None => {}
            Self::Plain(function) => function(level, c"input".as_ptr(), &message.position, text.as_ptr()),
            Self::WithUser(function, user) => {
                function(user, level, c"input".as_ptr(), &message.position, text.as_ptr())
            }
        }
    }

    pub(super) fn report(self, outcome: Result<(), Failure>) -> Status {
        let Err(failure) = outcome else { return Status::SUCCESS };
        failure.messages.iter().for_each(|message| self.send(message));
        failure.status
    }
}

fn diagnostic(position: Position, text: Vec<u8>, is_text_source: bool) -> Box<CDiagnostic> {
    Owning::new(c_string(text), |text| DiagnosticFields { position, error: text.as_ptr(), is_text_source })
}

#[unsafe(no_mangle)]
extern "C" fn spvDiagnosticCreate(position: Option<&Position>, message: Text) -> Option<Box<CDiagnostic>> {
    Some(diagnostic(*position?, message.bytes()?.to_vec(), false))
}

#[unsafe(no_mangle)]
extern "C" fn spvDiagnosticDestroy(_: Option<Box<CDiagnostic>>) {}

#[unsafe(no_mangle)]
extern "C" fn spvDiagnosticPrint(diagnostic: Option<&DiagnosticFields>) -> Status {
    let Some(&DiagnosticFields { position, error, is_text_source }) =
        diagnostic.filter(|fields| !fields.error.is_null())
    else {
        return Status::DIAGNOSTIC;
    };
    let place = match (is_text_source, position.index) {
        (true, _) => format!("{}: {}: ", position.line.wrapping_add(1), position.column.wrapping_add(1)),
        (false, 0) => String::new(),
        (false, index) => format!("{index}: "),
    };
    // SAFETY: a diagnostic's message is a C string, and this one is not null.
    let text = unsafe { CStr::from_ptr(error) };
    // If standard error is gone, nobody is left to tell.
    let _ = std::io::stderr().write_all(&[b"error: ", place.as_bytes(), text.to_bytes(), b"\n"].concat());
    Status::SUCCESS
}
