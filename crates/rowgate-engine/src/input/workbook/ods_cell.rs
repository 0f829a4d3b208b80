//! One cell element of an OpenDocument spreadsheet.

use calamine::DataRef;
use jiff::SignedDuration;
use quick_xml::XmlVersion;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use rowgate_core::cell::CellKind;
use rowgate_core::error::Error;

use super::error::{Corruption, WorkbookError};
use super::row_encoding::{insert_padded_text, push_tag, push_text};
use super::values;
use super::xml::{TEXT_COPIES, XmlReader, get_attribute};
use crate::input::typed_cells::push_time_of_day;

const MAX_UNRESERVED_TEXT_BYTES: usize = 4096;

/// Parses a repeat count or a span.
pub fn parse_count(text: &str) -> Option<u32> {
    text.parse().ok().filter(|&count| count > 0)
}

enum StoredValue {
    Number(f64),
    Date(String),
    Duration(SignedDuration),
    Bool(bool),
    Text(String),
}

/// The attributes of a cell.
pub struct CellElement {
    pub repeat_count: u32,
    /// The number of rows and of columns that the cell spans.
    pub span: (u32, u32),
    /// `None` if the displayed text is the value.
    value: Option<StoredValue>,
    /// Whether the cell has a formula, and no type that a calculation would have set.
    is_uncalculated: bool,
    is_error: bool,
}

impl CellElement {
    /// Returns `None` if an attribute is invalid.
    pub fn parse(element: &BytesStart<'_>) -> Option<Self> {
        let mut cell =
            Self { repeat_count: 1, span: (1, 1), value: None, is_uncalculated: false, is_error: false };
        let (mut has_formula, mut has_type, mut is_string) = (false, false, false);
        for attribute in element.attributes().with_checks(false) {
            let attribute = attribute.ok()?;
            let text = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
            match attribute.key.local_name().as_ref() {
                "number-columns-repeated" => cell.repeat_count = parse_count(&text)?,
                "number-rows-spanned" => cell.span.0 = parse_count(&text).unwrap_or(1),
                "number-columns-spanned" => cell.span.1 = parse_count(&text).unwrap_or(1),
                "formula" => has_formula = true,
                // Both `office` and `calcext` have this attribute.
                "value-type" => {
                    has_type = true;
                    cell.is_error |= text == "error";
                    is_string |= text == "string";
                }
                _ if text.is_empty() => {}
                "value" => cell.value = Some(StoredValue::Number(text.parse().ok()?)),
                "date-value" => cell.value = Some(StoredValue::Date(text.into_owned())),
                "time-value" => cell.value = Some(StoredValue::Duration(text.parse().ok()?)),
                "boolean-value" => cell.value = Some(StoredValue::Bool(text.eq_ignore_ascii_case("true"))),
                "string-value" => cell.value = Some(StoredValue::Text(text.into_owned())),
                _ => {}
            }
        }
        cell.value.take_if(|value| is_string && !matches!(value, StoredValue::Text(_)));
        cell.is_uncalculated = has_formula && !has_type;
        Some(cell)
    }

