//! The functions of `shaderc/spvc.h`.

mod context;
mod edit;
mod options;
mod reflection;

/// `shaderc_spvc_status`
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Success,
    Compilation,
    Internal,
    Validation,
    Transformation,
    Configuration,
    Uninitialized,
    MissingContext,
    InvalidOut,
}

/// A status, and the message to add to the context's.
struct Failure(Status, String);

type Outcome<T = ()> = Result<T, Failure>;

fn fail<T>(status: Status, message: impl Into<String>) -> Outcome<T> {
    Err(Failure(status, message.into()))
}

fn need<T>(pointer: Option<T>) -> Outcome<T> {
    pointer.map_or_else(|| fail(Status::InvalidOut, "a pointer that the call needs is null"), Ok)
}

/// What the value of a C enum stands for.
fn meaning<T: Copy>(meanings: &[T], value: std::ffi::c_uint, name: &str) -> Outcome<T> {
    meanings
        .get(value as usize)
        .map_or_else(|| fail(Status::Internal, format!("no {name} has the value {value}")), |&found| Ok(found))
}

impl From<spirv_kit::cross::front::Error> for Failure {
    fn from(error: spirv_kit::cross::front::Error) -> Self {
        use spirv_kit::cross::front::Error;
        let status = match error {
            Error::Unreadable(_) | Error::Invalid { .. } | Error::InvalidAfterTransform { .. } => Status::Validation,
            Error::NoTransform { .. } | Error::Pass(_) => Status::Transformation,
            Error::WrongTarget(_) => Status::Configuration,
            _ => Status::Compilation,
        };
        Self(status, error.to_string())
    }
}
