//! Selects the SQL type that stores every accepted value of a column.

use serde_json::{Map, Value as Json};

use super::SourceColumn;
use crate::sql::collation::find_collation_name;
use crate::sql::dialect::Dialect::{self, *};
use crate::sql::expr::ExprType;
use rowgate_core::types::DataType;

/// Why a SQL type cannot store every accepted value. Each variant holds the options that would match the
/// type.
#[derive(Clone)]
pub enum TypeLimitation {
    /// The column sets no limit, and the SQL type has one.
    Unset(String),
    /// The column's limit exceeds that of the SQL type.
    Exceeded(String),
}

#[derive(Clone)]
pub struct TypeDeclaration {
    pub sql: String,
    pub kind: ExprType,
    pub limitation: Option<TypeLimitation>,
    /// Whether the type itself enforces the column's `max_length` or integer width.
    pub is_exact: bool,
    pub can_be_key: bool,
    /// The collation that implements `key_ignores`.
    pub collation: Option<&'static str>,
    /// The options that the type itself enforces.
    pub implied_options: Map<String, Json>,
}

impl TypeDeclaration {
    fn new(sql: impl Into<String>, kind: ExprType) -> Self {
        Self {
            sql: sql.into(),
            kind,
            limitation: None,
            is_exact: true,
            can_be_key: true,
            collation: None,
            implied_options: Map::new(),
        }
    }

    fn new_large_object(sql: &str, kind: ExprType, dialect: Dialect) -> Self {
        let can_be_key = !matches!(dialect, Mysql | SqlServer | Oracle);
        Self { is_exact: false, can_be_key, ..Self::new(sql, kind) }
    }

    fn with_limitation(self, is_set: bool, options: String) -> Self {
        Self {
            limitation: Some(if is_set {
                TypeLimitation::Exceeded(options)
            } else {
                TypeLimitation::Unset(options)
            }),
            ..self
        }
    }
}

