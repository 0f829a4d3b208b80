//! Bearer tokens, and the role that each route requires.

use axum::http::{HeaderMap, header};
use rowgate_core::error::{ErrorCode, TypedError};
use rowgate_core::message::Message;
use subtle::{Choice, ConstantTimeEq};

/// Each role includes the permissions of the roles before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Anonymous,
    /// Validates and reads. It stores nothing but the runs of its validations.
    Validator,
    Admin,
}

/// Returns the role that `method` requires on the path template `route`, which is `None` if no route matched.
/// A route that is not listed requires a token, so a new route is protected by default.
pub fn get_required_role(method: &str, route: Option<&str>) -> Role {
    match (method, route.unwrap_or_default()) {
        (
            "POST",
            "/v1/schemas/{name}/validate"
            | "/v1/schemas/{name}/diff"
            | "/v1/datasets/{name}/validate"
            | "/v1/datasets/{name}/diff"
            | "/v1/validate"
            | "/v1/infer"
            | "/v1/convert",
        ) => Role::Validator,
        (
            "GET" | "HEAD",
            "/" | "/docs" | "/docs/" | "/assets/{*path}" | "/healthz" | "/readyz" | "/openapi.yaml"
            | "/schema.json" | "/dataset.json",
        ) => Role::Anonymous,
        ("GET" | "HEAD", _) => Role::Validator,
        _ => Role::Admin,
    }
}

/// How clients are authenticated.
pub enum AccessPolicy {
    /// Only local clients can connect. Requests from other sites' pages are rejected.
    Loopback,
    /// A gateway authenticates the clients.
    Gateway,
    Tokens(Tokens),
}

/// The bearer tokens of each role. It does not implement `Debug`, so that it cannot be logged.
pub struct Tokens {
    pub admin: Vec<String>,
    pub validator: Vec<String>,
}

impl Tokens {
    pub(super) fn authorize_request(
        &self,
        headers: &HeaderMap,
        required_role: Role,
    ) -> Result<(), AuthError> {
        if required_role == Role::Anonymous {
            return Ok(());
        }
        let token = parse_bearer_token(headers).ok_or(AuthError::MissingToken)?;
        match (contains_token(&self.admin, token), contains_token(&self.validator, token)) {
            (true, _) => Ok(()),
            (false, true) if required_role == Role::Validator => Ok(()),
            (false, true) => Err(AuthError::AdminTokenRequired),
            (false, false) => Err(AuthError::UnknownToken),
        }
    }
}

fn parse_bearer_token(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.as_bytes().split_at_checked("Bearer ".len())?;
    scheme.eq_ignore_ascii_case(b"Bearer ").then(|| token.trim_ascii())
}

/// Compares `candidate` with all of `tokens` in constant time, so that timing does not reveal their contents.
fn contains_token(tokens: &[String], candidate: &[u8]) -> bool {
    tokens.iter().fold(Choice::from(0), |is_found, token| is_found | token.as_bytes().ct_eq(candidate)).into()
}

/// No variant holds the token, so that no response or log line can repeat it.
#[derive(Debug)]
pub enum AuthError {
    MissingToken,
    UnknownToken,
    AdminTokenRequired,
}

impl TypedError for AuthError {
    fn get_code(&self) -> ErrorCode {
        match self {
            Self::MissingToken | Self::UnknownToken => ErrorCode::Unauthorized,
            Self::AdminTokenRequired => ErrorCode::Forbidden,
        }
    }

    fn to_message(&self) -> Message {
        Message::from(match self {
            Self::MissingToken => "this route requires a token; send `Authorization: Bearer TOKEN`",
            Self::UnknownToken => "the bearer token matches none of this server's tokens",
            Self::AdminTokenRequired => {
                "this token may only validate and read; a change requires a token from ROWGATE_ADMIN_TOKEN \
                 (to validate with `curl -T`, which sends PUT, add `-X POST`)"
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unlisted_route_requires_a_token() {
        for (method, route, expected) in [
            ("GET", Some("/healthz"), Role::Anonymous),
            ("POST", Some("/healthz"), Role::Admin),
            ("GET", Some("/metrics"), Role::Validator),
            ("GET", Some("/v2/new"), Role::Validator),
            ("POST", Some("/v2/new"), Role::Admin),
            ("GET", None, Role::Validator),
            ("POST", None, Role::Admin),
            ("POST", Some("/v1/schemas/{name}/validate"), Role::Validator),
            ("POST", Some("/v1/schemas/{name}/restore"), Role::Admin),
            ("PUT", Some("/v1/schemas/{name}/validate"), Role::Admin),
        ] {
            assert_eq!(get_required_role(method, route), expected, "{method} {route:?}");
        }
    }
}
