//! Assigns the files and sheets of a load to the tables of its dataset.

use foldhash::HashMap;
use rowgate_core::error::{Error, ErrorCode};
use rowgate_core::schema::{Dataset, FilePatterns, ReadOptions, RecordFilter, Table, normalize_name};

use crate::context::ExecutionContext;
use crate::input::{InputFile, reject_file};
use crate::jobs::dataset_error::DatasetError;
use crate::jobs::files::BatchFile;
use crate::output::OutputFormat;

const COMPRESSION_EXTENSIONS: [&str; 5] = ["gz", "zst", "bz2", "xz", "zip"];

pub struct FileAssignment {
    /// For each table, its files in natural name order.
    pub table_files: Vec<Vec<BatchFile>>,
    /// Each file of records, with the tables that take its lines.
    pub record_files: Vec<(InputFile, Vec<usize>)>,
}

struct FileMatcher<'a> {
    context: &'a ExecutionContext,
    dataset: &'a Dataset,
    /// The index of each table, by its normalized name and sheet name.
    table_indexes: HashMap<String, usize>,
}

/// `files` must be in natural name order.
pub fn assign_files(
    context: &ExecutionContext,
    dataset: &Dataset,
    files: Vec<InputFile>,
) -> Result<FileAssignment, Error> {
    let tables = &dataset.tables;
    let sheet_names = tables.iter().map(|table| &table.sheet_name).zip(0..);
    let names = sheet_names.chain(tables.iter().map(|table| &table.name).zip(0..));
    let table_indexes = names.map(|(name, index)| (normalize_name(name), index)).collect();
    let matcher = FileMatcher { context, dataset, table_indexes };

    let files = matcher.expand_workbooks(files)?;
    let selections = Vec::from_iter(files.iter().map(|(file, _)| matcher.find_selecting_tables(file)));
    let mut has_selected_file = vec![false; tables.len()];
    selections.iter().flatten().for_each(|&index| has_selected_file[index] = true);
    let mut assignment =
        FileAssignment { table_files: vec![Vec::new(); tables.len()], record_files: Vec::new() };
    let mut unmatched_files = Vec::new();
    for ((file, is_visible), mut indexes) in files.into_iter().zip(selections) {
        if indexes.is_empty() && matches_patterns(&dataset.ignored_files, &file) {
            continue;
        }
        // Rowgate's own output is named after its table, whatever the table's `files` and `record_pattern`.
        if let Some(index) = matcher.find_named_table(&file)
            && (indexes.contains(&index) || (indexes.is_empty() && !has_selected_file[index]))
            && indexes.iter().all(|&other| other == index || tables[other].record_pattern.is_some())
            && (tables[index].record_pattern.is_none() || matcher.holds_whole_table(&file)?)
        {
            assignment.table_files[index].push(BatchFile { file, record_filter: None });
            continue;
        }
        if indexes.is_empty() {
            indexes = matcher.find_default_tables(&file);
        }
        match indexes[..] {
            [] if !is_visible || matcher.is_auxiliary_sheet(&file) => {}
            [] => unmatched_files.push(file.name().to_owned()),
            [index] if tables[index].record_pattern.is_none() => {
                assignment.table_files[index].push(BatchFile { file, record_filter: None });
            }
            _ => assignment.add_record_file(tables, file, indexes)?,
        }
    }
    let missing_tables = tables
        .iter()
        .zip(&assignment.table_files)
        .filter(|(table, files)| table.required && files.is_empty());
    let missing_tables = Vec::from_iter(missing_tables.map(|(table, _)| table.name.clone()));
    if !missing_tables.is_empty() || !unmatched_files.is_empty() {
        return Err(DatasetError::FileMismatch { missing_tables, unmatched_files }.into());
    }
    Ok(assignment)
}

impl FileAssignment {
    /// A line belongs to the first of the tables at `indexes` whose pattern matches it.
    fn add_record_file(
        &mut self,
        tables: &[Table],
        file: InputFile,
        indexes: Vec<usize>,
    ) -> Result<(), Error> {
        let mut excluded = Vec::new();
        for &index in &indexes {
            let Some(pattern) = &tables[index].record_pattern else {
                let tables = indexes.iter().map(|&index| tables[index].name.clone()).collect();
                return Err(DatasetError::AmbiguousFile { file: file.name().to_owned(), tables }.into());
            };
            let record_filter = Some(RecordFilter { pattern: pattern.clone(), excluded: excluded.clone() });
            self.table_files[index].push(BatchFile { file: file.clone(), record_filter });
            excluded.push(pattern.clone());
        }
        self.record_files.push((file, indexes));
        Ok(())
    }
}