/// `remaining_row_bytes` is the unused part of MySQL's limit on the bytes that a row's VARCHARs may declare.
pub fn declare_type(
    source: &SourceColumn<'_>,
    dialect: Dialect,
    remaining_row_bytes: &mut u64,
) -> TypeDeclaration {
    let select_name = |names: [&'static str; 8]| names[dialect as usize];
    match &source.column.data_type {
        DataType::Int8 => declare_integer(8, dialect),
        DataType::Int16 | DataType::Year => declare_integer(16, dialect),
        DataType::Int32 => declare_integer(32, dialect),
        DataType::Int64 => declare_integer(64, dialect),
        DataType::Decimal => declare_decimal(source, dialect),
        DataType::Float32 | DataType::Float64 => declare_float(source, dialect),
        DataType::Boolean => TypeDeclaration::new(
            select_name(["BOOLEAN", "BOOLEAN", "BOOLEAN", "BIT", "NUMBER(1)", "BOOL", "BOOLEAN", "BOOLEAN"]),
            ExprType::Bool,
        ),
        DataType::Date => TypeDeclaration::new("DATE", ExprType::Date),
        DataType::Time | DataType::Timestamp => declare_time(source, dialect),
        DataType::Binary => declare_binary(source, dialect),
        DataType::Uuid => {
            let text = "CHAR(36)";
            TypeDeclaration::new(
                select_name(["UUID", text, text, "UNIQUEIDENTIFIER", text, "STRING(36)", text, "UUID_TEXT"]),
                ExprType::Other,
            )
        }
        DataType::Json | DataType::List(_) | DataType::Struct(_) | DataType::Map(_) => {
            declare_json(source, dialect)
        }
        DataType::Geography if dialect.is_warehouse() => {
            TypeDeclaration { can_be_key: false, ..TypeDeclaration::new("GEOGRAPHY", ExprType::Other) }
        }
        DataType::String | DataType::Any | DataType::YearMonth | DataType::Geography | DataType::Geopoint => {
            declare_text(source, dialect, remaining_row_bytes)
        }
    }
}

/// The significant decimal digits that a 64-bit float always preserves.
const FLOAT64_DIGITS: u64 = f64::DIGITS as u64;

/// The type of a `json` or nested column. A binary JSON type stores most numbers as floats.
fn declare_json(source: &SourceColumn<'_>, dialect: Dialect) -> TypeDeclaration {
    // The options under which the dialect's binary JSON type stores every accepted value, if the column lacks them.
    let missing_options = if source.column.data_type == DataType::Json {
        let has_storage =
            source.get_enforced_option("storage").is_some_and(|storage| storage == dialect.name());
        (!has_storage).then(|| format!("storage: {}", dialect.name()))
    } else {
        let has_long_numbers = source.column.iter_tree().any(|member| {
            let precision = member.options.get("precision").and_then(Json::as_u64);
            member.data_type == DataType::Decimal
                && precision.is_none_or(|precision| precision > FLOAT64_DIGITS)
        });
        let key =
            if source.column.data_type.get_item_type().is_some() { "items.precision" } else { "precision" };
        (has_long_numbers && dialect != Postgres).then(|| format!("{key}: {FLOAT64_DIGITS}"))
    };
    let (sql, is_restricted) = match dialect {
        // `json` preserves the text, but only `jsonb` can be compared.
        Postgres if source.key_width > 0 => ("JSONB", true),
        Postgres => ("JSON", false),
        // With `CHECK (JSON_VALID(..))`, this preserves every digit. It still rejects what `JSON` rejects.
        Mysql if missing_options.is_some() => ("LONGTEXT", source.column.data_type == DataType::Json),
        Mysql | BigQuery => ("JSON", true),
        Snowflake => ("VARIANT", true),
        SqlServer => ("NVARCHAR(MAX)", false),
        Oracle => ("CLOB", false),
        Redshift => ("SUPER", false),
        Sqlite => ("JSON_TEXT", false),
    };
    let declaration = TypeDeclaration {
        can_be_key: dialect == Postgres,
        ..TypeDeclaration::new_large_object(sql, ExprType::Other, dialect)
    };
    match missing_options.filter(|_| is_restricted) {
        Some(options) => declaration.with_limitation(false, options),
        None => declaration,
    }
}

fn declare_integer(bits: u8, dialect: Dialect) -> TypeDeclaration {
    let index = bits.ilog2() as usize - 3;
    let (sql, is_exact) = match dialect {
        Oracle | Snowflake => (format!("NUMBER({},0)", [3, 5, 10, 19][index]), false),
        BigQuery => ("INT64".to_owned(), bits == 64),
        Sqlite => ("INTEGER".to_owned(), bits == 64),
        Mysql if bits == 8 => ("TINYINT".to_owned(), true),
        _ => (["SMALLINT", "SMALLINT", "INTEGER", "BIGINT"][index].to_owned(), bits > 8),
    };
    TypeDeclaration { is_exact, ..TypeDeclaration::new(sql, ExprType::Integer(bits)) }
}

fn declare_decimal(source: &SourceColumn<'_>, dialect: Dialect) -> TypeDeclaration {
    let (precision, scale) = (source.get_integer_option("precision"), source.get_integer_option("scale"));
    let (name, max_precision, max_scale) = match dialect {
        Postgres | Sqlite if precision.or(scale).is_none() => {
            return TypeDeclaration::new(
                if dialect == Sqlite { "DECIMAL_TEXT" } else { "NUMERIC" },
                ExprType::Decimal,
            );
        }
        Postgres => ("NUMERIC", 1000, 1000),
        // SQLite has no exact numbers, and a type with TEXT in its name keeps the digits.
        Sqlite => ("DECIMAL_TEXT", 1000, 1000),
        Mysql => ("DECIMAL", 65, 30),
        Oracle => ("NUMBER", 38, 38),
        Snowflake => ("NUMBER", 38, 37),
        SqlServer => ("DECIMAL", 38, 38),
        Redshift => ("DECIMAL", 38, 37),
        BigQuery => match (precision, scale.unwrap_or(0)) {
            (Some(precision), scale) if scale <= 9 && precision - scale <= 29 => ("NUMERIC", 38, 9),
            _ => ("BIGNUMERIC", 38 + scale.or(precision.map(|_| 0)).unwrap_or(38).min(38), 38),
        },
    };
    let required = (precision.unwrap_or(1000), scale.or(precision.map(|_| 0)).unwrap_or(max_precision / 2));
    let supported = (required.0.min(max_precision), required.1.min(max_scale));
    let declaration =
        TypeDeclaration::new(format!("{name}({},{})", supported.0, supported.1), ExprType::Decimal);
    let is_set = precision.is_some() || scale.is_some_and(|scale| scale > max_scale);
    if supported == required {
        declaration
    } else {
        declaration.with_limitation(is_set, format!("precision: {}, scale: {}", supported.0, supported.1))
    }
}

fn declare_float(source: &SourceColumn<'_>, dialect: Dialect) -> TypeDeclaration {
    // A CHECK would compare a 32-bit 0.1 with a 64-bit 0.1, and find it greater.
    let is_narrow = source.column.data_type == DataType::Float32 && !source.is_compared;
    let sql = match dialect {
        Oracle if is_narrow => "BINARY_FLOAT",
        Oracle => "BINARY_DOUBLE",
        BigQuery => "FLOAT64",
        Mysql if is_narrow => "FLOAT",
        Postgres | Redshift | SqlServer if is_narrow => "REAL",
        _ => "DOUBLE PRECISION",
    };
    let declaration = TypeDeclaration::new(sql, ExprType::Float);
    match source.get_option("allow_non_finite") == Some(&Json::Bool(true))
        && matches!(dialect, Mysql | SqlServer | Sqlite)
    {
        true => declaration.with_limitation(true, "allow_non_finite: false".to_owned()),
        false => declaration,
    }
}

fn declare_time(source: &SourceColumn<'_>, dialect: Dialect) -> TypeDeclaration {
    let is_time = source.column.data_type == DataType::Time;
    let offset = source.get_enforced_option("offset").and_then(Json::as_str);
    // Accepted rows carry the offset of the column's zone.
    let has_zone = !is_time && source.get_option("timezone").is_some();
    let names = match (is_time, dialect) {
        (true, Oracle) => return TypeDeclaration::new("VARCHAR2(24)", ExprType::Other),
        (true, Sqlite) => ("TIME", Some("TIME")),
        (false, Sqlite) => ("TIMESTAMP", Some("TIMESTAMP")),
        (true, Postgres | Redshift) => ("TIME", Some("TIMETZ")),
        (true, _) => ("TIME", None),
        (false, Postgres | Redshift) => ("TIMESTAMP", Some("TIMESTAMPTZ")),
        (false, Mysql) => ("DATETIME", None),
        (false, SqlServer) => ("DATETIME2", Some("DATETIMEOFFSET")),
        (false, Oracle) => ("TIMESTAMP", Some("TIMESTAMP")),
        (false, Snowflake) => ("TIMESTAMP_NTZ", Some("TIMESTAMP_TZ")),
        (false, BigQuery) => ("DATETIME", Some("TIMESTAMP")),
    };
    let needs_offset = offset != Some("forbidden") || has_zone;
    let zoned = names.1.filter(|_| needs_offset);
    let max_digits = match dialect {
        Oracle | Snowflake | Sqlite => 9,
        SqlServer => 7,
        _ => 6,
    };
    let digits = source.get_integer_option("precision");
    let mut sql = zoned.unwrap_or(names.0).to_owned();
    if !matches!(dialect, BigQuery | Redshift | Sqlite) {
        sql += &format!("({})", digits.unwrap_or(9).min(max_digits));
    }
    if dialect == Oracle && needs_offset {
        sql += " WITH TIME ZONE";
    }
    let kind = match (is_time, zoned) {
        // SQLite stores these as text, in which one instant has several representations.
        _ if dialect == Sqlite => ExprType::Other,
        (true, _) => ExprType::Time,
        (false, Some(_)) => ExprType::Instant,
        (false, None) => ExprType::Timestamp,
    };
    let (exceeds_precision, drops_offset) =
        (digits.unwrap_or(9) > max_digits, needs_offset && zoned.is_none());
    let options = [
        exceeds_precision.then(|| format!("precision: {max_digits}")),
        drops_offset
            .then(|| format!("offset: forbidden{}", if has_zone { ", with no timezone" } else { "" })),
    ];
    let is_set =
        (exceeds_precision && digits.is_some()) || (drops_offset && (has_zone || offset == Some("required")));
    let (declaration, options) =
        (TypeDeclaration::new(sql, kind), options.into_iter().flatten().collect::<Vec<_>>());
    if options.is_empty() { declaration } else { declaration.with_limitation(is_set, options.join(", ")) }
}

fn declare_binary(source: &SourceColumn<'_>, dialect: Dialect) -> TypeDeclaration {
    let (sized, max, large) = match dialect {
        Postgres => ("", 0, "BYTEA"),
        Sqlite => ("", 0, "BLOB"),
        Mysql => ("VARBINARY", 255, "LONGBLOB"),
        SqlServer => ("VARBINARY", 8000, "VARBINARY(MAX)"),
        Oracle => ("RAW", 2000, "BLOB"),
        BigQuery => ("BYTES", i64::MAX as u64, "BYTES"),
        Snowflake => ("BINARY", 64 << 20, "BINARY(67108864)"),
        Redshift => ("VARBYTE", 16 << 20, "VARBYTE(16777216)"),
    };
    match source.get_enforced_option("max_length").and_then(Json::as_u64) {
        Some(length) if (1..=max).contains(&length) => {
            TypeDeclaration::new(format!("{sized}({length})"), ExprType::Binary)
        }
        length if dialect == Redshift => TypeDeclaration::new_large_object(large, ExprType::Binary, dialect)
            .with_limitation(length.is_some(), format!("max_length: {max}")),
        _ => TypeDeclaration::new_large_object(large, ExprType::Binary, dialect),
    }
}

/// The maximum length of a value in characters, UTF-16 units and bytes, if it is bounded.
fn compute_max_lengths(source: &SourceColumn<'_>) -> Option<[u64; 3]> {
    let declared_lengths = source.get_enforced_option("max_length").and_then(Json::as_u64).map(|length| {
        let factors = match source.get_length_unit() {
            "chars" => [1, 2, 4],
            "utf16" => [1, 1, 3],
            _ => [1, 1, 1],
        };
        factors.map(|factor| length.saturating_mul(factor))
    });
    let members = source.get_enforced_option("enum").and_then(Json::as_array);
    let max_enum_bytes =
        members.filter(|_| source.column.data_type == DataType::String).and_then(|members| {
            members.iter().map(|member| member.as_str().map_or(member.to_string().len(), str::len)).max()
        });
    let pattern = source.get_enforced_option("pattern").and_then(Json::as_str);
    let max_match_bytes = pattern.and_then(|pattern| {
        rowgate_core::types::pattern::parse_hir(pattern).ok()?.properties().maximum_len()
    });
    declared_lengths
        .or(max_enum_bytes.or(max_match_bytes).map(|bytes| [bytes as u64; 3]))
        .map(|lengths| lengths.map(|length| length.max(1)))
}

/// The maximum key length: in characters for MySQL, and in UTF-16 units for SQL Server.
fn get_max_key_length(dialect: Dialect) -> u64 {
    if dialect == Mysql { 760 } else { 440 }
}

/// Whether the maximum lengths of `sources` together fit the key length limit.
pub fn fits_key_limit<'a>(mut sources: impl Iterator<Item = SourceColumn<'a>>, dialect: Dialect) -> bool {
    let length = |source: SourceColumn<'_>| match &source.column.data_type {
        DataType::String | DataType::Any | DataType::Binary => {
            compute_max_lengths(&source).map(|[chars, units, _]| if dialect == Mysql { chars } else { units })
        }
        DataType::Uuid => Some(36),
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
        | DataType::List(_)
        | DataType::Struct(_)
        | DataType::Map(_)
        | DataType::Json => Some(9),
    };
    sources
        .try_fold(get_max_key_length(dialect), |remaining, source| remaining.checked_sub(length(source)?))
        .is_some()
}

