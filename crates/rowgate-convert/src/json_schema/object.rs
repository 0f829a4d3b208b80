//! Divides the assertions about an object among its keys.

use foldhash::HashMap;
use rowgate_core::finding::push_pointer_segment;
use serde_json::{Map, Value as Json};

use super::keywords::{Assertion, MergedKeywords, OBJECT, Subschema};
use super::remainder::Remainder;

/// Whether a column or a field can have the name `name`.
pub fn is_valid_name(name: &str) -> bool {
    !name.trim().is_empty() && !name.contains('\0')
}

/// The constraints that the schemas of an object put on one key.
pub struct Property<'a> {
    pub name: &'a str,
    pub schemas: Vec<Subschema<'a>>,
    pub is_required: bool,
}

#[derive(Default)]
pub struct ObjectShape<'a> {
    pub properties: Vec<Property<'a>>,
    property_indexes: HashMap<&'a str, usize>,
    /// The schemas with `additionalProperties: false`.
    closed_schemas: Vec<&'a Json>,
}

impl<'a> ObjectShape<'a> {
    /// Adds each assertion that is not about single named keys to `remainder`.
    pub fn from_keywords(keywords: &MergedKeywords<'a>, remainder: &mut Remainder) -> Self {
        let mut shape = Self::default();
        // `properties` is processed first, because it determines the column order.
        let (property_assertions, others): (Vec<_>, Vec<_>) =
            keywords.iter_assertions(OBJECT).partition(|assertion| assertion.keyword == "properties");
        for assertion in property_assertions.into_iter().chain(others) {
            if shape.add_assertion(assertion).is_none() {
                remainder.add_assertion(assertion);
            }
        }
        shape
    }

    /// Whether a key that is not among `properties` is invalid.
    pub fn is_closed(&self) -> bool {
        !self.closed_schemas.is_empty()
    }

    pub fn get_or_insert_property(&mut self, name: &'a str) -> &mut Property<'a> {
        let index = *self.property_indexes.entry(name).or_insert(self.properties.len());
        if index == self.properties.len() {
            self.properties.push(Property { name, schemas: Vec::new(), is_required: false });
        }
        &mut self.properties[index]
    }

    /// Yields the properties. One that a closed schema does not list has the schema `false`.
    pub fn into_properties(self) -> impl Iterator<Item = Property<'a>> {
        self.properties.into_iter().map(move |mut property| {
            if self.closed_schemas.iter().any(|schema| schema["properties"].get(property.name).is_none()) {
                property.schemas.push((&Json::Bool(false), String::new()));
            }
            property
        })
    }

    /// Returns `None` unless all of `assertion` is converted.
    fn add_assertion(&mut self, assertion: &Assertion<'a>) -> Option<()> {
        let parent = assertion.parent_schema;
        let has_valid_names = || {
            parent["properties"].as_object().into_iter().flat_map(Map::keys).all(|name| is_valid_name(name))
        };
        match assertion.keyword {
            "properties" => {
                for (name, schema) in
                    assertion.value.as_object()?.iter().filter(|(name, _)| is_valid_name(name))
                {
                    let mut path = assertion.path.clone();
                    push_pointer_segment(&mut path, name);
                    self.get_or_insert_property(name).schemas.push((schema, path));
                }
                has_valid_names().then_some(())
            }
            "required" => assertion.value.as_array()?.iter().try_for_each(|name| {
                self.get_or_insert_property(name.as_str().filter(|name| is_valid_name(name))?).is_required =
                    true;
                Some(())
            }),
            "additionalProperties"
                if assertion.value == false
                    && parent.get("patternProperties").is_none()
                    && has_valid_names() =>
            {
                self.closed_schemas.push(parent);
                Some(())
            }
            _ => None,
        }
    }
}
