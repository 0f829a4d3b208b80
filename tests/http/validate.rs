//! The validate route: its options, its headers and its errors.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use serde_json::{Value, json};

use super::server::{Server, TEST_TIMEOUT};
use rowgate_testing::{PARTS_SCHEMA, collect_row_results, compress_gzip};

const PATH: &str = "/v1/schemas/parts/validate";
const ROWS: &str = "id,part\n1,cog\nx,pin\n3,rod\n";

#[test]
fn the_result_is_in_the_body_and_the_headers() {
    let response = Server::with_schema(PARTS_SCHEMA).post(PATH, ROWS).assert_status(200);
    assert_eq!(response.json()["schema"], json!({"name": "parts", "version": 1}));
    assert_eq!(collect_row_results(&response.json()), ["ok", "wrong_type", "ok"]);
    for (name, value) in
        [("rows", "3"), ("accepted", "2"), ("rejected", "1"), ("passed", "false"), ("schema-version", "1")]
    {
        assert_eq!(response.get_header(&format!("rowgate-{name}")), value);
    }
}

#[test]
fn the_examples_give_what_the_readme_shows() {
    let server = Server::with_schema(include_str!("../../examples/orders.yaml"));
    for body in [include_str!("../../examples/orders.csv"), include_str!("../../examples/orders.json")] {
        assert_eq!(
            collect_row_results(&server.post(PATH, body).assert_status(200).json()),
            ["ok", "too_long", "wrong_type"]
        );
    }
}

#[test]
fn query_parameters_control_the_report() {
    let server = Server::with_schema(PARTS_SCHEMA);
    let post_with_query = |query: &str| server.post(&format!("{PATH}?{query}"), ROWS);
    assert_eq!(collect_row_results(&post_with_query("results=rejected").json()), ["wrong_type"]);
    assert_eq!(post_with_query("results=none").json()["summary"]["rows"], 3);
    assert_eq!(post_with_query("max_results=1").json()["truncated"], true);
    assert_eq!(
        post_with_query("fail=true").assert_status(422).text,
        post_with_query("fail=false").assert_status(200).text
    );
    server.post(&format!("{PATH}?fail=true&expect_rows=1"), "id\n1\n").assert_status(200);
    server.post(&format!("{PATH}?fail=true&expect_rows=2"), "id\n1\n").assert_status(422);
}

#[test]
fn an_ndjson_report_equals_the_json_report() {
    let server = Server::with_schema(PARTS_SCHEMA);
    let json_report = server.post(PATH, ROWS).json();
    let response =
        server.send_request("POST", PATH, &[("Accept", "application/x-ndjson")], ROWS).assert_status(200);
    assert_eq!(response.get_header("content-type"), "application/x-ndjson");
    let mut lines: Vec<Value> =
        response.text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.pop().unwrap()["summary"], json_report["summary"]);
    assert_eq!(Value::from(lines), json_report["results"]);
}

#[test]
fn a_version_can_be_pinned() {
    let server = Server::with_schema(PARTS_SCHEMA);
    assert_eq!(server.post(PATH, ROWS).get_header("rowgate-passed"), "false");
    server
        .put("/v1/schemas/parts?allow_breaking=true", "columns: [{name: id, type: string}]")
        .assert_status(201);
    assert_eq!(server.post(PATH, ROWS).get_header("rowgate-passed"), "true");
    assert_eq!(server.post(&format!("{PATH}?version=1"), ROWS).get_header("rowgate-passed"), "false");
}

#[test]
fn the_format_comes_from_the_query_then_the_type_then_the_bytes() {
    let server = Server::with_schema(PARTS_SCHEMA);
    for (query, content_type, body, format) in [
        ("", "application/x-www-form-urlencoded", &b"id\n1\n"[..], "csv"),
        ("", "application/octet-stream", b"[{\"id\":1}]", "json"),
        ("", "application/x-ndjson", b"{\"id\":1}", "ndjson"),
        ("", "text/csv; charset=windows-1252", b"id,part\n1,r\xe9el\n", "csv"),
        ("", "application/gzip", &compress_gzip(b"id\n1\n"), "csv"),
        ("?format=csv&header=false&delimiter=%7C%7C", "application/json", b"1||cog\n", "csv"),
    ] {
        let report = server
            .send_request("POST", &format!("{PATH}{query}"), &[("Content-Type", content_type)], body)
            .assert_status(200)
            .json();
        assert_eq!(collect_row_results(&report), ["ok"], "{content_type}");
        assert_eq!(report["input"]["format"], format);
    }
}

