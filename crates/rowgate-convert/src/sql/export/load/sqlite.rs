//! The load script for the `sqlite3` shell.

use super::{BinaryEncoding, EmptyField, Field, Target};
use crate::sql::dialect::Dialect::Sqlite;
use crate::sql::expr::ExprType;

pub(super) fn format_load(target: &Target<'_>) -> String {
    let file_name = target.file_name;
    let staging = target.format_staging_name("load");
    let mut source = format!("temp.{staging}");
    if target.has_significant_quotes() {
        // `.import` does not report whether a field was quoted. The file is read again: each quoted section is
        // replaced with `q`, and each record becomes a JSON array of its fields.
        source = format!(
            r#"(
  WITH escaped(text) AS (SELECT json_quote(replace(CAST(readfile('{file_name}') AS TEXT), '\', '/'))),
  masked(text) AS (SELECT json_quote(group_concat(value, 'q'))
    FROM escaped, json_each('[' || replace(text, '\"', '","') || ']') WHERE key % 2 = 0)
  SELECT key AS n, '[' || replace(json_quote(value), ',', '","') || ']' AS record
  FROM masked, json_each('[' || replace(text, '\n', '","') || ']')
) CROSS JOIN {source} ON {staging}.rowid = n"#
        );
    }
    if target.has_binary() {
        let all_bytes: String = (0..=u8::MAX).map(|byte| format!("{byte:02x}")).collect();
        source += &format!(", (SELECT x'{all_bytes}' AS all_bytes)");
    }
    format!(
        "DROP TABLE IF EXISTS temp.{staging};\nCREATE TEMP TABLE {staging} ({});\n\
         .import --csv --skip 1 --schema temp {file_name} {staging}\n{}",
        target.format_staging_columns(|_| "TEXT"),
        target.format_insert(&source, convert_field)
    )
}

fn convert_field(field: &Field<'_>, cell: String) -> String {
    let value = match field.get_binary_encoding() {
        Some(encoding) => format_decoder(&cell, encoding),
        None if field.declaration.kind == ExprType::Bool => format!("{cell} = 'true'"),
        None => cell.clone(),
    };
    let raw_field = match field.classify_empty_field() {
        EmptyField::EmptyValue => return value,
        EmptyField::Null if value == cell => return format!("NULLIF({cell}, '')"),
        EmptyField::Null => cell,
        EmptyField::NullUnlessQuoted => format!("json_extract(record, '$[{}]')", field.position - 1),
    };
    format!("iif({raw_field} = '', NULL, {value})")
}

/// An expression that decodes `cell` byte by byte, since `unhex` and `base64` are missing before SQLite 3.41.
fn format_decoder(cell: &str, encoding: BinaryEncoding) -> String {
    // Each alphabet lacks its zero digit, for which `instr` returns 0.
    let (digit_bits, digits, alphabet) = match encoding {
        BinaryEncoding::Base64 => (
            6,
            format!("rtrim({cell}, '=')"),
            "BCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
        ),
        BinaryEncoding::Hex => (4, encoding.format_normalized(cell, Sqlite), "123456789abcdef"),
    };
    // Byte number `value` lies within two consecutive digits. `LIMIT` has the digits computed only once.
    let [high, low] = [1, 2]
        .map(|offset| format!("instr('{alphabet}', substr(digits, value * 8 / {digit_bits} + {offset}, 1))"));
    format!(
        "(SELECT CAST(coalesce(group_concat(substr(all_bytes, 1 + (((
    ({high} << {digit_bits}) +
    {low}
  ) >> ({spare_bits} - value * 8 % {digit_bits})) & 255), 1), ''), '') AS BLOB)
  FROM (SELECT CAST({digits} AS BLOB) AS digits LIMIT 1), generate_series(0, length(digits) * {digit_bits} / 8 - 1))",
        spare_bits = 2 * digit_bits - 8
    )
}
