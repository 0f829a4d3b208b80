//! The statements that load an accepted CSV file into the exported table without changing a value.

mod mysql;
mod postgres;
mod sqlite;
mod vendors;

use super::types::TypeDeclaration;
use crate::sql::dialect::Dialect::{self, *};
use crate::sql::dialect::LINE_BREAKS;
use crate::sql::expr::ExprType;
use rowgate_core::schema::{Column, ExtraColumns, Schema};
use rowgate_core::types::DataType;

#[derive(Clone, Copy, PartialEq, Eq)]
enum BinaryEncoding {
    Base64,
    Hex,
}

impl BinaryEncoding {
    /// An expression for `cell` as padded base64 or as unprefixed lower-case hex. The accepted file keeps the
    /// input's notation: base64 may lack its padding, and hex may start with `0x` or `\x`.
    fn format_normalized(self, cell: &str, dialect: Dialect) -> String {
        match (self, dialect) {
            (Self::Base64, SqlServer) => format!("{cell} + REPLICATE('=', 3 * LEN({cell}) % 4)"),
            (Self::Base64, _) => format!("RPAD({cell}, LENGTH({cell}) + MOD(3 * LENGTH({cell}), 4), '=')"),
            // The meaning of a backslash in a literal depends on `sql_mode`.
            (Self::Hex, Mysql) => format!("SUBSTRING_INDEX(LOWER({cell}), 'x', -1)"),
            (Self::Hex, _) => {
                format!("REPLACE(REPLACE(LOWER({cell}), '0x', ''), {}, '')", dialect.quote_text(r"\x"))
            }
        }
    }
}

/// The meaning of an empty field in the accepted file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum EmptyField {
    Null,
    EmptyValue,
    /// A null if it is unquoted, and an empty value if it is `""`.
    NullUnlessQuoted,
}

/// A field of the accepted file, and the column that it is loaded into.
struct Field<'a> {
    column: &'a Column,
    declaration: &'a TypeDeclaration,
    /// The 1-based position in a record.
    position: usize,
}

impl Field<'_> {
    fn format_staging_name(&self) -> String {
        format!("c{}", self.position)
    }

    fn get_binary_encoding(&self) -> Option<BinaryEncoding> {
        let is_hex = self.column.options.get("encoding").is_some_and(|encoding| encoding == "hex");
        let encoding = if is_hex { BinaryEncoding::Hex } else { BinaryEncoding::Base64 };
        (self.declaration.kind == ExprType::Binary).then_some(encoding)
    }

    /// `cell`, normalized if the column is binary.
    fn format_value(&self, cell: String, dialect: Dialect) -> String {
        self.get_binary_encoding().map(|encoding| encoding.format_normalized(&cell, dialect)).unwrap_or(cell)
    }

    fn classify_empty_field(&self) -> EmptyField {
        let column = self.column;
        let is_never_null = (column.default.is_some() && column.absent_is_null)
            || (column.is_always_required() && !column.is_warning_only);
        if !has_empty_value(&column.data_type) {
            EmptyField::Null
        } else if is_never_null {
            EmptyField::EmptyValue
        } else if column.is_null_value("") {
            EmptyField::Null
        } else {
            EmptyField::NullUnlessQuoted
        }
    }
}

/// The table that a load statement writes to.
struct Target<'a> {
    dialect: Dialect,
    /// The parts of the table's qualified name, unquoted.
    path: &'a [&'a str],
    fields: Vec<Field<'a>>,
    /// It needs no quoting.
    file_name: &'a str,
}