#[test]
fn errors_name_their_cause() {
    let server = Server::with_schema(PARTS_SCHEMA);
    for (query, body, status, code, expected) in [
        ("?max_reslts=1", ROWS, 400, "invalid_parameter", "max_results"),
        ("?results=some", ROWS, 400, "invalid_parameter", "rejected"),
        ("?max_results=-1", ROWS, 400, "invalid_parameter", "max_results"),
        ("?encoding=klingon", ROWS, 400, "invalid_parameter", "encoding"),
        ("?version=9", ROWS, 404, "not_found", "9"),
        ("", "", 400, "empty_body", ""),
        ("", "[{\"id\":1},", 400, "malformed_body", "line 1"),
        ("", "part\ncog\n", 422, "header_mismatch", "id"),
    ] {
        server.post(&format!("{PATH}{query}"), body).assert_problem(status, code, expected);
    }
    server.post("/v1/schemas/absent/validate", ROWS).assert_problem(404, "not_found", "absent");
}

#[test]
fn a_body_above_the_limit_names_the_flag() {
    let server = Server::start(&["--max-body-bytes", "1000"]);
    server.put("/v1/schemas/parts", PARTS_SCHEMA).assert_status(201);
    server.post(PATH, ROWS.repeat(100)).assert_problem(413, "limit_exceeded", "--max-body-bytes");
}

/// Sends everything before it reads anything. HTTP/1.0 keeps the response free of chunk framing.
fn send_then_read(server: &Server, body: &str, declared_length: usize) -> String {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream.set_write_timeout(Some(TEST_TIMEOUT)).unwrap();
    stream.set_read_timeout(Some(TEST_TIMEOUT)).unwrap();
    write!(
        stream,
        "POST {PATH} HTTP/1.0\r\nHost: {}\r\nContent-Length: {declared_length}\r\n\r\n{body}",
        server.address
    )
    .unwrap();
    if body.len() < declared_length {
        stream.shutdown(Shutdown::Write).unwrap();
    }
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

/// Both the upload and the report exceed the socket buffers, so a server that responded while reading would deadlock.
#[test]
fn a_large_upload_whose_client_reads_only_after_sending() {
    let server = Server::with_schema(PARTS_SCHEMA);
    let padding = "p".repeat(40);
    let thousand_rows = format!("1,cog,{padding}\n").repeat(999) + "x,cog,\n";
    let body = "id,part,padding\n".to_owned() + &thousand_rows.repeat(400);
    let response = send_then_read(&server, &body, body.len());
    let report: Value = serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap();
    let results = report["results"].as_array().unwrap();
    assert_eq!(results.len(), 400_000);
    assert_eq!(report["summary"]["rejected"], 400);
    for (result, row) in results.iter().zip(1u64..) {
        assert_eq!(result["row"], row);
        assert_eq!(result["line"].as_u64(), row.is_multiple_of(1000).then_some(row + 1));
    }
}

#[test]
fn an_early_error_reaches_a_client_that_is_still_sending() {
    let body = "part\n".to_owned() + &"cog\n".repeat(4_000_000);
    assert!(
        send_then_read(&Server::with_schema(PARTS_SCHEMA), &body, body.len()).contains("header_mismatch")
    );
}

#[test]
fn a_truncated_upload_gets_no_report() {
    let response = send_then_read(&Server::with_schema(PARTS_SCHEMA), ROWS, ROWS.len() + 50);
    assert!(response.contains("malformed_body"), "{response}");
}

#[test]
fn a_check_reads_its_parameter_from_the_query() {
    let server = Server::with_schema(
        "columns: [{name: a, type: decimal}]\nchecks: [{name: c, check: 'SUM(a) = :total'}]",
    );
    let validate = |query: &str| server.post(&format!("/v1/schemas/parts/validate?{query}"), "a\n0.1\n0.2\n");
    assert_eq!(validate("output=accepted&param.total=0.30").assert_status(200).text, "a\n0.1\n0.2\n");
    let report = validate("output=accepted&param.total=0.4").assert_status(422).json();
    assert_eq!(report["summary"]["checks"][0]["comparisons"][0]["left"], "0.3");
    validate("param.total=1&param.total=2").assert_problem(400, "invalid_parameter", "more than once");
    validate("param.=1").assert_problem(400, "invalid_parameter", "expected a name");
}
