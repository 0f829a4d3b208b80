//! The HTTP interface. It translates between HTTP and the engine, and validates no row itself.
//!
//! Each module imports only from those after it in this list:
//!
//! | Module | Role |
//! |---|---|
//! | `listener` | The accept loop and the graceful shutdown |
//! | `middleware` | What applies to every request: cancellation, CORS, authorization, the log and the metrics |
//! | `routes` | The handlers |
//! | `recording` | Drift detection and the run that a validation leaves |
//! | `openapi` | The parts of the OpenAPI description that routes share |
//! | `request` | Parameters, headers and bodies, and the jobs that read a body |
//! | `response` | Reports, errors and streamed bodies |
//! | `state`, `config`, `auth`, `base_path`, `metrics` | What all requests share |
//! | `transport` | A client's connection and its timeouts |
//! | `error`, `wording` | The server's own errors, and the HTTP wording of messages |

mod auth;
mod base_path;
mod config;
mod error;
mod listener;
mod metrics;
mod middleware;
mod openapi;
mod recording;
mod request;
mod response;
mod routes;
mod state;
mod transport;
mod wording;

pub use self::auth::{AccessPolicy, Tokens};
pub use self::base_path::BasePath;
pub use self::config::ServerConfig;
pub use self::listener::serve;
pub use self::openapi::get_parameter_description;
pub use self::request::{is_zip_archive, read_schema_archive};
pub use self::response::ProblemBody;
pub use self::routes::render_openapi_yaml;
pub use self::state::MAX_BLOCKING_JOBS;
pub use self::transport::MinRateTimeout;
pub use self::wording::{render_impact_messages, render_inference_messages, render_report_notices};
