//! A JSON Schema of dataset documents, for editors.

use serde_json::{Map, Value as Json, json};

use super::{KEYS, foreign_key_reader, table};
use crate::schema::meta_schema::build_meta_schema;

/// Each section of meta_schema.yaml, with the keys that the compiler accepts and the required keys.
const SECTIONS: [(&str, &[&str], &[&str]); 4] = [
    ("dataset", KEYS, &["tables"]),
    ("table", table::KEYS, &["name", "schema"]),
    ("foreign_key", foreign_key_reader::KEYS, &["columns"]),
    ("references", foreign_key_reader::REFERENCE_KEYS, &[]),
];

/// Builds the JSON Schema (draft 7) that dataset documents conform to.
pub fn build_dataset_meta_schema() -> Json {
    let descriptions: Json =
        crate::yaml::from_str(include_str!("meta_schema.yaml")).expect("meta_schema.yaml is valid");
    let [mut document, sections @ ..] = SECTIONS.map(|(name, keys, required)| {
        let properties = keys.iter().map(|&key| (key.to_owned(), descriptions[name][key].clone()));
        json!({
            "type": "object",
            "properties": properties.collect::<Map<_, _>>(),
            "required": required,
            "additionalProperties": false,
        })
    });
    // An inline schema refers to its definitions from the root, so they move there.
    let mut schema = build_meta_schema();
    for key in ["$schema", "definitions"] {
        document[key] = schema.as_object_mut().and_then(|map| map.shift_remove(key)).unwrap_or_default();
    }
    document["title"] = "Rowgate dataset".into();
    document["definitions"]["schema"] = schema;
    for ((name, ..), section) in SECTIONS[1..].iter().zip(sections) {
        document["definitions"][*name] = section;
    }
    document
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_has_a_description() {
        let document = build_dataset_meta_schema();
        for (name, keys, _) in SECTIONS {
            let section = if name == "dataset" { &document } else { &document["definitions"][name] };
            for &key in keys {
                assert!(section["properties"][key]["description"].is_string(), "describe {name}.{key}");
            }
        }
    }
}
