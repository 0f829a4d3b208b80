//! The load scripts for SQL Server, Oracle, Snowflake, BigQuery and Redshift. They are untested: no test runs
//! them on those databases.

use super::BinaryEncoding::{Base64, Hex};
use super::Target;
use crate::sql::expr::ExprType;

pub(super) fn format_sql_server_load(target: &Target<'_>) -> String {
    let file_name = target.file_name;
    let staging = format!("#{}", target.format_staging_name("load"));
    let insert = target.format_normalizing_insert(&staging, |field, cell| match field.get_binary_encoding() {
        Some(Base64) => {
            format!("(SELECT CAST(N'' AS XML).value('xs:base64Binary(sql:column(\"digits\"))', 'VARBINARY(MAX)') \
                 FROM (SELECT {cell} AS digits) AS padded)")
        }
        Some(Hex) => format!("CONVERT(VARBINARY(MAX), {cell}, 2)"),
        // The legacy types read `yyyy-MM-dd` by the session's language, and DATETIME2 never does.
        None if field.declaration.sql.ends_with("DATETIME") => format!("CAST({cell} AS DATETIME2)"),
        None => cell,
    });
    format!(
        "DROP TABLE IF EXISTS {staging};\nCREATE TABLE {staging} ({});\n\
         BULK INSERT {staging} FROM '{file_name}'\n  \
         WITH (FORMAT = 'CSV', FIRSTROW = 2, CODEPAGE = '65001', ROWTERMINATOR = '0x0a', KEEPNULLS, MAXERRORS = 0);\n\
         {insert}",
        target.format_staging_columns(|_| "NVARCHAR(MAX)")
    )
}

pub(super) fn format_oracle_load(target: &Target<'_>) -> String {
    let file_name = target.file_name;
    let source = format!(
        "EXTERNAL (({}) TYPE ORACLE_LOADER DEFAULT DIRECTORY DATA_PUMP_DIR\n  \
         ACCESS PARAMETERS (RECORDS DELIMITED BY 0x'0A' CHARACTERSET AL32UTF8 SKIP 1\n    \
         FIELDS CSV WITH EMBEDDED NOTRIM MISSING FIELD VALUES ARE NULL ({}))\n  \
         LOCATION ('{file_name}') REJECT LIMIT 0)",
        target.format_staging_columns(|field| if field.declaration.sql == "CLOB" {
            "CLOB"
        } else {
            "VARCHAR2(4000)"
        }),
        target.format_staging_columns(|field| if field.declaration.sql == "CLOB" {
            "CHAR(1048576)"
        } else {
            "CHAR(4000)"
        }),
    );
    let insert = target.format_normalizing_insert(&source, |field, cell| {
        const TIMESTAMP_FORMAT: &str = "YYYY-MM-DD\"T\"HH24:MI:SS.FF";
        match (field.get_binary_encoding(), field.declaration.kind) {
            (Some(Base64), _) => {
                format!(
                    "NVL2({cell}, UTL_ENCODE.BASE64_DECODE(UTL_RAW.CAST_TO_RAW(NVL({cell}, 'AA=='))), NULL)"
                )
            }
            (Some(Hex), _) => format!("HEXTORAW({cell})"),
            (_, ExprType::Bool) => format!("DECODE({cell}, 'true', 1, 'false', 0)"),
            (_, ExprType::Date) => format!("TO_DATE({cell}, 'YYYY-MM-DD')"),
            (_, ExprType::Timestamp) => format!("TO_TIMESTAMP({cell}, '{TIMESTAMP_FORMAT}')"),
            (_, ExprType::Instant) => {
                format!("TO_TIMESTAMP_TZ(REPLACE({cell}, 'Z', '+00:00'), '{TIMESTAMP_FORMAT}TZH:TZM')")
            }
            _ => cell,
        }
    });
    format!("ALTER SESSION SET TIME_ZONE = '+00:00' NLS_NUMERIC_CHARACTERS = '.,';\n{insert}\nCOMMIT;")
}

