//! A partitioned table accepts only the rows that one of its partitions does.
//!
//! Each condition here has CHECK semantics: a row satisfies it unless it is FALSE.

use std::cell::Cell;

use foldhash::{HashMap, HashSet};

use super::Importer;
use super::catalog::Catalog;
use super::objects::{CatalogObject, StatementKind};
use crate::sql::dialect::Dialect::{self, *};
use crate::sql::script::Cursor;

const MAX_NESTING_DEPTH: usize = 16;
/// PostgreSQL allows 32 key columns, and the other dialects fewer.
const MAX_KEY_COLUMNS: usize = 32;
/// Bounds the rules that sub-partitioned tables add.
const MAX_CONDITION_COUNT: usize = 1000;

/// Why the rows of a partitioned table cannot be checked.
enum PartitionError {
    /// The script does not define all partitions in a form that the importer parses.
    Undetermined,
    /// The script restricts the rows in a way that rules cannot express.
    Unsupported(String),
}

use PartitionError::{Undetermined, Unsupported};

/// A partition of a PostgreSQL table.
pub struct Partition<'a> {
    /// `DEFAULT`, or the tokens after `FOR VALUES`.
    bound: Cursor<'a>,
    /// The partition's table, which may have partitions too.
    pub table: &'a CatalogObject,
}

/// The partitions of each PostgreSQL table, by its address.
pub type PartitionTree<'a> = HashMap<*const CatalogObject, Vec<Partition<'a>>>;

impl<'a> Importer<'a, '_> {
    /// Adds the checks that a row belongs to a partition of `object`, and to `object` if it is a partition.
    pub(super) fn add_partitions(&mut self, object: &'a CatalogObject) {
        for &(partitioning, bound) in &self.table.partition_bounds {
            let result = format_membership(partitioning, &[bound], self.dialect);
            self.add_partition_checks(result.map(Vec::from_iter));
        }
        let mut tree = build_partition_tree(self.catalog);
        if let Some((partitioning, bounds)) = self.find_default_siblings(&tree, object) {
            let result = format_membership(partitioning, &bounds, self.dialect);
            self.add_partition_checks(
                result.map(|siblings| Vec::from_iter(siblings.map(|sql| format!("({sql}) IS FALSE")))),
            );
        }
        let Some(partitioning) = self.table.partitioning else { return };
        let is_repartitioned = object.statements.iter().any(|(statement_kind, tokens)| {
            *statement_kind == StatementKind::Alter
                && ["partition", "partitioning"].iter().any(|word| Cursor::new(tokens).contains_name(word))
        });
        let conditions = match self.dialect {
            _ if is_repartitioned => Err(Undetermined),
            Postgres => collect_tree_conditions(&mut tree, object, partitioning, 0),
            dialect => collect_inline_conditions(partitioning, dialect),
        };
        self.add_partition_checks(conditions);
        if partitioning
            .find_after("subpartition by")
            .is_some_and(|rest| rest.starts_with_any(&["range", "list"]))
        {
            self.diagnostics.add_note("Rowgate does not check that a row belongs to a sub-partition");
        }
    }

    fn add_partition_checks(&mut self, conditions: Result<Vec<String>, PartitionError>) {
        let result = conditions.and_then(|conditions| {
            let mut add_condition = |sql: &String| {
                let condition = self.parse_condition_text(sql, None, &Cell::new(0))?;
                self.add_check(Some("partition"), condition)
            };
            conditions.iter().try_for_each(&mut add_condition).map_err(Unsupported)
        });
        match result {
            Ok(()) => {}
            Err(Undetermined) => self.diagnostics.add_note(
                "the table is partitioned, and Rowgate does not check that a row belongs to a partition",
            ),
            Err(Unsupported(reason)) => self.add_loss("", format!("the partition bounds: {reason}")),
        }
    }

    /// If `object` is a `DEFAULT` partition, returns its parent's partitioning and the other partitions' bounds.
    fn find_default_siblings(
        &self,
        tree: &PartitionTree<'a>,
        object: &CatalogObject,
    ) -> Option<(Cursor<'a>, Vec<Cursor<'a>>)> {
        self.catalog.tables.objects.iter().find_map(|parent| {
            let partitions = tree.get(&std::ptr::from_ref(parent))?.iter();
            let (defaults, siblings): (Vec<&Partition<'a>>, Vec<_>) =
                partitions.partition(|partition| is_default(partition.bound));
            let is_parent = defaults.iter().any(|partition| std::ptr::eq(partition.table, object));
            let bounds: Vec<_> = siblings.iter().map(|partition| partition.bound).collect();
            find_partitioning(parent).zip((is_parent && !bounds.is_empty()).then_some(bounds))
        })
    }
}

