//! Builds a column, with its fields, items or values, from the schemas of one value.

use rowgate_core::error::Error;
use rowgate_core::types::DataType;
use serde_json::Value as Json;

use super::keywords::{ARRAY, MergedKeywords, NULL, OBJECT, Subschema, TypeSet};
use super::object::{ObjectShape, Property};
use super::remainder::Remainder;
use super::scalar;
use super::walker::SchemaWalker;
use crate::column_builder::ColumnBuilder;
use crate::error::build_source_error;

/// Past one of these limits, an object or an array is an `any` column with a `json_schema`.
const MAX_NATIVE_DEPTH: usize = 16;
const MAX_NATIVE_FIELDS: usize = 5000;
/// The maximum total size of the `json_schema` values, each of which has a copy of the definitions that it uses.
const MAX_REMAINDER_BYTES: usize = 1 << 20;

pub struct ColumnImporter<'a, 'r> {
    pub walker: SchemaWalker<'a, 'r>,
    /// The columns and fields that have a `default`.
    pub names_with_default: Vec<&'a str>,
    field_count: usize,
    remainder_bytes: usize,
}

impl<'a, 'r> ColumnImporter<'a, 'r> {
    pub fn new(walker: SchemaWalker<'a, 'r>) -> Self {
        Self { walker, names_with_default: Vec::new(), field_count: 0, remainder_bytes: 0 }
    }

    /// Returns a column for each property of `shape`, an object inside `depth` nested types.
    pub fn import_properties(&mut self, shape: ObjectShape<'a>, depth: usize) -> Result<Vec<Json>, Error> {
        let import_property = |Property { name, schemas, is_required }| {
            let keywords = self.walker.merge_schemas(&schemas)?;
            let mut builder = self.import_value(name, &keywords, depth)?;
            if is_required {
                builder.set_option("required", true);
            }
            // By default, a required column rejects both a null and a missing key, and an optional one neither.
            if is_required == keywords.allows_null() {
                builder.set_option("nullable", is_required);
            }
            self.names_with_default.extend(keywords.has_default.then_some(name));
            Ok(builder.options.into())
        };
        shape.into_properties().map(import_property).collect()
    }

    /// Returns the `json_schema` for `remainder`, if it asserts anything.
    pub fn finish_remainder(&mut self, remainder: Remainder) -> Result<Option<Json>, Error> {
        let schema = remainder.into_schema(self.walker.definitions);
        self.remainder_bytes += schema.as_ref().map_or(0, |schema| schema.to_string().len());
        if self.remainder_bytes > MAX_REMAINDER_BYTES {
            return Err(build_source_error("#", "the copies of the definitions exceed the size limit"));
        }
        Ok(schema)
    }

    /// Builds the column of the non-null values that `keywords` allow.
    fn import_value(
        &mut self,
        name: &str,
        keywords: &MergedKeywords<'a>,
        depth: usize,
    ) -> Result<ColumnBuilder, Error> {
        let (mut remainder, enclosing_count) =
            (Remainder::default(), self.walker.enclosing_definitions.len());
        self.walker.enclosing_definitions.extend(&keywords.definitions);
        let can_nest =
            keywords.values.is_none() && depth < MAX_NATIVE_DEPTH && self.field_count < MAX_NATIVE_FIELDS;
        let nested = match keywords.get_possible_types() & !NULL {
            ARRAY if can_nest && keywords.has_keyword("items") && !keywords.has_keyword("prefixItems") => {
                Some(self.import_collection(name, ARRAY, keywords, depth, &mut remainder)?)
            }
            OBJECT if can_nest && is_map(keywords) => {
                Some(self.import_collection(name, OBJECT, keywords, depth, &mut remainder)?)
            }
            OBJECT if can_nest => self.import_struct(name, keywords, depth, &mut remainder)?,
            _ => None,
        };
        self.walker.enclosing_definitions.truncate(enclosing_count);
        let mut builder = nested.unwrap_or_else(|| {
            remainder = Remainder::default();
            scalar::import_scalar(name, keywords, &mut remainder, self.walker.diagnostics)
        });
        if let Some(description) = keywords.description {
            builder.set_option("description", description);
        }
        if let Some(json_schema) = self.finish_remainder(remainder)? {
            builder.set_option("json_schema", json_schema);
        }
        Ok(builder)
    }

    /// Returns `None` if the object has no named keys, or too many.
    fn import_struct(
        &mut self,
        name: &str,
        keywords: &MergedKeywords<'a>,
        depth: usize,
        remainder: &mut Remainder,
    ) -> Result<Option<ColumnBuilder>, Error> {
        let shape = ObjectShape::from_keywords(keywords, remainder);
        if shape.properties.is_empty() || self.field_count + shape.properties.len() > MAX_NATIVE_FIELDS {
            return Ok(None);
        }
        self.field_count += shape.properties.len();
        let mut builder = ColumnBuilder::new(name, &DataType::Any);
        builder.set_option("type", "struct");
        builder.set_option("extra_fields", if shape.is_closed() { "reject" } else { "keep" });
        builder.set_option("fields", self.import_properties(shape, depth + 1)?);
        Ok(Some(builder))
    }

    /// Builds a `list` if `types` is [`ARRAY`], and a `map` if it is [`OBJECT`].
    fn import_collection(
        &mut self,
        name: &str,
        types: TypeSet,
        keywords: &MergedKeywords<'a>,
        depth: usize,
        remainder: &mut Remainder,
    ) -> Result<ColumnBuilder, Error> {
        let (type_name, keyword, option) = if types == ARRAY {
            ("list", "items", "items")
        } else {
            ("map", "additionalProperties", "values")
        };
        let schemas: Vec<Subschema<'a>> = keywords.list_subschemas(keyword);
        let member_keywords = self.walker.merge_schemas(&schemas)?;
        self.field_count += 1;
        let mut member = self.import_value(name, &member_keywords, depth + 1)?;
        member.options.shift_remove("name");
        match (types, member_keywords.allows_null()) {
            (ARRAY, true) => member.set_option("nullable", true),
            (OBJECT, false) => member.set_option("required", true),
            _ => {}
        }
        let mut builder = ColumnBuilder::new(name, &DataType::Any);
        builder.set_option("type", type_name);
        builder.set_option(option, member.options);
        for assertion in keywords.iter_assertions(types).filter(|assertion| assertion.keyword != keyword) {
            if !scalar::try_import_item_count(&mut builder, assertion) {
                remainder.add_assertion(assertion);
            }
        }
        Ok(builder)
    }
}

/// Whether one schema applies to the values of all keys.
fn is_map(keywords: &MergedKeywords<'_>) -> bool {
    keywords.has_keyword("additionalProperties")
        && !["properties", "patternProperties", "required"]
            .iter()
            .any(|keyword| keywords.has_keyword(keyword))
}
