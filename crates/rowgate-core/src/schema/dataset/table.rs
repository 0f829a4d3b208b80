//! A table of a dataset: its name, its schema, and the files and lines that hold its rows.

use std::fmt;
use std::sync::Arc;

use serde_json::Value as Json;

use super::file_patterns::FilePatterns;
use super::foreign_key::ForeignKey;
use crate::error::Error;
use crate::finding::quote_value;
use crate::schema::mapping_reader::{MappingReader, UniqueNames, describe_value};
use crate::schema::{Column, Schema, normalize_name};
use crate::types::PatternCompiler;
use crate::types::pattern::{MatchMode, Pattern};

pub const KEYS: &[&str] =
    &["name", "schema", "files", "required", "record_pattern", "foreign_keys", "description", "meta"];
pub const MAX_TABLES: usize = 1000;
const MAX_NAME_BYTES: usize = 200;
/// Excel's limit on a sheet name, in UTF-16 code units.
const MAX_SHEET_NAME_UNITS: usize = 31;
/// Excel reserves the first, and a reject workbook the second. Both are normalized.
const RESERVED_SHEET_NAMES: [&str; 2] = ["history", "long_cells"];

/// The `schema` of a table that is not inline: `name` or `name@3`. On the command line, `name` is a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SchemaReference {
    pub name: String,
    /// `None` selects the latest version.
    pub version: Option<i64>,
}

/// Returns the version and the compiled form of a referenced schema.
pub type SchemaLookup<'a> = dyn Fn(&SchemaReference) -> Option<(i64, Arc<Schema>)> + 'a;

impl SchemaReference {
    pub(super) fn parse(text: &str) -> Self {
        let pinned = text.rsplit_once('@').and_then(|(name, version)| Some((name, version.parse().ok()?)));
        Self { name: pinned.map_or(text, |(name, _)| name).to_owned(), version: pinned.map(|pair| pair.1) }
    }
}

impl fmt::Display for SchemaReference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)?;
        self.version.map_or(Ok(()), |version| write!(formatter, "@{version}"))
    }
}

/// A compiled table.
#[derive(Clone, Debug)]
pub struct Table {
    /// It is also a valid file name.
    pub name: String,
    /// The name of the table's sheet in an output workbook: `name`, unless Excel forbids that.
    pub sheet_name: String,
    /// The table's own copy of its schema, with [`Schema::link_keys`].
    pub schema: Arc<Schema>,
    /// The name of the schema and the version that the lookup returned. `None` for an inline schema.
    pub schema_version: Option<(String, i64)>,
    /// `None` selects the files and sheets that are named after the table.
    pub files: Option<FilePatterns>,
    /// Whether a load without a file for this table is an error.
    pub required: bool,
    /// Matches the whole of each line that starts with a match of `record_pattern`.
    pub record_pattern: Option<Pattern>,
    pub foreign_keys: Vec<ForeignKey>,
}

/// Reads all of each table but its foreign keys. Returns `None` if a name or a schema is invalid.
pub fn read_tables(
    reader: &mut MappingReader<'_>,
    lookup: &SchemaLookup<'_>,
    patterns: &mut PatternCompiler,
) -> Result<Option<Vec<Table>>, Error> {
    let items = match reader.get("tables") {
        Some(Json::Array(items)) if (1..=MAX_TABLES).contains(&items.len()) => items,
        other => {
            let message = match other {
                Some(Json::Array(items)) => format!("expected 1 to {MAX_TABLES} tables, got {}", items.len()),
                Some(other) => format!("expected a list of tables, got {}", describe_value(other)),
                None => "missing required key `tables`".to_owned(),
            };
            reader.add_error("tables", message);
            return Ok(None);
        }
    };
    let (mut unique_names, mut tables) = (UniqueNames::new("tables"), Vec::with_capacity(items.len()));
    for (index, item) in items.iter().enumerate() {
        let Some(mut reader) = reader.open_child(&format!("tables[{index}]"), item) else { continue };
        reader.reject_unknown_keys(KEYS);
        reader.read_string("description");
        reader.open_section("meta");
        let name = reader.read_required_string("name");
        // Files are matched by normalized name.
        let check_name =
            |name: &String| check_file_name(name).and(unique_names.insert_name(&normalize_name(name), index));
        if let Some(Err(message)) = name.as_ref().map(check_name) {
            reader.add_error("name", message);
        }
        let files = FilePatterns::read(&mut reader, "files", patterns.get_meter())?;
        let required = reader.read_bool("required").unwrap_or(true);
        let record_pattern = read_record_pattern(&mut reader, patterns);
        let schema = read_schema(&mut reader, lookup, patterns)?;
        tables.extend(name.zip(schema).map(|(name, (schema, schema_version))| Table {
            sheet_name: build_sheet_name(&name, index),
            name,
            schema: Arc::new(schema),
            schema_version,
            files,
            required,
            record_pattern,
            foreign_keys: Vec::new(),
        }));
    }
    Ok((tables.len() == items.len()).then_some(tables))
}

