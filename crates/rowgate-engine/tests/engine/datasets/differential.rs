//! Generated datasets with damaged rows, against a naive implementation and against PostgreSQL.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::io::{Seek, Write as _};
use std::process::Command;

use proptest::prelude::{Strategy, any};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rowgate_engine::{Output, ValidationOptions};
use serde_json::json;

use super::*;

/// A seeded source of bounded integers.
struct Generator(TestRunner);

impl Generator {
    fn new(seed: u64) -> Self {
        Self(TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() }))
    }

    fn pick_below(&mut self, bound: usize) -> usize {
        any::<u32>().new_tree(&mut self.0).unwrap().current() as usize % bound
    }
}

#[derive(Clone, Copy)]
enum KeyKind {
    Dense,
    Sparse,
    Text,
    Composite,
}

impl KeyKind {
    /// The Rowgate type and the PostgreSQL type of each part.
    fn list_types(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Dense | Self::Sparse => &[("int64", "bigint")],
            Self::Text => &[("string", "text")],
            Self::Composite => &[("int64", "bigint"), ("int32", "integer")],
        }
    }

    fn format_key(self, number: usize) -> Vec<String> {
        match self {
            Self::Dense => vec![number.to_string()],
            Self::Sparse => vec![(number as i64 * 1_000_003 - 9_000_000).to_string()],
            Self::Text => vec![format!("k{number}")],
            // Only some first parts fit 32 bits.
            Self::Composite => vec![((number as u64 / 3) << 28).to_string(), (number % 3).to_string()],
        }
    }
}

struct GeneratedRow {
    key: usize,
    is_valid: bool,
    /// By foreign key, the number of the parent's key, or `None` for a null.
    parents: Vec<Option<usize>>,
    cells: Vec<String>,
}

struct GeneratedTable {
    /// The index of each parent table, and `reject_parent`.
    foreign_keys: Vec<(usize, bool)>,
    /// The name, the Rowgate type and the PostgreSQL type of each column, after `value`.
    columns: Vec<(String, &'static str, &'static str)>,
    rows: Vec<GeneratedRow>,
}

impl GeneratedTable {
    /// `prefix` is `k` for the primary key, and `f0`, `f1` and so on for the foreign keys.
    fn list_columns(&self, prefix: &str) -> Vec<&str> {
        self.columns.iter().map(|column| &*column.0).filter(|name| name.starts_with(prefix)).collect()
    }
}

fn generate_tables(generator: &mut Generator) -> Vec<GeneratedTable> {
    let all_kinds = [KeyKind::Dense, KeyKind::Sparse, KeyKind::Text, KeyKind::Composite];
    let table_count = 1 + generator.pick_below(5);
    let shapes = Vec::from_iter(
        (0..table_count).map(|_| (all_kinds[generator.pick_below(4)], 3 + generator.pick_below(100))),
    );
    let generate_table = |(index, &(kind, row_count)): (usize, &(KeyKind, usize))| {
        let foreign_keys = Vec::from_iter((0..generator.pick_below(3)).map(|_| {
            let parent_bound = if index == 0 || generator.pick_below(4) == 0 { table_count } else { index };
            (generator.pick_below(parent_bound), generator.pick_below(4) == 0)
        }));
        let parent_kinds =
            foreign_keys.iter().zip(0..).map(|(key, number)| (format!("f{number}"), shapes[key.0].0));
        let columns = [("k".to_owned(), kind)].into_iter().chain(parent_kinds).flat_map(|(prefix, kind)| {
            kind.list_types()
                .iter()
                .zip(0..)
                .map(move |(types, part)| (format!("{prefix}_{part}"), types.0, types.1))
        });
        let columns = columns.collect();
        let rows = Vec::from_iter((0..row_count).map(|row| {
            let key = if generator.pick_below(20) == 0 { generator.pick_below(row_count) } else { row };
            let value = ["x", "101", ""].get(generator.pick_below(60)).copied().unwrap_or("5");
            let (mut cells, mut parents) =
                ([vec![value.to_owned()], kind.format_key(key)].concat(), Vec::new());
            for &(parent, _) in &foreign_keys {
                let number = generator.pick_below(shapes[parent].1 + 1);
                let (mut parts, is_null) =
                    (shapes[parent].0.format_key(number), generator.pick_below(3) == 0);
                if is_null {
                    let part_count = parts.len();
                    parts[generator.pick_below(part_count)].clear();
                }
                cells.extend(parts);
                parents.push((!is_null).then_some(number));
            }
            GeneratedRow { key, is_valid: value == "5", parents, cells }
        }));
        GeneratedTable { foreign_keys, columns, rows }
    };
    shapes.iter().enumerate().map(generate_table).collect()
}

