//! The load script for `psql`.

use super::{BinaryEncoding, Target};

pub(super) fn format_load(target: &Target<'_>) -> String {
    let file_name = target.file_name;
    let format_copy = |destination: &str| {
        format!("\\copy {destination} FROM '{file_name}' WITH (FORMAT csv, HEADER, ENCODING 'UTF8')")
    };
    let destination = target.format_destination();
    // `\copy` ends at a line break, even in a quoted name, and parses names of at most two parts.
    let can_copy_directly =
        !destination.contains(char::is_control) && target.path.len() <= 2 && !target.has_binary();
    let statements = if can_copy_directly {
        format_copy(&destination)
    } else {
        let staging = target.format_staging_name("load");
        let columns = target.format_binary_staging_columns("TEXT");
        let insert = target.format_decoding_insert(&staging, |encoding, cell| match encoding {
            BinaryEncoding::Base64 => format!("DECODE({cell}, 'base64')"),
            BinaryEncoding::Hex => format!("DECODE({cell}, 'hex')"),
        });
        format!(
            "CREATE TEMP TABLE {staging} ({columns}) ON COMMIT DROP;\n{}\n{insert}",
            format_copy(&staging)
        )
    };
    // An accepted value with no offset is in UTC, and PostgreSQL would read it in the session's zone.
    format!("BEGIN;\nSET LOCAL TIME ZONE 'UTC';\n{statements}\nCOMMIT;")
}
