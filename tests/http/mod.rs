//! Tests of the HTTP API, against the real binary over loopback.

mod access;
mod changes;
mod conditional;
mod convert;
mod database;
mod dataset_registry;
mod dataset_validation;
mod drift;
mod infer;
mod lists;
mod operations;
mod outputs;
mod registry;
mod replicas;
mod runs;
pub mod server;
mod storage;
mod validate;
