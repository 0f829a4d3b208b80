//! The parts of the OpenAPI description that routes share. Each handler's `#[utoipa::path]` has the rest.

mod bodies;
pub mod examples;
mod operations;
mod parameters;

pub use self::bodies::{DatasetForm, DatasetReportBody, InlineForm, ReportBody, RunBody};
pub use self::operations::{complete_document, iter_operations};
pub use self::parameters::{
    ConversionParameters, ExportParameters, FromParameter, IfNoneMatchParameter, InputParameters,
    NameParameter, PreconditionParameters, RunIdParameter, RunListParameters, RunReadParameters,
    ValidateParameters, get_parameter_description,
};