pub fn build_partition_tree(catalog: &Catalog) -> PartitionTree<'_> {
    let tables = &catalog.tables;
    let mut tree = PartitionTree::default();
    for child in tables.objects.iter().filter(|child| !child.is_transient) {
        for (statement_kind, tokens) in &child.statements {
            let mut statement = Cursor::new(tokens);
            if *statement_kind != StatementKind::AttachPartition
                && !(*statement_kind == StatementKind::Create && statement.consume("partition of"))
            {
                continue;
            }
            statement.consume("only");
            let Some(parent) = tables.get(&statement.take_path()) else { continue };
            statement.take_until(&["for values", "default"]);
            statement.consume("for values");
            let partition = Partition { bound: statement, table: child };
            tree.entry(std::ptr::from_ref(parent)).or_default().push(partition);
        }
    }
    tree
}

/// The conditions under which a row reaches a leaf partition of the PostgreSQL table `parent`.
fn collect_tree_conditions<'a>(
    tree: &mut PartitionTree<'a>,
    parent: &CatalogObject,
    partitioning: Cursor<'a>,
    depth: usize,
) -> Result<Vec<String>, PartitionError> {
    // Removing the entry also stops a cycle of attached partitions.
    let partitions = tree.remove(&std::ptr::from_ref(parent)).filter(|_| depth < MAX_NESTING_DEPTH);
    let partitions = partitions.ok_or(Undetermined)?;
    let bounds: Vec<_> = partitions.iter().map(|partition| partition.bound).collect();
    let mut conditions = Vec::from_iter(format_membership(partitioning, &bounds, Postgres)?);
    let mut nested_conditions = Vec::new();
    for Partition { table, .. } in &partitions {
        let nested = match find_partitioning(table) {
            Some(partitioning) => collect_tree_conditions(tree, table, partitioning, depth + 1)?,
            None => Vec::new(),
        };
        nested_conditions.push(nested.join(") AND ("));
    }
    // If every partition has the same condition, it does not matter which one a row is routed to.
    if nested_conditions.iter().all(|nested| *nested == nested_conditions[0]) {
        conditions.extend(
            nested_conditions.pop().filter(|nested| !nested.is_empty()).map(|nested| format!("({nested})")),
        );
        return Ok(conditions);
    }
    for (&bound, nested) in bounds.iter().zip(nested_conditions).filter(|(_, nested)| !nested.is_empty()) {
        let (routing_bounds, test) = if is_default(bound) {
            (bounds.iter().copied().filter(|&other| !is_default(other)).collect(), "IS NOT FALSE")
        } else {
            (vec![bound], "IS FALSE")
        };
        let routing = format_membership(partitioning, &routing_bounds, Postgres)?.ok_or(Undetermined)?;
        conditions.push(format!("({routing}) {test} OR (({nested}))"));
        if conditions.len() > MAX_CONDITION_COUNT {
            return Err(Unsupported(format!(
                "more than {MAX_CONDITION_COUNT} partitions are sub-partitioned"
            )));
        }
    }
    Ok(conditions)
}

