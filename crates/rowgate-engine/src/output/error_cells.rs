//! Builds the error cells of a rejected row, in Rowgate's or Talend's style.

use rowgate_core::finding::{Finding, FindingCode, FindingTarget};
use rowgate_core::types::{DataType, Value};

use super::block_rows::BlockRows;
use super::options::ErrorStyle;
use crate::validate::{format_key_tag, get_target_name};

const TALEND_TYPE: u32 = 2;
const TALEND_NULL: u32 = 4;
const TALEND_LENGTH: u32 = 8;
const TALEND_SEVERAL_COLUMNS: u32 = 16;

pub fn build_error_cells(
    style: ErrorStyle,
    rows: BlockRows<'_>,
    findings: &[Finding],
    line: u64,
) -> Vec<String> {
    let errors: Vec<&Finding> = findings.iter().filter(|finding| !finding.is_warning).collect();
    let format_message = |error: &Finding, separator: &str, text: &str| match (
        &error.target,
        get_target_name(rows.schema, &error.target),
    ) {
        (&FindingTarget::Key(index), Some(name)) => {
            let tag = format_key_tag(
                rows.schema,
                &rows.schema.keys[index],
                &rows.parser.column_positions,
                rows.block,
                error.row,
            );
            format!("{name}{separator}{text} {tag}")
        }
        (_, Some(name)) if let Some(path) = error.path.as_ref().filter(|_| style == ErrorStyle::Rowgate) => {
            format!("{name}{separator}{}{separator}{text}", path.pointer)
        }
        (_, Some(name)) => format!("{name}{separator}{text}"),
        (_, None) => text.to_owned(),
    };
    let tags = rows.block.annotations.error_tags.get(&findings[0].row).map_or("", String::as_str);
    if style == ErrorStyle::Rowgate {
        let codes: Vec<String> = errors.iter().map(|error| error.violation.code.to_string()).collect();
        let messages: Vec<String> =
            errors.iter().map(|error| format_message(error, ": ", &error.violation.message)).collect();
        return vec![codes.join(";"), messages.join("; ") + tags, line.to_string()];
    }
    let (mut code, mut messages) = (0, Vec::new());
    for target_errors in errors.chunk_by(|a, b| a.target == b.target) {
        let (codes, texts): (Vec<u32>, Vec<String>) =
            target_errors.iter().map(|error| to_talend_error(rows, error)).unzip();
        code = if messages.is_empty() {
            codes.iter().fold(0, |combined, code| combined | code)
        } else {
            TALEND_SEVERAL_COLUMNS
        };
        messages.push(format_message(target_errors[0], ":", &texts.join("|")));
    }
    vec![code.to_string(), messages.join(";") + tags]
}

/// Returns Talend's code and message for `error`. A check that Talend does not have is reported as a type
/// error, with Rowgate's code as the message.
fn to_talend_error(rows: BlockRows<'_>, error: &Finding) -> (u32, String) {
    let code = error.violation.code;
    let FindingTarget::Column(index) = error.target else { return (TALEND_TYPE, code.to_string()) };
    let column = &rows.schema.columns[index];
    let fails_type = rows.parser.column_positions[index].is_some_and(|position| {
        column.parse_value(rows.block.get_cell(error.row, position)) == Value::Invalid
    });
    let type_specific_error = match column.data_type {
        DataType::Decimal if code == FindingCode::PrecisionLoss => {
            Some((TALEND_LENGTH, "precision Non-matches"))
        }
        DataType::Decimal => (code == FindingCode::OutOfRange && fails_type)
            .then_some((TALEND_LENGTH, "invalid Length setting is unsuitable for Precision")),
        DataType::Date | DataType::Time | DataType::Timestamp => {
            fails_type.then_some((TALEND_TYPE, "wrong DATE pattern or wrong DATE data"))
        }
        DataType::String
        | DataType::Int8
        | DataType::Int16
        | DataType::Int32
        | DataType::Int64
        | DataType::Float32
        | DataType::Float64
        | DataType::Boolean
        | DataType::Year
        | DataType::YearMonth
        | DataType::Binary
        | DataType::Geography
        | DataType::Geopoint
        | DataType::Uuid
        | DataType::List(_)
        | DataType::Struct(_)
        | DataType::Map(_)
        | DataType::Json
        | DataType::Any => None,
    };
    let (number, text) = match (code, type_specific_error) {
        (FindingCode::Required, _) => (TALEND_NULL, "empty or null"),
        (FindingCode::TooLong, _) => (TALEND_LENGTH, "exceed max length"),
        (_, Some(talend_error)) => talend_error,
        _ if fails_type || code == FindingCode::WrongType => (TALEND_TYPE, "wrong type"),
        _ => return (TALEND_TYPE, code.to_string()),
    };
    (number, text.to_owned())
}