fn check_file_name(name: &str) -> Result<(), String> {
    let is_forbidden = |character: char| character.is_control() || matches!(character, '/' | '\\' | ':');
    if name.len() > MAX_NAME_BYTES || name.starts_with('.') || name.contains(is_forbidden) {
        return Err(format!(
            "expected a name that can be a file name, with at most {MAX_NAME_BYTES} bytes, no leading `.`, \
             and no `/`, `\\`, `:` or control character, got {}",
            quote_value(name)
        ));
    }
    Ok(())
}

/// A name that Excel forbids is shortened, and gets the table's number as a suffix.
fn build_sheet_name(name: &str, table_index: usize) -> String {
    let is_forbidden = |character: char| matches!(character, '[' | ']' | '*' | '?' | '\'');
    if name.encode_utf16().count() <= MAX_SHEET_NAME_UNITS
        && !name.contains(is_forbidden)
        && !RESERVED_SHEET_NAMES.contains(&&*normalize_name(name))
    {
        return name.to_owned();
    }
    let suffix = format!("~{}", table_index + 1);
    let mut unit_count = suffix.len();
    let characters = name.chars().filter(|&character| !is_forbidden(character)).take_while(|character| {
        unit_count += character.len_utf16();
        unit_count <= MAX_SHEET_NAME_UNITS
    });
    characters.chain(suffix.chars()).collect()
}

fn read_record_pattern(reader: &mut MappingReader<'_>, patterns: &mut PatternCompiler) -> Option<Pattern> {
    let source = reader.read_string("record_pattern")?;
    // The source is first compiled alone, so that an error refers to the text as written.
    let pattern = patterns
        .compile(&source, MatchMode::WHOLE_TEXT)
        .and_then(|_| patterns.compile(&format!("(?:{source})(?s:.*)"), MatchMode::WHOLE_TEXT));
    pattern.map_err(|error| reader.add_error("record_pattern", error.to_string())).ok()
}

type SchemaWithVersion = (Schema, Option<(String, i64)>);

fn read_schema(
    reader: &mut MappingReader<'_>,
    lookup: &SchemaLookup<'_>,
    patterns: &mut PatternCompiler,
) -> Result<Option<SchemaWithVersion>, Error> {
    let message = match reader.get("schema") {
        Some(Json::String(text)) => {
            let reference = SchemaReference::parse(text);
            if let Some((version, schema)) = lookup(&reference) {
                patterns.get_meter().reserve(2 * size_of::<Column>() * schema.columns.len())?;
                return Ok(Some((Schema::clone(&schema), Some((reference.name, version)))));
            }
            format!("the schema {} does not exist; store it first", quote_value(text))
        }
        Some(Json::Object(_)) => {
            let error_count = reader.count_errors();
            let schema = reader.open_section("schema").map(|reader| Schema::from_mapping(reader, patterns));
            return Ok(schema.filter(|_| reader.count_errors() == error_count).map(|schema| (schema, None)));
        }
        Some(other) => {
            format!(
                "expected a schema's name, `name@version` or an inline schema, got {}",
                describe_value(other)
            )
        }
        None => "missing required key `schema`".to_owned(),
    };
    reader.add_error("schema", message);
    Ok(None)
}
