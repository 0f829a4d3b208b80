//! The dataset registry, and the YAML text of stored documents.

use serde_json::json;

use super::server::{Response, Server};

const CUSTOMERS: &str = "columns: [{name: id, type: int32}]\nprimary_key: [id]";
const DATASET: &str = "# The nightly load.
tables:
  - {name: customers, schema: customers}  # the latest version
  - name: orders
    schema: {columns: [{name: customer_id, type: int32}]}
    foreign_keys: [{columns: [customer_id], references: {table: customers, columns: [id], list: loaded}}]
";

fn start_with_dataset() -> Server {
    let server = Server::start(&[]);
    server.put("/v1/datasets/shop", DATASET).assert_problem(422, "invalid_schema", "tables[0].schema");
    server.put("/v1/schemas/customers", CUSTOMERS).assert_status(201);
    server.put("/v1/datasets/shop", DATASET).assert_problem(422, "invalid_schema", "references.list");
    server.put("/v1/lists/loaded", "7").assert_status(201);
    let response = server.put("/v1/datasets/shop", DATASET).assert_status(201);
    assert_eq!(response.get_header("location"), "/v1/datasets/shop/versions/1");
    server
}

fn delete(server: &Server, path: &str) -> Response {
    server.send_request("DELETE", path, &[], "")
}

#[test]
fn a_dataset_has_versions_preconditions_and_diffs() {
    let server = start_with_dataset();
    server.put("/v1/datasets/shop", DATASET).assert_status(200);
    let narrower = DATASET.replace("type: int32}", "type: int32, required: true}");
    let comparison = server.post("/v1/datasets/shop/diff", &narrower).assert_status(200).json();
    assert_eq!((&comparison["breaking"], &comparison["version"]), (&json!(true), &json!(1)));
    server.put("/v1/datasets/shop", &narrower).assert_problem(409, "breaking_change", "required");
    let put_if_match = |tag| {
        server.send_request("PUT", "/v1/datasets/shop?allow_breaking=true", &[("If-Match", tag)], &narrower)
    };
    assert_eq!(put_if_match("\"1\"").assert_status(201).get_header("etag"), "\"2\"");
    put_if_match("\"1\"").assert_problem(412, "version_mismatch", "is at version 2");

    let server = server.crash_and_restart();
    assert_eq!(server.get("/v1/datasets/shop").json()["dataset"]["tables"][1]["name"], "orders");
    server.send_request("GET", "/v1/datasets/shop", &[("If-None-Match", "\"2\"")], "").assert_status(304);
    assert_eq!(server.get("/v1/datasets").json()["datasets"][0]["version"], 2);
    assert_eq!(server.get("/v1/datasets/shop/versions?after=1").json()["versions"][0]["version"], 2);
    server.get("/v1/datasets/shop/versions/3").assert_problem(404, "not_found", "its latest is 2");
    server.get("/v1/schemas/shop").assert_status(404);
    server.get("/v1/datasets/customers").assert_problem(404, "not_found", "/v1/datasets");
}

#[test]
fn what_an_active_dataset_references_cannot_be_removed() {
    let server = start_with_dataset();
    delete(&server, "/v1/schemas/customers").assert_problem(409, "schema_in_use", "version 1 of dataset");
    delete(&server, "/v1/lists/loaded").assert_problem(409, "list_in_use", "version 1 of dataset");
    delete(&server, "/v1/datasets/shop").assert_status(204);
    server.get("/v1/datasets/shop").assert_problem(410, "dataset_retired", "/v1/datasets/shop/restore");
    server.put("/v1/datasets/shop", DATASET).assert_status(410);
    server.get("/v1/datasets/shop/versions/1").assert_status(200);
    assert_eq!(server.get("/v1/datasets").json()["datasets"], json!([]));

    delete(&server, "/v1/schemas/customers").assert_status(204);
    delete(&server, "/v1/lists/loaded").assert_status(204);
    server.put("/v1/datasets/other", DATASET).assert_problem(422, "invalid_schema", "is retired");
    server.post("/v1/datasets/shop/restore", "").assert_problem(422, "invalid_schema", "loaded");
    server.put("/v1/lists/loaded", "7").assert_status(201);
    server.post("/v1/datasets/shop/restore", "").assert_problem(422, "invalid_schema", "is retired");
    server.post("/v1/schemas/customers/restore", "").assert_status(200);
    assert_eq!(server.post("/v1/datasets/shop/restore", "").assert_status(200).json()["version"], 1);
}

#[test]
fn a_dataset_can_be_replaced_after_a_breaking_change_to_its_schema() {
    let server = start_with_dataset();
    let response = server.put("/v1/schemas/customers?allow_breaking=true", &CUSTOMERS.replace("id", "key"));
    assert!(response.assert_status(201).json()["notes"].to_string().contains("shop"));
    let pinned = DATASET.replace("schema: customers}", "schema: customers@1}");
    server.put("/v1/datasets/shop?allow_breaking=true", &pinned).assert_status(201);
    server.put("/v1/datasets/shop", &pinned.replace("@1", "@3")).assert_problem(
        422,
        "invalid_schema",
        "customers@3",
    );
}

#[test]
fn yaml_comments_survive_a_round_trip() {
    let server = start_with_dataset();
    for (path, text) in [("/v1/schemas/customers", CUSTOMERS), ("/v1/datasets/shop", DATASET)] {
        let get_yaml = |suffix: &str| server.get(&format!("{path}{suffix}?as=yaml")).assert_status(200).text;
        assert_eq!(get_yaml(""), text);
        // A new comment makes no version, and the same document as JSON keeps it.
        let commented = format!("# Größe\n{text}");
        server.put(path, &commented).assert_status(200);
        let mut document = server.get(&format!("{path}?as=json")).json();
        server.put(path, &document.to_string()).assert_status(200);
        document["description"] = "second".into();
        server.put(path, &document.to_string()).assert_status(201);
        assert_eq!(get_yaml("/versions/1"), commented);
        assert!(get_yaml("").contains("description: second") && !get_yaml("").contains('#'));
    }
}
