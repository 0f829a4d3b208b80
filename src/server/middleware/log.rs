//! A request's ID and its log line. The query and the details of 4xx errors are omitted, because they may
//! quote rows.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Uri};
use bytes::Bytes;
use rowgate_core::error::{Error, ErrorCode};

use crate::server::request::BatchCounts;
use crate::server::wording::render_message;

pub const REQUEST_ID_HEADER: HeaderName = HeaderName::from_static("x-request-id");
const TRACEPARENT_HEADER: HeaderName = HeaderName::from_static("traceparent");

/// A counter with a random initial value, so that IDs differ between processes.
pub struct RequestIdGenerator(AtomicU64);

impl RequestIdGenerator {
    pub fn new() -> Self {
        Self(AtomicU64::new(RandomState::new().hash_one(std::process::id())))
    }

    /// Returns the client's ID if it is safe to log, and otherwise a new one.
    fn assign_id(&self, headers: &HeaderMap) -> HeaderValue {
        let is_safe = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.:=/+".contains(byte);
        match headers.get(REQUEST_ID_HEADER) {
            Some(id) if (1..=128).contains(&id.len()) && id.as_bytes().iter().all(is_safe) => id.clone(),
            _ => {
                let number = self.0.fetch_add(1, Ordering::Relaxed);
                let get_digit =
                    |index: usize| b"0123456789abcdef"[(number >> (60 - 4 * index) & 15) as usize];
                let id: [u8; 16] = std::array::from_fn(get_digit);
                HeaderValue::from_maybe_shared(Bytes::from_owner(id)).expect("hex digits are a header value")
            }
        }
    }
}

/// The fields of a request that its log line needs.
pub struct LogEntry {
    pub request_id: HeaderValue,
    pub method: Method,
    uri: Uri,
    traceparent: Option<HeaderValue>,
}

impl LogEntry {
    pub fn new<B>(request: &Request<B>, request_ids: &RequestIdGenerator) -> Self {
        Self {
            request_id: request_ids.assign_id(request.headers()),
            method: request.method().clone(),
            uri: request.uri().clone(),
            traceparent: request.headers().get(TRACEPARENT_HEADER).cloned(),
        }
    }

    pub fn get_request_id(&self) -> &str {
        self.request_id.to_str().unwrap_or_default()
    }

    pub fn write_line(
        &self,
        status: u16,
        elapsed: Duration,
        error: Option<&Error>,
        counts: Option<&BatchCounts>,
    ) {
        let traceparent = self.traceparent.as_ref().and_then(|value| value.to_str().ok());
        let trace_id = traceparent.and_then(parse_trace_id);
        let code = error.map(Error::get_code);
        let render_detail = || error.map(|error| render_message(&error.to_message()));
        macro_rules! log_request {
            ($level:ident, $detail:expr) => {
                tracing::$level!(
                    request_id = %self.get_request_id(),
                    method = %self.method,
                    path = self.uri.path(),
                    status,
                    micros = elapsed.as_micros() as u64,
                    rows = counts.map(|counts| counts.rows),
                    accepted = counts.map(|counts| counts.accepted),
                    rejected = counts.map(|counts| counts.rejected),
                    passed = counts.map(|counts| counts.passed),
                    code = code.map(tracing::field::display),
                    detail = $detail,
                    trace_id = trace_id.map(tracing::field::display),
                    traceparent = trace_id.and(traceparent).map(tracing::field::display),
                    "answered"
                )
            };
        }
        match code {
            Some(ErrorCode::Internal) => log_request!(error, render_detail()),
            Some(ErrorCode::Unavailable) => log_request!(warn, render_detail()),
            _ => log_request!(info, None::<&str>),
        }
    }
}

/// Returns the trace ID if `traceparent` is well formed according to W3C Trace Context.
fn parse_trace_id(traceparent: &str) -> Option<&str> {
    let is_hex = |field: &str| field.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    let fields = || traceparent.split('-');
    let is_well_formed = fields().map(str::len).eq([2, 32, 16, 2]) && fields().all(is_hex);
    fields().nth(1).filter(|id| is_well_formed && id.bytes().any(|digit| digit != b'0'))
}
