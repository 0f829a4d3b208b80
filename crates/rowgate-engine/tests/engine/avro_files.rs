//! Avro input. tests/system/test_avro.py adds the files of another writer, with every codec.

use std::io::Write;

use rowgate_core::error::ErrorCode;
use rowgate_engine::{Output, OutputFormat, RowFormat, ValidationOptions};
use rowgate_testing::{build_batch, compile_schema, get_output, validate_to_json};
use serde_json::{Value as Json, json};

const SYNC_MARKER: &[u8] = b"0123456789abcdef";
const ANY_SCHEMA: &str = "columns: [{name: v, type: any}]";

fn encode_long(value: i64) -> Vec<u8> {
    let (mut bits, mut bytes) = ((value << 1 ^ value >> 63) as u64, Vec::new());
    while bits >= 0x80 {
        bytes.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    [bytes, vec![bits as u8]].concat()
}

fn encode_bytes(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&encode_long(bytes.as_ref().len() as i64), bytes.as_ref()].concat()
}

fn build_header(schema: &Json, codec: &str) -> Vec<u8> {
    let metadata = ["avro.schema", &schema.to_string(), "avro.codec", codec].map(encode_bytes).concat();
    [b"Obj\x01", &encode_long(2)[..], &metadata, &[0], SYNC_MARKER].concat()
}

fn build_block(row_count: i64, bytes: &[u8]) -> Vec<u8> {
    [&encode_long(row_count), &encode_bytes(bytes), SYNC_MARKER].concat()
}

fn build_record(field_type: Json) -> Json {
    json!({"type": "record", "name": "Row", "fields": [{"name": "v", "type": field_type}]})
}

/// Builds a file with one field, `v`, and one block for each value.
fn build_file(field_type: Json, values: &[Vec<u8>]) -> Vec<u8> {
    let blocks = values.iter().flat_map(|value| build_block(1, value));
    build_header(&build_record(field_type), "null").into_iter().chain(blocks).collect()
}

fn write_rows(schema: &str, output: Output, format: Option<OutputFormat>, body: &[u8]) -> Vec<u8> {
    let output_formats = [format.map(RowFormat::Converted); 2];
    get_output(schema, &ValidationOptions { output, output_formats, ..Default::default() }, body)
}

