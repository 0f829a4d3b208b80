//! Collects the assertions that no option expresses into a self-contained JSON Schema.

use foldhash::HashMap;
use rowgate_core::json_schema::{get_definition_name, iter_subschemas};
use serde_json::{Map, Value as Json, json};

use super::keywords::{Assertion, MergedKeywords};

#[derive(Default)]
pub struct Remainder {
    /// Each part has keywords of one source schema, because some keywords depend on their siblings.
    parts: Vec<Json>,
    part_indexes: HashMap<*const Json, usize>,
}

impl Remainder {
    pub fn add_schema(&mut self, schema: Json) {
        self.parts.push(schema);
    }

    /// Adds the `enum` and `const` of `keywords`, if it has any.
    pub fn add_allowed_values(&mut self, keywords: &MergedKeywords<'_>) {
        self.parts.extend(keywords.get_allowed_values().map(|values| json!({"enum": values})));
    }

    pub fn add_assertion(&mut self, assertion: &Assertion<'_>) {
        let Assertion { keyword, value, parent_schema: parent, .. } = *assertion;
        let index = *self.part_indexes.entry(std::ptr::from_ref(parent)).or_insert(self.parts.len());
        if index == self.parts.len() {
            self.parts.push(json!({}));
        }
        let part = &mut self.parts[index];
        part[keyword] = value.clone();
        for (sibling, value) in parent.as_object().into_iter().flatten() {
            match (keyword, sibling.as_str()) {
                ("unevaluatedProperties" | "unevaluatedItems", _)
                | ("if", "then" | "else")
                | ("contains", "minContains" | "maxContains")
                | ("items", "prefixItems") => part[sibling] = value.clone(),
                // Only the names matter to `additionalProperties`.
                ("additionalProperties", "properties" | "patternProperties")
                    if part.get(sibling).is_none() =>
                {
                    let names = value.as_object().into_iter().flat_map(Map::keys);
                    part[sibling] = names.map(|name| (name.as_str(), true)).collect();
                }
                _ => {}
            }
        }
    }

    /// Returns the schema, with those of `definitions` that it reaches. Returns `None` if it asserts nothing.
    pub fn into_schema(mut self, definitions: &Json) -> Option<Json> {
        let mut schema =
            if self.parts.len() > 1 { json!({"allOf": self.parts}) } else { self.parts.pop()? };
        let (mut reached, mut pending) = (Map::new(), vec![&schema]);
        while let Some(subschema) = pending.pop() {
            pending.extend(iter_subschemas(subschema).map(|(_, child)| child));
            if let Some(name) =
                get_definition_name(&subschema["$ref"]).filter(|name| !reached.contains_key(*name))
            {
                reached.insert(name.to_owned(), definitions[name].clone());
                pending.push(&definitions[name]);
            }
        }
        if !reached.is_empty() {
            schema["$defs"] = reached.into();
        }
        Some(schema)
    }
}
