//! Drift detection over a feed of daily runs.

use serde_json::{Value, json};

use super::server::{Response, Server, build_form};

const COLUMNS: &str = "
columns:
  - {name: id, type: int64}
  - {name: amount, type: decimal}
  - {name: country, type: string, enum: [DE, FR, US]}
  - {name: city, type: string}
";
const LEARNED_DAYS: usize = 14;

/// Returns the rows of `day`, after `edit` has changed the cells of each.
fn build_file(day: usize, row_count: usize, edit: impl Fn(usize, &mut [String; 4])) -> String {
    let mut random = fastrand::Rng::with_seed(day as u64);
    (0..row_count).fold("id,amount,country,city\n".to_owned(), |text, row| {
        let mut cells = [
            (1000 * day + row).to_string(),
            format!("{}.{:02}", random.u32(5..200), random.u32(..100)),
            ["DE", "DE", "DE", "FR", "US"][random.usize(..5)].to_owned(),
            format!("city {}", random.u32(100..180)),
        ];
        edit(row, &mut cells);
        text + &cells.join(",") + "\n"
    })
}

fn build_clean_file(day: usize) -> String {
    build_file(day, 400 + day * 7 % 20, |_, _| {})
}

fn build_cents_file(day: usize) -> String {
    build_file(day, 400, |_, cells| cells[1] = cells[1].replace('.', ""))
}

fn send_day(server: &Server, day: usize, query: &str, file: &str) -> Response {
    server.post(&format!("/v1/schemas/parts/validate?run={day}&run_date=2026-03-{day:02}&{query}"), file)
}

fn start_learned_server(settings: &str) -> Server {
    let server = Server::with_schema(&format!("{COLUMNS}drift: {settings}"));
    for day in 1..=LEARNED_DAYS {
        let response = send_day(&server, day, "results=none", &build_clean_file(day));
        let status = if day <= 10 { "learning" } else { "normal" };
        let expected = json!({"status": status, "baseline_runs": day - 1, "anomalies": []});
        assert_eq!(
            (&response.json()["summary"]["drift"], response.get_header("rowgate-drift")),
            (&expected, status)
        );
    }
    server
}

/// Returns each anomaly as `metric` or `metric:column`.
fn list_anomalies(response: &Response) -> Vec<String> {
    let anomalies = response.json()["summary"]["drift"]["anomalies"].take();
    let format_anomaly = |anomaly: &Value| {
        Vec::from_iter(["metric", "column"].iter().filter_map(|key| anomaly[key].as_str())).join(":")
    };
    anomalies.as_array().expect(&response.text).iter().map(format_anomaly).collect()
}

#[test]
fn each_kind_of_fault_is_detected() {
    let (server, day) = (start_learned_server("{}"), LEARNED_DAYS + 1);
    let replace_cells = |column: usize, text: &str| {
        build_file(day, 400, |row, cells| {
            if row % 5 < 3 {
                cells[column] = text.to_owned();
            }
        })
    };
    let mut reordered_lines: Vec<_> = build_clean_file(LEARNED_DAYS).lines().map(str::to_owned).collect();
    reordered_lines[1..].reverse();
    let without_city = build_clean_file(day)
        .lines()
        .map(|line| line.rsplit_once(',').unwrap().0)
        .collect::<Vec<_>>()
        .join("\n");
    for (file, expected) in [
        (build_file(day, 200, |_, _| {}), "row_count"),
        (build_file(day, 0, |_, _| {}), "row_count"),
        (build_cents_file(day), "scale:amount"),
        (replace_cells(1, ""), "null_share:amount"),
        (replace_cells(2, "US"), "category_mix:country"),
        (replace_cells(0, "15000"), "distinct_share:id"),
        (build_file(day, 400, |row, cells| cells[1] += if row % 5 == 0 { "?" } else { "" }), "reject_share"),
        (build_file(day, 400, |_, cells| cells[3] += " and its surroundings"), "length:city"),
        (build_clean_file(day).replace('\n', ",region\n"), "added_column:region"),
        (without_city, "missing_column:city"),
        (reordered_lines.join("\r\n"), "duplicate_input"),
    ] {
        let mut anomalies = list_anomalies(&send_day(&server, day, "", &file).assert_status(200));
        anomalies.dedup();
        assert_eq!(anomalies, [expected]);
    }
    // No attempt stays in the baseline, and a retry is no duplicate of itself.
    for _ in 0..2 {
        let drift = send_day(&server, day, "", &build_clean_file(day)).json()["summary"]["drift"].take();
        assert_eq!(drift, json!({"status": "normal", "baseline_runs": LEARNED_DAYS, "anomalies": []}));
    }
    let expected_line = "rowgate_drift_runs_total{schema=\"parts\",status=\"anomalous\"} 11\n";
    assert!(server.get("/metrics").text.contains(expected_line));
}

#[test]
fn negated_and_zeroed_amounts_are_detected() {
    let (server, day) = (start_learned_server("{ignore_metrics: [distinct_share]}"), LEARNED_DAYS + 1);
    let zero_amount = |row: usize, cells: &mut [String; 4]| {
        if row % 5 < 2 {
            cells[1] = "0.00".to_owned();
        }
    };
    for (file, expected) in [
        (build_file(day, 400, |_, cells| cells[1].insert(0, '-')), "negative_share:amount"),
        (build_file(day, 400, zero_amount), "zero_share:amount"),
    ] {
        assert_eq!(list_anomalies(&send_day(&server, day, "record=false", &file)), [expected]);
    }
}

