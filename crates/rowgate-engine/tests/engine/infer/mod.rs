//! Inference: column types, table layouts and profiles.

mod nested;
mod properties;
mod tables;
mod types;

use rowgate_engine::{ExecutionContext, InferenceRequest, ValidationOptions, infer_schema};
use rowgate_testing::{TestReport, compile_schema, validate_to_json};
use serde_json::json;

/// Builds a request with the options of a query such as `tolerance=1%&header=false`.
fn build_request(query: &str) -> InferenceRequest {
    let mut request = InferenceRequest::default();
    for (name, text) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        match name {
            "strictness" => request.options.is_tight = true,
            "types" => request.options.only_strings = true,
            "tolerance" => request.options.tolerance = text.parse().unwrap(),
            _ => request.read.set_option(name, text).unwrap(),
        }
    }
    request
}

/// Returns the inference result, with the `summary` of validating the same body against its schema.
#[track_caller]
fn infer_with_request(context: &ExecutionContext, request: &InferenceRequest, body: &[u8]) -> TestReport {
    let mut response = json!(
        infer_schema(context, request, body)
            .unwrap_or_else(|error| panic!("{error}: {}", body.escape_ascii()))
    );
    let report = validate_to_json(
        &compile_schema(&response["schema"].to_string()),
        &ValidationOptions::default(),
        body,
    );
    response["summary"] = report.unwrap_or_else(|error| panic!("{error}: {response}"))["summary"].take();
    assert_eq!(response["summary"]["rows"], response["profile"]["rows"], "{response}");
    TestReport(response)
}

#[track_caller]
fn infer_from_body(query: &str, body: impl AsRef<[u8]>) -> TestReport {
    infer_with_request(&ExecutionContext::default(), &build_request(query), body.as_ref())
}