    /// Reads the content and the end tag of the cell, and returns its paragraphs without comments and drawings.
    /// Returns `None` if it has no paragraph.
    pub fn read_text(reader: &mut XmlReader<'_>) -> Result<Option<String>, Error> {
        let (context, cell_depth) = (reader.context, reader.depth());
        let (mut text, mut reservation) = (String::new(), None);
        let (mut paragraph_count, mut is_in_paragraph) = (0, false);
        while let Some(depth) = reader.depth().checked_sub(cell_depth) {
            let mut space_count = 0;
            match reader.read_event()? {
                Event::Start(element) if depth == 0 => {
                    is_in_paragraph = matches!(element.local_name().as_ref(), "p" | "h");
                    text.extend((is_in_paragraph && paragraph_count > 0).then_some('\n'));
                    paragraph_count += usize::from(is_in_paragraph);
                }
                Event::Eof => return Err(Corruption::PartXml.into_error(context)),
                _ if depth == 0 || !is_in_paragraph => {}
                Event::Start(element) => match element.local_name().as_ref() {
                    "s" => {
                        space_count =
                            get_attribute(&element, "c").and_then(|text| parse_count(&text)).unwrap_or(1)
                    }
                    "tab" => text.push('\t'),
                    "line-break" => text.push('\n'),
                    _ => {}
                },
                Event::Text(content) => text.push_str(&content.xml10_content()),
                Event::CData(content) => text.push_str(&content.xml10_content()),
                Event::GeneralRef(reference) => {
                    match (reference.resolve_char_ref(), resolve_xml_entity(&reference)) {
                        (Ok(Some(character)), _) => text.push(character),
                        (_, Some(replacement)) => text.push_str(replacement),
                        _ => return Err(Corruption::PartXml.into_error(context)),
                    }
                }
                _ => {}
            }
            let (length, max_bytes) =
                (text.len().saturating_add(space_count as usize), context.limits().max_row_bytes);
            if length > max_bytes {
                return Err(WorkbookError::TextTooLong { max_bytes }.into());
            }
            if length > MAX_UNRESERVED_TEXT_BYTES {
                reservation
                    .get_or_insert_with(|| {
                        context.create_memory_reservation("the longest text in the workbook")
                    })
                    .try_grow_to(TEXT_COPIES * length)?;
            }
            text.extend(std::iter::repeat_n(' ', space_count as usize));
        }
        Ok((paragraph_count > 0).then_some(text))
    }

    /// Encodes the value, or nothing if the cell is blank. Returns `None` if the value is invalid.
    pub fn push_value(&self, displayed_text: Option<&str>, output: &mut Vec<u8>) -> Option<()> {
        let (has_paragraph, displayed_text) = (displayed_text.is_some(), displayed_text.unwrap_or_default());
        match &self.value {
            _ if self.is_error && !displayed_text.is_empty() => {
                push_text(CellKind::Error, displayed_text, output)
            }
            Some(StoredValue::Number(number)) => {
                let cell_start = output.len();
                values::push_cell(&DataRef::Float(*number), false, output);
                if is_padded_form(displayed_text, &output[cell_start + 1..]) {
                    insert_padded_text(displayed_text, cell_start, output);
                }
            }
            Some(StoredValue::Date(text)) => {
                push_text(CellKind::Date, text.strip_suffix("T00:00:00").unwrap_or(text), output);
            }
            Some(StoredValue::Duration(duration)) => {
                // Rounded to milliseconds, as the times of the other workbook formats are.
                let millis =
                    u64::try_from((duration.as_nanos().unsigned_abs() + 500_000) / 1_000_000).ok()?;
                push_tag(CellKind::Date, output).extend(duration.is_negative().then_some(b'-'));
                push_time_of_day(millis / 1000, (millis % 1000) as u32 * 1_000_000, output);
            }
            Some(StoredValue::Bool(flag)) => values::push_cell(&DataRef::Bool(*flag), false, output),
            Some(StoredValue::Text(text)) => push_text(CellKind::Text, text, output),
            None if !displayed_text.is_empty() => push_text(CellKind::Text, displayed_text, output),
            None if self.is_uncalculated && !has_paragraph => {
                values::push_cell(&DataRef::Empty, false, output)
            }
            None => {}
        }
        Some(())
    }
}

/// Whether `displayed_text` is the integer `digits` with leading zeros or dashes, as `02134` or `123-45-6789`.
fn is_padded_form(displayed_text: &str, digits: &[u8]) -> bool {
    let significant_digits =
        displayed_text.bytes().filter(|&byte| byte != b'-').skip_while(|&byte| byte == b'0');
    displayed_text.len() > digits.len()
        && displayed_text.starts_with(|character: char| character.is_ascii_digit())
        && digits.iter().all(u8::is_ascii_digit)
        && significant_digits.eq(digits.iter().copied().skip_while(|&byte| byte == b'0'))
}
