//! Estimates the memory of an import. Most of a dump is rows, which the importer does not keep.

use super::dialect::Dialect;
use super::script::{self, Cursor, Token, TokenKind};
use crate::language::Options;

/// The decoded text and the text of its tokens.
const BYTES_PER_BYTE: usize = 4;
/// A token that the catalog keeps.
const BYTES_PER_TOKEN: usize = 64;
/// A token of the table that is imported, which also becomes syntax trees and a schema document.
const BYTES_PER_IMPORTED_TOKEN: usize = 400;
/// Bounds the memory of the estimate itself.
const MAX_STATEMENT_TOKENS: usize = 200_000;

/// Estimates the peak memory, in bytes, of importing the SQL script `bytes`. Returns `None` if
/// `options.dialect` is unknown or a statement has too many tokens to count. `is_dataset` imports every table.
pub fn estimate_sql_import_bytes(bytes: &[u8], options: &Options, is_dataset: bool) -> Option<usize> {
    let dialect = options.dialect.as_deref().map_or(Ok(Dialect::Postgres), Dialect::from_name).ok()?;
    let (mut total_count, mut largest_count) = (0, 0);
    let mut count_tokens = |tokens: Vec<Token>| {
        let statement = Cursor::new(&tokens);
        if statement.starts_with_any(script::DATA_STATEMENTS) {
            return;
        }
        largest_count = largest_count.max(tokens.len());
        total_count += tokens.len();
        // The strings of `DO` and `EXECUTE` are scripts, which the importer splits too.
        if !statement.starts_with_any(&["create", "comment"]) {
            let strings = tokens.iter().filter(|token| token.kind == TokenKind::String);
            total_count += strings.map(|token| token.text.len()).sum::<usize>();
        }
    };
    let text = encoding_rs::UTF_8.decode(bytes).0;
    // The import stops at the same error, and reports it.
    script::split_statements(&text, dialect, MAX_STATEMENT_TOKENS, &mut count_tokens).ok();
    (largest_count < MAX_STATEMENT_TOKENS).then(|| {
        BYTES_PER_BYTE * bytes.len()
            + BYTES_PER_TOKEN * total_count
            + BYTES_PER_IMPORTED_TOKEN * if is_dataset { total_count } else { largest_count }
    })
}
