//! The merged keywords of all schemas that apply to one value.

use foldhash::HashSet;
use serde_json::Value as Json;

use crate::numbers::parse_decimal;

/// A bit set of JSON types.
pub type TypeSet = u8;
pub const NULL: TypeSet = 1;
pub const BOOLEAN: TypeSet = 2;
pub const INTEGER: TypeSet = 4;
pub const NUMBER: TypeSet = INTEGER | 8;
pub const STRING: TypeSet = 16;
pub const ARRAY: TypeSet = 32;
pub const OBJECT: TypeSet = 64;
pub const ALL: TypeSet = 127;
pub const TYPE_NAMES: [(&str, TypeSet); 7] = [
    ("object", OBJECT),
    ("array", ARRAY),
    ("string", STRING),
    ("number", NUMBER),
    ("integer", INTEGER),
    ("boolean", BOOLEAN),
    ("null", NULL),
];

/// A keyword that restricts a value.
pub struct Assertion<'a> {
    pub keyword: &'a str,
    pub value: &'a Json,
    /// The schema object that contains the keyword.
    pub parent_schema: &'a Json,
    pub path: String,
    pub applies_to: TypeSet,
}

impl Assertion<'_> {
    /// Returns the value as a length or a count, which may be written as `2.0`.
    pub fn get_count(&self) -> Json {
        let count = self.value.as_f64().filter(|count| count.fract() == 0.0 && *count >= 0.0);
        count.map_or_else(|| self.value.clone(), |count| Json::from(count as u64))
    }
}

/// A schema with its JSON Pointer.
pub type Subschema<'a> = (&'a Json, String);

pub struct MergedKeywords<'a> {
    pub types: TypeSet,
    /// The values that `enum` and `const` allow.
    pub values: Option<Vec<&'a Json>>,
    pub assertions: Vec<Assertion<'a>>,
    pub description: Option<&'a str>,
    pub has_default: bool,
    /// The names of the definitions that were merged.
    pub definitions: Vec<&'a str>,
}

impl<'a> MergedKeywords<'a> {
    pub fn new() -> Self {
        Self {
            types: ALL,
            values: None,
            assertions: Vec::new(),
            description: None,
            has_default: false,
            definitions: Vec::new(),
        }
    }

    pub fn has_keyword(&self, keyword: &str) -> bool {
        self.assertions.iter().any(|assertion| assertion.keyword == keyword)
    }

    /// Iterates over the assertions that apply to one of `types`, or to every value.
    pub fn iter_assertions(&self, types: TypeSet) -> impl Iterator<Item = &Assertion<'a>> {
        self.assertions.iter().filter(move |assertion| assertion.applies_to & (types | NULL) != 0)
    }

    /// Returns the schema of each assertion `keyword`.
    pub fn list_subschemas(&self, keyword: &str) -> Vec<Subschema<'a>> {
        let assertions = self.assertions.iter().filter(|assertion| assertion.keyword == keyword);
        assertions.map(|assertion| (assertion.value, assertion.path.clone())).collect()
    }

    /// Whether the types and the allowed values include null. An assertion may still reject it.
    pub fn allows_null(&self) -> bool {
        self.get_possible_types() & NULL != 0
    }

    pub fn get_possible_types(&self) -> TypeSet {
        let enum_types = self
            .values
            .as_ref()
            .map(|values| values.iter().fold(0, |types, value| types | get_json_type(value)));
        self.types & enum_types.unwrap_or(ALL)
    }

    pub fn intersect_values(&mut self, mut values: Vec<&'a Json>) {
        if let Some(previous) = &self.values {
            let previous: HashSet<_> = previous.iter().map(|value| to_canonical_string(value)).collect();
            values.retain(|value| previous.contains(&to_canonical_string(value)));
        }
        self.values = Some(values);
    }

    /// Restricts the keywords to what at least one of `alternatives` allows, or exactly one if `is_one_of`.
    /// Returns whether the result is exact.
    pub fn merge_alternatives(&mut self, alternatives: Vec<Self>, is_one_of: bool) -> bool {
        let union =
            alternatives.iter().fold(0, |types, alternative| types | alternative.get_possible_types());
        let is_applicable = |alternative: &Self| alternative.get_possible_types() & self.types != 0;
        let alternatives: Vec<_> = alternatives.into_iter().filter(is_applicable).collect();
        let sizes = alternatives
            .iter()
            .map(|alternative| (alternative.get_possible_types() & self.types).count_ones());
        let are_disjoint = sizes.sum::<u32>() == (union & self.types).count_ones();
        let has_assertions = alternatives.iter().any(|alternative| !alternative.assertions.is_empty());
        self.types &= union;
        self.description =
            self.description.or(alternatives.iter().find_map(|alternative| alternative.description));
        self.definitions.extend(alternatives.iter().flat_map(|alternative| &alternative.definitions));
        // Such an assertion would also apply to the values of the other alternatives.
        let mut assertions = alternatives.iter().flat_map(|alternative| &alternative.assertions);
        if assertions.any(|assertion| assertion.applies_to == ALL) {
            return false;
        }

        let (nulls, others): (Vec<_>, Vec<_>) =
            alternatives.into_iter().partition(|alternative| alternative.get_possible_types() == NULL);
        let lists: Option<Vec<_>> =
            others.iter().map(|alternative| alternative.get_allowed_values()).collect();
        if (others.len() == 1 || !has_assertions)
            && let Some(lists) = lists
        {
            let mut values = lists.concat();
            values.extend(nulls.iter().map(|_| &Json::Null));
            let are_distinct =
                values.iter().map(|value| to_canonical_string(value)).collect::<HashSet<_>>().len()
                    == values.len();
            self.intersect_values(values);
            self.assertions.extend(others.into_iter().flat_map(|alternative| alternative.assertions));
            return are_distinct || !is_one_of;
        }
        // If the alternatives have disjoint types, each assertion applies only to the values of its
        // alternative.
        let are_separable = are_disjoint
            && others.iter().all(|alternative| {
                let other_types = self.types & !alternative.types;
                alternative.values.is_none()
                    && alternative.assertions.iter().all(|assertion| assertion.applies_to & other_types == 0)
            });
        let are_type_only =
            !is_one_of && !has_assertions && others.iter().all(|alternative| alternative.values.is_none());
        if are_separable {
            self.assertions.extend(others.into_iter().flat_map(|alternative| alternative.assertions));
        }
        are_separable || are_type_only
    }

    /// The `enum` and `const` values that also have an allowed type.
    pub fn get_allowed_values(&self) -> Option<Vec<&'a Json>> {
        Some(
            self.values
                .as_ref()?
                .iter()
                .copied()
                .filter(|value| get_json_type(value) & self.types != 0)
                .collect(),
        )
    }
}

fn get_json_type(value: &Json) -> TypeSet {
    match value {
        Json::Null => NULL,
        Json::Bool(_) => BOOLEAN,
        Json::Number(_)
            if parse_decimal(value)
                .is_some_and(|number| number.normalized().fractional_digit_count() <= 0) =>
        {
            INTEGER
        }
        Json::Number(_) => NUMBER & !INTEGER,
        Json::String(_) => STRING,
        Json::Array(_) => ARRAY,
        Json::Object(_) => OBJECT,
    }
}

/// A comparison key that is equal for `1` and `1.0`.
fn to_canonical_string(value: &Json) -> String {
    let number = value.is_number().then(|| parse_decimal(value)).flatten();
    number.map_or_else(|| value.to_string(), |number| number.normalized().to_scientific_notation())
}
