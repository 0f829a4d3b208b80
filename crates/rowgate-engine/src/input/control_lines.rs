//! The lines around a table that carry the parameters of checks: `preamble_pattern` and `footer_pattern`.

use std::borrow::Cow;

use rowgate_core::error::Error;
use rowgate_core::message;
use rowgate_core::message::Parameter;
use rowgate_core::schema::{ParameterSource, ReadOptions};
use rowgate_core::types::pattern::Pattern;

use super::buffer::InputBuffer;
use super::format::Format;
use super::lines;
use super::metadata::InputMetadata;
use super::state::InputState;

/// Only this many bytes of a preamble or a footer are searched.
const MAX_SEARCHED_BYTES: usize = 1 << 20;
/// Only this many lines of a preamble or a footer are searched.
const MAX_SEARCHED_LINES: usize = 1000;
/// The characters with which a spreadsheet or a fixed record length pads a line, and the DOS end-of-file mark.
const PADDING_CHARS: [char; 6] = [',', ';', '\t', '|', ' ', '\x1a'];

/// Yields each line of `bytes` without its line break, and the offset of the next line.
fn iter_lines(bytes: &[u8]) -> impl Iterator<Item = (&[u8], usize)> {
    let mut start = 0;
    let read_line = move || {
        (start < bytes.len().min(MAX_SEARCHED_BYTES)).then(|| {
            let end = lines::find_line_end(bytes, start);
            let line = &bytes[start..end];
            start = lines::skip_line_break(bytes, end);
            (line, start)
        })
    };
    std::iter::from_fn(read_line)
        .take(MAX_SEARCHED_LINES)
        .filter(|(line, _)| line.len() <= MAX_SEARCHED_BYTES)
}

fn render_line(format: Format, line: &[u8]) -> String {
    String::from_utf8_lossy(&format.render_record(line)).into_owned()
}

fn trim_delimiter<'a>(text: &'a str, delimiter: Option<&str>) -> &'a str {
    delimiter.map_or(text, |delimiter| text.trim_end_matches(delimiter))
}

fn trim_padding<'a>(text: &'a str, delimiter: Option<&str>) -> &'a str {
    trim_delimiter(text, delimiter).trim_end_matches(PADDING_CHARS)
}

/// Returns the first word of a line or of a pattern, such as `TRAILER`. It is empty if punctuation precedes it.
fn get_label(text: &str) -> &str {
    text.trim_start_matches(['"', '^'])
        .split(|character: char| !character.is_alphanumeric())
        .next()
        .unwrap_or_default()
}

/// Returns the form of the line `text` that `pattern` matches: without its padding, with it, or with its cells
/// unquoted and separated by commas.
pub fn find_matching_text<'a>(
    pattern: &Pattern,
    text: &'a str,
    delimiter: Option<&str>,
) -> Option<Cow<'a, str>> {
    let trimmed = trim_padding(text, delimiter);
    let padded_forms =
        [trim_delimiter(text, delimiter), text].into_iter().filter(|form| form.len() > trimmed.len());
    if let Some(form) = std::iter::once(trimmed).chain(padded_forms).find(|form| pattern.matches(form)) {
        return Some(form.into());
    }
    // Quotes or a delimiter may be all that distinguishes a row from a footer, as under the pattern `[^;]*`. So they
    // are disregarded only in a line whose label the pattern spells out, and from which it captures a parameter.
    let label = get_label(text);
    let is_labeled = || pattern.source().split('|').any(|alternative| get_label(alternative) == label);
    if !pattern.has_named_groups() || label.is_empty() || !is_labeled() {
        return None;
    }
    let unquoted = text.replace('"', "");
    let unquoted = trim_padding(&unquoted, delimiter);
    let comma_separated = match delimiter {
        Some(delimiter) => unquoted.replace(delimiter, ","),
        None => unquoted.replace([';', '\t', '|'], ","),
    };
    [unquoted, comma_separated.as_str()]
        .into_iter()
        .find(|&form| form != trimmed && pattern.matches(form) && !pattern.capture_groups(form).is_empty())
        .map(|form| form.to_owned().into())
}

/// Like [`find_matching_text`], for a line of an input whose table may not have been found yet.
fn match_line<'a>(pattern: &Pattern, text: &'a str, delimiter: Option<&str>) -> Option<Cow<'a, str>> {
    // A worksheet row starts with a comma for each empty column to the left of its table.
    find_matching_text(pattern, text, delimiter)
        .or_else(|| find_matching_text(pattern, text.trim_start_matches(','), delimiter))
}

/// Adds the named groups of each line of `bytes` that matches the pattern of `source` to `metadata`.
pub fn capture_parameters(
    bytes: &[u8],
    source: ParameterSource,
    options: &ReadOptions,
    metadata: &mut InputMetadata,
) {
    let pattern =
        if source == ParameterSource::Footer { &options.footer_pattern } else { &options.preamble_pattern };
    let Some(pattern) = pattern.as_ref().filter(|pattern| pattern.has_named_groups()) else { return };
    for (line, _) in iter_lines(bytes) {
        let text = render_line(metadata.format, line);
        let delimiter = metadata.delimiter.as_deref().or(options.delimiter.as_deref());
        let Some(text) = match_line(pattern, &text, delimiter) else { continue };
        for (name, group_text) in pattern.capture_groups(&text) {
            metadata.parameters.insert_group(name, group_text, source, options);
        }
    }
}

/// Captures the parameters in the next `line_count` lines, which `skip_lines` is about to skip.
pub fn capture_skipped_parameters(
    buffer: &mut InputBuffer<'_>,
    state: &mut InputState,
    line_count: usize,
) -> Result<(), Error> {
    if state.options.preamble_pattern.is_some() {
        let bytes = peek_complete_lines(buffer)?;
        let end = iter_lines(bytes).take(line_count).last().map_or(0, |(_, next_start)| next_start);
        capture_parameters(&bytes[..end], ParameterSource::Preamble, &state.options, &mut state.metadata);
    }
    Ok(())
}

/// Consumes the next lines that match `preamble_pattern`, with any blank lines among them, and captures
/// their parameters.
pub fn skip_preamble(buffer: &mut InputBuffer<'_>, state: &mut InputState) -> Result<(), Error> {
    let InputState { options, metadata, .. } = state;
    let Some(pattern) = &options.preamble_pattern else { return Ok(()) };
    let (first_line, mut end) = (buffer.line(), 0);
    for (line, next_start) in iter_lines(peek_complete_lines(buffer)?) {
        let text = render_line(metadata.format, line);
        if match_line(pattern, &text, options.delimiter.as_deref()).is_some() {
            end = next_start;
        } else if !trim_padding(&text, options.delimiter.as_deref()).is_empty() {
            break;
        }
    }
    let preamble = buffer.take_chunk(end);
    capture_parameters(&preamble.bytes, ParameterSource::Preamble, options, metadata);
    let reason = message!("matched by ", Parameter::PreamblePattern);
    metadata.record_skipped_lines(first_line, lines::count_lines(&preamble.bytes), reason);
    Ok(())
}

/// Returns the complete lines among the next [`MAX_SEARCHED_BYTES`] bytes.
fn peek_complete_lines<'a>(buffer: &'a mut InputBuffer<'_>) -> Result<&'a [u8], Error> {
    let (bytes, is_last) = buffer.peek(MAX_SEARCHED_BYTES)?;
    if is_last {
        return Ok(bytes);
    }
    // A CR in the last byte may be the first half of a CRLF.
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    Ok(&bytes[..memchr::memrchr2(b'\n', b'\r', bytes).map_or(0, |offset| offset + 1)])
}
