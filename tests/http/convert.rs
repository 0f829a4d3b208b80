//! `from`, `as` and `/v1/convert`.

use super::server::Server;

const PATH: &str = "/v1/schemas/parts";
const TALEND_XML: &str =
    r#"<schema><column label="id" talendType="id_Long" key="true" length="7"/></schema>"#;
const BOUNDED_SCHEMA: &str = "columns: [{name: größe, type: int32, min: 1}]";

#[test]
fn an_import_is_stored_and_exported_again() {
    let server = Server::start(&[]);
    let stored = server.put(&format!("{PATH}?from=talend"), TALEND_XML).assert_status(201).json();
    assert!(stored["notes"][0].as_str().unwrap().contains("`key` is now enforced"));
    server.put(&format!("{PATH}?from=talend"), TALEND_XML).assert_status(200);
    // Only `meta` changes, which breaks nothing.
    server.put(&format!("{PATH}?from=talend"), &TALEND_XML.replace('7', "8")).assert_status(201);
    let exported = server.get(&format!("{PATH}/versions/1?as=talend")).assert_status(200);
    assert_eq!(exported.get_header("content-type"), "application/xml");
    assert!(exported.text.contains(r#"key="true" label="id" length="7""#), "{}", exported.text);
}

#[test]
fn a_lossy_export_requires_allow_lossy_and_lists_its_omissions() {
    let server = Server::with_schema(BOUNDED_SCHEMA);
    server.get(&format!("{PATH}?as=talend")).assert_problem(422, "invalid_schema", "columns[0].min");
    let document = server.get(&format!("{PATH}?as=talend&allow_lossy=true")).assert_status(200);
    let annotated =
        server.get(&format!("{PATH}?as=talend&allow_lossy=true&notes=true")).assert_status(200).json();
    assert_eq!(annotated["text"], document.text);
    assert_eq!(
        annotated["notes"],
        document.get_header("rowgate-notes").parse::<serde_json::Value>().unwrap()
    );
    assert!(annotated["notes"][0].as_str().unwrap().contains("größe"));
}

#[test]
fn a_conversion_stores_nothing() {
    let server = Server::start(&[]);
    assert_eq!(
        server.post("/v1/convert", BOUNDED_SCHEMA).assert_status(200).json()["schema"]["columns"][0]["min"],
        1
    );
    let converted = server.post("/v1/convert?from=talend&as=tableschema", TALEND_XML).assert_status(200);
    assert_eq!(converted.json()["primaryKey"][0], "id");
    assert!(converted.get_header("rowgate-notes").contains("now enforced"));
    server.post("/v1/convert", "columns: [{name: a, type: x}]").assert_problem(
        422,
        "invalid_schema",
        "columns[0]",
    );
    server.post("/v1/convert?dialect=postgres", BOUNDED_SCHEMA).assert_problem(
        400,
        "invalid_parameter",
        "as=sql",
    );
    assert_eq!(server.get("/v1/schemas").json()["schemas"], serde_json::json!([]));
}

#[test]
fn the_meta_schema_is_served() {
    assert_eq!(
        Server::start(&[]).get("/schema.json").assert_status(200).json(),
        rowgate_core::schema::build_meta_schema()
    );
}

#[test]
fn a_zip_of_json_schemas_is_imported() {
    let server = Server::start(&[]);
    let archive = include_bytes!("../fixtures/json_schema.zip");
    server.send_request("PUT", &format!("{PATH}?from=jsonschema"), &[], archive).assert_status(201);
    let report = server.post(&format!("{PATH}/validate?records_path=/a"), r#"{"a": [{"qty": 0}]}"#).json();
    assert_eq!(report["results"][0]["errors"][0]["code"], "out_of_range");
}
