//! The shape that every error of spirv-kit has.

use crate::Diagnostic;

/// An error of any crate of spirv-kit. It is plain data, it displays as a message, and it converts into a
/// [`Diagnostic`].
///
/// ```
/// use spirv_kit_diagnostic::{Diagnose, Diagnostic};
///
/// fn report(error: impl Diagnose, file: &str) -> Vec<Diagnostic> {
///     error.into_diagnostics().into_iter().map(|problem| problem.with_file(file)).collect()
/// }
/// ```
pub trait Diagnose: std::error::Error + Into<Diagnostic> + Clone + Eq + Send + Sync + 'static {
    /// Each problem apart. There is at least one, and only validating and linking find more.
    fn into_diagnostics(self) -> Vec<Diagnostic> {
        vec![self.into()]
    }
}

impl Diagnose for Diagnostic {}

impl Diagnostic {
    /// Several problems as one: the first, with a note for each of the others. `None` if there are no problems.
    pub fn combine(problems: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut problems = problems.into_iter();
        let mut first = problems.next()?;
        first.notes.extend(problems.map(|other| format!("also: {}", other.title())));
        Some(first)
    }
}
