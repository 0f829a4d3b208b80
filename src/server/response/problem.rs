//! An [`Error`] as `application/problem+json` (RFC 9457).

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use rowgate_core::error::{Error, ErrorCode, SchemaError};
use serde::Serialize;
use utoipa::ToSchema;

use crate::server::wording::render_message;

pub const PROBLEM_MEDIA_TYPE: &str = "application/problem+json";
const RETRY_AFTER_SECONDS: &str = "1";

/// The error of a handler. Its response has the [`Error`] as an extension, for the log and the metrics.
pub struct ApiError(pub Error);

impl<E: Into<Error>> From<E> for ApiError {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

/// The cause of a failed request (RFC 9457).
#[derive(Serialize, ToSchema)]
#[schema(as = Problem)]
pub struct ProblemBody {
    /// Always `about:blank`. `code` identifies the kind of error.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    code: ErrorCode,
    /// The cause and, if there is one, the remedy.
    detail: String,
    /// For `invalid_schema`, every error in the document. For `breaking_change`, every breaking change.
    #[serde(rename = "faults", skip_serializing_if = "Vec::is_empty")]
    schema_errors: Vec<SchemaError>,
}

impl From<Error> for ProblemBody {
    fn from(error: Error) -> Self {
        let status = get_status(error.get_code());
        Self {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code: error.get_code(),
            detail: render_message(&error.to_message()),
            schema_errors: error.get_schema_errors().to_vec(),
        }
    }
}

fn get_status(code: ErrorCode) -> StatusCode {
    match code {
        ErrorCode::InvalidParameter | ErrorCode::EmptyBody | ErrorCode::MalformedBody => {
            StatusCode::BAD_REQUEST
        }
        ErrorCode::Unauthorized => StatusCode::UNAUTHORIZED,
        ErrorCode::Forbidden | ErrorCode::ForbiddenOrigin => StatusCode::FORBIDDEN,
        ErrorCode::NotFound => StatusCode::NOT_FOUND,
        ErrorCode::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        ErrorCode::RequestTimeout => StatusCode::REQUEST_TIMEOUT,
        ErrorCode::ListInUse | ErrorCode::SchemaInUse | ErrorCode::BreakingChange => StatusCode::CONFLICT,
        ErrorCode::SchemaRetired | ErrorCode::DatasetRetired => StatusCode::GONE,
        ErrorCode::VersionMismatch => StatusCode::PRECONDITION_FAILED,
        ErrorCode::LimitExceeded => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorCode::UnsupportedFormat => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        ErrorCode::InvalidSchema | ErrorCode::HeaderMismatch | ErrorCode::FileMismatch => {
            StatusCode::UNPROCESSABLE_ENTITY
        }
        ErrorCode::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        ErrorCode::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let Self(error) = self;
        let code = error.get_code();
        let content_type = [(header::CONTENT_TYPE, PROBLEM_MEDIA_TYPE)];
        let body = Json(ProblemBody::from(error.clone()));
        let mut response = (get_status(code), content_type, Extension(error), body).into_response();
        response.headers_mut().extend(match code {
            ErrorCode::Unavailable => {
                Some((header::RETRY_AFTER, HeaderValue::from_static(RETRY_AFTER_SECONDS)))
            }
            ErrorCode::Unauthorized => {
                Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"rowgate\"")))
            }
            _ => None,
        });
        response
    }
}

/// Formats a complete response with `Retry-After`, for a connection that hyper does not serve.
pub fn format_raw_response(error: Error) -> String {
    let status = get_status(error.get_code());
    let body = serde_json::json!(ProblemBody::from(error)).to_string();
    format!(
        "HTTP/1.1 {status}\r\nContent-Type: {PROBLEM_MEDIA_TYPE}\r\nRetry-After: {RETRY_AFTER_SECONDS}\r\n\
         Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}
