//! Writes the JSON of a [`RowResult`](super::RowResult) without building the value, because a batch may
//! have millions. An integration test compares it with the serde output.

use std::ops::Range;

use rowgate_core::finding::{Finding, FindingCode, FindingTarget, truncate_value};
use rowgate_core::schema::Schema;

use super::row_result::{RowFinding, get_column_and_rule};
use crate::output::write_json_string;
use crate::validate::RootCause;

/// Appends a result up to and including its row number.
#[inline]
pub fn write_result_prefix(row: u64, output: &mut Vec<u8>) {
    output.extend_from_slice(br#"{"row":"#);
    output.extend_from_slice(itoa::Buffer::new().format(row).as_bytes());
}

/// Appends the results of `rows`, which have no findings, each followed by `separator`.
pub fn write_clean_results(rows: Range<u64>, separator: u8, output: &mut Vec<u8>) {
    const SUFFIX: &[u8] = br#","status":"accepted"}"#;
    let mut row = rows.start;
    while row < rows.end {
        // Up to the next multiple of ten, the results differ only in the last digit of the row.
        let (start, row_count) = (output.len(), (rows.end - row).min(10 - row % 10) as usize);
        write_result_prefix(row, output);
        let digit_offset = output.len() - 1 - start;
        output.extend_from_slice(SUFFIX);
        output.push(separator);
        let length = output.len() - start;
        while output.len() < start + row_count * length {
            output.extend_from_within(start..output.len().min(2 * start + row_count * length - output.len()));
        }
        for (result, digit) in output[start..].chunks_exact_mut(length).zip((row % 10) as u8..) {
            result[digit_offset] = b'0' + digit;
        }
        row += row_count as u64;
    }
}

/// Returns the JSON that all findings of one code and target share: a [`RowFinding`] up to its `path`.
pub fn serialize_finding_prefix(schema: &Schema, code: FindingCode, target: &FindingTarget) -> Vec<u8> {
    let (column, rule) = get_column_and_rule(schema, target);
    let finding = RowFinding { code, column, rule, path: None, value: None, message: String::new() };
    let mut json = serde_json::to_vec(&finding).expect("a finding serializes into memory");
    json.truncate(json.len() - br#""message":""}"#.len());
    json
}

/// Appends what follows [`write_result_prefix`] for a row with findings, and a line feed. Each finding is
/// paired with its [`serialize_finding_prefix`].
pub fn write_result_suffix<'a>(
    line: u64,
    key_cells: impl Iterator<Item = (&'a str, &'a str)>,
    findings: impl Iterator<Item = (&'a Finding, &'a [u8])> + Clone,
    output: &mut Vec<u8>,
) {
    let is_rejected = findings.clone().any(|(finding, _)| !finding.is_warning);
    output.extend_from_slice(if is_rejected {
        br#","status":"rejected","line":"#
    } else {
        br#","status":"accepted","line":"#
    });
    output.extend_from_slice(itoa::Buffer::new().format(line).as_bytes());
    write_collection(br#","key":{"#, key_cells, b'}', output, |(name, text), output| {
        write_json_string(name, output);
        output.push(b':');
        write_json_string(&truncate_value(text), output);
    });
    for (opening, is_warning) in [(&br#","errors":["#[..], false), (br#","warnings":["#, true)] {
        let selected = findings.clone().filter(|(finding, _)| finding.is_warning == is_warning);
        write_collection(opening, selected, b']', output, |(finding, prefix), output| {
            output.extend_from_slice(prefix);
            if let Some(path) = &finding.path {
                output.extend_from_slice(br#""path":"#);
                write_json_string(&path.pointer, output);
                output.push(b',');
            }
            if let Some(value) = &finding.value {
                output.extend_from_slice(br#""value":"#);
                write_json_string(value, output);
                output.push(b',');
            }
            output.extend_from_slice(br#""message":"#);
            write_json_string(&finding.violation.message, output);
            output.push(b'}');
        });
    }
    output.extend_from_slice(b"}\n");
}

/// Adds `cause` to the result that [`write_result_suffix`] has just completed.
pub fn append_root_cause(cause: &RootCause, output: &mut Vec<u8>) {
    output.truncate(output.len() - b"}\n".len());
    output.extend_from_slice(br#","root_cause":"#);
    serde_json::to_writer(&mut *output, cause).expect("a root cause serializes into memory");
    output.extend_from_slice(b"}\n");
}

/// Appends `items` between `opening` and `closing`, separated by commas. Appends nothing if there are none.
#[inline(always)]
fn write_collection<T>(
    opening: &[u8],
    mut items: impl Iterator<Item = T>,
    closing: u8,
    output: &mut Vec<u8>,
    write_item: impl Fn(T, &mut Vec<u8>),
) {
    let Some(first_item) = items.next() else { return };
    output.extend_from_slice(opening);
    write_item(first_item, output);
    for item in items {
        output.push(b',');
        write_item(item, output);
    }
    output.push(closing);
}

#[cfg(test)]
mod tests {
    #[test]
    fn clean_results_are_numbered_across_multiples_of_ten() {
        for rows in [1..1, 1..2, 1..1003, 7..13, 99_995..100_011] {
            let mut output = b"x".to_vec();
            super::write_clean_results(rows.clone(), b'\n', &mut output);
            let expected: String =
                rows.map(|row| format!("{{\"row\":{row},\"status\":\"accepted\"}}\n")).collect();
            assert_eq!(String::from_utf8(output).unwrap(), format!("x{expected}"));
        }
    }
}
