//! Merges schemas into [`MergedKeywords`], following `$ref`, `allOf`, `anyOf` and `oneOf`.

use serde_json::Value as Json;

use super::keywords::{
    ALL, ARRAY, Assertion, MergedKeywords, NUMBER, OBJECT, STRING, Subschema, TYPE_NAMES, TypeSet,
};
use crate::diagnostics::Diagnostics;
use crate::error::build_source_error;
use rowgate_core::error::Error;
use rowgate_core::finding::truncate_value;
use rowgate_core::json_schema::get_definition_name;

/// The assertion keywords, by the types that they apply to. The `unevaluated` keywords are listed for all
/// types, because they depend on the whole of their schema.
const ASSERTIONS: [(TypeSet, &str); 5] = [
    (NUMBER, "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"),
    (STRING, "minLength maxLength pattern format contentEncoding"),
    (ARRAY, "items prefixItems contains minItems maxItems uniqueItems"),
    (
        OBJECT,
        "properties required additionalProperties patternProperties propertyNames minProperties maxProperties \
         dependentRequired dependentSchemas",
    ),
    (ALL, "not if unevaluatedItems unevaluatedProperties"),
];
/// Bounds the total size of the visited keywords, because references can expand exponentially.
const MAX_VISITED_BYTES: usize = 32 << 20;

/// Walks a linked schema, which has no cycle of references on one value.
pub struct SchemaWalker<'a, 'r> {
    pub definitions: &'a Json,
    /// The definitions of the enclosing values. A reference to one of them is recursive, so it is not followed.
    pub enclosing_definitions: Vec<&'a str>,
    visited_bytes: usize,
    pub diagnostics: &'r mut Diagnostics,
}

impl<'a, 'r> SchemaWalker<'a, 'r> {
    pub fn new(definitions: &'a Json, diagnostics: &'r mut Diagnostics) -> Self {
        Self { definitions, enclosing_definitions: Vec::new(), visited_bytes: 0, diagnostics }
    }

    /// Merges the keywords of `schemas`, all of which a value must satisfy.
    pub fn merge_schemas(&mut self, schemas: &[Subschema<'a>]) -> Result<MergedKeywords<'a>, Error> {
        let mut keywords = MergedKeywords::new();
        schemas.iter().try_for_each(|(schema, path)| self.merge_schema(schema, path, &mut keywords))?;
        Ok(keywords)
    }

    fn merge_schema(
        &mut self,
        schema: &'a Json,
        path: &str,
        keywords: &mut MergedKeywords<'a>,
    ) -> Result<(), Error> {
        if self.visited_bytes > MAX_VISITED_BYTES {
            return Err(build_source_error(path, "`$ref` expands past the size limit"));
        }
        let Json::Object(object) = schema else {
            keywords.types &= if schema == true { ALL } else { 0 };
            return Ok(());
        };
        keywords.description = keywords.description.or(schema["description"].as_str());
        for (keyword, value) in object {
            self.visited_bytes += 64 + path.len() + value.to_string().len();
            let path = format!("{path}/{keyword}");
            let list = || value.as_array().ok_or_else(|| build_source_error(&path, "expected a list"));
            let applies_to = match &**keyword {
                "type" => {
                    keywords.types &= parse_types(value, &path)?;
                    None
                }
                "enum" | "const" => {
                    keywords.intersect_values(if keyword == "enum" {
                        list()?.iter().collect()
                    } else {
                        vec![value]
                    });
                    None
                }
                "default" => {
                    keywords.has_default |= !value.is_null();
                    None
                }
                "$ref" => match get_definition_name(value)
                    .filter(|name| !self.enclosing_definitions.contains(name))
                {
                    Some(name) => {
                        keywords.definitions.push(name);
                        self.merge_schema(&self.definitions[name], &format!("#/$defs/{name}"), keywords)?;
                        None
                    }
                    None => Some(ALL),
                },
                "allOf" => {
                    for (index, part) in list()?.iter().enumerate() {
                        self.merge_schema(part, &format!("{path}/{index}"), keywords)?;
                    }
                    None
                }
                "anyOf" | "oneOf" => {
                    let alternatives = list()?.iter().enumerate();
                    let alternatives = alternatives
                        .map(|(index, alternative)| {
                            self.merge_schemas(&[(alternative, format!("{path}/{index}"))])
                        })
                        .collect::<Result<_, _>>()?;
                    (!keywords.merge_alternatives(alternatives, keyword == "oneOf")).then_some(ALL)
                }
                _ if asserts_nothing(keyword, value) => None,
                _ => ASSERTIONS
                    .iter()
                    .find(|(_, words)| words.split(' ').any(|word| word == keyword))
                    .map(|&(applies_to, _)| applies_to),
            };
            if let Some(applies_to) = applies_to {
                keywords.assertions.push(Assertion {
                    keyword,
                    value,
                    parent_schema: schema,
                    path,
                    applies_to,
                });
            }
        }
        Ok(())
    }
}

fn asserts_nothing(keyword: &str, value: &Json) -> bool {
    match keyword {
        "uniqueItems" => value == false,
        "items" | "additionalProperties" | "unevaluatedProperties" | "unevaluatedItems" => {
            value == true || value.as_object().is_some_and(|schema| schema.is_empty())
        }
        _ => false,
    }
}

fn parse_types(value: &Json, path: &str) -> Result<TypeSet, Error> {
    let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    names.iter().try_fold(0, |types, name| match TYPE_NAMES.iter().find(|(candidate, _)| name == candidate) {
        Some((_, candidate)) => Ok(types | candidate),
        None => {
            let (expected, name) =
                (TYPE_NAMES.map(|(candidate, _)| candidate).join(", "), truncate_value(&name.to_string()));
            Err(build_source_error(path, format!("expected one of {expected}, got {name}")))
        }
    })
}