/// The condition for the definitions in `PARTITION BY … (PARTITION p …, …)`, if they restrict the rows.
fn collect_inline_conditions(
    partitioning: Cursor<'_>,
    dialect: Dialect,
) -> Result<Vec<String>, PartitionError> {
    let mut clauses = partitioning;
    let options = clauses.take_until(&["( partition"]);
    // The database creates a missing partition under `INTERVAL` and `AUTOMATIC`.
    let is_extensible = ["interval", "automatic"].iter().any(|word| options.find_after(word).is_some());
    if is_extensible || !partitioning.starts_with_any(&["range", "list"]) {
        return Ok(Vec::new());
    }
    let mut bounds = clauses.take_group().ok_or(Undetermined)?.split_list();
    for bound in &mut bounds {
        bound.take_until(&["values", "default"]);
        bound.consume("values");
    }
    format_membership(partitioning, &bounds, dialect).map(Vec::from_iter)
}

/// The tokens after `PARTITION BY` in the `CREATE TABLE` of `table`.
fn find_partitioning(table: &CatalogObject) -> Option<Cursor<'_>> {
    Cursor::new(&table.statements[0].1).find_after("partition by")
}

fn is_default(bound: Cursor<'_>) -> bool {
    bound.starts_with_any(&["default", "( default", "less than maxvalue", "less than ( maxvalue"])
}

/// The condition that a row is within one of `bounds`. `None` if every row is.
fn format_membership(
    mut partitioning: Cursor<'_>,
    bounds: &[Cursor<'_>],
    dialect: Dialect,
) -> Result<Option<String>, PartitionError> {
    if bounds.iter().copied().any(is_default) {
        return Ok(None);
    }
    let method = partitioning.take_item();
    if method.starts_with("hash") {
        return match covers_every_remainder(bounds).ok_or(Undetermined)? {
            true => Ok(None),
            false => Err(Unsupported("rules cannot compute the hash that selects a partition".to_owned())),
        };
    }
    partitioning.consume("columns");
    let keys = partitioning.take_group().map(Cursor::split_list);
    let keys = keys.filter(|keys| (1..=MAX_KEY_COLUMNS).contains(&keys.len())).ok_or(Undetermined)?;
    let condition = match (method.starts_with("range"), &keys[..]) {
        (true, _) if dialect == Postgres => format_ranges(&keys, bounds),
        (true, _) => format_upper_limit(&keys, bounds, dialect),
        (false, &[key]) => format_value_list(key, bounds),
        (false, _) => format_tuple_list(&keys, bounds),
    };
    condition.map(Some).ok_or(Undetermined)
}

/// Whether the bounds `WITH (MODULUS m, REMAINDER r)` cover every hash value. PostgreSQL ensures that they are
/// disjoint, and that each modulus divides the largest.
fn covers_every_remainder(bounds: &[Cursor<'_>]) -> Option<bool> {
    let parse_modulus = |bound: &Cursor<'_>| {
        let modulus = bound.find_after("with")?.take_group()?.find_after("modulus")?.parse_value()?;
        modulus.parse::<u32>().ok().filter(|&modulus| modulus > 0).map(u64::from)
    };
    let moduli = bounds.iter().map(parse_modulus).collect::<Option<Vec<_>>>()?;
    let max_modulus = *moduli.iter().max()?;
    Some(moduli.iter().map(|modulus| max_modulus / modulus).sum::<u64>() == max_modulus)
}

/// The condition for list partitions on one key.
fn format_value_list(key: Cursor<'_>, bounds: &[Cursor<'_>]) -> Option<String> {
    let mut values = Vec::new();
    for mut bound in bounds.iter().copied() {
        bound.consume("in");
        values.extend(bound.take_group()?.split_list());
    }
    let (nulls, values): (Vec<_>, Vec<_>) = values.into_iter().partition(|value| value.starts_with("null"));
    let list = values.iter().map(Cursor::to_string).collect::<Vec<_>>().join(", ");
    Some(match (nulls.is_empty(), values.is_empty()) {
        (true, _) => format!("({key}) IS NOT NULL AND ({key}) IN ({list})"),
        (false, true) => format!("({key}) IS NULL"),
        (false, false) => format!("({key}) IN ({list})"),
    })
}