fn build_document(tables: &[GeneratedTable]) -> String {
    let items = tables.iter().enumerate().map(|(index, table)| {
        let value_column = json!({"name": "value", "type": "int32", "required": true, "max": 100});
        let columns = table.columns.iter().map(|(name, type_name, _)| json!({"name": name, "type": type_name}));
        let foreign_keys = table.foreign_keys.iter().zip(0..).map(|((parent, reject_parent), number)| {
            let columns = table.list_columns(&format!("f{number}"));
            json!({"columns": columns, "references": {"table": format!("t{parent}")}, "reject_parent": reject_parent})
        });
        json!({
            "name": format!("t{index}"),
            "files": format!("t{index}_*"),
            "schema": {"columns": Vec::from_iter([value_column].into_iter().chain(columns)), "primary_key": table.list_columns("k")},
            "foreign_keys": Vec::from_iter(foreign_keys),
        })
    });
    json!({"tables": Vec::from_iter(items)}).to_string()
}

struct GeneratedLoad {
    tables: Vec<GeneratedTable>,
    dataset: Arc<Dataset>,
    report: Value,
    /// The accepted file of each table, in load order.
    accepted_files: Vec<(String, String)>,
}

fn validate_generated_load(seed: u64) -> GeneratedLoad {
    let mut generator = Generator::new(seed);
    let tables = generate_tables(&mut generator);
    let mut files = Vec::new();
    for (index, table) in tables.iter().enumerate() {
        let header = format!("value,{}\n", table.list_columns("").join(","));
        for (rows, part) in table.rows.chunks(10 + generator.pick_below(100)).zip(8..) {
            let lines: String = rows.iter().map(|row| row.cells.join(",") + "\n").collect();
            files.insert(
                generator.pick_below(files.len() + 1),
                (format!("t{index}_{part}.csv"), header.clone() + &lines),
            );
        }
    }
    let document = build_document(&tables);
    let validation = ValidationOptions { output: Output::Split, ..ValidationOptions::default() };
    let options = DatasetOptions { validation, ..DatasetOptions::default() };
    let limits = Limits { block_bytes: [100, 1000, 100_000][generator.pick_below(3)], ..Limits::default() };
    let body = try_validate_load(&document, &files, &options, limits).unwrap().into_output_body(None);
    let mut entries = read_zip_entries(&Vec::from_iter(body.chunks.flat_map(Result::unwrap)));
    let report = serde_json::from_str(&entries.pop().unwrap().1).unwrap();
    entries.truncate(tables.len());
    GeneratedLoad { dataset: compile_dataset(&document), tables, report, accepted_files: entries }
}

