//! Reads requests: the path, the query, the headers and the body, and runs the jobs that consume a body.

mod body;
mod body_reader;
mod conditional;
mod dispatch;
mod document;
mod error;
mod form_files;
mod headers;
mod input_options;
mod multipart;
mod path;
mod query;
mod schema_archive;
mod scope;

pub use self::body::RequestBody;
pub use self::conditional::{check_not_modified, create_etag_headers, parse_precondition};
pub use self::dispatch::{JobCost, run_blocking_job, run_body_job};
pub use self::document::{
    read_import_source, read_list_document, read_schema_document, reserve_schema_files,
};
pub use self::error::{BodyError, ParameterError};
pub use self::headers::{decode_header, negotiate_report_format, parse_media_type, reject_content_encoding};
pub use self::input_options::InputOptions;
pub use self::multipart::{FileParts, MultipartForm};
pub use self::path::{PathName, PathRunId, PathVersion, check_run_id};
pub use self::query::{CHECK_PARAMETER_NAME, Query, VERSION_RANGE};
pub use self::schema_archive::{is_zip_archive, read_schema_archive};
pub use self::scope::{BatchCounts, RequestScope};
