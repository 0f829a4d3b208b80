//! `rowgate serve`: the server's flags, startup and shutdown.

mod access;
mod allocator;
mod capacity;
mod logging;
mod memory;
mod tls_roots;

use std::error::Error;
use std::io;
use std::time::Duration;

use clap::{Args, value_parser};
use tokio::net::TcpListener;

use self::access::AccessFlags;
use self::capacity::CapacityFlags;
use self::logging::LogFlags;
use super::limits::LimitFlags;
use crate::server::{self, BasePath, MinRateTimeout, ServerConfig};
use crate::store::{self, Retention, Store};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";
/// The number of blocking threads in addition to one per upload.
const EXTRA_BLOCKING_THREADS: usize = server::MAX_BLOCKING_JOBS + 32;
const MAX_TIMEOUT_SECONDS: u64 = 24 * 60 * 60;

#[derive(Args)]
pub struct Options {
    /// Address to listen on; port 0 selects a free port
    #[arg(long, env = "ROWGATE_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// The schema database: sqlite://FILE, which is created if missing, or postgres://USER@HOST/DATABASE
    #[arg(long, env = "ROWGATE_DATABASE", value_name = "URL", default_value = "sqlite://rowgate.db")]
    #[arg(hide_env_values = true)]
    database: String,
    /// Prefix of every route, such as /rowgate, for a gateway that does not strip it
    #[arg(long, env = "ROWGATE_BASE_PATH", value_name = "PATH", default_value = "/")]
    base_path: BasePath,
    #[command(flatten)]
    access: AccessFlags,
    #[command(flatten)]
    limits: LimitFlags,
    /// Maximum size of a reference list in bytes
    #[arg(long, env = "ROWGATE_MAX_LIST_BYTES", value_name = "N", default_value_t = 64 << 20)]
    max_list_bytes: usize,
    /// Maximum size of a schema document in bytes
    #[arg(long, env = "ROWGATE_MAX_SCHEMA_BYTES", value_name = "N", default_value_t = 8 << 20)]
    max_schema_bytes: usize,
    #[command(flatten)]
    capacity: CapacityFlags,
    /// Timeout for receiving a request's headers
    #[arg(long, env = "ROWGATE_HEADER_TIMEOUT", value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = value_parser!(u64).range(1..=MAX_TIMEOUT_SECONDS))]
    header_timeout: u64,
    /// Timeout for an idle connection between requests; keep it above the gateway's
    #[arg(long, env = "ROWGATE_IDLE_TIMEOUT", value_name = "SECONDS", default_value_t = 75)]
    #[arg(value_parser = value_parser!(u64).range(1..=MAX_TIMEOUT_SECONDS))]
    idle_timeout: u64,
    /// Timeout for a stalled upload or download
    #[arg(long, env = "ROWGATE_BODY_TIMEOUT", value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = value_parser!(u64).range(1..=MAX_TIMEOUT_SECONDS))]
    body_timeout: u64,
    /// Transfer rate in bytes per second below which --body-timeout runs down; 0 allows any rate
    #[arg(long, env = "ROWGATE_MIN_RATE", value_name = "N", default_value_t = 500)]
    min_rate: u32,
    /// Grace period for requests in flight after SIGTERM or Ctrl-C
    #[arg(long, env = "ROWGATE_SHUTDOWN_TIMEOUT", value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = value_parser!(u64).range(0..=MAX_TIMEOUT_SECONDS))]
    shutdown_timeout: u64,
    /// Number of days after which a recorded run is deleted
    #[arg(long, env = "ROWGATE_RUN_RETENTION_DAYS", value_name = "DAYS", default_value_t = 400)]
    #[arg(value_parser = value_parser!(u64).range(1..=36_500))]
    run_retention_days: u64,
    /// Maximum number of named runs to keep for each schema or dataset, and separately of other runs
    #[arg(long, env = "ROWGATE_MAX_RUNS", value_name = "N", default_value_t = 50_000)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_runs: u32,
    #[command(flatten)]
    log: LogFlags,
}

pub fn run(options: Options) -> Result<(), Box<dyn Error>> {
    if store::requires_named_root(&options.database)? {
        tls_roots::exclude_system_roots()?;
    }
    let _log_guard = options.log.install_logger()?;
    let tokio_runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(usize::from(options.capacity.max_uploads) + EXTRA_BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let result = tokio_runtime.block_on(run_server(options));
    // Dropping the runtime would wait for jobs that have already exceeded `--shutdown-timeout`.
    tokio_runtime.shutdown_background();
    result
}

async fn run_server(options: Options) -> Result<(), Box<dyn Error>> {
    let shutdown_signal = listen_for_shutdown_signal()?;
    let runtime = options.capacity.create_engine_runtime();
    let listener = TcpListener::bind(&options.listen)
        .await
        .map_err(|error| format!("can't listen on {}: {error}", options.listen))?;
    let config = ServerConfig {
        access: options.access.resolve_access(listener.local_addr()?.ip().to_canonical().is_loopback())?,
        cors_origins: options.access.cors_origins,
        base_path: options.base_path,
        limits: options.limits.to_limits(),
        max_schema_bytes: options.max_schema_bytes,
        max_list_bytes: options.max_list_bytes,
        max_uploads: options.capacity.max_uploads.into(),
        max_connections: options.capacity.resolve_max_connections(&runtime),
        runtime,
        header_timeout: Duration::from_secs(options.header_timeout),
        idle_timeout: Duration::from_secs(options.idle_timeout),
        body_timeout: MinRateTimeout::new(Duration::from_secs(options.body_timeout), options.min_rate),
        shutdown_timeout: Duration::from_secs(options.shutdown_timeout),
        run_retention: Retention {
            max_age: Duration::from_hours(24 * options.run_retention_days),
            max_run_count: options.max_runs,
        },
    };
    let store = Store::open(&options.database, &config.runtime).await?;
    server::serve(listener, store.clone(), config, shutdown_signal).await?;
    store.close().await;
    Ok(())
}

/// Installs the signal handlers immediately, so that a signal during startup causes a graceful shutdown.
#[cfg(unix)]
fn listen_for_shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn listen_for_shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
