//! Converts the engine's errors to the exceptions of `rowgate.errors`.

use std::fmt::Display;

use pyo3::prelude::*;
use rowgate_core::error::{Error, ErrorCode, TypedError};
use rowgate_core::message::Message;

#[derive(Debug)]
struct PackageError {
    code: ErrorCode,
    message: String,
}

impl TypedError for PackageError {
    fn get_code(&self) -> ErrorCode {
        self.code
    }

    fn to_message(&self) -> Message {
        self.message.as_str().into()
    }
}

pub fn create_error(code: ErrorCode, message: impl Display) -> Error {
    PackageError { code, message: message.to_string() }.into()
}

pub fn create_internal_error(cause: impl Display) -> Error {
    create_error(ErrorCode::Internal, cause)
}

/// Returns the exception whose class corresponds to the code of `error`.
pub fn to_exception(error: Error) -> PyErr {
    let faults = error.get_schema_errors().iter().map(|fault| (fault.path.clone(), fault.message.clone()));
    let arguments = (error.get_code().to_string(), error.to_string(), Vec::from_iter(faults));
    Python::attach(|py| {
        match py.import("rowgate.errors").and_then(|module| module.call_method1("create_error", arguments)) {
            Ok(exception) => PyErr::from_value(exception),
            Err(import_error) => import_error,
        }
    })
}
