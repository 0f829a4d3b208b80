//! Extractors for path parameters.

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use rowgate_core::error::Error;

use super::error::ParameterError;
use super::query::{VERSION_RANGE, parse_integer};
use crate::server::response::ApiError;

const MAX_NAME_BYTES: usize = 128;
const MAX_RUN_ID_BYTES: usize = 250;

/// The `{name}` of a schema or a list.
pub struct PathName(pub String);

impl<S: Sync> FromRequestParts<S> for PathName {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let name = extract_parameter(parts, "name").await?;
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
        if (1..=MAX_NAME_BYTES).contains(&name.len())
            && name.bytes().all(is_allowed)
            && !name.starts_with('.')
        {
            return Ok(Self(name));
        }
        Err(ParameterError::InvalidName { name }.into())
    }
}

/// The `{version}` of a schema.
pub struct PathVersion(pub i64);

impl<S: Sync> FromRequestParts<S> for PathVersion {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Ok(Self(parse_integer("version", &extract_parameter(parts, "version").await?, VERSION_RANGE)?))
    }
}

/// The `{id}` of a run.
pub struct PathRunId(pub String);

impl<S: Sync> FromRequestParts<S> for PathRunId {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Ok(Self(check_run_id(extract_parameter(parts, "id").await?)?))
    }
}

/// Returns `id` if it can be a path segment. The run IDs of Airflow contain `:` and `+`.
pub fn check_run_id(id: String) -> Result<String, Error> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:+=@~".contains(&byte);
    if (1..=MAX_RUN_ID_BYTES).contains(&id.len()) && id.bytes().all(is_allowed) && !id.starts_with('.') {
        return Ok(id);
    }
    Err(ParameterError::InvalidRunId { id }.into())
}

async fn extract_parameter(parts: &mut Parts, name: &str) -> Result<String, ApiError> {
    let parameters = RawPathParams::from_request_parts(parts, &())
        .await
        .map_err(|rejection| ParameterError::InvalidPath { cause: rejection.body_text() })?;
    Ok(parameters.iter().find(|(key, _)| *key == name).map_or("", |(_, value)| value).to_owned())
}
