//! Tokens, origin checks, CORS and the base path.

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::server::{Response, Server};
use rowgate_testing::PARTS_SCHEMA;

const SCHEMA_PATH: &str = "/v1/schemas/parts";
const VALIDATE_PATH: &str = "/v1/schemas/parts/validate";
const ROWS: &str = "id,part\n1,cog\n";
const ALLOWED_ORIGIN: (&str, &str) = ("origin", "https://app.example");

fn start_with_tokens(flags: &[&str]) -> Server {
    let directory = TempDir::new().unwrap();
    let write_token_file = |name: &str, text: &str| {
        std::fs::write(directory.path().join(name), text).unwrap();
        format!("--{name}={}", directory.path().join(name).display())
    };
    let admin = write_token_file("admin-token-file", "\u{feff}# retired-soon\r\nold-admin\r\nnew-admin\r\n");
    let server =
        Server::start(&[&[admin.as_str(), &write_token_file("token-file", "reader")], flags].concat());
    send_with_token(&server, "old-admin", "PUT", SCHEMA_PATH, PARTS_SCHEMA).assert_status(201);
    server
}

fn send_with_token(server: &Server, token: &str, method: &str, path: &str, body: &str) -> Response {
    server.send_request(method, path, &[("authorization", &format!("bearer {token}"))], body)
}

#[test]
fn each_route_requires_the_role_in_its_description() {
    let server = start_with_tokens(&[]);
    let spec: Value =
        rowgate_core::schema::parse_document(server.get("/openapi.yaml").assert_status(200).text.as_bytes())
            .unwrap();
    let (mut public_paths, mut admin_operations) = (Vec::new(), Vec::new());
    for (template, item) in spec["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let (method, path) =
                (method.to_uppercase(), template.replace("{name}", "x").replace("{version}", "1"));
            let get_status = |token| send_with_token(&server, token, &method, &path, "").status;
            let is_documented = |status: &str| operation["responses"].get(status).is_some();
            assert_eq!(get_status("unknown") == 401, is_documented("401"), "{method} {path}");
            assert_eq!(get_status("reader") == 403, is_documented("403"), "{method} {path}");
            assert!(!matches!(get_status("new-admin"), 401 | 403), "{method} {path}");
            public_paths.extend((!is_documented("401")).then(|| path.clone()));
            admin_operations.extend(is_documented("403").then(|| format!("{method} {path}")));
        }
    }
    assert!(
        public_paths.iter().all(|path| !path.starts_with("/v1") && path != "/metrics"),
        "{public_paths:?}"
    );
    admin_operations.sort();
    let expected_operations = [
        "DELETE /v1/datasets/x",
        "DELETE /v1/datasets/x/runs/{id}/accept",
        "DELETE /v1/lists/x",
        "DELETE /v1/schemas/x",
        "DELETE /v1/schemas/x/runs/{id}/accept",
        "POST /v1/datasets/x/restore",
        "POST /v1/datasets/x/runs/{id}/accept",
        "POST /v1/schemas/x/restore",
        "POST /v1/schemas/x/runs/{id}/accept",
        "PUT /v1/datasets/x",
        "PUT /v1/lists/x",
        "PUT /v1/schemas/x",
    ];
    assert_eq!(admin_operations, expected_operations);
}

#[test]
fn an_authorization_error_names_the_remedy_and_repeats_no_token() {
    let server = start_with_tokens(&[]);
    let anonymous = server.post(VALIDATE_PATH, ROWS.repeat(100_000));
    anonymous.assert_problem(401, "unauthorized", "Authorization: Bearer");
    assert!(anonymous.get_header("www-authenticate").starts_with("Bearer"));
    for token in ["reade", "readerx", "Reader", "", "retired-soon", "# retired-soon"] {
        assert!(
            !send_with_token(&server, token, "GET", SCHEMA_PATH, "")
                .assert_status(401)
                .text
                .contains("reade")
        );
    }
    send_with_token(&server, "reader", "DELETE", SCHEMA_PATH, "").assert_problem(
        403,
        "forbidden",
        "ROWGATE_ADMIN_TOKEN",
    );
    server
        .send_request(
            "POST",
            VALIDATE_PATH,
            &[("authorization", "Bearer reader"), ("host", "rowgate.example")],
            ROWS,
        )
        .assert_status(200);
}

#[test]
fn an_unsafe_configuration_fails_at_startup() {
    for (flags, variable, expected) in [
        ("--listen 0.0.0.0:0", None, "--auth none"),
        ("--auth token", None, "hold no token"),
        ("", Some(("ROWGATE_ADMIN_TOKEN", " ")), "hold no token"),
        ("", Some(("ROWGATE_TOKEN", "hunter2 hunter3")), "a space"),
        ("", Some(("ROWGATE_TOKEN_FILE", "hunter2")), "can't read"),
        ("--auth none", Some(("ROWGATE_TOKEN", "hunter2")), "would ignore the tokens"),
        ("--cors-origins *", None, "every web page"),
        ("--cors-origins app.example", None, "a scheme and a host"),
        ("--base-path /a/../b", None, "such as /rowgate"),
    ] {
        let directory = TempDir::new().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_rowgate"));
        command.current_dir(&directory).env_clear().env("ROWGATE_LISTEN", "127.0.0.1:0").envs(variable);
        let output = command.args(flags.split_whitespace()).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && stderr.contains(expected) && !stderr.contains("hunter"),
            "{flags}: {stderr}"
        );
    }
}

