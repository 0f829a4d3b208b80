//! Selects one value inside a nested value, as an operand of a rule or a key.

use crate::cell::{Cell, CellKind};
use crate::schema::column::Column;
use crate::schema::names::normalize_name;
use crate::types::{ColumnType, DataType, Member};

/// A field with a longer dotted name cannot be an operand. The limit bounds the memory of the names.
const MAX_NAME_BYTES: usize = 1000;

/// A value inside a nested column that a rule or a key can name: a field of a struct, or the `CARDINALITY`
/// of a list or a map.
#[derive(Clone, Debug)]
pub struct Projection {
    /// Parses the selected cell. Its name is dotted, as in `customer.email`.
    pub column: Column,
    /// The index of the top-level column.
    pub parent_index: usize,
    /// The index of the field at each level below the top-level column.
    pub(crate) field_indexes: Vec<usize>,
    is_cardinality: bool,
    /// Whether a rule or a key reads it. The engine extracts only such projections.
    pub is_used: bool,
}

impl Projection {
    /// Calls `read` with the selected part of `cell`, a cell of the top-level column `parent`. Defaults are
    /// applied. If a value on the way does not have its type's shape, the kind is [`CellKind::Error`].
    pub fn select_cell<T>(&self, parent: &Column, cell: Cell<'_>, read: impl FnOnce(Cell<'_>) -> T) -> T {
        self.select_from(parent, cell, &self.field_indexes, read)
    }

    fn select_from<T>(
        &self,
        column: &Column,
        cell: Cell<'_>,
        field_indexes: &[usize],
        read: impl FnOnce(Cell<'_>) -> T,
    ) -> T {
        const INVALID: Cell<'static> = Cell { kind: CellKind::Error, text: "" };
        if matches!(cell.kind, CellKind::InvalidText | CellKind::Error | CellKind::Skipped) {
            return read(INVALID);
        }
        let Some(cell) = column.apply_default(cell) else {
            return read(Cell { kind: CellKind::Missing, text: "" });
        };
        if field_indexes.is_empty() && !self.is_cardinality {
            return read(cell);
        }
        let (Some(nested), Some(members)) = (&column.nested, column.iter_members(cell)) else {
            return read(INVALID);
        };
        let Some((&index, remaining_indexes)) = field_indexes.split_first() else {
            return read(Cell { kind: CellKind::Number, text: itoa::Buffer::new().format(members.count()) });
        };
        let member = members.enumerate().find(|(position, member)| {
            member.decode_key().and_then(|key| nested.find_field(&key, *position)) == Some(index)
        });
        let (kind, text) = member.map_or(Member::ABSENT, |(_, member)| member).decode_value();
        self.select_from(&nested.members[index], Cell { kind, text: &text }, remaining_indexes, read)
    }
}

/// Returns every projection of `columns`.
pub fn collect_projections(columns: &[Column]) -> Vec<Projection> {
    let mut projections = Vec::new();
    for (parent_index, column) in columns.iter().enumerate().filter(|(_, column)| column.nested.is_some()) {
        push_projections(column, &column.name, parent_index, &[], &mut projections);
    }
    projections
}

fn push_projections(
    column: &Column,
    name: &str,
    parent_index: usize,
    field_indexes: &[usize],
    projections: &mut Vec<Projection>,
) {
    let build_projection = |column: Column, field_indexes: &[usize], is_cardinality| Projection {
        // `select_cell` applies the default, because it does not apply if an enclosing struct is null.
        column: Column { default: None, ..column },
        parent_index,
        field_indexes: field_indexes.to_vec(),
        is_cardinality,
        is_used: false,
    };
    match column.data_type {
        DataType::Struct(_) => {
            let fields = column.members().iter().enumerate();
            for (index, field) in fields.filter(|(_, field)| name.len() + field.name.len() < MAX_NAME_BYTES) {
                let (name, field_indexes) =
                    (format!("{name}.{}", field.name), [field_indexes, &[index]].concat());
                let renamed = Column { name: name.clone(), ..field.clone() };
                projections.push(build_projection(renamed, &field_indexes, false));
                push_projections(field, &name, parent_index, &field_indexes, projections);
            }
        }
        DataType::List(_) | DataType::Map(_) => {
            let count = Column {
                name: format!("CARDINALITY({name})"),
                data_type: DataType::Int64,
                value_type: ColumnType::from_options(&DataType::Int64, &Default::default())
                    .expect("a type without options is valid"),
                nested: None,
                unique: false,
                null_values: Default::default(),
                ..column.clone()
            };
            projections.push(build_projection(count, field_indexes, true));
        }
        _ => {}
    }
}

/// Marks as sensitive each column that reads part of a sensitive column's value, or a value that contains it.
pub fn propagate_path_sensitivity(columns: &mut [Column]) {
    if !columns.iter().any(|column| column.sensitive) || columns.iter().all(|column| column.path.is_none()) {
        return;
    }
    let get_keys = |column: &Column| match &column.path {
        Some(path) => path.keys.iter().map(|key| normalize_name(key)).collect(),
        None => vec![normalize_name(&column.name)],
    };
    let keys: Vec<Vec<String>> = columns.iter().map(get_keys).collect();
    let mut sensitive_keys = Vec::new();
    for (column, keys) in columns.iter().zip(&keys) {
        push_sensitive_keys(column, keys.clone(), &mut sensitive_keys);
    }
    sensitive_keys.sort_unstable();
    for (column, keys) in columns.iter_mut().zip(keys) {
        mark_overlapping_columns(column, keys, &sensitive_keys);
    }
}

/// Appends the keys of each sensitive value in `column`. A list or a map counts as one value.
fn push_sensitive_keys(column: &Column, keys: Vec<String>, sensitive_keys: &mut Vec<Vec<String>>) {
    let is_declared = column.options.get("sensitive").is_some_and(|sensitive| sensitive == true);
    if matches!(column.data_type, DataType::Struct(_)) && !is_declared {
        for field in column.members().iter().filter(|field| field.sensitive) {
            push_sensitive_keys(field, [&keys[..], &[normalize_name(&field.name)]].concat(), sensitive_keys);
        }
    } else if column.sensitive {
        sensitive_keys.push(keys);
    }
}

fn mark_overlapping_columns(column: &mut Column, keys: Vec<String>, sensitive_keys: &[Vec<String>]) {
    let is_inside = (1..=keys.len())
        .any(|length| sensitive_keys.binary_search_by(|other| other[..].cmp(&keys[..length])).is_ok());
    let next_keys = sensitive_keys.get(sensitive_keys.partition_point(|other| *other < keys));
    if !is_inside && !next_keys.is_some_and(|other| other.starts_with(&keys)) {
        return;
    }
    if matches!(column.data_type, DataType::Struct(_)) {
        column.sensitive = true;
        for field in column.members_mut() {
            let keys = [&keys[..], &[normalize_name(&field.name)]].concat();
            mark_overlapping_columns(field, keys, sensitive_keys);
        }
    } else if !column.sensitive {
        column.update_tree(&mut |column| column.sensitive = true);
    }
}
