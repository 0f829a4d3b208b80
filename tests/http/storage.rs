//! Stored data round-trips through both databases, and an earlier release's file opens unchanged.

use std::sync::Arc;

use serde_json::{Value, json};

use super::database::Database;
use super::server::Server;
use rowgate_testing::collect_row_results;

const SCHEMA: &str = "columns: [{name: code, type: string, references: codes}]";

/// Starts a server on a file that a release wrote, and compares its responses with those that the release gave.
fn open_released_database(file: &[u8], responses: &str) -> Server {
    let database = Database::create_sqlite();
    std::fs::write(database.directory.path().join("test.db"), file).unwrap();
    let server = Server::start_with_database(Arc::new(database), &[]);
    for line in responses.lines() {
        let (path, expected) = line.split_once(' ').unwrap();
        assert_eq!(
            server.get(path).assert_status(200).json(),
            serde_json::from_str::<Value>(expected).unwrap(),
            "{path}"
        );
    }
    // A released version has no YAML text, and can be the schema of a dataset.
    assert!(server.get("/v1/schemas/orders?as=yaml").assert_status(200).text.contains("columns:"));
    server.put("/v1/datasets/shop", "tables: [{name: orders, schema: orders@1}]").assert_status(201);
    server.send_request("DELETE", "/v1/schemas/orders", &[], "").assert_status(409);
    server
}

