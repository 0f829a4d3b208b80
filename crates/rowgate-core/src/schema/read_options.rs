//! Input options, from a request's parameters or a schema's `csv` and `json` sections.

use std::sync::Arc;

use encoding_rs::Encoding;

use super::fixed_width::FixedWidthLayout;
use super::mapping_reader::MappingReader;
use super::records_path::RecordsPath;
use crate::error::{CoreError, Error, TypedError};
use crate::finding::quote_value;
use crate::message::Parameter;
use crate::suggestion::format_suggestion;
use crate::types::pattern::Pattern;

const MAX_TOKEN_BYTES: usize = 16;
const MAX_HEADER_ROWS: usize = 10;
/// The limit of `skip_footer`. Footer records are buffered until the input ends.
pub const MAX_FOOTER_RECORDS: usize = 1000;

/// A compression format of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
}

impl Compression {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Bzip2 => "bzip2",
            Self::Xz => "xz",
        }
    }
}

/// Selects the lines of one record type.
#[derive(Clone, Debug)]
pub struct RecordFilter {
    pub pattern: Pattern,
    /// The patterns of the record types that take precedence.
    pub excluded: Vec<Pattern>,
}

impl RecordFilter {
    /// Whether all of `line` matches `pattern` and none of `excluded`.
    pub fn matches(&self, line: &str) -> bool {
        self.pattern.matches(line) && !self.excluded.iter().any(|pattern| pattern.matches(line))
    }
}

/// Options for parsing the input. `None` selects detection or the default.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub delimiter: Option<String>,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    pub header: Option<bool>,
    pub header_rows: Option<usize>,
    pub skip_lines: Option<usize>,
    pub skip_footer: Option<usize>,
    /// Trailing lines that fully match this pattern are skipped.
    pub footer_pattern: Option<Pattern>,
    /// Leading lines that fully match this pattern are skipped.
    pub preamble_pattern: Option<Pattern>,
    pub multiline: Option<bool>,
    pub comment: Option<String>,
    pub skip_empty_rows: Option<bool>,
    pub encoding: Option<&'static Encoding>,
    pub decimal_mark: Option<char>,
    pub group_mark: Option<char>,
    pub sheet: Option<String>,
    pub records_path: Option<RecordsPath>,
    pub fill_merged: Option<bool>,
    /// The schema's `fixed_width` section, with the positions of its columns.
    pub fixed_width: Option<Arc<FixedWidthLayout>>,
    /// Skips the other lines of a CSV or fixed-width input. No option name sets it.
    pub record_pattern: Option<RecordFilter>,
    /// The compression that the caller declared. The input's signature determines the actual compression, and
    /// must match this.
    pub compression: Option<Compression>,
}

