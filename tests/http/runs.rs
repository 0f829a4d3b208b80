//! Run history: what a validation records, and the routes that read it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::database::Database;
use super::server::Server;

const SCHEMA: &str = "columns: [{name: id, type: int32, required: true}, {name: code, type: string}]";

fn build_rows(row_count: usize) -> String {
    (0..row_count).fold("id,code\n".to_owned(), |rows, id| rows + &format!("{id},a\n"))
}

fn validate(server: &Server, query: &str, rows: &str) -> Value {
    server.post(&format!("/v1/schemas/parts/validate?{query}"), rows).json()
}

fn list_runs(server: &Server, query: &str) -> Vec<Value> {
    let page = server.get(&format!("/v1/schemas/parts/runs?{query}")).assert_status(200).json();
    page["runs"].as_array().unwrap().clone()
}

fn list_ids(server: &Server, query: &str) -> Vec<Value> {
    list_runs(server, query).iter().map(|run| run["id"].clone()).collect()
}

#[test]
fn a_named_run_is_durable_before_its_response() {
    let server = Server::with_schema(SCHEMA);
    let (path, rows) = ("/v1/schemas/parts/validate?run=a:1%2B2&run_date=2026-03-01", "id,code\n1,a\nx,b\n");
    let response = server.send_request("POST", path, &[("X-Request-Id", "job-7")], rows);
    assert_eq!(response.json()["run"], json!({"id": "a:1+2", "recorded": true}));
    assert_eq!(
        [response.get_header("rowgate-run"), response.get_header("rowgate-recorded")],
        ["a:1+2", "true"]
    );

    let mut run = server.crash_and_restart().get("/v1/schemas/parts/runs/a:1+2").assert_status(200).json();
    assert!(run["time"].take().as_str().unwrap().ends_with('Z') && run["duration_ms"].take().is_number());
    let expected = json!({
        "id": "a:1+2", "kind": "named", "time": null, "run_date": "2026-03-01", "version": 1, "passed": false,
        "requests": 1, "failed_requests": 1, "rows": 2, "accepted": 1, "rejected": 1, "warned": 0,
        "failed_gates": ["max_rejected"], "warnings": [], "checks": [],
        "errors": [{"code": "wrong_type", "column": "id", "count": 1, "first_row": 2}],
        "bytes": rows.len(), "duration_ms": null, "request_id": "job-7",
    });
    assert_eq!(run, expected);
}

#[test]
fn a_retry_on_another_replica_supersedes_a_refused_attempt() {
    let database = Arc::new(Database::create());
    let [first, second] = [(); 2].map(|()| Server::start_with_database(database.clone(), &[]));
    first.put("/v1/schemas/parts", SCHEMA).assert_status(201);
    assert_eq!(validate(&first, "run=r", "code\na\n")["code"], "header_mismatch");
    let runs = list_runs(&second, "");
    assert_eq!((&runs[0]["error"], &runs[0]["passed"]), (&json!("header_mismatch"), &json!(false)));

    validate(&second, "run=r", &build_rows(3));
    let runs = list_runs(&first, "");
    assert_eq!((runs.len(), &runs[0]["rows"], runs[0].get("error")), (1, &json!(3), None));
}

#[test]
fn small_unnamed_requests_are_summed_and_previews_leave_nothing() {
    let server = Server::with_schema(SCHEMA);
    for rows in [&build_rows(99), "id\nx\n", "id\n1\ny\n"] {
        assert_eq!(validate(&server, "", rows).get("run"), None);
    }
    assert_eq!(validate(&server, "record=false&run=preview", &build_rows(200)).get("run"), None);
    assert_eq!(validate(&server, "results=many", &build_rows(200))["code"], "invalid_parameter");
    let id = validate(&server, "", &build_rows(100))["run"]["id"].clone();

    // The requests may span two minutes.
    let (sums, runs): (Vec<_>, Vec<_>) =
        list_runs(&server, "").into_iter().partition(|run| run["kind"] == "sum");
    let compute_total = |pointer| sums.iter().filter_map(|sum| sum.pointer(pointer)?.as_u64()).sum::<u64>();
    assert!(sums.len() <= 2);
    assert_eq!(
        ["/requests", "/failed_requests", "/rows", "/errors/0/count"].map(compute_total),
        [3, 2, 102, 2]
    );
    assert_eq!((runs.len(), &runs[0]["id"], &runs[0]["kind"]), (1, &id, &json!("unnamed")));
}

#[test]
fn runs_are_filtered_and_paged_by_descending_date() {
    let server = Server::with_schema(SCHEMA);
    for (id, day, rows) in
        [("c_1", 3, "id\n1\n"), ("a", 1, "id\nx\n"), ("b", 2, "id\n1\n"), ("c_2", 3, "id\nx\n")]
    {
        validate(&server, &format!("run={id}&run_date=2026-03-0{day}"), rows);
    }
    assert_eq!(list_ids(&server, "passed=false"), ["c_2", "a"]);
    assert_eq!(list_ids(&server, "from=2026-03-02&passed=true"), ["c_1", "b"]);
    assert_eq!(list_ids(&server, "to=2026-03-02"), ["b", "a"]);
    assert_eq!(list_ids(&server, "run_date=2026-03-02"), ["b"]);
    let (mut ids, mut query) = (Vec::new(), Some(String::new()));
    while let Some(after) = query {
        let page = server.get(&format!("/v1/schemas/parts/runs?limit=1{after}")).json();
        ids.push(page["runs"][0]["id"].clone());
        query = page["next"].as_str().map(|next| format!("&after={next}"));
    }
    assert_eq!(ids, ["c_2", "c_1", "b", "a"]);
}

