//! Scripts with several tables, and their foreign keys.

use rowgate_convert::{Language, Options, export_dataset};
use rowgate_testing::build_batch;

use super::databases::Database;
use crate::datasets::{SHOP, compile_dataset_text, get_import_losses, import_tables, list_foreign_keys};
use crate::get_error_paths;

fn create_options(dialect: &str) -> Options {
    Options { dialect: Some(dialect.to_owned()), ..Options::default() }
}

#[test]
fn foreign_keys_follow_the_statements_of_the_script() {
    let parent = "CREATE TABLE p (id int PRIMARY KEY, code int UNIQUE);";
    for (dialect, script, expected) in [
        ("postgres", "CREATE TABLE c (a int REFERENCES P ON DELETE SET NULL)", &["c(a) -> p(id)"][..]),
        (
            "postgres",
            "CREATE TABLE c (a int); ALTER TABLE ONLY c ADD CONSTRAINT k FOREIGN KEY (A) REFERENCES p(Code) NOT VALID",
            &["c(a) -> p(code)"],
        ),
        (
            "postgres",
            "CREATE TABLE c (a int REFERENCES p (id)); ALTER TABLE c RENAME a TO b; ALTER TABLE p RENAME id TO n",
            &["c(b) -> p(n)"],
        ),
        ("postgres", "CREATE TABLE c (a int REFERENCES p, b int); ALTER TABLE c DROP a", &[]),
        (
            "postgres",
            "CREATE TABLE c (a int REFERENCES p); CREATE TABLE d (LIKE c INCLUDING ALL)",
            &["c(a) -> p(id)"],
        ),
        (
            "postgres",
            "CREATE TABLE s.t (id int PRIMARY KEY); CREATE TABLE u.t (id int PRIMARY KEY, a int REFERENCES t)",
            &["u.t(a) -> u.t(id)"],
        ),
        (
            "mysql",
            "CREATE TABLE c (a int, FOREIGN KEY i (`a`) REFERENCES `p` (`id`) ON UPDATE CASCADE)",
            &["c(a) -> p(id)"],
        ),
        (
            "mysql",
            "CREATE TABLE c (a int, CONSTRAINT k FOREIGN KEY (a) REFERENCES p (id)); ALTER TABLE c DROP FOREIGN KEY k",
            &[],
        ),
        (
            "sqlserver",
            "CREATE TABLE c (a int); ALTER TABLE [c] WITH CHECK ADD CONSTRAINT [k] FOREIGN KEY ([a]) REFERENCES [dbo].[p] ([id])",
            &["c(a) -> p(id)"],
        ),
    ] {
        let imported = import_tables(&format!("{parent}{script}"), Language::Sql, &create_options(dialect));
        assert_eq!(list_foreign_keys(&imported.document), expected, "{script}");
    }
}

#[test]
fn match_full_rejects_a_partly_null_key() {
    let script = "CREATE TABLE p (a int, b int, PRIMARY KEY (a, b));
        CREATE TABLE c (a int, b int, FOREIGN KEY (a, b) REFERENCES p MATCH FULL)";
    let document = import_tables(script, Language::Sql, &create_options("postgres")).document;
    let report = build_batch(
        &document["tables"][1]["schema"].to_string(),
        r#"[{"a": 1, "b": 2}, {"a": null}, {"a": 1}]"#,
    )
    .run_validation()
    .0;
    assert_eq!(
        (&report["summary"]["rejected"], &report["summary"]["errors"][0]["first_row"]),
        (&1.into(), &3.into())
    );
}

#[test]
fn a_partitioned_table_is_one_table() {
    let script = "CREATE TABLE p (id int PRIMARY KEY);
        CREATE TABLE c (a int) PARTITION BY LIST (a);
        CREATE TABLE c1 PARTITION OF c FOR VALUES IN (1);
        CREATE TABLE c2 PARTITION OF c FOR VALUES IN (2);
        ALTER TABLE c1 ADD FOREIGN KEY (a) REFERENCES p (id);";
    assert_eq!(get_import_losses(script, Language::Sql), ["c1"]);
    let script = format!("{script} ALTER TABLE c2 ADD FOREIGN KEY (a) REFERENCES p (id);");
    let document = import_tables(&script, Language::Sql, &create_options("postgres")).document;
    assert_eq!(document["tables"].as_array().unwrap().len(), 2);
    assert_eq!(list_foreign_keys(&document), ["c(a) -> p(id)"]);
}

#[test]
fn a_foreign_key_into_columns_that_are_not_unique_cannot_be_exported() {
    let dataset = compile_dataset_text(&SHOP.replace("{table: orders}", "{table: orders, columns: [total]}"));
    let error = export_dataset(&dataset, "shop", Language::Sql, &create_options("postgres")).unwrap_err();
    assert_eq!(get_error_paths(error), ["tables[0].foreign_keys[0]"]);
}

fn assert_foreign_keys_are_created(database: &Database) {
    let (dataset, options) = (
        compile_dataset_text(&SHOP.replace("order lines", "parts").replace("line no", "n")),
        create_options(database.dialect),
    );
    let script = export_dataset(&dataset, "shop", Language::Sql, &options).unwrap().text;
    let inserts = "INSERT INTO orders VALUES (1, 5); INSERT INTO parts VALUES (1, 1, NULL), (1, 2, 1);";
    assert_eq!(
        database.run_with_file(&format!("{script}\n{inserts} SELECT COUNT(*) FROM parts;"), b""),
        "2\n"
    );
    let imported = import_tables(&database.dump(), Language::Sql, &options);
    assert_eq!(list_foreign_keys(&imported.document), list_foreign_keys(&dataset.document));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_creates_and_dumps_the_exported_foreign_keys() {
    assert_foreign_keys_are_created(&Database::connect_postgres("dataset_export"));
}

#[test]
#[ignore = "needs MariaDB"]
fn mariadb_creates_and_dumps_the_exported_foreign_keys() {
    assert_foreign_keys_are_created(&Database::start_mariadb());
}

#[test]
fn a_foreign_key_compares_under_the_collation_of_its_parent() {
    for (dialect, column_type, index, expected) in [
        ("postgres", "citext", "", r#"["case"]"#),
        ("postgres", "char(3)", "", r#"["end_spaces"]"#),
        ("postgres", "inet", "", r#"["address_notation"]"#),
        ("postgres", "text", "CREATE UNIQUE INDEX i ON p (lower(a));", "null"),
        ("sqlite", "text COLLATE NOCASE", "", r#"["ascii_case"]"#),
    ] {
        let script = format!(
            "CREATE TABLE p (a {column_type} PRIMARY KEY); {index} CREATE TABLE c (a {column_type} REFERENCES p)"
        );
        let document = import_tables(&script, Language::Sql, &create_options(dialect)).document;
        assert_eq!(document["tables"][1]["foreign_keys"][0]["key_ignores"].to_string(), expected, "{script}");
    }
}

#[test]
fn a_foreign_key_between_floats_of_different_widths_is_a_loss() {
    let script = "CREATE TABLE p (a float8 PRIMARY KEY); CREATE TABLE c (a real CONSTRAINT k REFERENCES p)";
    assert_eq!(get_import_losses(script, Language::Sql).len(), 1);
}
