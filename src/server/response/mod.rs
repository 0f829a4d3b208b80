//! Builds responses: reports, errors and streamed bodies.

mod body;
mod openlineage;
mod problem;
mod report;

pub use self::body::{needs_reservation, reserve_response};
pub use self::openlineage::build_facets;
pub use self::problem::{ApiError, PROBLEM_MEDIA_TYPE, ProblemBody, format_raw_response};
pub use self::report::{SCHEMA_VERSION_HEADER, create_dataset_response, create_report_response};