impl Target<'_> {
    fn format_table_name(&self) -> String {
        self.dialect.quote_path(self.path)
    }

    /// The table's name and its column list.
    fn format_destination(&self) -> String {
        let names = self.join_fields(", ", |field| self.dialect.quote_name(&field.column.name));
        format!("{} ({names})", self.format_table_name())
    }

    /// The name of a temporary table, which must not shadow the target.
    fn format_staging_name(&self, suffix: &str) -> String {
        let name = format!("rowgate_{suffix}");
        if self.path.iter().any(|part| part.eq_ignore_ascii_case(&name)) { name + "_2" } else { name }
    }

    /// The column definitions of a staging table.
    fn format_staging_columns(&self, get_type: impl for<'f> Fn(&'f Field<'f>) -> &'f str) -> String {
        self.join_fields(", ", |field| format!("{} {}", field.format_staging_name(), get_type(field)))
    }

    /// An `INSERT ... SELECT`. `convert` gets each field with the name of its staging column.
    fn format_insert(&self, source: &str, convert: impl Fn(&Field<'_>, String) -> String) -> String {
        let values = self.join_fields(",\n  ", |field| convert(field, field.format_staging_name()));
        format!("INSERT INTO {} SELECT\n  {values}\nFROM {source};", self.format_destination())
    }

    /// An `INSERT ... SELECT` whose `convert` gets binary values normalized.
    fn format_normalizing_insert(
        &self,
        source: &str,
        convert: impl Fn(&Field<'_>, String) -> String,
    ) -> String {
        self.format_insert(source, |field, cell| convert(field, field.format_value(cell, self.dialect)))
    }

    /// The column definitions of a staging table in which only binary columns have `text_type`.
    fn format_binary_staging_columns(&self, text_type: &'static str) -> String {
        self.format_staging_columns(|field| match field.get_binary_encoding() {
            Some(_) => text_type,
            None => &field.declaration.sql,
        })
    }

    /// An `INSERT ... SELECT` that applies `decode` to the binary columns, and copies the others.
    fn format_decoding_insert(
        &self,
        source: &str,
        decode: impl Fn(BinaryEncoding, &str) -> String,
    ) -> String {
        self.format_normalizing_insert(source, |field, cell| {
            field.get_binary_encoding().map(|encoding| decode(encoding, &cell)).unwrap_or(cell)
        })
    }

    fn join_fields(&self, separator: &str, format: impl Fn(&Field<'_>) -> String) -> String {
        self.fields.iter().map(format).collect::<Vec<_>>().join(separator)
    }

    fn has_binary(&self) -> bool {
        self.fields.iter().any(|field| field.get_binary_encoding().is_some())
    }

    fn has_significant_quotes(&self) -> bool {
        self.fields.iter().any(|field| field.classify_empty_field() == EmptyField::NullUnlessQuoted)
    }

    /// The physical lines of the header. A column name may contain line feeds.
    fn count_header_lines(&self) -> usize {
        1 + self.fields.iter().map(|field| field.column.name.matches('\n').count()).sum::<usize>()
    }
}

/// Whether a value of `data_type` can be written as an empty string.
fn has_empty_value(data_type: &DataType) -> bool {
    match data_type {
        DataType::String | DataType::Any | DataType::Binary => true,
        DataType::Int8
        | DataType::Int16
        | DataType::Int32
        | DataType::Int64
        | DataType::Decimal
        | DataType::Float32
        | DataType::Float64
        | DataType::Boolean
        | DataType::Date
        | DataType::Time
        | DataType::Timestamp
        | DataType::Year
        | DataType::YearMonth
        | DataType::Geography
        | DataType::Geopoint
        | DataType::Uuid
        | DataType::List(_)
        | DataType::Struct(_)
        | DataType::Map(_)
        | DataType::Json => false,
    }
}

/// Whether the CSV loader of `dialect` may store an empty value of `column` as NULL.
pub fn may_load_empty_as_null(column: &Column, dialect: Dialect) -> bool {
    matches!(dialect, Oracle | SqlServer | Redshift)
        && has_empty_value(&column.data_type)
        && !column.is_null_value("")
}

/// The load statements as a block of line comments, so that running the export only creates the table.
pub fn format_load_comment(
    schema: &Schema,
    path: &[&str],
    declarations: &[TypeDeclaration],
    dialect: Dialect,
    file_stem: &str,
) -> String {
    let columns = schema.columns.iter().zip(declarations).zip(1..);
    let fields = columns
        .map(|((column, declarations), position)| Field { column, declaration: declarations, position })
        .collect();
    let is_ndjson = super::nested::has_native_nested_types(schema, dialect);
    let format = if is_ndjson { "ndjson" } else { "csv" };
    let file_name = &format!("{file_stem}.{format}");
    let target = Target { dialect, path, fields, file_name };
    let (client, statements) = match dialect {
        Postgres => ("in psql", postgres::format_load(&target)),
        Mysql => ("in mysql --local-infile", mysql::format_load(&target)),
        Sqlite => ("in sqlite3", sqlite::format_load(&target)),
        SqlServer => ("with the file's path on the server", vendors::format_sql_server_load(&target)),
        Oracle => ("with the file in DATA_PUMP_DIR", vendors::format_oracle_load(&target)),
        Snowflake => ("in SnowSQL", vendors::format_snowflake_load(&target)),
        BigQuery if is_ndjson => ("with your BUCKET", vendors::format_bigquery_ndjson_load(&target)),
        BigQuery => ("with your BUCKET", vendors::format_bigquery_load(&target)),
        Redshift => ("with your BUCKET", vendors::format_redshift_load(&target)),
    };
    let precondition = match schema.extra_columns {
        Some(ExtraColumns::Keep) => {
            "The table has no columns for the fields that `extra_columns: keep` adds.\n"
        }
        _ => "",
    };
    let block = format!(
        "{precondition}To load {file_name} (output=accepted&as={format}), uncomment these lines and run them {client}:\n\
         {statements}\n"
    );
    // A carriage return in a quoted name also ends a line comment in some systems.
    block.split_inclusive(LINE_BREAKS).flat_map(|line| ["-- ", line]).collect()
}