fn declare_text(
    source: &SourceColumn<'_>,
    dialect: Dialect,
    remaining_row_bytes: &mut u64,
) -> TypeDeclaration {
    let (max_lengths, unit) = (compute_max_lengths(source), source.get_length_unit());
    let key_share = get_max_key_length(dialect).checked_div(source.key_width as u64);
    // The type's name, its length unit, its maximum length, and the type for longer text.
    let (name, type_unit, max, large) = match dialect {
        Postgres => ("VARCHAR", "chars", 10 << 20, Some("TEXT")),
        Sqlite => return TypeDeclaration::new_large_object("TEXT", ExprType::Text, dialect),
        Mysql => ("VARCHAR", "chars", key_share.unwrap_or(*remaining_row_bytes / 4), Some("LONGTEXT")),
        SqlServer => ("NVARCHAR", "utf16", key_share.unwrap_or(4000), Some("NVARCHAR(MAX)")),
        Oracle if unit == "chars" && max_lengths.is_some_and(|[chars, ..]| chars <= 1000) => {
            ("VARCHAR2", "chars", 1000, None)
        }
        Oracle => ("VARCHAR2", "bytes", 4000, (!source.is_compared).then_some("CLOB")),
        Snowflake => ("VARCHAR", "chars", 128 << 20, Some("VARCHAR(134217728)")),
        BigQuery => ("STRING", "chars", i64::MAX as u64, Some("STRING")),
        Redshift => ("VARCHAR", "bytes", 65_535, None),
    };
    let required_length = max_lengths.map(|[chars, units, bytes]| match type_unit {
        "chars" => chars,
        "utf16" => units,
        _ => bytes,
    });
    let sized = |length: u64| match (dialect, type_unit) {
        (Oracle, "chars") => format!("{name}({length} CHAR)"),
        (Oracle, _) => format!("{name}({length} BYTE)"),
        _ => format!("{name}({length})"),
    };
    let large = large.map(|sql| TypeDeclaration::new_large_object(sql, ExprType::Text, dialect));
    let mut declaration = match (required_length.filter(|&length| length <= max), large) {
        (Some(length), _) => {
            *remaining_row_bytes = remaining_row_bytes.saturating_sub(length.saturating_mul(4) + 2);
            let is_exact = type_unit == unit && source.get_integer_option("max_length") != Some(0);
            TypeDeclaration { is_exact, ..TypeDeclaration::new(sized(length), ExprType::Text) }
        }
        (None, Some(large)) if large.can_be_key || source.key_width == 0 || required_length.is_some() => {
            large
        }
        (None, _) => TypeDeclaration::new(sized(max), ExprType::Text).with_limitation(
            required_length.is_some(),
            format!("max_length: {max}, length_unit: {type_unit}"),
        ),
    };
    declaration.collation = find_collation_name(source.column.value_type.get_key_collation(), dialect);
    declaration
}