pub(super) fn format_snowflake_load(target: &Target<'_>) -> String {
    let file_name = target.file_name;
    // A transformation within `COPY INTO` allows only some functions, so the values are converted afterwards.
    let staging = target.format_staging_name("load");
    let insert = target.format_normalizing_insert(&staging, |field, cell| {
        match (field.get_binary_encoding(), &*field.declaration.sql) {
            (Some(Base64), _) => format!("TO_BINARY({cell}, 'BASE64')"),
            (Some(Hex), _) => format!("TO_BINARY({cell}, 'HEX')"),
            (_, "VARIANT" | "OBJECT" | "ARRAY") => format!("PARSE_JSON({cell})"),
            (_, "GEOGRAPHY") => format!("TO_GEOGRAPHY({cell})"),
            _ => cell,
        }
    });
    format!(
        "ALTER SESSION SET TIMEZONE = 'UTC';\nCREATE OR REPLACE TEMPORARY TABLE {staging} ({});\n\
         PUT file://{file_name} @%{staging};\n\
         COPY INTO {staging} FILE_FORMAT = (TYPE = CSV SKIP_HEADER = {} FIELD_OPTIONALLY_ENCLOSED_BY = '\"'\n  \
         ESCAPE_UNENCLOSED_FIELD = NONE NULL_IF = () EMPTY_FIELD_AS_NULL = TRUE);\n{insert}",
        target.format_staging_columns(|_| "VARCHAR"),
        target.count_header_lines()
    )
}

pub(super) fn format_bigquery_load(target: &Target<'_>) -> String {
    let file_name = target.file_name;
    let files = format!(
        "FROM FILES (format = 'CSV', uris = ['gs://BUCKET/{file_name}'], skip_leading_rows = 1,\n  \
         allow_quoted_newlines = TRUE, preserve_ascii_control_characters = TRUE);"
    );
    if !target.has_binary() {
        return format!("LOAD DATA INTO {} {files}", target.format_table_name());
    }
    let staging = target.format_staging_name("load");
    let columns = target.format_binary_staging_columns("STRING");
    let insert = target.format_decoding_insert(&staging, |encoding, cell| match encoding {
        Base64 => format!("FROM_BASE64({cell})"),
        Hex => format!("FROM_HEX({cell})"),
    });
    format!("LOAD DATA OVERWRITE TEMP TABLE {staging} ({columns}) {files}\n{insert}")
}

pub(super) fn format_bigquery_ndjson_load(target: &Target<'_>) -> String {
    let file_name = target.file_name;
    let table = target.format_table_name();
    format!("LOAD DATA INTO {table} FROM FILES (format = 'JSON', uris = ['gs://BUCKET/{file_name}']);")
}

pub(super) fn format_redshift_load(target: &Target<'_>) -> String {
    let file_name = target.file_name;
    let format_copy = |destination: &str| {
        format!(
            "SET TIMEZONE TO 'UTC';\nCOPY {destination} FROM 's3://BUCKET/{file_name}' IAM_ROLE default\n  \
             FORMAT AS CSV IGNOREHEADER {} NULL AS '' DATEFORMAT 'auto' TIMEFORMAT 'auto';",
            target.count_header_lines()
        )
    };
    if !target.has_binary() {
        return format_copy(&target.format_destination());
    }
    let staging = target.format_staging_name("load");
    let columns = target.format_binary_staging_columns("VARCHAR(MAX)");
    let insert = target.format_decoding_insert(&staging, |encoding, cell| match encoding {
        Base64 => format!("TO_VARBYTE({cell}, 'base64')"),
        Hex => format!("TO_VARBYTE({cell}, 'hex')"),
    });
    format!(
        "CREATE TEMP TABLE {staging} ({columns});\n{}\n{insert}\nDROP TABLE {staging};",
        format_copy(&staging)
    )
}
