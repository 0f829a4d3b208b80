//! Imports every table of a script, with the foreign keys between them.

use foldhash::{HashMap, HashSet};
use serde_json::json;

use super::catalog::Catalog;
use super::definition::{Constraint, ConstraintKind};
use super::objects::CatalogObject;
use super::partitions::{PartitionTree, build_partition_tree};
use super::table::Table;
use super::{ColumnCollations, build_table, import_schema_document, parse_catalog};
use crate::dataset::{ImportedForeignKey, ImportedTable, check_table_count, to_string_list};
use crate::diagnostics::Diagnostics;
use crate::sql::dialect::Dialect;
use crate::sql::script::Cursor;
use rowgate_core::error::Error;
use rowgate_core::finding::{quote_value, truncate_value};
use rowgate_core::schema::normalize_name;
use rowgate_core::types::KeyCollation;

pub fn import_tables(text: &str, dialect: Dialect) -> Result<Vec<ImportedTable>, Error> {
    let catalog = parse_catalog(text, dialect)?;
    let tree = build_partition_tree(&catalog);
    // The rows of a partition are loaded through its parent.
    let partitions: HashSet<_> =
        tree.values().flatten().map(|partition| std::ptr::from_ref(partition.table)).collect();
    let mut objects = catalog.list_persistent_tables();
    objects.retain(|&object| !partitions.contains(&std::ptr::from_ref(object)));
    check_table_count(objects.len())?;
    let names = assign_names(&objects);
    let mut tables =
        objects.iter().map(|object| build_table(&catalog, object)).collect::<Result<Vec<_>, _>>()?;
    let (mut imported_tables, mut primary_keys, mut collations) = (Vec::new(), Vec::new(), Vec::new());
    for ((object, table), name) in objects.iter().zip(&mut tables).zip(&names) {
        let mut imported = ImportedTable { name: name.clone(), ..ImportedTable::default() };
        add_partition_constraints(&catalog, &tree, object, table, &mut imported.diagnostics)?;
        let (schema, column_collations) =
            import_schema_document(&catalog, object, table, true, &mut imported.diagnostics);
        primary_keys.push(to_string_list(&schema["primary_key"]));
        collations.push(column_collations);
        imported.schema = schema;
        if object.path.last() != Some(name) {
            imported.settings.insert("meta".to_owned(), json!({"sql_path": object.path}));
        }
        imported_tables.push(imported);
    }
    for ((imported, object), table) in imported_tables.iter_mut().zip(&objects).zip(&tables) {
        for constraint in &table.constraints {
            let ConstraintKind::ForeignKey(key) = &constraint.kind else { continue };
            let path = truncate_value(
                &[&*object.path.join(".")].into_iter().chain(constraint.name).collect::<Vec<_>>().join("."),
            );
            let Some((parent_path, parent_columns)) = key.parse_target(&catalog) else {
                imported.diagnostics.add_loss(path, format!("`{}` is not supported", key.describe()));
                continue;
            };
            if !constraint.is_enforced {
                let note = format!("the database does not enforce `{}`, but Rowgate does", key.describe());
                imported.diagnostics.add_note(note);
            }
            let parent = find_parent(&catalog, object, &parent_path);
            let parent_index =
                parent.and_then(|parent| objects.iter().position(|&object| std::ptr::eq(object, parent)));
            let parent_columns = parent_index
                .map(|index| tables[index].resolve_column_names(&parent_columns))
                .unwrap_or_default();
            let collation = parent_index.map_or(KeyCollation::NONE, |index| {
                let names = if parent_columns.is_empty() { &primary_keys[index] } else { &parent_columns };
                find_shared_collation(&collations[index], names, dialect)
            });
            imported.foreign_keys.push(ImportedForeignKey {
                path,
                name: constraint.name.map(str::to_owned),
                columns: table.resolve_column_names(&key.columns),
                parent_table: parent_index
                    .map_or_else(|| parent_path.join("."), |index| names[index].clone()),
                parent_columns,
                collation,
                is_warning_only: false,
            });
        }
    }
    Ok(imported_tables)
}