#[test]
fn each_type_is_read_as_its_value() {
    let create_logical_type = |base_type: &str, name: &str| json!({"type": base_type, "logicalType": name});
    let create_fixed_type = |size: usize, name: &str| json!({"type": "fixed", "name": "F", "size": size, "logicalType": name, "precision": 4, "scale": 2});
    let node =
        json!({"type": "record", "name": "a.Node", "fields": [{"name": "next", "type": ["null", "Node"]}]});
    let cases = [
        (json!("null"), vec![], "null"),
        (json!("long"), encode_long(i64::MIN), "-9223372036854775808"),
        (json!("float"), 0.1_f32.to_le_bytes().to_vec(), "0.1"),
        (json!(["boolean", "string"]), vec![0, 1], "true"),
        (json!(["null", "int", "string"]), [vec![4], encode_bytes("a\"")].concat(), r#""a\"""#),
        (json!({"type": "enum", "name": "E", "symbols": ["A", "B"]}), vec![2], r#""B""#),
        (create_logical_type("int", "date"), encode_long(-1), r#""1969-12-31""#),
        (create_logical_type("int", "time-millis"), encode_long(1500), r#""00:00:01.500""#),
        (
            create_logical_type("long", "timestamp-nanos"),
            encode_long(1),
            r#""1970-01-01T00:00:00.000000001Z""#,
        ),
        (create_logical_type("long", "local-timestamp-millis"), encode_long(0), r#""1970-01-01T00:00:00""#),
        (create_logical_type("string", "date"), encode_bytes("x"), r#""x""#),
        (create_logical_type("long", "unknown"), encode_long(7), "7"),
        (create_logical_type("bytes", "big-decimal"), encode_bytes([2, 0xf1, 2]), "-1.5"),
        (create_fixed_type(2, "decimal"), vec![0xff, 0x6a], "-1.50"),
        (create_fixed_type(16, "uuid"), vec![0xab; 16], r#""abababab-abab-abab-abab-abababababab""#),
        (
            create_fixed_type(12, "duration"),
            [1_u32, 2, 3500].map(u32::to_le_bytes).concat(),
            r#""P1M2DT3.500S""#,
        ),
        // The first block of items has a negative count and a size.
        (json!({"type": "array", "items": "int"}), vec![3, 4, 2, 4, 2, 6, 0], "[1,2,3]"),
        (json!({"type": "map", "values": "bytes"}), vec![2, 2, b'k', 2, 0xff, 0], r#"{"k":"/w=="}"#),
        (node, vec![2, 0], r#"{"next":{"next":null}}"#),
    ];
    for (field_type, value, expected) in cases {
        let file = build_file(field_type.clone(), &[value]);
        let text = write_rows(ANY_SCHEMA, Output::Accepted, Some(OutputFormat::Ndjson), &file);
        assert_eq!(String::from_utf8_lossy(&text), format!("{{\"v\":{expected}}}\n"), "{field_type}");
    }
}

#[test]
fn an_invalid_string_rejects_only_its_row_and_is_rejected_again() {
    let schema = "columns: [{name: v, type: string, max_length: 2}]";
    let file = build_file(json!("string"), &[&b"ok"[..], b"\xff", b"long"].map(encode_bytes));
    build_batch(schema, &file)
        .run_validation()
        .assert_rejected_lines(&[2, 3])
        .assert_field("/input/format", "avro");
    let rejected = write_rows(schema, Output::Rejected, None, &file);
    build_batch(schema, rejected)
        .run_validation()
        .assert_rejected_lines(&[1, 2])
        .assert_field("/input/format", "parquet");
}

#[test]
fn objects_that_are_not_records_form_one_column() {
    let file = [build_header(&json!("long"), "null"), build_block(0, &[]), build_block(2, &[2, 1])].concat();
    build_batch("columns: [{name: value, type: int8, min: 0}]", file)
        .run_validation()
        .assert_rejected_lines(&[2]);
}

#[test]
fn a_truncated_file_is_an_error_and_a_damaged_one_does_not_panic() {
    let field_type = json!({"type": "map", "values": ["null", "string", {"type": "array", "items": "Row"}]});
    let value = [&[4, 2, b'a', 2][..], &encode_bytes("text"), &[2, b'b', 4, 2, 0, 0, 0]].concat();
    let (file, schema) = (build_file(field_type.clone(), &[value]), compile_schema(ANY_SCHEMA));
    build_batch(ANY_SCHEMA, &file).assert_row_results(&["ok"]);
    let header_length = build_file(field_type, &[]).len();
    for offset in 4..file.len() {
        if offset != header_length {
            build_batch(ANY_SCHEMA, &file[..offset])
                .assert_error(ErrorCode::MalformedBody, "corrupt or truncated");
        }
        for byte in [0, 0x7f, 0xff] {
            let mut damaged = file.clone();
            damaged[offset] = byte;
            let result = validate_to_json(&schema, &ValidationOptions::default(), &damaged[..]);
            assert_ne!(result.err().map(|error| error.get_code()), Some(ErrorCode::Internal));
        }
    }
}

#[test]
fn declared_sizes_and_expansion_are_bounded() {
    let build_body = |field_type: Json, codec: &str, block: Vec<u8>| {
        [build_header(&build_record(field_type), codec), block].concat()
    };
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&vec![0; 2 << 20]).unwrap();
    let (huge_count, null_list) = (encode_long(i64::MAX), json!({"type": "array", "items": "null"}));
    let snappy_block = build_block(1, &[0xff, 0xff, 0xff, 0xff, 0x0f, 0, 0, 0, 0]);
    let cases = [
        (
            build_body(json!("int"), "null", [&[2], &huge_count[..]].concat()),
            ErrorCode::MalformedBody,
            "is incomplete",
        ),
        (
            build_body(json!("int"), "null", build_block(1, &[2, 2])),
            ErrorCode::MalformedBody,
            "more bytes than its rows",
        ),
        (
            build_body(json!("bytes"), "null", build_block(1, &huge_count)),
            ErrorCode::MalformedBody,
            "row 1 does not match",
        ),
        (build_body(json!("int"), "snappy", snappy_block), ErrorCode::MalformedBody, "can't be decompressed"),
        (
            build_body(json!("int"), "xz", build_block(1, b"no xz stream")),
            ErrorCode::MalformedBody,
            "can't be decompressed",
        ),
        (build_body(json!("Other"), "null", vec![]), ErrorCode::MalformedBody, "is not defined"),
        (build_body(json!("int"), "lzo", vec![]), ErrorCode::UnsupportedFormat, "has the codec"),
        (
            build_body(json!("null"), "null", build_block(i64::MAX, &[])),
            ErrorCode::LimitExceeded,
            "after decoding",
        ),
        (
            build_body(json!("int"), "deflate", build_block(1, &encoder.finish().unwrap())),
            ErrorCode::LimitExceeded,
            "after decoding",
        ),
        (build_body(null_list, "null", build_block(1, &huge_count)), ErrorCode::LimitExceeded, "65536"),
        (build_body(json!("Row"), "null", build_block(1, &[])), ErrorCode::LimitExceeded, "levels deep"),
    ];
    for (body, code, text) in cases {
        build_batch(ANY_SCHEMA, body)
            .with_limits(|limits| (limits.max_body_bytes, limits.max_row_bytes) = (1 << 20, 1 << 16))
            .assert_error(code, text);
    }
}