impl ReadOptions {
    /// The option names that [`Self::set_option`] accepts.
    pub const NAMES: &'static [&'static str] = &[
        "delimiter",
        "quote",
        "escape",
        "header",
        "header_rows",
        "skip_lines",
        "skip_footer",
        "footer_pattern",
        "preamble_pattern",
        "multiline",
        "comment",
        "skip_empty_rows",
        "encoding",
        "decimal_mark",
        "group_mark",
        "sheet",
        "records_path",
        "fill_merged",
    ];

    /// The options of a schema's `json` section.
    pub(super) const JSON_NAMES: &'static [&'static str] = &["records_path"];

    /// Returns the options of a schema's `csv` section.
    pub(super) fn list_csv_names() -> Vec<&'static str> {
        Self::NAMES.iter().copied().filter(|name| !Self::JSON_NAMES.contains(name)).collect()
    }

    /// Parses `text` as the value of the option `name`.
    ///
    /// # Errors
    ///
    /// Returns a message if `name` is unknown or `text` is invalid.
    pub fn set_option(&mut self, name: &str, text: &str) -> Result<(), String> {
        let format_error = |description: String| format!("expected {description}, got {}", quote_value(text));
        match name {
            "delimiter" => self.delimiter = Some(parse_token(text).map_err(format_error)?),
            "quote" => self.quote = Some(parse_punctuation(text).map_err(format_error)?),
            "escape" => self.escape = Some(parse_punctuation(text).map_err(format_error)?),
            "header" => self.header = Some(parse_bool(text).map_err(format_error)?),
            "header_rows" => {
                let rows = text.parse().ok().filter(|rows| (1..=MAX_HEADER_ROWS).contains(rows));
                self.header_rows = Some(
                    rows.ok_or_else(|| format_error(format!("an integer from 1 to {MAX_HEADER_ROWS}")))?,
                );
            }
            "skip_lines" => {
                self.skip_lines = Some(parse_count(text, u32::MAX as usize).map_err(format_error)?)
            }
            "skip_footer" => {
                self.skip_footer = Some(parse_count(text, MAX_FOOTER_RECORDS).map_err(format_error)?)
            }
            "footer_pattern" => self.footer_pattern = Some(Pattern::with_named_groups(text)?),
            "preamble_pattern" => self.preamble_pattern = Some(Pattern::with_named_groups(text)?),
            "multiline" => self.multiline = Some(parse_bool(text).map_err(format_error)?),
            "comment" => self.comment = Some(parse_token(text).map_err(format_error)?),
            "skip_empty_rows" => self.skip_empty_rows = Some(parse_bool(text).map_err(format_error)?),
            "encoding" => self.encoding = Some(parse_encoding(text).map_err(format_error)?),
            "decimal_mark" if text.trim().is_empty() => {
                return Err(format_error("a separator such as `.` or `,`".to_owned()));
            }
            "decimal_mark" => self.decimal_mark = Some(parse_separator(text).map_err(format_error)?),
            "group_mark" => self.group_mark = Some(parse_separator(text).map_err(format_error)?),
            "records_path" => self.records_path = Some(text.parse().map_err(format_error)?),
            "sheet" => self.sheet = Some(text.to_owned()),
            "fill_merged" => self.fill_merged = Some(parse_bool(text).map_err(format_error)?),
            _ => {
                let suggestion = format_suggestion(name, Self::NAMES.iter().copied());
                return Err(format!("unknown option {}; {suggestion}", quote_value(name)));
            }
        }
        Ok(())
    }

    /// Returns a copy in which each unset option is taken from `fallback`.
    pub fn with_fallback(&self, fallback: &ReadOptions) -> ReadOptions {
        ReadOptions {
            delimiter: self.delimiter.clone().or_else(|| fallback.delimiter.clone()),
            quote: self.quote.or(fallback.quote),
            escape: self.escape.or(fallback.escape),
            header: self.header.or(fallback.header),
            header_rows: self.header_rows.or(fallback.header_rows),
            skip_lines: self.skip_lines.or(fallback.skip_lines),
            skip_footer: self.skip_footer.or(fallback.skip_footer),
            footer_pattern: self.footer_pattern.clone().or_else(|| fallback.footer_pattern.clone()),
            preamble_pattern: self.preamble_pattern.clone().or_else(|| fallback.preamble_pattern.clone()),
            multiline: self.multiline.or(fallback.multiline),
            comment: self.comment.clone().or_else(|| fallback.comment.clone()),
            skip_empty_rows: self.skip_empty_rows.or(fallback.skip_empty_rows),
            encoding: self.encoding.or(fallback.encoding),
            decimal_mark: self.decimal_mark.or(fallback.decimal_mark),
            group_mark: self.group_mark.or(fallback.group_mark),
            sheet: self.sheet.clone().or_else(|| fallback.sheet.clone()),
            records_path: self.records_path.clone().or_else(|| fallback.records_path.clone()),
            fill_merged: self.fill_merged.or(fallback.fill_merged),
            fixed_width: self.fixed_width.clone().or_else(|| fallback.fixed_width.clone()),
            record_pattern: self.record_pattern.clone().or_else(|| fallback.record_pattern.clone()),
            compression: self.compression,
        }
    }

    /// Checks that no option contradicts another.
    ///
    /// # Errors
    ///
    /// Returns the first conflict, as [`CoreError::DelimiterConflict`] or [`CoreError::EqualSeparators`].
    pub fn check_conflicts(&self) -> Result<(), Error> {
        self.iter_conflicts().next().map_or(Ok(()), |(_, conflict)| Err(conflict.into()))
    }

    /// Yields each conflict, with the name of the option at which a schema reports it.
    fn iter_conflicts(&self) -> impl Iterator<Item = (&'static str, CoreError)> {
        let find_in_delimiter = |parameter, character: Option<u8>| {
            let character = char::from(character?);
            let is_conflict = self.delimiter.as_ref()?.contains(character);
            is_conflict.then_some(("delimiter", CoreError::DelimiterConflict { parameter, character }))
        };
        let shared_separator = self.group_mark.filter(|_| self.group_mark == self.decimal_mark);
        [
            find_in_delimiter(Parameter::Quote, self.quote.or(Some(b'"'))),
            find_in_delimiter(Parameter::Escape, self.escape),
            shared_separator.map(|separator| ("group_mark", CoreError::EqualSeparators { separator })),
        ]
        .into_iter()
        .flatten()
    }

    /// Reads the `csv` and `json` sections of a schema.
    pub(super) fn from_sections(schema: &mut MappingReader<'_>) -> Self {
        let csv =
            schema.open_section("csv").map(|section| Self::from_mapping(section, &Self::list_csv_names()));
        let json = schema.open_section("json").map(|section| Self::from_mapping(section, Self::JSON_NAMES));
        Self { records_path: json.and_then(|json| json.records_path), ..csv.unwrap_or_default() }
    }

    fn from_mapping(mut reader: MappingReader<'_>, names: &[&str]) -> Self {
        reader.reject_unknown_keys(names);
        let mut options = Self::default();
        for name in names {
            if let Some(Err(message)) = reader.read_string(name).map(|text| options.set_option(name, &text)) {
                reader.add_error(name, message);
            }
        }
        for (name, conflict) in options.iter_conflicts() {
            reader.add_error(name, conflict.to_message().as_str());
        }
        options
    }
}

