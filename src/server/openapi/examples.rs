//! Example bodies. The responses are produced by the engine, so they cannot become stale.

use std::sync::Arc;

use rowgate_core::schema::Schema;
use rowgate_engine::{ExecutionContext, NamedVersion, ReportFormat, ValidationOptions, validate_rows};
use serde_json::{Value, json};

use crate::server::response::ProblemBody;

pub fn create_schema() -> Value {
    json!({"columns": [
        {"name": "id", "type": "int64", "required": true},
        {"name": "price", "type": "decimal", "precision": 10, "scale": 2, "min": 0},
    ]})
}

pub fn create_report() -> Option<Value> {
    let schema = Arc::new(Schema::compile(&create_schema()).ok()?);
    let rows: &[u8] = b"id,price\n1,0.07\n2,19%\n";
    let report =
        validate_rows(&ExecutionContext::default(), &schema, &ValidationOptions::default(), rows).ok()?;
    let chunks: Vec<_> = report
        .into_chunks(Some(NamedVersion { name: "orders".to_owned(), version: 1 }), ReportFormat::Json)
        .collect::<Result<_, _>>()
        .ok()?;
    serde_json::from_slice(&chunks.concat()).ok()
}

pub fn create_problem() -> Option<ProblemBody> {
    let misspelled = json!({"columns": [{"name": "sku", "type": "string", "max_lenght": 9}]});
    Schema::compile(&misspelled).err().map(ProblemBody::from)
}

pub fn create_dataset() -> Value {
    json!({"tables": [{"name": "orders", "schema": create_schema()}]})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_is_produced() {
        assert_eq!(create_report().unwrap()["summary"]["rejected"], 1);
        assert!(create_problem().is_some());
    }
}
