//! The meta-schema: a JSON Schema of schema documents, for editors. It is built from the key lists that the
//! compiler uses.

use serde_json::{Map, Value as Json, json};

use super::{KEYS, MAX_COLUMNS, ReadOptions, check, column, drift, fixed_width, gates, rule};
use crate::types::DataType;

/// Returns the description and value schema of each key, by section.
fn load_descriptions() -> Json {
    crate::yaml::from_str(include_str!("meta_schema.yaml")).expect("meta_schema.yaml is valid")
}

/// Builds the JSON Schema (draft 7) that schema documents conform to.
pub fn build_meta_schema() -> Json {
    let descriptions = load_descriptions();
    let build_section = |name: &str, keys: &[&str], required: &[&str]| {
        let properties = keys.iter().map(|&key| (key.to_owned(), get_key_schema(&descriptions, name, key)));
        json!({
            "type": "object",
            "properties": properties.collect::<Map<_, _>>(),
            "required": required,
            "additionalProperties": false,
        })
    };
    // The valid keys of a column depend on its type, so each type has a branch that forbids other keys.
    let build_type_branch = |shared: &[&str], name: &str| {
        let mut branch = build_section(name, get_option_names(name), &[]);
        shared.iter().for_each(|&key| branch["properties"][key] = json!({}));
        json!({"if": {"properties": {"type": {"const": name}}, "required": ["type"]}, "then": branch})
    };
    let build_typed_section = |shared: &[&str], required: &[&str], names: Vec<&str>| {
        let mut definition = build_section("column", shared, required);
        definition["additionalProperties"] = true.into();
        definition["allOf"] = names.iter().map(|name| build_type_branch(shared, name)).collect();
        definition["properties"]["type"]["enum"] = names.into();
        definition
    };
    let item_keys = Vec::from_iter(
        column::KEYS
            .iter()
            .copied()
            .filter(|key| !matches!(*key, "name" | "aliases" | "path" | "unique" | "width" | "start")),
    );
    let mut document =
        json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "Rowgate schema"});
    for (key, value) in build_section("schema", KEYS, &["columns"]).as_object().into_iter().flatten() {
        document[key] = value.clone();
    }
    document["properties"]["columns"]["maxItems"] = MAX_COLUMNS.into();
    document["definitions"] = json!({
        "column": build_typed_section(column::KEYS, &["name", "type"], DataType::NAMES.to_vec()),
        "item": build_typed_section(&item_keys, &[], DataType::NAMES.to_vec()),
        "rule": build_section("rule", rule::KEYS, &["name", "check"]),
        "check": build_section("check", check::KEYS, &["name", "check"]),
        "fixed_width": build_section("fixed_width", fixed_width::KEYS, &[]),
        "drift": build_section("drift", drift::KEYS, &[]),
        "gates": build_section("gates", gates::KEYS, &[]),
        "csv": build_section("csv", &ReadOptions::list_csv_names(), &[]),
        "json": build_section("json_input", ReadOptions::JSON_NAMES, &[]),
    });
    document
}

fn get_option_names(type_name: &str) -> &'static [&'static str] {
    DataType::from_name(type_name).map(|data_type| data_type.get_option_names()).unwrap_or_default()
}

/// Returns the entry of `key` in `section`, or else in the `shared` section.
fn get_key_schema(descriptions: &Json, section: &str, key: &str) -> Json {
    let entry = descriptions[section].get(key).or(descriptions["shared"].get(key));
    entry.cloned().unwrap_or_else(|| json!({}))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Schema;

    fn list_sections() -> Vec<(&'static str, &'static [&'static str])> {
        let fixed = [
            ("schema", KEYS),
            ("column", column::KEYS),
            ("rule", rule::KEYS),
            ("check", check::KEYS),
            ("fixed_width", fixed_width::KEYS),
            ("drift", drift::KEYS),
            ("gates", gates::KEYS),
            ("csv", &*ReadOptions::list_csv_names().leak()),
            ("json_input", ReadOptions::JSON_NAMES),
        ];
        DataType::NAMES.iter().map(|&name| (name, get_option_names(name))).chain(fixed).collect()
    }

    #[test]
    fn descriptions_match_the_schema_keys() {
        let (descriptions, sections) = (load_descriptions(), list_sections());
        for (section, keys) in &sections {
            for key in *keys {
                let entry = get_key_schema(&descriptions, section, key);
                assert!(entry["description"].is_string(), "describe {section}.{key} in meta_schema.yaml");
            }
        }
        for (section, entries) in descriptions.as_object().unwrap() {
            for key in entries.as_object().unwrap().keys() {
                let contains_key = |(name, keys): &(&str, &[&str])| {
                    (section == "shared" || section == name) && keys.contains(&key.as_str())
                };
                assert!(
                    sections.iter().any(contains_key),
                    "{section}.{key} in meta_schema.yaml is not a schema key"
                );
            }
        }
    }

    #[test]
    fn every_suggested_value_of_a_column_compiles() {
        let descriptions = load_descriptions();
        let mut value_count = 0;
        for name in DataType::NAMES {
            let type_options = get_option_names(name).iter().map(|key| (*name, *key));
            for (section, key) in type_options.chain(column::KEYS.iter().map(|key| ("column", *key))) {
                let entry = get_key_schema(&descriptions, section, key);
                let get_enum_values = |entry: &Json| entry["enum"].as_array().cloned().unwrap_or_default();
                let list_values = get_enum_values(&entry["items"]).into_iter().map(|item| json!([item]));
                for value in get_enum_values(&entry).into_iter().chain(list_values) {
                    let mut document = json!({"columns": [{"name": "a", "type": name, key: value}]});
                    if *name == "struct" {
                        document["columns"][0]["fields"] = json!([{"name": "b", "type": "int8"}]);
                    }
                    assert!(Schema::compile(&document).is_ok(), "{document}");
                    value_count += 1;
                }
            }
        }
        assert!(value_count > 50);
    }
}
