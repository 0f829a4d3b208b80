//! Loads of several tables, and forms of several files.

use rowgate_testing::{PARTS_SCHEMA, collect_row_results};
use serde_json::json;

use super::server::{Response, Server};

const DATASET: &str = "
tables:
  - name: stock
    schema: {columns: [{name: part_id, type: int32}]}
    foreign_keys: [{columns: [part_id], references: {table: parts, columns: [id], list: known}}]
  - {name: parts, schema: parts}
checks: [{name: count, check: 'COUNT(stock.*) = :count'}]
";

/// Each file is a field name, a file name and the content.
fn post_files(server: &Server, path: &str, files: &[(&str, &str, &str)]) -> Response {
    let format_part = |(field, name, text): &(&str, &str, &str)| {
        format!(
            "--x\r\nContent-Disposition: form-data; name=\"{field}\"; filename=\"{name}\"\r\n\r\n{text}\r\n"
        )
    };
    let body = files.iter().map(format_part).collect::<String>() + "--x--\r\n";
    server.send_request("POST", path, &[("Content-Type", "multipart/form-data; boundary=x")], body)
}

#[test]
fn a_form_of_files_is_validated_against_a_stored_dataset() {
    let server = Server::with_schema(PARTS_SCHEMA);
    server.put("/v1/lists/known", "7\n").assert_status(201);
    server.put("/v1/datasets/shop", DATASET).assert_status(201);
    let parts = format!("id,part\n1,much too long\n{}", "2,bolt\n".repeat(100_000));
    let files = [("file", "stock.csv", "part_id\n1\n2\n3\n7\n"), ("parts", "export.csv", &*parts)];
    let path = "/v1/datasets/shop/validate?results=rejected&param.count=4";

    let response = post_files(&server, path, &files).assert_status(200);
    let headers = ["rowgate-rows", "rowgate-rejected", "rowgate-dataset-version"];
    assert_eq!(headers.map(|name| response.get_header(name)), ["100005", "3", "1"]);
    let report = response.json();
    assert_eq!(report["dataset"], json!({"name": "shop", "version": 1}));
    assert_eq!(report["tables"][1]["schema"], json!({"name": "parts", "version": 1}));
    assert_eq!(collect_row_results(&report["tables"][0]["files"][0]), ["parent_rejected", "foreign_key"]);
    assert_eq!(report["summary"]["checks"][0]["passed"], true);

    post_files(&server, &format!("{path}&fail=true"), &files).assert_status(422);
    let withheld = post_files(&server, "/v1/datasets/shop/validate?output=split&param.count=5", &files);
    assert_eq!(withheld.assert_status(422).json()["summary"]["checks"][0]["passed"], false);
    post_files(&server, path, &files[..1]).assert_problem(422, "file_mismatch", "parts");
    server.post(path, "id\n1\n").assert_problem(422, "file_mismatch", "body");
    server.post("/v1/datasets/other/validate", "id\n1\n").assert_status(404);
    assert_eq!(server.get("/dataset.json").json()["title"], "Rowgate dataset");
}

#[test]
fn the_files_of_a_form_are_one_batch_in_name_order() {
    let server = Server::with_schema("{columns: [{name: id, type: int32}], primary_key: [id]}");
    for row_count in [2, 100_000] {
        let rows: String = (1..=row_count).map(|id| format!("{id}\n")).collect();
        let files = [("a", "part10.csv", &*format!("id\n{rows}")), ("b", "part9.json", r#"[{"id": 2}]"#)];
        let report = post_files(&server, "/v1/schemas/parts/validate?results=rejected", &files).json();
        assert_eq!(report["summary"]["rows"], row_count + 1, "{report}");
        assert_eq!(report["files"][1]["name"], "part10.csv");
        assert_eq!(collect_row_results(&report["files"][1]), ["duplicate"]);
        assert_eq!(
            post_files(&server, "/v1/schemas/parts/validate", &files[..1]).json()["input"]["format"],
            "csv"
        );
    }
}
