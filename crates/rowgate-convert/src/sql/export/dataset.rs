//! Exports the tables of a dataset, and the foreign keys between them.

use foldhash::HashMap;

use super::types::TypeDeclaration;
use super::{TableSettings, names, render_table};
use crate::dataset::{ExportedForeignKey, ExportedTable, collect_tables, to_string_list};
use crate::diagnostics::Diagnostics;
use crate::sql::dialect::Dialect::{self, *};
use rowgate_core::error::Error;
use rowgate_core::finding::quote_value;
use rowgate_core::schema::Dataset;
use rowgate_core::types::KeyCollation;

/// The index of a table, and of one of its columns.
type ColumnId = (usize, usize);

pub fn export_dataset(
    dataset: &Dataset,
    dialect: Dialect,
    diagnostics: &mut Diagnostics,
) -> Result<String, Error> {
    let mut tables =
        collect_tables(dataset, dialect.name(), matches!(dialect, Mysql | SqlServer), diagnostics);
    let get_path = |(index, table): (usize, &ExportedTable<'_>)| {
        let path = to_string_list(&dataset.document["tables"][index]["meta"]["sql_path"]);
        if path.is_empty() { vec![table.name.to_owned()] } else { path }
    };
    let paths: Vec<_> = tables.iter().enumerate().map(get_path).collect();
    let paths: Vec<Vec<_>> = paths.iter().map(|path| path.iter().map(String::as_str).collect()).collect();
    // The types that the columns have without foreign keys.
    let mut declarations = Vec::new();
    for (table, path) in tables.iter().zip(&paths) {
        let settings = TableSettings::default();
        declarations
            .push(render_table(table.schema, path, dialect, settings, &mut Diagnostics::default())?.1);
    }
    for index in 0..tables.len() {
        let mut keys = std::mem::take(&mut tables[index].foreign_keys);
        keys.retain(|key| {
            let reason =
                find_limitation(key, &tables[key.parent_index], &declarations[key.parent_index], dialect);
            reason
                .inspect(|reason| {
                    diagnostics.add_loss(&*key.path, format!("in {}, {reason}", dialect.name()))
                })
                .is_none()
        });
        tables[index].foreign_keys = keys;
    }

    let parents = collect_parent_columns(&tables);
    let (mut scripts, mut alterations) = (Vec::new(), String::new());
    for &index in &dataset.load_order {
        let (table, path) = (&tables[index], &paths[index]);
        let mut settings =
            TableSettings { file_stem: build_file_stem(table.name), ..TableSettings::default() };
        for key in &table.foreign_keys {
            let clause =
                format_foreign_key(key, table, &tables[key.parent_index], &paths[key.parent_index], dialect);
            // SQLite cannot add a constraint later, but it allows a reference to a table that does not exist yet.
            match dialect {
                Sqlite => settings.constraints.push(clause),
                _ => alterations += &format!("ALTER TABLE {} ADD {clause};\n", dialect.quote_path(path)),
            }
            // Some databases require equal types. Every accepted value is also a value of the parent.
            for &column_index in key.columns {
                let (root_index, root_column) = find_root_column(&parents, (index, column_index));
                settings.declarations.insert(column_index, declarations[root_index][root_column].clone());
            }
            if key.is_cyclic
                && key.parent_index != index
                && !is_deferrable(dialect)
                && !dialect.is_warehouse()
            {
                let name = quote_value(table.name);
                diagnostics
                    .add_note(format!("{name} is in a cycle, so load it with its foreign keys disabled"));
            }
        }
        let render = |diagnostics: &mut _| render_table(table.schema, path, dialect, settings, diagnostics);
        scripts.push(table.with_diagnostics(diagnostics, render)?.0);
    }
    scripts.extend((!alterations.is_empty()).then_some(alterations));
    Ok(scripts.join("\n"))
}

/// The file's stem in the zip of `output=split`. `None` if it would need quoting in a load statement.
fn build_file_stem(table_name: &str) -> Option<String> {
    let is_plain =
        table_name.chars().all(|character| character.is_alphanumeric() || "_-.".contains(character));
    is_plain.then(|| format!("accepted/{table_name}"))
}

