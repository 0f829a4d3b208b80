//! The accept loop. It drives hyper directly, because `axum::serve` has no timeouts.

mod surplus;

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use self::surplus::{SurplusConnections, is_liveness_probe, reject_connection};
use super::config::ServerConfig;
use super::metrics::Metrics;
use super::middleware::RequestService;
use super::routes::{create_router, list_operations};
use super::state::ServerState;
use super::transport::{Connection, MAX_READ_BYTES};
use crate::store::Store;

const MAX_HEADER_BYTES: usize = 64 << 10;
/// A burst of connections overflows the default of 128, and a probe then waits a second to resend its SYN.
const LISTEN_BACKLOG: i32 = 4096;
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// Serves until `shutdown_signal` resolves, then waits for the requests in flight. Call it once per process:
/// `store` and `config` are never dropped.
pub async fn serve(
    listener: TcpListener,
    store: Store,
    config: ServerConfig,
    shutdown_signal: impl Future<Output = ()>,
) -> io::Result<()> {
    rustix::net::listen(&listener, LISTEN_BACKLOG)?;
    let state = ServerState::create_shared(store, config, Metrics::new(list_operations()));
    let config = &state.config;
    let service = Arc::new(RequestService::new(state, create_router(&config.base_path)));
    let mut http = http1::Builder::new();
    // `Connection` enforces the timeouts, because hyper uses one value for both headers and idle connections.
    http.header_read_timeout(None)
        .max_header_size(MAX_HEADER_BYTES)
        .max_buf_size(MAX_READ_BYTES)
        // A client may shut down its write side and still read the response.
        .half_close(true)
        .title_case_headers(true);
    let graceful_shutdown = GracefulShutdown::new();
    let mut surplus_connections = SurplusConnections::default();
    let mut shutdown_signal = pin!(shutdown_signal);
    tracing::info!("listening on http://{}{}", listener.local_addr()?, config.base_path.as_str());

    loop {
        let accept_result = tokio::select! {
            accept_result = listener.accept() => accept_result,
            () = &mut shutdown_signal => break,
        };
        let stream = match accept_result {
            Ok((stream, _)) => stream,
            Err(error) => {
                // The usual cause is a lack of file descriptors, so an immediate retry would fail too.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
                continue;
            }
        };
        let (mut http, service, watcher) = (http.clone(), service.clone(), graceful_shutdown.watcher());
        if let Ok(permit) = state.connection_permits.try_acquire() {
            tokio::spawn(async move {
                serve_connection(stream, config, http, watcher, service).await;
                drop(permit);
            });
            continue;
        }
        let serve_surplus = async move {
            if !is_liveness_probe(&stream, &config.base_path).await? {
                return reject_connection(stream, state).await;
            }
            http.keep_alive(false);
            serve_connection(stream, config, http, watcher, service).await;
            Ok(())
        };
        surplus_connections.spawn_task(serve_surplus).await;
    }

    drop(listener);
    tracing::info!(connections = graceful_shutdown.count(), "shutting down");
    if timeout(config.shutdown_timeout, graceful_shutdown.shutdown()).await.is_err() {
        tracing::warn!("--shutdown-timeout elapsed with requests still in flight");
    }
    state.history.flush_queue().await;
    Ok(())
}

async fn serve_connection(
    stream: TcpStream,
    config: &ServerConfig,
    http: http1::Builder,
    watcher: Watcher,
    service: Arc<RequestService>,
) {
    if let Err(error) = stream.set_nodelay(true) {
        tracing::debug!(%error, "cannot set TCP_NODELAY");
    }
    let connection = Connection::new(stream, config.header_timeout, config.idle_timeout, config.body_timeout);
    let handle = connection.clone();
    let future = Box::pin(async move {
        let service = service_fn(|request| service.handle_request(&handle, request));
        if let Err(error) = watcher.watch(http.serve_connection(TokioIo::new(handle.clone()), service)).await
        {
            tracing::debug!(%error, "a connection ended with an error");
        }
    });
    connection.driver().run_to_completion(future).await;
}