/// Returns the differences that a foreign key to the columns `names` ignores. If their collations differ, it
/// ignores none, which accepts no row that the database rejects.
fn find_shared_collation(collations: &ColumnCollations, names: &[String], dialect: Dialect) -> KeyCollation {
    let mut parts = names.iter().filter_map(|name| collations.get(name).copied());
    let first = parts.next().unwrap_or_default();
    // These depend on the server's default collation in MySQL, and on the child's type in Oracle.
    let uncertain = (KeyCollation::END_SPACES | KeyCollation::EMOJI)
        .only_if(matches!(dialect, Dialect::Mysql | Dialect::Oracle));
    first.without(uncertain).only_if(parts.all(|part| part == first))
}

/// A table has its unqualified name, unless another table shares that.
fn assign_names(objects: &[&CatalogObject]) -> Vec<String> {
    let get_short_name = |object: &CatalogObject| object.path.last().cloned().unwrap_or_default();
    let mut counts = HashMap::<_, usize>::default();
    objects
        .iter()
        .for_each(|object| *counts.entry(normalize_name(&get_short_name(object))).or_default() += 1);
    let assign_name = |object: &&CatalogObject| match get_short_name(object) {
        name if counts[&normalize_name(&name)] == 1 => name,
        _ => object.path.join("."),
    };
    objects.iter().map(assign_name).collect()
}

/// An unqualified `path` refers to a table in the database schema of `child`, if there is one.
fn find_parent<'a>(catalog: &'a Catalog, child: &CatalogObject, path: &[&str]) -> Option<&'a CatalogObject> {
    let qualifier = child.path.iter().take(child.path.len().saturating_sub(path.len())).map(String::as_str);
    let qualified: Vec<_> = qualifier.chain(path.iter().copied()).collect();
    catalog.tables.get(&qualified).or_else(|| catalog.tables.get(path))
}

/// Adds to `table` the checks and foreign keys that all its partitions have. A constraint of only some is a loss.
fn add_partition_constraints<'a>(
    catalog: &'a Catalog,
    tree: &PartitionTree<'a>,
    object: &'a CatalogObject,
    table: &mut Table<'a>,
    diagnostics: &mut Diagnostics,
) -> Result<(), Error> {
    let own: HashSet<_> = table.constraints.iter().filter_map(describe_constraint).collect();
    let (mut pending, mut leaf_count) = (vec![object], 0);
    let (mut constraints, mut counts) = (Vec::new(), HashMap::<_, usize>::default());
    let mut visited = HashSet::default();
    while let Some(node) = pending.pop() {
        match tree.get(&std::ptr::from_ref(node)) {
            _ if !visited.insert(std::ptr::from_ref(node)) => {}
            Some(partitions) => pending.extend(partitions.iter().map(|partition| partition.table)),
            None if std::ptr::eq(node, object) => {}
            None => {
                leaf_count += 1;
                let mut seen = HashSet::default();
                for constraint in build_table(catalog, node)?.constraints {
                    let Some(text) = describe_constraint(&constraint) else { continue };
                    if own.contains(&text) || !seen.insert(text.clone()) {
                        continue;
                    }
                    let count = counts.entry(text.clone()).or_default();
                    *count += 1;
                    constraints.extend((*count == 1).then_some((text, constraint, node)));
                }
            }
        }
    }
    for (text, constraint, partition) in constraints {
        if counts[&text] == leaf_count && !matches!(constraint.kind, ConstraintKind::Key(_)) {
            table.constraints.push(constraint);
        } else {
            let reason = format!("{} applies to single partitions", quote_value(&text));
            diagnostics.add_loss(truncate_value(&partition.path.join(".")), reason);
        }
    }
    Ok(())
}

/// The text by which the constraints of a table and of its partitions are compared. `None` for a note.
fn describe_constraint(constraint: &Constraint<'_>) -> Option<String> {
    match &constraint.kind {
        ConstraintKind::Key(key) => Some(format!(
            "UNIQUE ({})",
            key.parts.iter().map(Cursor::to_string).collect::<Vec<_>>().join(", ")
        )),
        ConstraintKind::Check(condition) => Some(format!("CHECK ({condition})")),
        ConstraintKind::ForeignKey(key) => Some(key.describe()),
        ConstraintKind::Unsupported(reason) => Some(reason.clone()),
        ConstraintKind::Note(_) => None,
    }
}