impl FileMatcher<'_> {
    /// Replaces each workbook by its sheets, unless it is the file of one table. Returns each with its visibility.
    fn expand_workbooks(&self, files: Vec<InputFile>) -> Result<Vec<(InputFile, bool)>, Error> {
        let (has_several_files, mut expanded) = (files.len() > 1, Vec::new());
        for file in files {
            let mut tables = self.find_selecting_tables(&file);
            if tables.is_empty() && matches_patterns(&self.dataset.ignored_files, &file) {
                continue;
            }
            tables.extend(self.find_named_table(&file));
            tables.extend((self.dataset.tables.len() == 1 && file.info.name.is_none()).then_some(0));
            let sheets =
                file.list_sheets(has_several_files).map_err(|error| file.add_name_to_error(error))?;
            let has_other_table = |(sheet, _): &(InputFile, bool)| {
                let mut sheet_tables =
                    self.find_selecting_tables(sheet).into_iter().chain(self.find_named_table(sheet));
                sheet_tables.any(|index| !tables.contains(&index) || file.info.name.is_none())
            };
            if !sheets.is_empty() && (tables.is_empty() || sheets.iter().any(has_other_table)) {
                expanded.extend(sheets);
            } else {
                expanded.push((file, true));
            }
        }
        expanded.sort_by(|(left, _), (right, _)| left.compare_names(right));
        Ok(expanded)
    }

    /// Returns the tables that select `file` by its form field, their `files` or their name.
    fn find_selecting_tables(&self, file: &InputFile) -> Vec<usize> {
        let tables = &self.dataset.tables;
        let field_table = file.info.field_name.as_deref().and_then(|name| self.find_table(name));
        if let Some(index) = field_table.filter(|&index| tables[index].record_pattern.is_none()) {
            return vec![index];
        }
        let named_table = self.find_named_table(file);
        let is_selected = |&index: &usize| match &tables[index].files {
            Some(patterns) => matches_patterns(patterns, file),
            None => named_table == Some(index) && tables[index].record_pattern.is_none(),
        };
        (0..tables.len()).filter(is_selected).collect()
    }

    /// Returns the tables for a file that none selects: the table after which its directory is named, or else
    /// the record types without `files`. A file without a name fits any `files`.
    fn find_default_tables(&self, file: &InputFile) -> Vec<usize> {
        let (tables, is_unnamed) = (&self.dataset.tables, file.info.name.is_none());
        if file.sheet.is_some() {
            return Vec::new();
        }
        let directory_table = file.name().rsplit('/').nth(1).and_then(|directory| self.find_table(directory));
        let has_defaults =
            |&index: &usize| tables[index].files.is_none() && tables[index].record_pattern.is_none();
        if let Some(index) =
            directory_table.filter(has_defaults).or((is_unnamed && tables.len() == 1).then_some(0))
        {
            return vec![index];
        }
        let takes_any_file = |&index: &usize| {
            tables[index].record_pattern.is_some() && (tables[index].files.is_none() || is_unnamed)
        };
        (0..tables.len()).filter(takes_any_file).collect()
    }

    fn find_table(&self, name: &str) -> Option<usize> {
        self.table_indexes.get(&normalize_name(name)).copied()
    }

    /// Returns the table after which `file` is named, with or without its extensions.
    fn find_named_table(&self, file: &InputFile) -> Option<usize> {
        let name = file.info.name.as_deref()?.rsplit('/').next()?;
        let stem = || strip_compression_extension(name).rsplit_once('.').map(|(stem, _)| stem);
        let names =
            [Some(name), Some(strip_compression_extension(name)), stem().filter(|_| file.sheet.is_none())];
        names.into_iter().flatten().find_map(|name| self.find_table(name))
    }

    /// Whether `file` cannot be a file of several record types.
    fn holds_whole_table(&self, file: &InputFile) -> Result<bool, Error> {
        let extension = strip_compression_extension(file.name()).rsplit('.').next().unwrap_or_default();
        Ok(file.sheet.is_some()
            || OutputFormat::from_extension(extension).is_some_and(|format| format != OutputFormat::Csv)
            || file.has_reject_header(self.context).map_err(|error| file.add_name_to_error(error))?)
    }

    /// Whether `file` is a blank sheet, or the sheet in which a reject workbook keeps its long texts.
    fn is_auxiliary_sheet(&self, file: &InputFile) -> bool {
        let is_blank = || {
            let result =
                file.map_columns(self.context, &self.dataset.tables[0].schema, None, &ReadOptions::default());
            result.is_err_and(|error| error.get_code() == ErrorCode::EmptyBody)
        };
        file.sheet.as_ref().is_some_and(|name| name == reject_file::LONG_CELL_WORKSHEET_NAME || is_blank())
    }
}

fn matches_patterns(patterns: &FilePatterns, file: &InputFile) -> bool {
    let matches_name =
        |name: &str| patterns.matches(name) || patterns.matches(strip_compression_extension(name));
    file.info.name.as_deref().is_some_and(matches_name)
}

fn strip_compression_extension(name: &str) -> &str {
    let is_compression = |extension: &str| COMPRESSION_EXTENSIONS.contains(&&*extension.to_ascii_lowercase());
    name.rsplit_once('.').filter(|(_, extension)| is_compression(extension)).map_or(name, |(stem, _)| stem)
}