#[test]
fn an_invalid_request_names_its_cause() {
    let server = Server::with_schema(SCHEMA);
    for (query, expected) in
        [("run=a+b", "%2B"), ("run=..", "must not start"), ("run_date=2026-3-1", "YYYY-MM-DD")]
    {
        let response = server.post(&format!("/v1/schemas/parts/validate?{query}"), "id\n1\n");
        response.assert_problem(400, "invalid_parameter", expected);
    }
    server.post("/v1/validate?run=a", "").assert_problem(400, "invalid_parameter", "only to a stored schema");
    server.get("/v1/schemas/parts/runs?after=x").assert_problem(400, "invalid_parameter", "`next`");
    server.get("/v1/schemas/parts/runs?column=x").assert_problem(
        400,
        "invalid_parameter",
        "requires `metric`",
    );
    server.get("/v1/schemas/parts/runs/x").assert_problem(404, "not_found", "has no run");
    server.post("/v1/schemas/parts/runs/x/accept", "").assert_problem(404, "not_found", "has no run");
    server.get("/v1/schemas/other/runs").assert_problem(404, "not_found", "no schema");
    server.get("/v1/datasets/parts/runs").assert_problem(404, "not_found", "no dataset");
}

#[test]
fn unnamed_runs_do_not_evict_named_runs() {
    let server = Server::start(&["--max-runs", "2"]);
    server.put("/v1/schemas/parts", SCHEMA).assert_status(201);
    for query in ["run=a", "run=b", "run=c", "", "", ""] {
        validate(&server, query, &build_rows(100));
    }
    let ids = list_ids(&server, "");
    assert_eq!((ids.len(), &ids[2..]), (4, &[json!("c"), json!("b")][..]));
}

#[test]
fn the_database_holds_no_row_value() {
    let database = Arc::new(Database::create_sqlite());
    let server = Server::start_with_database(database.clone(), &[]);
    let schema = "
        columns:
          - {name: id, type: int32}
          - {name: code, type: string, enum: [a, b]}
          - {name: note, type: string}
          - {name: salary, type: int64, sensitive: true}
        extra_columns: reject
        checks: [{name: last_note, check: \"MAX(note) = 'x'\"}]
        drift: {}";
    let rows: String = (0..30)
        .map(|id| {
            format!(r#"{{"id": "{id} SECRET", "code": "SECRET", "note": "SECRET{id}", "salary": 7654321}}"#)
                + "\n"
        })
        .collect();
    for (name, schema) in [("parts", schema), ("open", &schema.replace(", sensitive: true", ""))] {
        server.put(&format!("/v1/schemas/{name}"), schema).assert_status(201);
        let body = rows.clone() + r#"{"id": 1, "note": "SECRET"}"# + "\n" + r#"{"id": 1, "SECRET": 1}"#;
        assert!(server.post(&format!("/v1/schemas/{name}/validate?run=a"), body).text.contains("SECRET"));
        server
            .post(&format!("/v1/schemas/{name}/validate?run=b"), "SECRET,SECRET2\n1,2\n")
            .assert_status(422);
    }
    let run = server.get("/v1/schemas/parts/runs/a").json();
    assert_eq!(run["checks"], json!([{"name": "last_note", "passed": false, "severity": "error"}]));
    assert_eq!(
        run["statistics"]["columns"][3],
        json!({"name": "salary", "values": 30, "nulls": 2, "absent": 2})
    );
    let files = std::fs::read_dir(database.directory.path()).unwrap();
    let bytes: Vec<_> = files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.contains("header_mismatch") && !text.contains("SECRET") && !text.contains("7654321"));
}

#[test]
fn a_run_converts_to_openlineage_facets() {
    let server = Server::with_schema(&format!("{SCHEMA}\ndrift: {{}}"));
    validate(&server, "run=a", &(build_rows(30) + "x,\n"));
    let facets = server.get("/v1/schemas/parts/runs/a?as=openlineage").assert_status(200).json();
    let metrics = &facets["dataQualityMetrics"];
    assert_eq!(metrics["rowCount"], 31);
    assert_eq!(metrics["columnMetrics"]["code"], json!({"nullCount": 1, "count": 31, "distinctCount": 1}));
    assert!((13.5..15.5).contains(&metrics["columnMetrics"]["id"]["quantiles"]["0.5"].as_f64().unwrap()));
    let expected = json!({
        "assertion": "wrong_type", "success": false, "status": "fail", "severity": "error",
        "column": "id", "expected": "0", "actual": "1",
    });
    assert!(facets["dataQualityAssertions"]["assertions"].as_array().unwrap().contains(&expected));
}
