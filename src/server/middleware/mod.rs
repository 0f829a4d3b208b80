//! The steps that apply to every request. From the outside in:
//!
//! 1. Cancellation when the client disconnects, the request ID, the log line and the metrics.
//! 2. Draining the part of the body that the handler did not read.
//! 3. CORS, if origins are configured.
//! 4. Catching panics, and reserving the memory of the response.
//! 5. The router, and after it the access checks, which need the matched route.
//!
//! Steps 1, 2 and 4 are nested async functions, because each async tower layer allocates for every request.

mod access;
mod cors;
mod log;
mod origin;

use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderValue, Version, header};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use hyper::body::Incoming;
use rowgate_core::error::Error;
use rowgate_engine::ExecutionContext;
use tokio::time::Instant;
use tower::{Layer, Service, ServiceExt, service_fn};
use tower_http::cors::CorsLayer;
use tower_http::validate_request::ValidateRequestHeaderLayer;

use self::access::AccessValidator;
use self::log::{LogEntry, REQUEST_ID_HEADER, RequestIdGenerator};
use super::auth::{Role, get_required_role};
use super::request::{RequestBody, RequestScope};
use super::response::{ApiError, needs_reservation, reserve_response};
use super::state::SharedState;
use super::transport::Connection;

/// The status that nginx logs if the client disconnects before the response.
const CLIENT_CLOSED_REQUEST: u16 = 499;

pub struct RequestService {
    state: SharedState,
    router: Router,
    cors_layer: Option<CorsLayer>,
    request_ids: RequestIdGenerator,
}

/// Cancels a request whose client has disconnected, or whose future is dropped with its connection.
struct CancelOnDrop<'a>(&'a ExecutionContext);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl RequestService {
    pub fn new(state: SharedState, router: Router<SharedState>) -> Self {
        Self {
            state,
            router: router
                .layer(ValidateRequestHeaderLayer::custom(AccessValidator(state)))
                .with_state(state),
            cors_layer: cors::create_layer(&state.config.cors_origins),
            request_ids: RequestIdGenerator::new(),
        }
    }

    /// Returns an error, which closes the connection, if the client disconnects before the response.
    pub async fn handle_request(
        &self,
        connection: &Connection,
        request: Request<Incoming>,
    ) -> io::Result<Response> {
        let (start_time, config) = (Instant::now(), &self.state.config);
        connection.begin_request();
        let log_entry = LogEntry::new(&request, &self.request_ids);
        let accepts_interim_response = request.version() == Version::HTTP_11;
        let (mut parts, body) = request.into_parts();
        let context = ExecutionContext::new(&config.runtime, config.limits);
        let body =
            RequestBody::new(&context, Body::new(body), &parts.headers, connection, config.body_timeout);
        let scope = Arc::new(RequestScope::new(context, body, log_entry.request_id.clone()));
        parts.extensions.insert(Arc::clone(&scope));

        let cancel_guard = CancelOnDrop(&scope.context);
        let response = {
            let request = Request::from_parts(parts, Body::empty());
            let mut response = pin!(self.respond_and_drain(request, &scope, &log_entry));
            // Most requests complete in their first poll, so the timer is created only after it.
            let mut disconnect = None;
            poll_fn(|task_context| match response.as_mut().poll(task_context) {
                Poll::Ready(response) => Poll::Ready(Some(response)),
                Poll::Pending => {
                    let create_future = || Box::pin(connection.wait_for_disconnect(accepts_interim_response));
                    disconnect.get_or_insert_with(create_future).as_mut().poll(task_context).map(|()| None)
                }
            })
            .await
        };

        let end_time = Instant::now();
        connection.end_request(end_time);
        let status = response.as_ref().map_or(CLIENT_CLOSED_REQUEST, |response| response.status().as_u16());
        let error = response.as_ref().and_then(|response| response.extensions().get::<Error>());
        let (elapsed, route) = (end_time - start_time, scope.get_route(&config.base_path));
        log_entry.write_line(status, elapsed, error, scope.batch_counts.get());
        self.state.metrics.record_request(log_entry.method.as_str(), route, status, elapsed);
        if let Some(error) = error {
            self.state.metrics.record_error(error.get_code());
        }
        let mut response = response.ok_or(io::ErrorKind::ConnectionAborted)?;
        // The response body may still read temporary files in this context.
        std::mem::forget(cancel_guard);
        response.headers_mut().insert(REQUEST_ID_HEADER, log_entry.request_id);
        Ok(response)
    }

    /// Handlers read the body through `scope`, so whatever they leave unread can be drained here.
    async fn respond_and_drain(
        &self,
        request: Request,
        scope: &RequestScope,
        log_entry: &LogEntry,
    ) -> Response {
        let route_request = |request| self.route_request(request, scope, log_entry);
        let Ok(mut response) = match &self.cors_layer {
            Some(layer) if cors::needs_layer(&self.state.config, &request) => {
                // Boxed, so that the futures of servers without CORS stay small.
                Box::pin(layer.layer(service_fn(route_request)).oneshot(request)).await
            }
            _ => route_request(request).await,
        };
        if !scope.body.drain_remainder().await {
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    async fn route_request(
        &self,
        request: Request,
        scope: &RequestScope,
        log_entry: &LogEntry,
    ) -> Result<Response, Infallible> {
        let response = match AssertUnwindSafe(self.router.clone().call(request)).catch_unwind().await {
            Ok(response) => response?,
            Err(_) => return Ok(ApiError(Error::from_panic()).into_response()),
        };
        // A committed write must not be reported as failed, and public files are not copied.
        let get_role =
            || get_required_role(log_entry.method.as_str(), scope.get_route(&self.state.config.base_path));
        if !needs_reservation(&response) || get_role() != Role::Validator {
            return Ok(response);
        }
        let result = Box::pin(reserve_response(&scope.context, response, log_entry.get_request_id())).await;
        Ok(result.map_err(ApiError).into_response())
    }
}