/// Returns whether each row is accepted, by repeating a scan of all rows until nothing changes.
fn find_accepted_rows(tables: &[GeneratedTable], dataset: &Dataset) -> Vec<Vec<bool>> {
    let mut accepted = Vec::from_iter(tables.iter().map(|table| vec![false; table.rows.len()]));
    let find_parent = |accepted: &[Vec<bool>], table: usize, key: usize| {
        (0..tables[table].rows.len()).find(|&row| accepted[table][row] && tables[table].rows[row].key == key)
    };
    for group in &dataset.table_groups {
        for &index in group {
            let mut keys = HashSet::new();
            for (row_index, row) in tables[index].rows.iter().enumerate() {
                let has_parents = row.parents.iter().enumerate().all(|(number, key)| {
                    dataset.tables[index].foreign_keys[number].is_cyclic
                        || key.is_none_or(|key| {
                            find_parent(&accepted, tables[index].foreign_keys[number].0, key).is_some()
                        })
                });
                accepted[index][row_index] = row.is_valid && has_parents && keys.insert(row.key);
            }
        }
        loop {
            let previous = accepted.clone();
            for &index in group {
                for (row_index, row) in tables[index].rows.iter().enumerate() {
                    for (&(parent, reject_parent), key) in tables[index].foreign_keys.iter().zip(&row.parents)
                    {
                        match key.map(|key| find_parent(&accepted, parent, key)) {
                            Some(None) => accepted[index][row_index] = false,
                            Some(Some(parent_row)) if reject_parent && !accepted[index][row_index] => {
                                accepted[parent][parent_row] = false;
                            }
                            _ => {}
                        }
                    }
                }
            }
            if accepted == previous {
                break;
            }
        }
    }
    accepted
}

#[test]
fn generated_loads_agree_with_a_naive_fixed_point() {
    let mut codes = HashSet::<String>::new();
    for seed in 0..60 {
        let GeneratedLoad { tables, dataset, report, .. } = validate_generated_load(seed);
        for (index, expected) in find_accepted_rows(&tables, &dataset).into_iter().enumerate() {
            let results = collect_table_results(&report, index);
            assert_eq!(
                Vec::from_iter(results.iter().map(|result| result == "ok")),
                expected,
                "seed {seed}, t{index}"
            );
            codes.extend(results);
        }
        assert_root_causes_have_own_errors(&report);
    }
    assert!(
        ["ok", "duplicate", "foreign_key", "parent_rejected", "child_rejected"]
            .iter()
            .all(|code| codes.contains(*code))
    );
}

/// This rules out rows that reject only each other.
fn assert_root_causes_have_own_errors(report: &Value) {
    let iter_items = |value: &Value| value.as_array().cloned().unwrap_or_default().into_iter();
    let files = Vec::from_iter(iter_items(&report["tables"]).flat_map(|table| iter_items(&table["files"])));
    let is_propagated = |code: &Value| code == "parent_rejected" || code == "child_rejected";
    for result in files.iter().flat_map(|file| iter_items(&file["results"])) {
        let cause = &result["root_cause"];
        assert_eq!(
            cause.is_object(),
            iter_items(&result["errors"]).any(|error| is_propagated(&error["code"]))
        );
        let Some(row) = cause["row"].as_u64() else { continue };
        let root =
            &files.iter().find(|file| file["name"] == cause["file"]).unwrap()["results"][row as usize - 1];
        assert!(!is_propagated(&cause["code"]) && root["line"] == cause["line"], "{result}");
        assert!(iter_items(&root["errors"]).any(|error| error["code"] == cause["code"]), "{result}");
    }
}