/// The condition for list partitions on several keys, whose values are tuples.
fn format_tuple_list(keys: &[Cursor<'_>], bounds: &[Cursor<'_>]) -> Option<String> {
    let mut alternatives = Vec::new();
    for mut bound in bounds.iter().copied() {
        bound.consume("in");
        let list = bound.take_group()?;
        // Oracle omits the outer parentheses around a single tuple.
        let tuples =
            list.split_list().into_iter().map(|mut item| item.take_group()).collect::<Option<Vec<_>>>();
        for tuple in tuples.unwrap_or_else(|| vec![list]) {
            let tests =
                keys.iter().zip(tuple.split_list()).map(|(key, value)| match value.starts_with("null") {
                    true => format!("({key}) IS NULL"),
                    false => format!("({key}) = ({value})"),
                });
            alternatives.push(tests.collect::<Vec<_>>().join(" AND "));
        }
    }
    Some(format!("({}) IS TRUE", alternatives.join(" OR ")))
}

/// The condition for `VALUES LESS THAN` partitions. NULL sorts first in MySQL, and last in Oracle.
fn format_upper_limit(keys: &[Cursor<'_>], bounds: &[Cursor<'_>], dialect: Dialect) -> Option<String> {
    let limit = bounds.last()?.find_after("less than")?.take_group()?;
    let condition = format_tuple_comparison(keys, '<', limit)?;
    Some(match keys {
        _ if dialect == Mysql => condition,
        [key] => format!("({key}) IS NOT NULL AND ({condition})"),
        _ => format!("({condition}) IS TRUE"),
    })
}

/// The condition for `FROM (a) TO (b)` partitions, with adjacent ranges merged. They accept no NULL key.
fn format_ranges(keys: &[Cursor<'_>], bounds: &[Cursor<'_>]) -> Option<String> {
    let ranges = bounds
        .iter()
        .map(|bound| bound.find_after("from")?.take_group().zip(bound.find_after("to")?.take_group()));
    let ranges = ranges.collect::<Option<Vec<_>>>()?;
    let mut upper_limits: HashMap<_, _> =
        ranges.iter().map(|&(lower, upper)| (lower.to_string(), upper)).collect();
    let range_ends: HashSet<_> = ranges.iter().map(|(_, upper)| upper.to_string()).collect();
    let mut alternatives = Vec::new();
    for &(lower, _) in ranges.iter().filter(|(lower, _)| !range_ends.contains(&lower.to_string())) {
        let mut upper = lower;
        while let Some(next) = upper_limits.remove(&upper.to_string()) {
            upper = next;
        }
        let tests = [('>', lower), ('<', upper)]
            .map(|(operator, limit)| format_tuple_comparison(keys, operator, limit));
        alternatives.push(tests.into_iter().flatten().collect::<Vec<_>>().join(" AND "));
    }
    let mut tests: Vec<_> = keys.iter().map(|key| format!("({key}) IS NOT NULL")).collect();
    if !alternatives.iter().any(String::is_empty) {
        tests.push(format!("({})", alternatives.join(" OR ")));
    }
    Some(tests.join(" AND "))
}

/// Compares `keys` lexicographically with the values in `limit`: `>=` if `operator` is `>`, and otherwise `<`.
/// `None` if the first value is `MINVALUE` or `MAXVALUE`.
fn format_tuple_comparison(keys: &[Cursor<'_>], operator: char, limit: Cursor<'_>) -> Option<String> {
    let values = limit.split_list();
    let finite_count =
        values.iter().take_while(|value| !value.starts_with_any(&["minvalue", "maxvalue"])).count();
    // Keys that equal every finite value are at or above the limit, unless `MAXVALUE` follows.
    let is_equal_below = values.get(finite_count).is_some_and(|value| value.starts_with("maxvalue"));
    let equals = if is_equal_below == (operator == '<') { "=" } else { "" };
    let mut pairs = keys.iter().zip(&values[..finite_count]).rev();
    let (key, value) = pairs.next()?;
    Some(pairs.fold(format!("({key}) {operator}{equals} ({value})"), |rest, (key, value)| {
        format!("(({key}) {operator} ({value}) OR ({key}) = ({value}) AND {rest})")
    }))
}
