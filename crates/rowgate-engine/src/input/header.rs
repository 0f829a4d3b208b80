//! Matching an input's column names to a schema's columns, independent of the format.

use rowgate_core::finding::quote_value;
use rowgate_core::message;
use rowgate_core::schema::{ExtraColumns, Schema};
use rowgate_core::types::DataType;

use super::error::{HeaderDefect, InputError, MAX_LISTED_NAMES, format_name_list};
use super::metadata::InputMetadata;
use super::path_columns::{PathSource, find_path_sources};
use super::reject_file;

/// By schema column, its position in a block's rows. `None` if the input lacks the column.
pub type ColumnPositions = Vec<Option<usize>>;

/// The columns that every row of an input has.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// The input's names, without the error columns of a reject file. With `header=false`, the schema's names.
    pub names: Vec<String>,
    /// The number of cells in a row, including error columns.
    pub width: usize,
    /// The positions in `names` that match no schema column.
    pub extra_positions: Vec<usize>,
    /// Whether the cells at `extra_positions` are copied to the accepted rows.
    pub keeps_extras: bool,
    /// The positions that `string` columns read.
    pub string_positions: Vec<usize>,
    /// Whether the schema has a sensitive column, so that raw records must not appear in reports.
    pub has_sensitive_column: bool,
    /// The schema columns that read a value inside a cell. Until a parser is built, the position of each is that
    /// of its name or else of that cell.
    pub(super) path_sources: Vec<PathSource>,
}

impl Header {
    /// For an input with no header, whose rows have the columns of `schema` in order.
    pub(super) fn from_schema(schema: &Schema) -> (Self, ColumnPositions) {
        let names: Vec<_> = schema.columns.iter().map(|column| column.name.clone()).collect();
        let column_positions: ColumnPositions = (0..names.len()).map(Some).collect();
        (Self::new(names, schema.columns.len(), schema, &column_positions), column_positions)
    }

    /// Matches `names` to the columns of `schema`. Trailing blank names are dropped.
    ///
    /// Adds a notice to `metadata` for absent optional columns, and one for ignored extra columns.
    pub(super) fn match_names(
        mut names: Vec<String>,
        schema: &Schema,
        metadata: &mut InputMetadata,
    ) -> Result<(Self, ColumnPositions), InputError> {
        let width = names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);
        names.truncate(count_data_columns(&names[..width], schema));
        let (column_positions, path_sources) = find_column_positions(&names, schema, metadata)?;
        Ok((Self { path_sources, ..Self::new(names, width, schema, &column_positions) }, column_positions))
    }

    fn new(names: Vec<String>, width: usize, schema: &Schema, column_positions: &[Option<usize>]) -> Self {
        let mut is_mapped = vec![false; names.len()];
        column_positions.iter().flatten().for_each(|&position| is_mapped[position] = true);
        let string_columns = schema
            .columns
            .iter()
            .zip(column_positions)
            .filter(|(column, _)| column.data_type == DataType::String);
        Self {
            extra_positions: (0..names.len()).filter(|&position| !is_mapped[position]).collect(),
            keeps_extras: schema.extra_columns == Some(ExtraColumns::Keep),
            string_positions: string_columns.filter_map(|(_, position)| *position).collect(),
            has_sensitive_column: schema.names.has_sensitive_column,
            path_sources: Vec::new(),
            names,
            width,
        }
    }

    /// Whether the rows end with the error columns of a reject file.
    pub fn is_reject_file(&self) -> bool {
        self.names.len() < self.width
    }

    /// Iterates over the position and name of each column that the schema lacks.
    pub fn iter_extra_columns(&self) -> impl Iterator<Item = (usize, &str)> {
        self.extra_positions.iter().map(|&position| (position, self.names[position].as_str()))
    }
}

/// Returns how many of `names` precede the error columns of a reject file.
fn count_data_columns(names: &[String], schema: &Schema) -> usize {
    let data_names = &names[..names.len() - reject_file::count_error_columns(names)];
    // If the schema itself has columns with these names, they are data.
    let is_data = |name: &str| {
        schema.names.find_column(name).is_some() && !data_names.iter().any(|data_name| data_name == name)
    };
    let has_error_columns = !is_data(reject_file::CODE_COLUMN) && !is_data(reject_file::MESSAGE_COLUMN);
    if has_error_columns { data_names.len() } else { names.len() }
}