fn is_deferrable(dialect: Dialect) -> bool {
    matches!(dialect, Postgres | Oracle | Sqlite)
}

/// Why `dialect` cannot declare `key`.
fn find_limitation(
    key: &ExportedForeignKey<'_>,
    parent: &ExportedTable<'_>,
    declarations: &[TypeDeclaration],
    dialect: Dialect,
) -> Option<&'static str> {
    let schema = parent.schema;
    let is_same_set = |columns: &[usize]| {
        columns.len() == key.parent_columns.len()
            && columns.iter().all(|index| key.parent_columns.contains(index))
    };
    // A key with `key_ignores` may be an index on an expression.
    let is_plain = |&index: &usize| {
        let column = &schema.columns[index];
        !column.is_warning_only && column.value_type.get_key_collation() == KeyCollation::NONE
    };
    if !key.parent_columns.iter().all(|&index| declarations[index].can_be_key) {
        Some("the referenced columns cannot be indexed")
    } else if is_same_set(&schema.primary_key) {
        None
    } else if dialect == BigQuery {
        Some("a foreign key must reference the primary key")
    } else {
        let is_unique = schema
            .keys
            .iter()
            .any(|unique| is_same_set(&unique.columns) && unique.columns.iter().all(is_plain));
        (!is_unique).then_some("a foreign key must reference a primary key or a unique key")
    }
}

/// Maps each column of a single-column foreign key, or of a composite one whose columns are all required, to its
/// parent. In any other key, a null in one column lets the others hold values that the parent lacks.
fn collect_parent_columns(tables: &[ExportedTable<'_>]) -> HashMap<ColumnId, ColumnId> {
    let mut parents = HashMap::default();
    for (index, table) in tables.iter().enumerate() {
        for key in &table.foreign_keys {
            let is_required = |&column: &usize| table.schema.columns[column].is_always_required();
            if key.columns.len() == 1 || key.columns.iter().all(is_required) {
                let pairs = key.columns.iter().zip(key.parent_columns);
                parents.extend(pairs.map(|(&column, &parent)| ((index, column), (key.parent_index, parent))));
            }
        }
    }
    parents
}

/// Follows the foreign keys from `column`. All columns of a cycle get the same one of them.
fn find_root_column(parents: &HashMap<ColumnId, ColumnId>, column: ColumnId) -> ColumnId {
    let chain = std::iter::successors(Some(column), |column| parents.get(column).copied());
    let chain: Vec<_> = chain.take(2 * parents.len() + 1).collect();
    let last = chain[chain.len() - 1];
    chain.into_iter().skip_while(|&column| column != last).min().unwrap_or(last)
}

fn format_foreign_key(
    key: &ExportedForeignKey<'_>,
    table: &ExportedTable<'_>,
    parent: &ExportedTable<'_>,
    parent_path: &[&str],
    dialect: Dialect,
) -> String {
    let join_names = |table: &ExportedTable<'_>, columns: &[usize]| {
        columns
            .iter()
            .map(|&index| dialect.quote_name(&table.schema.columns[index].name))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let name = key.name.filter(|name| names::find_name_error(name, dialect).is_none());
    let label = name.map(|name| format!("CONSTRAINT {} ", dialect.quote_name(name))).unwrap_or_default();
    let suffix = match dialect {
        BigQuery => " NOT ENFORCED",
        _ if key.is_cyclic && is_deferrable(dialect) => " DEFERRABLE INITIALLY DEFERRED",
        _ => "",
    };
    // SQLite allows no database name in a reference.
    let parent_path = if dialect == Sqlite { &parent_path[parent_path.len() - 1..] } else { parent_path };
    let (columns, parent_columns) = (join_names(table, key.columns), join_names(parent, key.parent_columns));
    format!(
        "{label}FOREIGN KEY ({columns}) REFERENCES {} ({parent_columns}){suffix}",
        dialect.quote_path(parent_path)
    )
}