#[test]
fn the_database_of_release_0_2_2_opens_without_loss() {
    let server = open_released_database(
        include_bytes!("../fixtures/release-0.2.2.db"),
        include_str!("../fixtures/release-0.2.2-responses.txt"),
    );
    for (path, rows, expected) in [
        ("orders/validate?version=1", "order_id,price\n1,1\n2147483648,1\n", &["ok", "out_of_range"][..]),
        ("orders/validate?version=2", "order_id,price,land\n1,1,FR\n1,1,DE\n", &["ok", "duplicate"]),
        (
            "orders/validate",
            "order_id,price,land\n1,1,Côte d'Ivoire\n2,1,IT\n3,1000.10,FR\nTotal,1002.10,\n",
            &["ok", "unknown_reference", "rule_failed"],
        ),
        ("sheet/validate", r#"[{"a": 1}, {"a": 1, "b": 2}]"#, &["ok", "unknown_column"]),
        (
            "from-sql/validate",
            "id,name,n,doc\n1,a,3,{}\n2,A,3,{}\n3,b,4,{}\n",
            &["ok", "duplicate", "rule_failed"],
        ),
        ("from-talend/validate", "id,at\n1,29-02-2024 10:00:00.5\n1000,\n", &["ok", "out_of_range"]),
    ] {
        assert_eq!(
            collect_row_results(&server.post(&format!("/v1/schemas/{path}"), rows).assert_status(200).json()),
            expected,
            "{path}"
        );
    }
    let rows = "Title\n\
        id;Kode;login;email;status;tiny;small;size;count;amount;share;ratio;active;day;clock;at;epoch;serial;year;\
        month;digest;area;point;tags;token;payload;other;extra\n\
        # comment\n\
        1; ab ;Ann;a@b.cz;-;1;2;2;1,234;1.234,50;19%;NaN;Y;29/02/2024;10:00:00.123456;2024-07-01 10:00:00;\
        1711324800000;45376;2024;2024-03;0xFF00;POINT(1 2);2.35, 48.85;1|2;123e4567-e89b-12d3-a456-426614174000;\
        [1];'a;\\'b';NA\n";
    assert_eq!(
        server
            .post("/v1/schemas/settings/validate?output=accepted", rows)
            .assert_status(200)
            .text
            .lines()
            .nth(1)
            .unwrap(),
        "1,ab,Ann,a@b.cz,new,1,2,2,1234,1234.5,0.19,NaN,true,2024-02-29,10:00:00.123456,2024-07-01T10:00:00+02:00,\
         2024-03-25T00:00:00Z,2024-03-25,2024,2024-03,0xFF00,POINT(1 2),\"2.35, 48.85\",\"[1,2]\",\
         123e4567-e89b-12d3-a456-426614174000,[1],a;'b,NA"
    );
    server.get("/v1/schemas/legacy").assert_status(410);
    server.post("/v1/schemas/legacy/restore", "").assert_status(200);
    server.send_request("DELETE", "/v1/lists/sizes", &[], "").assert_status(409);
    assert_eq!(server.put("/v1/lists/dropped", "y").assert_status(201).json()["version"], 2);
    assert_eq!(
        server
            .put("/v1/schemas/orders?allow_breaking=true", "columns: [{name: a, type: any}]")
            .assert_status(201)
            .json()["version"],
        4
    );
}

#[test]
fn the_database_of_release_0_1_0_opens_without_loss() {
    let server = open_released_database(
        include_bytes!("../fixtures/release-0.1.0.db"),
        include_str!("../fixtures/release-0.1.0-responses.txt"),
    );
    let rows = "order_id,sku,price,country\n1,a,1,Côte d'Ivoire\n2,a,1,IT\n1,a,1,FR\n3,a,1000.10,FR\n";
    let report = server.post("/v1/schemas/orders/validate", rows).json();
    assert_eq!(collect_row_results(&report), ["ok", "unknown_reference", "duplicate", "rule_failed"]);
    server.get("/v1/schemas/legacy").assert_status(410);
    server.post("/v1/schemas/legacy/restore", "").assert_status(200);
    server.send_request("DELETE", "/v1/lists/countries", &[], "").assert_status(409);
    assert_eq!(server.put("/v1/lists/dropped", "y").assert_status(201).json()["version"], 2);
}

#[test]
fn nul_is_stored_or_rejected_without_a_database_error() {
    let server = Server::start(&[]);
    server.put("/v1/lists/codes", r#"["a\u0000b", "😀"]"#).assert_status(201);
    assert_eq!(server.get("/v1/lists/codes").json()["values"], json!(["a\0b", "😀"]));
    server.put("/v1/schemas/s", &format!("{SCHEMA}\ndescription: \"a\\0b\"")).assert_status(201);
    assert_eq!(server.get("/v1/schemas/s").json()["schema"]["description"], "a\0b");
    server.put("/v1/schemas/t", &SCHEMA.replace("codes", "\"codes\\0\"")).assert_status(422);
    assert_eq!(server.get("/v1/schemas?after=r%00").assert_status(200).json()["schemas"][0]["name"], "s");
    assert_eq!(server.get("/v1/lists?after=codes%00").assert_status(200).json()["lists"], json!([]));
}

#[test]
fn names_sort_by_their_bytes() {
    let server = Server::start(&[]);
    for (kind, body) in [("schemas", "columns: [{name: a, type: any}]"), ("lists", "x")] {
        for name in ["b", "a_b", "B", "a-c", "Z"] {
            server.put(&format!("/v1/{kind}/{name}"), body).assert_status(201);
        }
        let page = server.get(&format!("/v1/{kind}?after=B")).json();
        let names: Vec<_> = page[kind].as_array().unwrap().iter().map(|entry| &entry["name"]).collect();
        assert_eq!(names, ["Z", "a-c", "a_b", "b"]);
    }
}

#[test]
fn a_list_holds_a_million_values() {
    let server = Server::start(&[]);
    let values: String = (0..1_000_000).map(|n| format!("{n}\n")).collect();
    assert_eq!(server.put("/v1/lists/codes", &values).assert_status(201).json()["count"], 1_000_000);
    server.put("/v1/schemas/s", SCHEMA).assert_status(201);
    let report = server.post("/v1/schemas/s/validate", "code\n0\n999999\n1000000\n").json();
    assert_eq!(collect_row_results(&report), ["ok", "ok", "unknown_reference"]);
}