fn find_column_positions(
    names: &[String],
    schema: &Schema,
    metadata: &mut InputMetadata,
) -> Result<(ColumnPositions, Vec<PathSource>), InputError> {
    let mut matcher = NameMatcher::new(names, schema);
    let mut path_sources =
        find_path_sources(schema, names.iter().map(String::as_str), &matcher.column_positions);
    path_sources.retain(|source| !source.is_shadowed());
    for source in &path_sources {
        matcher.column_positions[source.column_index].get_or_insert(source.root_position);
        matcher.extra_positions.retain(|&position| position != source.root_position);
    }
    let extra_names = matcher.describe_positions(&matcher.extra_positions);
    if matcher.column_positions.iter().all(Option::is_none) {
        let expected = matcher.list_absent_columns(|_| true);
        return Err(InputError::NoMatchingColumn { expected, found: extra_names });
    }
    let missing_columns = matcher.list_absent_columns(|is_required| is_required);
    if !missing_columns.is_empty() {
        matcher.defects.push(HeaderDefect::MissingRequiredColumns { columns: missing_columns });
    }
    match schema.extra_columns {
        Some(ExtraColumns::Reject) if !extra_names.is_empty() => {
            matcher.defects.push(HeaderDefect::ExtraColumns { names: extra_names.clone() });
        }
        None if matcher.column_positions.contains(&None) => matcher.detect_renamed_columns(),
        _ => {}
    }
    if !matcher.defects.is_empty() {
        matcher.defects.truncate(MAX_LISTED_NAMES);
        return Err(InputError::HeaderMismatch { defects: matcher.defects });
    }
    let absent_columns = matcher.list_absent_columns(|is_required| !is_required);
    if !absent_columns.is_empty() {
        metadata.add_notice(message!("optional columns are absent: ", format_name_list(&absent_columns)));
    }
    if !extra_names.is_empty() && schema.extra_columns != Some(ExtraColumns::Keep) {
        metadata.add_notice(message!("extra columns were ignored: ", format_name_list(&extra_names)));
    }
    Ok((matcher.column_positions, path_sources))
}

/// Whether `position` holds the index that pandas or R adds: a leading blank name, `Unnamed: 0` or `__index_level_N__`.
fn is_data_frame_index(names: &[String], position: usize) -> bool {
    let name = names[position].as_str();
    let level = name.strip_prefix("__index_level_").and_then(|rest| rest.strip_suffix("__"));
    names[..=position].iter().rev().all(String::is_empty)
        || name == "Unnamed: 0"
        || level.is_some_and(|level| level.parse::<usize>().is_ok())
}

/// The result of looking up each of `names` in `schema`.
struct NameMatcher<'a> {
    names: &'a [String],
    schema: &'a Schema,
    column_positions: ColumnPositions,
    extra_positions: Vec<usize>,
    defects: Vec<HeaderDefect>,
}

impl<'a> NameMatcher<'a> {
    fn new(names: &'a [String], schema: &'a Schema) -> Self {
        let mut column_positions = vec![None; schema.columns.len()];
        let (mut extra_positions, mut defects) = (Vec::new(), Vec::new());
        for (position, name) in names.iter().enumerate() {
            let Some(column_index) = schema.names.find_column(name) else {
                extra_positions.push(position);
                continue;
            };
            if let Some(first_position) = column_positions[column_index].replace(position) {
                let column = quote_value(&schema.columns[column_index].name);
                defects.push(HeaderDefect::DuplicateColumn { column, positions: [first_position, position] });
            }
        }
        Self { names, schema, column_positions, extra_positions, defects }
    }

    /// Returns the quoted name at `position`, or its cell number if the name is blank or may be sensitive.
    fn describe_position(&self, position: usize) -> String {
        // A record that was mistaken for the header may be a row.
        if self.schema.names.has_sensitive_column || self.names[position].is_empty() {
            format!("cell {}", position + 1)
        } else {
            quote_value(&self.names[position])
        }
    }

    fn describe_positions(&self, positions: &[usize]) -> Vec<String> {
        positions.iter().map(|&position| self.describe_position(position)).collect()
    }

    /// Returns the quoted names of the absent columns. `filter` receives whether a column is required.
    fn list_absent_columns(&self, filter: impl Fn(bool) -> bool) -> Vec<String> {
        let columns = self.schema.columns.iter().zip(&self.column_positions);
        columns
            .filter(|(column, position)| position.is_none() && filter(column.must_be_present()))
            .map(|(column, _)| quote_value(&column.name))
            .collect()
    }

    /// Adds defects for unknown names, which may be renamed or mistyped forms of the absent columns.
    fn detect_renamed_columns(&mut self) {
        let name_index = &self.schema.names;
        // A user may have added comment columns after the error columns of a reject file.
        let is_code_column =
            |name: &String| name == reject_file::CODE_COLUMN && name_index.find_column(name).is_none();
        let data_width = self.names.iter().position(is_code_column).unwrap_or(self.names.len());
        let is_unknown =
            |&position: &usize| position < data_width && !is_data_frame_index(self.names, position);
        let unknown_positions: Vec<_> = self.extra_positions.iter().copied().filter(is_unknown).collect();
        if unknown_positions.is_empty() {
            return;
        }
        let mut defects = vec![HeaderDefect::RenamedColumns {
            absent_columns: self.list_absent_columns(|is_required| !is_required),
            unknown_names: self.describe_positions(&unknown_positions),
        }];
        let find_typo = |&position: &usize| {
            let mut similar_columns = name_index.find_similar_names(&self.names[position]).into_iter();
            let column_index = similar_columns.find(|&index| self.column_positions[index].is_none())?;
            let column = quote_value(name_index.get_name(column_index));
            Some(HeaderDefect::Typo { name: self.describe_position(position), column })
        };
        defects.extend(unknown_positions.iter().filter_map(find_typo).take(MAX_LISTED_NAMES));
        self.defects.append(&mut defects);
    }
}
