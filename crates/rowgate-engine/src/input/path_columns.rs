//! Columns whose value lies inside a nested value of the row: those with a `path`, or with a dotted name.

use std::collections::BTreeMap;

use foldhash::HashSet;
use rowgate_core::cell::{Cell, CellKind};
use rowgate_core::finding::{
    Finding, FindingCode, FindingPath, FindingTarget, Violation, push_pointer_segment,
};
use rowgate_core::schema::{Column, Schema, normalize_name};

use super::block::{Block, Span};
use super::path_tree::PathTree;

/// The cells of an input row from which one schema column gets its value.
#[derive(Clone, Debug)]
pub struct PathSource {
    column: Column,
    pub column_index: usize,
    /// The position of the path's first key.
    pub root_position: usize,
    /// The position that matches the column's name, which a flat row uses.
    pub name_position: Option<usize>,
}

/// Returns a source for each column of `schema` whose path starts at one of `names`, the names of an input's
/// cells. `name_positions` has each column's position by its name.
pub fn find_path_sources<'a>(
    schema: &Schema,
    names: impl Iterator<Item = &'a str>,
    name_positions: &[Option<usize>],
) -> Vec<PathSource> {
    if schema.columns.iter().all(|column| column.path.is_none()) {
        return Vec::new();
    }
    let names: Vec<&str> = names.collect();
    let index_names = |convert: fn(&str) -> String| -> foldhash::HashMap<String, usize> {
        names.iter().enumerate().rev().map(|(position, name)| (convert(name), position)).collect()
    };
    let (by_exact_name, by_normalized_name) = (index_names(str::to_owned), index_names(normalize_name));
    let find_source = |(column_index, column): (usize, &Column)| {
        let root = schema.get_path_root(column)?;
        let root_position = by_exact_name.get(root).copied().or_else(|| {
            let by_alias = || name_positions[schema.names.find_column(root)?];
            by_normalized_name.get(&normalize_name(root)).copied().or_else(by_alias)
        })?;
        Some(PathSource {
            column: column.clone(),
            column_index,
            root_position,
            name_position: name_positions[column_index],
        })
    };
    schema.columns.iter().enumerate().filter_map(find_source).collect()
}

impl PathSource {
    /// Returns the cell with the column's name, if `row` is flat. `root` is its cell at `root_position`.
    fn get_flat_cell<'a>(&self, block: &'a Block<'_>, row: usize, root: Cell<'_>) -> Option<Cell<'a>> {
        let named = self.name_position.map_or(Cell::ABSENT, |position| block.get_cell(row, position));
        let is_omitted = |cell: Cell<'_>| {
            cell.kind == CellKind::Absent || (cell.kind == CellKind::Text && cell.text.is_empty())
        };
        let is_root_nested = || root.text.trim_start().starts_with(['{', '[']);
        let is_flat = if self.column.path.as_ref()?.is_explicit {
            (is_omitted(root) && named.kind != CellKind::Absent)
                || (self.name_position == Some(self.root_position) && !is_root_nested())
        } else {
            !is_omitted(named) || !is_root_nested()
        };
        (is_flat && root.kind != CellKind::Skipped).then_some(named)
    }

    /// Whether one nested key with dots can match several parts of the column's dotted name.
    fn matches_dotted_keys(&self) -> bool {
        self.column.path.as_ref().is_some_and(|path| !path.is_explicit && path.keys.len() > 2)
    }

    /// Whether the input has a column with the dotted name itself, which takes precedence.
    pub fn is_shadowed(&self) -> bool {
        self.name_position.is_some() && self.column.path.as_ref().is_some_and(|path| !path.is_explicit)
    }
}

/// The columns that are appended to each block, in the order of their sources.
#[derive(Default)]
pub struct PathColumns {
    sources: Vec<PathSource>,
    /// By root position. A path's identifier is its index in `sources`.
    trees: BTreeMap<usize, PathTree>,
}