fn parse_token(text: &str) -> Result<String, String> {
    let token = if text.eq_ignore_ascii_case("tab") { "\t".to_owned() } else { text.replace("\\t", "\t") };
    let is_valid = (1..=MAX_TOKEN_BYTES).contains(&token.len()) && !token.contains(['\r', '\n', '\0']);
    is_valid
        .then_some(token)
        .ok_or_else(|| format!("1 to {MAX_TOKEN_BYTES} bytes without a line break or NUL"))
}

fn parse_punctuation(text: &str) -> Result<u8, String> {
    match text.as_bytes() {
        &[byte] if byte.is_ascii_punctuation() => Ok(byte),
        _ => Err("one ASCII punctuation character".to_owned()),
    }
}

fn parse_bool(text: &str) -> Result<bool, String> {
    text.to_ascii_lowercase().parse().map_err(|_| "true or false".to_owned())
}

fn parse_count(text: &str, max_count: usize) -> Result<usize, String> {
    text.parse()
        .ok()
        .filter(|&count| count <= max_count)
        .ok_or_else(|| format!("an integer from 0 to {max_count}"))
}

fn parse_separator(text: &str) -> Result<char, String> {
    let is_separator = |&separator: &char| {
        !separator.is_alphanumeric() && !separator.is_control() && !"+-%".contains(separator)
    };
    let expected = || "one character other than a letter, digit, sign or `%`".to_owned();
    text.parse().ok().filter(is_separator).ok_or_else(expected)
}

fn parse_encoding(text: &str) -> Result<&'static Encoding, String> {
    // Python's and Java's spellings, such as `latin-1` and `utf_8_sig`, are not WHATWG labels.
    let label_with_hyphens = text.trim().to_ascii_lowercase().replace('_', "-");
    let label_with_hyphens = label_with_hyphens.trim_end_matches("-sig");
    let name = match label_with_hyphens {
        // WHATWG maps ASCII to windows-1252, which would silently misdecode UTF-8 input.
        "ascii" | "us-ascii" | "ansi-x3.4-1968" => "utf-8",
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "mac-roman" | "macroman" => "macintosh",
        _ => text,
    };
    [name, label_with_hyphens, &label_with_hyphens.replace('-', "")]
        .into_iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| "an encoding such as UTF-8, UTF-16LE, windows-1252 or Shift_JIS".to_owned())
}
