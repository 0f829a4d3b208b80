//! Adds to the generated description what several operations have in common.

use serde_json::{Value, json};

use super::examples;
use crate::server::auth::{Role, get_required_role};
use crate::server::response::PROBLEM_MEDIA_TYPE;

/// Adds the security requirements, the error bodies and the alternative success bodies.
pub fn complete_document(document: &mut Value) {
    describe_validation_responses(&mut document["paths"]);
    describe_dataset_documents(&mut document["paths"]);
    for (method, path, operation) in iter_operations(document) {
        describe_exported_documents(&mut operation["responses"]);
        describe_security(operation, get_required_role(&method, Some(path)));
        describe_problems(&mut operation["responses"]);
    }
    document["components"]["securitySchemes"]["token"] = json!({"type": "http", "scheme": "bearer"});
    document["components"]["schemas"]["Problem"]["examples"] = json!([examples::create_problem()]);
}

/// Iterates over the uppercase method, the path template and the description of each operation.
pub fn iter_operations(document: &mut Value) -> impl Iterator<Item = (String, &str, &mut Value)> {
    iter_members(&mut document["paths"]).flat_map(|(path, path_item)| {
        iter_members(path_item).map(move |(method, operation)| (method.to_uppercase(), path, operation))
    })
}

fn iter_members(object: &mut Value) -> impl Iterator<Item = (&str, &mut Value)> {
    object.as_object_mut().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

fn describe_security(operation: &mut Value, role: Role) {
    if role == Role::Anonymous {
        operation["security"] = json!([]);
        return;
    }
    // The empty requirement describes a server without tokens.
    operation["security"] = json!([{"token": []}, {}]);
    operation["responses"]["401"] = json!({"description": "The token is missing or unknown."});
    if role == Role::Admin {
        operation["responses"]["403"] = json!({"description": "The token is not an admin token."});
    }
}

/// Every error has the same body, so a route declares only its status and its description.
fn describe_problems(responses: &mut Value) {
    responses["default"] = json!({"description": "Any other error. `code` identifies it."});
    for (_, response) in iter_members(responses).filter(|(status, _)| !status.starts_with(['2', '3'])) {
        response["content"][PROBLEM_MEDIA_TYPE] = json!({"schema": {"$ref": "#/components/schemas/Problem"}});
    }
}

/// A route that can send `Rowgate-Notes` responds to `as=` with an exported document in any language.
fn describe_exported_documents(responses: &mut Value) {
    let has_notes = |response: &&mut Value| response["headers"].get("Rowgate-Notes").is_some();
    let Some(response) = responses.get_mut("200").filter(has_notes) else { return };
    let content = &mut response["content"];
    let default_body = content["application/json"]["schema"].take();
    for (subtype, json_type) in
        [("yaml", "object"), ("schema+json", "object"), ("xml", "string"), ("sql", "string")]
    {
        content[format!("application/{subtype}")]["schema"] = json!({"type": json_type});
    }
    let describe_object = |title, key| json!({"title": title, "type": "object", "required": [key]});
    content["application/json"]["schema"] = json!({"anyOf": [
        default_body,
        describe_object("With as=json", "columns"),
        describe_object("With as=tableschema", "fields"),
        {"$ref": "#/components/schemas/AnnotatedDocument"},
    ]});
}

/// A dataset's version is only its document under `as=json` and `as=yaml`.
fn describe_dataset_documents(paths: &mut Value) {
    for path in ["/v1/datasets/{name}", "/v1/datasets/{name}/versions/{version}"] {
        let content = &mut paths[path]["get"]["responses"]["200"]["content"];
        let document = json!({"title": "With as", "type": "object", "required": ["tables"]});
        let version = content["application/json"]["schema"].take();
        content["application/json"]["schema"] = json!({"anyOf": [version, document]});
        content["application/yaml"]["schema"] = document;
    }
}

/// Both validation routes have the same responses, whose JSON is a report or an array of rows.
fn describe_validation_responses(paths: &mut Value) {
    let stored = &mut paths["/v1/schemas/{name}/validate"]["post"]["responses"];
    let report = &mut stored["200"]["content"]["application/json"]["schema"];
    let rows =
        json!({"title": "With output=accepted or rejected", "type": "array", "items": {"type": "object"}});
    *report = json!({"anyOf": [report.take(), rows]});
    let stored = stored.clone();
    let inline = &mut paths["/v1/validate"]["post"]["responses"];
    inline["200"] = stored["200"].clone();
    inline["422"]["content"] = stored["422"]["content"].clone();
}
