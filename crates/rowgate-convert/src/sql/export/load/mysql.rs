//! The load script for MySQL and MariaDB.
//!
//! It always uses a staging table: `LOAD DATA LOCAL` skips an invalid row with only a warning, where `INSERT` fails.

use super::{BinaryEncoding, EmptyField, Field, Target};
use crate::sql::dialect::Dialect::Mysql;
use crate::sql::expr::ExprType;

/// InnoDB's row size limit allows about this many `LONGTEXT` columns.
const MAX_INNODB_TEXT_COLUMNS: usize = 190;

pub(super) fn format_load(target: &Target<'_>) -> String {
    let file_name = target.file_name;
    let staging = target.format_staging_name("load");
    let engine = if target.fields.len() > MAX_INNODB_TEXT_COLUMNS { " ENGINE=MyISAM" } else { "" };
    let format_staging = |table: &str, columns: &str, names: &str, fields: &str| {
        format!(
            "DROP TEMPORARY TABLE IF EXISTS {table};\n\
             CREATE TEMPORARY TABLE {table} (n SERIAL, {columns}) CHARSET=utf8mb4{engine};\n\
             LOAD DATA LOCAL INFILE '{file_name}' INTO TABLE {table} CHARACTER SET utf8mb4\n  \
             FIELDS {fields} ESCAPED BY '' IGNORE {} LINES ({names});\n",
            target.count_header_lines()
        )
    };
    let load_fields = format_staging(
        &staging,
        &target.format_staging_columns(|_| "LONGTEXT"),
        &target.join_fields(", ", |field| field.format_staging_name()),
        "TERMINATED BY ',' ENCLOSED BY '\"'",
    );
    if !target.has_significant_quotes() {
        return load_fields + &target.format_insert(&staging, convert_field);
    }
    // `LOAD DATA` does not report whether a field was quoted. A second pass reads the physical lines, replaces
    // each quoted section with `q`, and joins the lines into records.
    let [lines, records] = ["lines", "records"].map(|suffix| target.format_staging_name(suffix));
    let load_lines = format_staging(&lines, "line LONGTEXT", "line", "TERMINATED BY x'00'");
    let insert = target.format_insert(&format!("{staging} JOIN {records} USING (n)"), convert_field);
    format!(
        r#"SET auto_increment_increment = 1, auto_increment_offset = 1, group_concat_max_len = 1073741824;
{load_fields}{load_lines}DROP TEMPORARY TABLE IF EXISTS {records};
CREATE TEMPORARY TABLE {records} (PRIMARY KEY (n)) WITH
  counted AS (SELECT n, line, LENGTH(line) - LENGTH(REPLACE(line, '"', '')) AS quotes FROM {lines}),
  scanned AS (SELECT n, line, (SUM(quotes) OVER (ORDER BY n) - quotes) % 2 AS in_quotes FROM counted),
  masked AS (SELECT n AS line_number, SUM(1 - in_quotes) OVER (ORDER BY n) AS record_number,
    REGEXP_REPLACE(IF(in_quotes, CONCAT('"', line), line), '"[^"]*"?', 'q') AS part FROM scanned)
SELECT CAST(record_number AS UNSIGNED) AS n, GROUP_CONCAT(part ORDER BY line_number SEPARATOR '') AS record
FROM masked GROUP BY record_number;
{insert}"#
    )
}

fn convert_field(field: &Field<'_>, cell: String) -> String {
    // `LOAD DATA` reads the unquoted word NULL as a null. In the accepted file it is text.
    let text = format!("COALESCE({cell}, 'NULL')");
    let value = match (field.get_binary_encoding(), field.declaration.kind) {
        (Some(BinaryEncoding::Base64), _) => format!("FROM_BASE64({})", field.format_value(text, Mysql)),
        (Some(BinaryEncoding::Hex), _) => format!("UNHEX({})", field.format_value(text, Mysql)),
        (_, ExprType::Text) => text,
        (_, ExprType::Bool) => format!("{cell} = 'true'"),
        // DATETIME has no offset, so an instant is stored in UTC.
        (_, ExprType::Timestamp) => format!(
            "IF(SUBSTRING({cell}, -6, 1) IN ('+', '-'), \
             LEFT({cell}, LENGTH({cell}) - 6) - INTERVAL RIGHT({cell}, 6) HOUR_MINUTE, REPLACE({cell}, 'Z', ''))"
        ),
        _ => cell.clone(),
    };
    let raw_field = match field.classify_empty_field() {
        EmptyField::EmptyValue => return value,
        EmptyField::Null => cell,
        EmptyField::NullUnlessQuoted => {
            format!("SUBSTRING_INDEX(SUBSTRING_INDEX(record, ',', {}), ',', -1)", field.position)
        }
    };
    // `= ''` is also true of spaces under a PAD SPACE collation.
    format!("IF(LENGTH({raw_field}) = 0, NULL, {value})")
}
