//! The signatures of file types that users send by mistake, so that the error can name the type.

use std::sync::LazyLock;

use super::error::InputError;
use super::format::Format;

const EXTRACT_HINT: &str = "send the file that it holds, uncompressed or in a zip archive";
static EXPORT_HINT: LazyLock<String> =
    LazyLock::new(|| format!("send the rows as {}", Format::describe_all()));

/// The signature, the description and the hint of each file type that must be extracted or saved again.
const UNSUPPORTED_SIGNATURES: [(&[u8], &str, &str); 3] = [
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive", EXTRACT_HINT),
    (b"Rar!\x1a\x07", "a RAR archive", EXTRACT_HINT),
    (b"\x04\x22\x4d\x18", "an LZ4 archive", EXTRACT_HINT),
];

/// The signature and the description of each file type whose hint is [`EXPORT_HINT`].
const EXPORT_SIGNATURES: [(&[u8], &str); 6] = [
    (b"PK\x05\x06", "an empty zip archive"),
    (b"%PDF-", "a PDF document"),
    (b"\x89PNG", "a PNG image"),
    (b"\xff\xd8\xff", "a JPEG image"),
    (b"SQLite format 3\0", "an SQLite database"),
    (b"FEA1\0", "a Feather version 1 file"),
];

/// The lower-case prefix and the language of each kind of markup document.
const MARKUP_PREFIXES: [(&str, &str); 7] = [
    ("<!doctype html", "HTML"),
    ("<html", "HTML"),
    ("<meta ", "HTML"),
    ("<table>", "HTML"),
    ("<table ", "HTML"),
    ("mime-version:", "HTML"),
    ("<?xml", "XML"),
];

/// Rejects an input whose `prefix` has the signature of an unsupported binary file type.
pub fn reject_unsupported_signature(prefix: &[u8]) -> Result<(), InputError> {
    let has_bytes_at =
        |offset: usize, expected: &[u8]| prefix.get(offset..).is_some_and(|rest| rest.starts_with(expected));
    // A CSV header could start with these letters, so the signature needs a second check.
    let (description, hint) = if has_bytes_at(0, b"PARE") && has_bytes_at(7, b"\0") {
        ("an encrypted Parquet file", "send it decrypted")
    } else if let Some(&(_, description, hint)) =
        UNSUPPORTED_SIGNATURES.iter().find(|(signature, ..)| prefix.starts_with(signature))
    {
        (description, hint)
    } else if let Some(&(_, description)) =
        EXPORT_SIGNATURES.iter().find(|(signature, _)| prefix.starts_with(signature))
    {
        (description, EXPORT_HINT.as_str())
    } else {
        return Ok(());
    };
    Err(InputError::UnsupportedFile { description, hint })
}

/// Rejects HTML and XML, such as the error page of a failed download or a web application's "Excel" export.
pub fn reject_markup(prefix: &[u8]) -> Result<(), InputError> {
    let text = prefix.trim_ascii_start();
    let starts_with =
        |tag: &str| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()));
    match MARKUP_PREFIXES.iter().find(|(tag, _)| starts_with(tag)) {
        Some(&(_, language)) => Err(InputError::MarkupDocument { language }),
        None => Ok(()),
    }
}
