//! The command line and the server produce the same results.

use serde_json::Value;

use super::{SCHEMA, TestDirectory};
use crate::http::server::{Response, Server};
use rowgate_testing::compress_gzip;

const STRING_SCHEMA: &str = "columns: [{name: id, type: string}, {name: day, type: string}]";

/// Returns valid, invalid and duplicate rows in every format, uncompressed and compressed.
fn create_input_variants() -> Vec<Vec<u8>> {
    let directory = TestDirectory::new(
        STRING_SCHEMA,
        "id,day\n1,2024-01-31\n2,31/01/2024\n1,2024-02-01\nx,\n5,2024-02-02\n",
    );
    let formats = [
        "csv",
        "json",
        "ndjson",
        "xlsx",
        #[cfg(feature = "parquet")]
        "parquet",
    ];
    let create_variants = |format| {
        let name = format!("in.{format}");
        directory.run_validate(&format!("rows --accepted {name}"), 0);
        let uncompressed = directory.read_bytes(&name);
        [compress_gzip(&uncompressed), zstd::encode_all(&uncompressed[..], 1).unwrap(), uncompressed]
    };
    formats.into_iter().flat_map(create_variants).collect()
}

fn post_form(server: &Server, path: &str, schema: &str, data: &[u8]) -> Response {
    let format_part_header =
        |name| format!("--edge\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n");
    let prefix = format!("{}{schema}\r\n{}", format_part_header("schema"), format_part_header("data"));
    let form = [prefix.as_bytes(), data, b"\r\n--edge--\r\n"].concat();
    server
        .send_request("POST", path, &[("content-type", "multipart/form-data; boundary=edge")], form)
        .assert_status(200)
}

#[test]
fn reports_and_files_are_the_same_bytes_in_every_format() {
    let server = Server::start(&[]);
    for body in create_input_variants() {
        let directory = TestDirectory::new(SCHEMA, &body);
        let send_request =
            |query: &str| post_form(&server, &format!("/v1/validate{query}"), SCHEMA, &body).text;
        let report =
            directory.run_validate("rows --json --accepted a.json --rejected r.csv --errors talend", 1);
        assert!(report.contains(r#""rows":5,"accepted":2,"rejected":3"#), "{report}");
        assert_eq!(report, send_request(""));
        assert_eq!(directory.read_text("a.json"), Some(send_request("?output=accepted&as=json")));
        assert_eq!(directory.read_text("r.csv"), Some(send_request("?output=rejected&as=csv&errors=talend")));
        let capped = directory.run_validate("- --json --results rejected --max-results 2", 1);
        assert_eq!(capped, send_request("?results=rejected&max_results=2"));
        super::assert_contains(&directory.run_validate("rows", 1), "| 2   31/01/2024\n");
    }
}

#[test]
fn inference_and_diffs_are_the_same_in_every_format() {
    let server = Server::with_schema(STRING_SCHEMA);
    for body in create_input_variants() {
        let directory = TestDirectory::new(SCHEMA, &body);
        directory.write_file("old", STRING_SCHEMA);
        let [inferred, _] = directory.run_rowgate("infer rows --json --strictness tight --tolerance 30%", 0);
        assert_eq!(
            inferred.trim_end(),
            server.post("/v1/infer?strictness=tight&tolerance=0.3", &body).assert_status(200).text
        );
        let [comparison, _] = directory.run_rowgate("diff old schema - --json", 1);
        let expected = post_form(&server, "/v1/schemas/parts/diff", SCHEMA, &body).text;
        assert_eq!(comparison.trim_end(), expected.replace(r#""name":"parts","version":1,"#, ""));
    }
}

#[test]
fn conversions_are_the_same_in_every_language() {
    let (server, directory) = (Server::start(&[]), TestDirectory::new(SCHEMA, SCHEMA));
    for (language, _) in rowgate_convert::Language::iter_exportable() {
        let [text, _] = directory.run_rowgate(&format!("convert - --as {language} --allow-lossy"), 0);
        assert_eq!(
            text,
            server
                .post(&format!("/v1/convert?as={language}&allow_lossy=true"), SCHEMA)
                .assert_status(200)
                .text
        );
        // The file has no extension, so the language is detected from its content.
        directory.write_file("exported", &text);
        let expected =
            server.post(&format!("/v1/convert?from={language}&as=yaml"), &text).assert_status(200).text;
        assert_eq!(directory.run_rowgate("convert exported", 0)[0], expected);
    }
}

#[test]
fn flags_are_equivalent_to_query_parameters() {
    let schema = "columns: [{name: id, type: int64}, {name: land, type: string, references: lands}]";
    let server = Server::start(&[]);
    server.put("/v1/lists/lands", "FR\nDE\n").assert_status(201);
    server.put("/v1/schemas/parts", schema).assert_status(201);
    let many_rows: String =
        (0..40_000).map(|id| format!("{id},{}\n", if id % 999 == 0 { "X" } else { "FR" })).collect();
    for (rows, flags, query) in [
        (&*format!("id,land\n{many_rows}"), "rows", ""),
        (
            "title\n1|FR\nx|land\n",
            "- --skip-lines 1 --header false --delimiter |",
            "skip_lines=1&header=false&delimiter=%7C",
        ),
        (r#"[{"id": 1, "land": "DE"}, {"id": "x"}]"#, "rows --expect-rows 2", "expect_rows=2"),
    ] {
        let directory = TestDirectory::new(schema, rows);
        directory.write_file("lands.csv", "land\nFR\nDE\n");
        let send_request = |extra_query: &str| {
            server.post(&format!("/v1/schemas/parts/validate?{query}{extra_query}"), rows).assert_status(200)
        };
        let flags = format!("{flags} --list lands=lands.csv --json --accepted a --rejected r --as ndjson");
        let mut expected = send_request("").json();
        expected.as_object_mut().unwrap().retain(|key, _| key != "schema" && key != "run");
        assert_eq!(serde_json::from_str::<Value>(&directory.run_validate(&flags, 1)).unwrap(), expected);
        assert_eq!(directory.read_text("a"), Some(send_request("&output=accepted&as=ndjson").text));
        assert_eq!(directory.read_text("r"), Some(send_request("&output=rejected&as=ndjson").text));
    }
}

#[test]
fn the_summary_omits_a_sensitive_value_in_the_next_column() {
    let schema = "columns: [{name: name, type: string, sensitive: true}, {name: note, type: string}, {name: age, type: int8}]";
    for row in ["Doe, SECRET,x", "Doe,SECRET,x", "Doe, Jane, SECRET"] {
        let output = TestDirectory::new(schema, format!("name,note,age\n{row}\n")).run_validate("rows", 1);
        assert!(output.contains("error in row 1") && !output.contains("SECRET"), "{output}");
    }
}