/// Runs a statement, undoes it, and returns its SQLSTATE.
const TRY_STATEMENT_FUNCTION: &str = "
CREATE FUNCTION pg_temp.try_statement(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN EXECUTE statement; RAISE EXCEPTION USING ERRCODE = 'P0001';
EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE; END $$;
";

/// Creates the tables with all constraints, and loads the accepted files in the reported order. Only the
/// foreign keys of a cycle between several tables are deferred.
fn write_load_script(load: &GeneratedLoad, script: &mut String) -> std::fmt::Result {
    for (index, table) in load.tables.iter().enumerate() {
        let columns: String =
            table.columns.iter().map(|(name, _, sql_type)| format!("{name} {sql_type}, ")).collect();
        let key = table.list_columns("k").join(", ");
        writeln!(
            script,
            "CREATE TEMP TABLE t{index} (value integer NOT NULL CHECK (value <= 100), {columns}PRIMARY KEY ({key}));"
        )?;
    }
    for (index, table) in load.tables.iter().enumerate() {
        for (number, &(parent, _)) in table.foreign_keys.iter().enumerate() {
            let columns = table.list_columns(&format!("f{number}")).join(", ");
            let is_deferred = load.dataset.tables[index].foreign_keys[number].is_cyclic && parent != index;
            let timing = if is_deferred { "INITIALLY DEFERRED" } else { "" };
            writeln!(
                script,
                "ALTER TABLE t{index} ADD FOREIGN KEY ({columns}) REFERENCES t{parent} {timing};"
            )?;
        }
    }
    for (name, (_, text)) in load.report["load_order"].as_array().unwrap().iter().zip(&load.accepted_files) {
        writeln!(script, "COPY {} FROM STDIN CSV HEADER;\n{text}\\.", name.as_str().unwrap())?;
    }
    writeln!(script, "SET CONSTRAINTS ALL IMMEDIATE;")
}

/// Writes queries that return a row for each result that PostgreSQL does not confirm.
fn write_confirmations(load: &GeneratedLoad, seed: u64, script: &mut String) -> std::fmt::Result {
    let results =
        Vec::from_iter((0..load.tables.len()).map(|index| collect_table_results(&load.report, index)));
    for (index, table) in load.tables.iter().enumerate() {
        let accepted_count = results[index].iter().filter(|result| *result == "ok").count();
        writeln!(
            script,
            "SELECT 'seed {seed}, t{index}' WHERE (SELECT count(*) FROM t{index}) <> {accepted_count};"
        )?;
        for (row_index, (row, codes)) in table.rows.iter().zip(&results[index]).enumerate() {
            // PostgreSQL has no `reject_parent`, and never holds a row that loses its parent in a cycle.
            let has_rejected_child = || {
                load.tables.iter().zip(&results).any(|(child, results)| {
                    let mut rejected_rows =
                        child.rows.iter().zip(results).filter(|(_, codes)| *codes != "ok");
                    rejected_rows.any(|(child_row, _)| {
                        child
                            .foreign_keys
                            .iter()
                            .zip(&child_row.parents)
                            .any(|pair| pair == (&(index, true), &Some(row.key)))
                    })
                })
            };
            let is_first_row_removed = || {
                let mut earlier_rows = table.rows[..row_index].iter().zip(&results[index]);
                let is_settled =
                    load.dataset.table_groups.iter().any(|group| group.len() > 1 && group.contains(&index))
                        || table.foreign_keys.iter().any(|key| key.0 == index);
                is_settled
                    && earlier_rows
                        .any(|(earlier, codes)| earlier.key == row.key && earlier.is_valid && codes != "ok")
            };
            let states = match &**codes {
                "ok" => continue,
                "child_rejected" if has_rejected_child() => continue,
                "duplicate" if is_first_row_removed() => continue,
                "duplicate" => "'23505'",
                // A later row may have taken the key, which PostgreSQL checks first.
                _ if row.is_valid => "'23503', '23505'",
                _ => "'22P02', '23502', '23514'",
            };
            let quote_cell =
                |cell: &String| if cell.is_empty() { "NULL".to_owned() } else { format!("'{cell}'") };
            let values = Vec::from_iter(row.cells.iter().map(quote_cell)).join(", ");
            let attempt = format!("pg_temp.try_statement($$INSERT INTO t{index} VALUES ({values})$$)");
            writeln!(
                script,
                "SELECT 'seed {seed}, t{index}, row {row_index}: {codes}' WHERE {attempt} NOT IN ({states});"
            )?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs psql, and PGHOST set to a PostgreSQL server"]
fn postgres_loads_every_accepted_file_and_confirms_every_rejection() {
    let mut script = TRY_STATEMENT_FUNCTION.to_owned();
    for seed in 100..200 {
        let load = validate_generated_load(seed);
        assert_root_causes_have_own_errors(&load.report);
        script.push_str("BEGIN;\n");
        write_load_script(&load, &mut script).unwrap();
        write_confirmations(&load, seed, &mut script).unwrap();
        script.push_str("ROLLBACK;\n");
    }
    assert!(script.matches("INSERT INTO").count() > 1000);
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(script.as_bytes()).and_then(|()| file.rewind()).unwrap();
    let output = Command::new("psql").args(["-XqAt", "-v", "ON_ERROR_STOP=1"]).stdin(file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "");
}