#[test]
fn cross_site_requests_are_rejected_without_tokens() {
    let (external_host, same_origin) = (("host", "rowgate.example"), ("sec-fetch-site", "same-origin"));
    let local = Server::with_schema(PARTS_SCHEMA);
    local.send_request("POST", VALIDATE_PATH, &[ALLOWED_ORIGIN], ROWS).assert_problem(
        403,
        "forbidden_origin",
        "--cors-origins",
    );
    local.send_request("GET", SCHEMA_PATH, &[external_host, same_origin], "").assert_problem(
        403,
        "forbidden_origin",
        "Host",
    );

    let behind_gateway = Server::start(&["--auth", "none"]);
    behind_gateway.send_request("PUT", SCHEMA_PATH, &[ALLOWED_ORIGIN], PARTS_SCHEMA).assert_status(403);
    behind_gateway
        .send_request("PUT", SCHEMA_PATH, &[ALLOWED_ORIGIN, external_host, same_origin], PARTS_SCHEMA)
        .assert_status(201);
}

#[test]
fn cors_allows_only_the_configured_origins() {
    let allow_origin_header = "access-control-allow-origin";
    let preflight_headers =
        [("access-control-request-method", "PUT"), ("access-control-request-headers", "authorization")];
    let send_preflight = |server: &Server, origin| {
        server.send_request("OPTIONS", SCHEMA_PATH, &[origin, preflight_headers[0], preflight_headers[1]], "")
    };
    assert!(
        !send_preflight(&start_with_tokens(&[]), ALLOWED_ORIGIN)
            .assert_status(403)
            .has_header(allow_origin_header)
    );

    let server = start_with_tokens(&["--cors-origins", "https://other.example,https://App.example:443/"]);
    assert!(
        !send_preflight(&server, ("origin", "https://app.example.net"))
            .assert_status(403)
            .has_header(allow_origin_header)
    );
    let response = send_preflight(&server, ALLOWED_ORIGIN).assert_status(200);
    assert_eq!(
        (response.get_header(allow_origin_header), response.get_header("access-control-allow-headers")),
        (ALLOWED_ORIGIN.1, "authorization")
    );
    assert_eq!(
        server
            .send_request("POST", VALIDATE_PATH, &[ALLOWED_ORIGIN], ROWS)
            .assert_status(401)
            .get_header(allow_origin_header),
        ALLOWED_ORIGIN.1
    );
    let report = server
        .send_request("POST", VALIDATE_PATH, &[ALLOWED_ORIGIN, ("authorization", "Bearer reader")], ROWS)
        .assert_status(200);
    assert!(report.get_header("access-control-expose-headers").contains("rowgate-passed"));
    assert!(report.get_header("vary").contains("origin"));
}

#[test]
fn a_base_path_prefixes_routes_and_links() {
    let server = Server::start(&["--base-path", "/data/gate/"]);
    let stored = server.put("/data/gate/v1/schemas/parts", PARTS_SCHEMA).assert_status(201);
    assert_eq!(stored.get_header("location"), "/data/gate/v1/schemas/parts/versions/1");
    server.post(&format!("/data/gate{VALIDATE_PATH}?fail=true"), "id,part\nx,cog\n").assert_status(422);
    assert!(server.get("/data/gate/openapi.yaml").text.contains("url: /data/gate\n"));
    for outside in [SCHEMA_PATH, "/", "/data/gatev1/schemas"] {
        server.get(outside).assert_problem(404, "not_found", "/data/gate/");
    }
    for probe in ["/healthz", "/readyz", "/metrics", "/data/gate/readyz"] {
        server.get(probe).assert_status(200);
    }
    assert_eq!(server.get("/data/gate").text, server.get("/data/gate/").text);
}

#[test]
fn roles_and_metric_labels_ignore_the_base_path() {
    let directory = TempDir::new().unwrap();
    let token_path = directory.path().join("tokens");
    std::fs::write(&token_path, "reader").unwrap();
    // The base path is a prefix of `/healthz`, which is also served at the root.
    let server = Server::start(&["--base-path", "/health", "--token-file", token_path.to_str().unwrap()]);
    for path in
        ["/healthz", "/health/healthz", "/health", "/health/", "/health/docs", "/health/assets/main.js"]
    {
        server.get(path).assert_status(200);
    }
    for path in ["/metrics", "/health/metrics", "/health/v1/schemas", "/health/unknown"] {
        server.get(path).assert_status(401);
    }
    server.get(SCHEMA_PATH).assert_problem(404, "not_found", "--base-path");
    server.get("/health/assets/unknown.js").assert_problem(404, "not_found", "/health/assets/unknown.js");
    let send_as_reader = |method, path| send_with_token(&server, "reader", method, path, ROWS);
    send_as_reader("POST", "/health/v1/infer").assert_status(200);
    send_as_reader("PUT", "/health/v1/lists/l").assert_status(403);
    send_as_reader("GET", "/health/v1/infer").assert_problem(405, "method_not_allowed", "/v1/infer");
    let metrics = send_as_reader("GET", "/metrics").text;
    for labels in [
        r#"method="GET",route="/healthz",status="200"} 2"#,
        r#"method="GET",route="/v1/schemas",status="401"} 1"#,
        r#"method="POST",route="/v1/infer",status="200"} 1"#,
    ] {
        assert!(metrics.contains(labels), "{labels} is not in {metrics}");
    }
}