impl PathColumns {
    pub fn new(sources: Vec<PathSource>) -> Self {
        let mut trees = BTreeMap::<_, PathTree>::new();
        for (index, source) in sources.iter().enumerate() {
            let keys = source.column.path.as_ref().map_or(&[][..], |path| &path.keys[1..]);
            trees.entry(source.root_position).or_default().insert_path(keys, index);
        }
        Self { sources, trees }
    }

    pub fn append_to_block(&self, block: &mut Block<'_>) {
        if self.sources.is_empty() {
            return;
        }
        let (first_position, mut text) = (block.append_columns(self.sources.len()).start, String::new());
        let mut spans = vec![None; self.sources.len()];
        for row in 0..block.row_count() {
            text.clear();
            self.select_row(block, row, &mut text, &mut spans);
            let base = block.push_scratch_cell(&text, CellKind::Text).start;
            for ((source, span), position) in self.sources.iter().zip(&spans).zip(first_position..) {
                if span.is_none() {
                    block.push_parse_error(build_path_finding(&source.column, source.column_index, row));
                }
                let span = span.map_or(Span::SKIPPED, |span| Span {
                    start: base + span.start,
                    end: base + span.end,
                    ..span
                });
                block.spans.set(block.get_span_index(row, position), span);
            }
        }
    }

    /// Copies the value of each source in `row` to `text`, and sets its span. The span is `None` if the row
    /// does not have the path's shape.
    fn select_row(&self, block: &Block<'_>, row: usize, text: &mut String, spans: &mut [Option<Span>]) {
        let mut copy_cell = |cell: Cell<'_>| {
            text.push_str(cell.text);
            Span::new(text.len() - cell.text.len(), text.len(), cell.kind)
        };
        // The sources with a dotted name for which the row has no value so far, and those found by a key with dots.
        let (mut absent_indexes, mut dotted_indexes) = (Vec::new(), HashSet::default());
        for (&root_position, tree) in &self.trees {
            let root = block.get_cell(row, root_position);
            let restore_kind = |source: &PathSource, cell: Cell<'_>, span: Span| {
                let kind = if block.has_typed_cells {
                    source.column.restore_typed_kind(cell).kind
                } else {
                    span.kind
                };
                Span { kind, ..span }
            };
            tree.select_values(Some(root), &mut |indexes, cell| {
                let span = cell.map(&mut copy_cell);
                for &index in indexes {
                    let source = &self.sources[index];
                    spans[index] = match source.get_flat_cell(block, row, root) {
                        Some(flat_cell) => Some(copy_cell(flat_cell)),
                        None => {
                            if cell.is_some_and(|cell| cell.kind == CellKind::Absent)
                                && source.matches_dotted_keys()
                            {
                                absent_indexes.push(index);
                            }
                            cell.zip(span).map(|(cell, span)| restore_kind(source, cell, span))
                        }
                    };
                }
            });
            if absent_indexes.is_empty() {
                continue;
            }
            absent_indexes.sort_unstable();
            tree.select_dotted_values(root, &mut |indexes, cell| {
                for &index in indexes.iter().filter(|&index| absent_indexes.binary_search(index).is_ok()) {
                    let cell = cell.filter(|_| dotted_indexes.insert(index));
                    spans[index] = cell.map(|cell| restore_kind(&self.sources[index], cell, copy_cell(cell)));
                }
            });
            absent_indexes.clear();
        }
    }
}

fn build_path_finding(column: &Column, column_index: usize, row: usize) -> Finding {
    let mut pointer = String::new();
    column.path.iter().flat_map(|path| &path.keys).for_each(|key| push_pointer_segment(&mut pointer, key));
    let message = format!(
        "expected an object with each key once, or an array with an index, at each step of {pointer}"
    );
    Finding {
        row,
        target: FindingTarget::Column(column_index),
        violation: Violation::new(FindingCode::WrongType, message),
        value: None,
        is_warning: false,
        path: (!column.pointer.is_empty())
            .then(|| Box::new(FindingPath { pointer, field_id: column.id, cell: None })),
    }
}