#[test]
fn an_unnamed_empty_file_is_anomalous_in_the_history() {
    let server = start_learned_server("{}");
    let response = server.post("/v1/schemas/parts/validate", build_file(1, 0, |_, _| {}));
    assert_eq!(
        (list_anomalies(&response), &response.json()["summary"]["passed"]),
        (vec!["row_count".to_owned()], &json!(true))
    );
    let runs = server.get("/v1/schemas/parts/runs?drift=anomalous&metric=row_count").json()["runs"].take();
    assert_eq!((runs.as_array().unwrap().len(), runs[0]["metrics"][0]["value"].as_f64()), (1, Some(0.0)));
    assert!(runs[0]["metrics"][0]["expected_min"].as_f64().unwrap() > 200.0);
}

#[test]
fn a_gate_withholds_rows_until_the_change_is_accepted() {
    let (server, day) = (start_learned_server("{severity: error}"), LEARNED_DAYS + 1);
    let send_cents = |day| send_day(&server, day, "output=accepted", &build_cents_file(day));
    let summary = send_cents(day).assert_status(422).json()["summary"].take();
    assert_eq!((&summary["passed"], &summary["failed_gates"]), (&json!(false), &json!(["drift"])));

    let accept_path = format!("/v1/schemas/parts/runs/{day}/accept");
    server.post(&accept_path, "").assert_status(204);
    for day in [day, day, day + 1] {
        assert_eq!(send_cents(day).assert_status(200).get_header("rowgate-drift"), "normal");
    }
    let run = server.get(&format!("/v1/schemas/parts/runs/{day}")).json();
    assert!(run["accepted_at"].is_string() && run["passed"] == true);

    server.send_request("DELETE", &accept_path, &[], "").assert_status(204);
    send_cents(day + 1).assert_status(422);
}

#[test]
fn ignored_columns_and_metrics_have_no_anomalies() {
    let server =
        start_learned_server("{ignore_columns: [amount, region], ignore_metrics: [duplicate_input]}");
    for file in [build_cents_file(15).replace('\n', ",region\n"), build_clean_file(LEARNED_DAYS)] {
        assert_eq!(list_anomalies(&send_day(&server, 15, "", &file)), [""; 0]);
    }
}

#[test]
fn a_new_json_key_is_named_only_in_the_response() {
    let server = start_learned_server("{}");
    let rows: Vec<_> = (0..400).map(|id| json!({"id": id, "ann@example.com": 1})).collect();
    let anomalies = list_anomalies(&send_day(&server, 15, "", &json!(rows).to_string()));
    assert!(anomalies.contains(&"added_column:ann@example.com".to_owned()), "{anomalies:?}");
    assert!(anomalies.contains(&"missing_column:city".to_owned()), "{anomalies:?}");
    assert!(!server.get("/v1/schemas/parts/runs/15").assert_status(200).text.contains("ann@"));
}

#[test]
fn the_tables_of_a_dataset_are_compared_and_recorded() {
    let server = Server::with_schema(&format!("{COLUMNS}drift: {{severity: error}}"));
    let dataset = "
        tables:
          - {name: orders, schema: parts}
          - {name: notes, schema: {columns: [{name: n, type: int8}]}}";
    server.put("/v1/datasets/shop", dataset).assert_status(201);
    let send_load = |day: usize, parts: &[(&str, &str)]| {
        let (headers, body) = build_form(parts);
        let path = format!("/v1/datasets/shop/validate?run={day}&run_date=2026-03-{day:02}&fail=true");
        server.send_request("POST", &path, &headers, body)
    };
    for day in 1..=LEARNED_DAYS {
        send_load(day, &[("orders", &build_clean_file(day)), ("notes", "n\n1\n")]).assert_status(200);
    }
    let response =
        send_load(15, &[("orders", &build_cents_file(15)), ("notes", "n\n1\n")]).assert_status(422);
    assert_eq!(
        (response.get_header("rowgate-drift"), response.get_header("rowgate-run")),
        ("anomalous", "15")
    );
    assert_eq!(response.json()["summary"]["failed_gates"], json!(["orders.drift"]));
    send_load(16, &[("notes", "n\n1\n")]).assert_status(422);

    let runs = server.get("/v1/datasets/shop/runs?passed=false").json()["runs"].take();
    assert_eq!((&runs[0]["error"], &runs[1]["rows"]), (&json!("file_mismatch"), &json!(401)));
    assert_eq!(runs[1]["drift"]["anomalies"][0]["table"], "orders");
    assert_eq!(server.get("/v1/datasets/shop/runs/15").json()["tables"][0]["statistics"]["rows"], 400);
    let facets = server.get("/v1/datasets/shop/runs/15?as=openlineage&table=orders").json();
    assert_eq!(facets["dataQualityMetrics"]["columnMetrics"]["amount"]["count"], 400);
    assert_eq!(server.get("/v1/schemas/parts/runs").json()["runs"], json!([]));
}
