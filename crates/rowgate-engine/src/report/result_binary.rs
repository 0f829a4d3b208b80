//! The spooled form of a [`RowResult`] that is read back as a value. It never leaves the process.
//!
//! A record is the row, the line, the key cells and the findings. Lists and strings are length-prefixed.

use std::io::{self, Read};

use rowgate_core::finding::{Finding, FindingCode, FindingTarget, truncate_value};
use rowgate_core::schema::Schema;

use super::row_result::{RowFinding, RowResult, RowStatus};
use crate::validate::get_target_name;

/// The length that stands for a missing string.
const NO_TEXT: u32 = u32::MAX;

pub fn write_result_prefix(row: u64, output: &mut Vec<u8>) {
    output.extend_from_slice(&row.to_le_bytes());
}

pub fn write_result_suffix<'a>(
    schema: &Schema,
    line: u64,
    key_cells: impl Iterator<Item = (&'a str, &'a str)> + Clone,
    findings: &[Finding],
    output: &mut Vec<u8>,
) {
    output.extend_from_slice(&line.to_le_bytes());
    write_length(key_cells.clone().count(), output);
    for (name, text) in key_cells {
        write_text(Some(name), output);
        write_text(Some(&truncate_value(text)), output);
    }
    write_length(findings.len(), output);
    for Finding { target, violation, value, is_warning, path, .. } in findings {
        let is_rule = matches!(target, FindingTarget::Rule(_));
        output.extend_from_slice(&[violation.code as u8, u8::from(*is_warning), u8::from(is_rule)]);
        let pointer = path.as_ref().map(|path| path.pointer.as_str());
        for text in [get_target_name(schema, target), pointer, value.as_deref(), Some(&violation.message)] {
            write_text(text, output);
        }
    }
}

/// Reads one record. `codes` must contain every finding code that was written.
pub fn read_result(reader: &mut impl Read, codes: &[FindingCode]) -> io::Result<RowResult> {
    let mut result = RowResult::new_clean(u64::from_le_bytes(read_bytes(reader)?));
    result.line = Some(u64::from_le_bytes(read_bytes(reader)?));
    for _ in 0..read_length(reader)? {
        let (name, text) = (read_text(reader)?, read_text(reader)?);
        result.key.insert(name.unwrap_or_default(), text.into());
    }
    for _ in 0..read_length(reader)? {
        let [discriminant, is_warning, is_rule] = read_bytes(reader)?;
        let code =
            *codes.iter().find(|&&code| code as u8 == discriminant).ok_or(io::ErrorKind::InvalidData)?;
        let (name, path) = (read_text(reader)?, read_text(reader)?);
        let (value, message) = (read_text(reader)?, read_text(reader)?);
        let (column, rule) = if is_rule == 1 { (None, name) } else { (name, None) };
        let findings = if is_warning == 1 { &mut result.warnings } else { &mut result.errors };
        findings.push(RowFinding { code, column, rule, path, value, message: message.unwrap_or_default() });
    }
    if !result.errors.is_empty() {
        result.status = RowStatus::Rejected;
    }
    Ok(result)
}

/// The limits on rows and schemas keep every length below `NO_TEXT`.
fn write_length(length: usize, output: &mut Vec<u8>) {
    output.extend_from_slice(&(length as u32).to_le_bytes());
}

fn write_text(text: Option<&str>, output: &mut Vec<u8>) {
    write_length(text.map_or(NO_TEXT as usize, str::len), output);
    output.extend_from_slice(text.unwrap_or_default().as_bytes());
}

fn read_bytes<const LENGTH: usize>(reader: &mut impl Read) -> io::Result<[u8; LENGTH]> {
    let mut bytes = [0; LENGTH];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

fn read_length(reader: &mut impl Read) -> io::Result<u32> {
    read_bytes(reader).map(u32::from_le_bytes)
}

fn read_text(reader: &mut impl Read) -> io::Result<Option<String>> {
    let length = read_length(reader)?;
    if length == NO_TEXT {
        return Ok(None);
    }
    let mut bytes = vec![0; length as usize];
    reader.read_exact(&mut bytes)?;
    String::from_utf8(bytes).map(Some).map_err(|_| io::ErrorKind::InvalidData.into())
}
