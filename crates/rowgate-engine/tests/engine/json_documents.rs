//! Finding the rows of JSON documents: `records_path`, envelopes and objects over several lines.

use rowgate_core::error::ErrorCode;
use rowgate_engine::{
    ExecutionContext, Format, InferenceRequest, Limits, Output, ValidationOptions, infer_schema,
};
use rowgate_testing::{
    PARTS_SCHEMA, TestReport, build_batch, compile_schema, get_output, validate_to_json_with_limits,
};
use serde_json::{Value, json};

const ROWS: &str = r#"[{"id":1,"part":"cog"},{"id":"x","part":"nut"}]"#;

/// Asserts the row results, and that they do not depend on the block size.
#[track_caller]
fn assert_rows(records_path: Option<&str>, body: &str, expected: &[&str]) -> TestReport {
    let [small_blocks, report] = [1, 1 << 18].map(|block_bytes| {
        build_batch(PARTS_SCHEMA, body)
            .with_limits(|limits| limits.block_bytes = block_bytes)
            .with_options(|options| {
                options.read_options.records_path = records_path.map(|path| path.parse().unwrap())
            })
            .assert_row_results(expected)
    });
    assert_eq!(small_blocks.0, report.0);
    report
}

#[test]
fn records_path_selects_the_rows() {
    for (path, body) in [
        (
            "/result/items",
            format!(r#"{{"items":[1],"result":{{"a":{{"items":[2]}},"items":{ROWS}}},"n":1}}"#),
        ),
        ("/data/*", format!(r#"{{"data":{ROWS}}}"#)),
        ("/a~1b/~0", format!(r#"{{"a\/b":{{"~":{ROWS}}}}}"#)),
        ("/1/rows", format!(r#"[{{"rows":[{{}}]}},{{"rows":{ROWS}}}]"#)),
        ("/*/lines", r#"[{"lines":[{"id":1}]},{"lines":[]},{"lines":[{"id":"x"}],"id":"]"}]"#.to_owned()),
        ("/edges/*/node", r#"{"edges":[{"node":{"id":1},"cursor":"a"},{"node":{"id":"x"}}]}"#.to_owned()),
        ("/by_key/*", r#"{"by_key":{"a":{"id":1},"b":{"id":"x"}}}"#.to_owned()),
        ("/data", "{\"data\":[{\"id\":1}]}\r\n{\"data\":{\"id\":\"x\"}}\r\n".to_owned()),
    ] {
        assert_rows(Some(path), &body, &["ok", "wrong_type"]).assert_field("/input/records_path", path);
    }
    assert_rows(Some("/data/*"), r#"{"data":[null,7,{"id":1}]}"#, &["malformed_row", "malformed_row", "ok"]);
}

#[test]
fn rows_of_many_arrays_keep_their_order_and_lines() {
    let order =
        "{\"lines\":[{\"id\":1},{\"id\":2},{\"id\":3}],\"id\":\"x\"},\n{\"lines\":[{\"id\":\"x\"}]},\n";
    let body = format!("[{}{{\"lines\":[]}}]", order.repeat(100));
    assert_rows(Some("/*/lines"), &body, &["ok", "ok", "ok", "wrong_type"].repeat(100))
        .assert_rejected_lines(&Vec::from_iter((1..=100).map(|order| 2 * order)));
}

#[test]
fn missing_records_path_is_reported() {
    for (path, body, expected) in [
        ("/dta", format!(r#"{{"data":{ROWS}}}"#), "it has an array of objects at \"/data\""),
        ("/data", format!("{{\"data\":{ROWS}}}\n{{\"error\":\"rate limited\"}}"), "at line 2"),
        ("/data/users", r#"{"data":null}"#.to_owned(), "has no such value"),
        ("/*/lnes", format!(r#"[{{"id":1,"lines":{ROWS}}}]"#), "has no such value"),
    ] {
        build_batch(PARTS_SCHEMA, body)
            .with_read_option("records_path", path)
            .assert_error(ErrorCode::MalformedBody, expected);
    }
    assert_rows(Some("/*/lines"), "[{\"lines\":[{\"id\":1}]},\n{},{\"lines\":null}]", &["ok"])
        .assert_contains("selects nothing in 1 value; the first ends on line 2")
        .assert_contains("selects 1 null");
    assert_rows(Some("/*/lines"), "[]", &[]);
}

#[test]
fn envelope_is_detected() {
    let padding = "x".repeat(300_000);
    for (path, body) in [
        ("/data", format!(r#"{{"data":{ROWS},"next":null}}"#)),
        ("/rows", format!(r#"{{"count":2,"rows":{ROWS}}}"#)),
        ("/a/b", format!("{{\n \"id\": \"request\",\n \"a\": {{\"b\": {ROWS}}}\n}}")),
        ("/parts", format!(r#"{{"links":[{{"rel":"self"}}],"errors":[],"parts":{ROWS}}}"#)),
        ("/data", format!(r#"{{"debug":"{padding}","data":{ROWS}}}"#)),
    ] {
        assert_rows(None, &body, &["ok", "wrong_type"])
            .assert_field("/input/records_path", path)
            .assert_field("/input/format", "json");
    }
    let pages = format!("{{\"data\":[]}}\n{{\"data\":{ROWS}}}\n{{\"data\":{ROWS}}}\n");
    assert_rows(None, &pages, &["ok", "wrong_type"].repeat(2)).assert_field("/input/format", "ndjson");
}

#[test]
fn envelope_key_may_also_be_a_column() {
    let schema =
        "columns: [{name: id, type: int32}, {name: part, type: string}, {name: status, type: string}]";
    let page = "{\"status\":\"ok\",\"data\":[{\"id\":1},{\"id\":\"x\"}]}\n";
    for page_count in [1, 2] {
        build_batch(schema, page.repeat(page_count))
            .assert_row_results(&["ok", "wrong_type"].repeat(page_count));
    }
    build_batch(schema, r#"{"status":"ok","data":[{"other":1}]}"#).assert_row_results(&["unknown_column"]);
    build_batch(schema, "{\"id\":1,\"data\":[{\"id\":2,\"part\":\"a\"}]}\n".repeat(2))
        .assert_error(ErrorCode::MalformedBody, "`records_path=/data`");
}

#[test]
fn empty_page_has_no_rows() {
    for body in [
        r#"{"data":[],"next":null}"#,
        r#"{"result":{"parts":[]},"errors":[]}"#,
        r#"{"links":[{"rel":"self"}],"items":[]}"#,
    ] {
        assert_rows(None, body, &[]);
    }
    for body in [
        r#"{"data":[],"errors":[{"message":"denied"}]}"#,
        r#"{"error":"denied","details":[]}"#,
        r#"{"warnings":[],"data":[{"other":1}]}"#,
    ] {
        assert_rows(None, body, &["required+unknown_column"]);
    }
}

#[test]
fn row_with_an_array_is_not_an_envelope() {
    assert_rows(None, r#"{"id":1,"items":[]}"#, &["ok"]);
    assert_rows(None, r#"{"id":1,"part":"cog","items":[{"id":2}]}"#, &["ok"]);
    assert_rows(None, "{\"id\":1,\"items\":[{\"id\":2,\"part\":\"a\"}]}\n{\"id\":3}", &["ok", "ok"]);
    assert_rows(Some(""), r#"{"id":1,"items":[{"id":"x"}]}"#, &["ok"]);
    build_batch("columns: [{name: id, type: int32}, {name: data, type: json}]", r#"{"data":[{"id":"x"}]}"#)
        .assert_row_results(&["ok"]);
}

#[test]
fn ambiguous_envelope_is_an_error_even_beyond_the_sample() {
    let many_rows = format!("[{}{{\"id\":1}}]", r#"{"id":1},"#.repeat(40_000));
    for rows in [r#"[{"id":1}]"#, &many_rows] {
        build_batch(PARTS_SCHEMA, format!(r#"{{"created":{rows},"more":{{"updated":[{{"id":2}}]}}}}"#))
            .assert_error(
                ErrorCode::MalformedBody,
                "`records_path=/created` or `records_path=/more/updated`",
            );
        build_batch(PARTS_SCHEMA, format!(r#"{{"children":{rows},"id":2}}"#))
            .assert_error(ErrorCode::MalformedBody, "both match the schema");
    }
}

#[test]
fn objects_may_span_lines() {
    let body = "{\n \"id\": 1\n}\n{\n \"id\": \"x\"\n}\n";
    assert_rows(None, body, &["ok", "wrong_type"]).assert_rejected_lines(&[4]);
    for format in [Format::Json, Format::Ndjson] {
        build_batch(PARTS_SCHEMA, body).with_format(format).assert_row_results(&["ok", "wrong_type"]);
    }
    assert_rows(None, &format!("{{}}\n{body}"), &["required", "ok", "wrong_type"]);
    assert_rows(None, "{\"id\": 1,\n \"part\": \"cog\"}", &["ok"]);
    assert_rows(None, &format!("{ROWS}\n{ROWS}"), &["ok", "wrong_type"].repeat(2));
    build_batch(PARTS_SCHEMA, r#"{"id":1}"#).with_format(Format::Json).assert_row_results(&["ok"]);
    build_batch(PARTS_SCHEMA, &body[..body.len() - 3]).assert_error(ErrorCode::MalformedBody, "truncated");
}

#[test]
fn row_files_are_valid_input_under_the_same_records_path() {
    let page = format!(r#"{{"data":{ROWS}}}"#);
    for (path, body, row_count) in [
        ("/data", page.clone(), 1),
        ("/data", format!("{page}\n{page}"), 2),
        ("/*/data", format!("[{page}]"), 1),
    ] {
        let schema = format!("{PARTS_SCHEMA}json: {{records_path: '{path}'}}");
        let get_rows = |output| {
            get_output(&schema, &ValidationOptions { output, ..ValidationOptions::default() }, &body)
        };
        let corrected =
            String::from_utf8(get_rows(Output::Rejected)).unwrap().replace(r#""id":"x""#, r#""id":2"#);
        build_batch(&schema, corrected).assert_row_results(&["ok"].repeat(row_count));
        if path == "/data" {
            build_batch(&schema, get_rows(Output::Accepted)).assert_row_results(&["ok"].repeat(row_count));
        }
    }
}

#[test]
fn limits_apply_to_rows_and_tokens_but_not_to_the_envelope() {
    let validate = |other: &str, row: &str| {
        let body = format!(r#"{{"other":{other},"data":{row}}}"#);
        let schema = compile_schema(&format!("{PARTS_SCHEMA}json: {{records_path: /data}}"));
        let limits = Limits { max_row_bytes: 100, block_bytes: 16, ..Limits::default() };
        validate_to_json_with_limits(&schema, &ValidationOptions::default(), limits, body.as_bytes())
            .map_or_else(|error| error.to_string(), |report| report["summary"]["rows"].to_string())
    };
    assert_eq!(validate(&format!("[{}1]", "1,".repeat(1000)), ROWS), "2");
    assert!(validate(&"[".repeat(100_000), ROWS).contains("at most 128 levels"));
    assert!(validate(&format!("\"{}\"", "x".repeat(1000)), ROWS).contains("max_row_bytes"));
    assert!(validate("1", &format!(r#"{{"part":"{}"}}"#, "x".repeat(100))).contains("max_row_bytes"));
}

#[test]
fn inference_proposes_records_path() {
    for (body, expected, row_count) in [
        (format!(r#"{{"total":2,"links":[{{}},{{}},{{}}],"data":{ROWS}}}"#), json!("/data"), 2),
        (format!(r#"{{"result":{{"parts":{ROWS}}}}}"#), json!("/result/parts"), 2),
        (format!("{{\"nextPage\":2,\"items\":{ROWS}}}\n").repeat(2), json!("/items"), 4),
        (format!("{{\"order_id\":2,\"items\":{ROWS}}}\n").repeat(3), Value::Null, 3),
        (format!(r#"{{"id":2,"lines":{ROWS}}}"#), Value::Null, 1),
    ] {
        let inferred =
            infer_schema(&ExecutionContext::default(), &InferenceRequest::default(), body.as_bytes())
                .unwrap();
        assert_eq!(inferred.schema["json"]["records_path"], expected, "{body}");
        build_batch(&inferred.schema.to_string(), &body).assert_row_results(&["ok"].repeat(row_count));
    }
}
