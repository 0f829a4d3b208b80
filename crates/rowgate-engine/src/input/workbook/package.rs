//! Workbook metadata: part paths, the calculation state, and the totals rows of tables.

use rowgate_core::error::Error;

use super::error::Corruption;
use super::xml::{Parts, get_attribute, has_name};
use crate::context::Reservation;

/// The size of a worksheet in Excel.
pub const MAX_ROWS: u32 = 1 << 20;
pub const MAX_COLUMNS: u32 = 1 << 14;

const XLSXWRITER_CALC_ID: &str = "124519";
/// A style holds its format code, its font's name and its font's family.
const CLONED_STYLE_STRINGS: usize = 3;

/// An inclusive cell range, as zero-based `(row, column)` pairs.
pub type CellRange = calamine::Dimensions;

/// Parses `A1` or `A1:C9`.
pub fn parse_range(text: &str) -> Option<CellRange> {
    let parse_cell = |cell: &str| {
        let cell = cell.replace('$', "");
        let (letters, digits) = cell.split_at(cell.find(|letter: char| !letter.is_ascii_alphabetic())?);
        let column = letters.bytes().try_fold(0_u32, |column, letter| {
            column.checked_mul(26)?.checked_add(u32::from(letter.to_ascii_uppercase() - b'A') + 1)
        })?;
        Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
    };
    let (start, end) = text.split_once(':').unwrap_or((text, text));
    Some(CellRange::new(parse_cell(start)?, parse_cell(end)?))
}

/// Splits a part path after its last `/`.
fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |index| index + 1))
}

/// Calls `visit` with the id, the type and the resolved target of each relationship of `source_path`.
fn visit_relationships(
    parts: &mut Parts,
    source_path: &str,
    mut visit: impl FnMut(&str, &str, String),
) -> Result<(), Error> {
    let (directory, name) = split_path(source_path);
    parts.visit_elements(&format!("{directory}_rels/{name}.rels"), |element| {
        let [id, kind, target] = ["Id", "Type", "Target"].map(|name| get_attribute(element, name));
        let Some(target) = target else { return Ok(()) };
        let base = if target.starts_with('/') { "" } else { directory };
        let mut segments = Vec::new();
        for segment in base.split('/').chain(target.split(['/', '\\'])) {
            match segment {
                "" | "." => {}
                ".." => _ = segments.pop(),
                _ => segments.push(segment),
            }
        }
        visit(&id.unwrap_or_default(), split_path(&kind.unwrap_or_default()).1, segments.join("/"));
        Ok(())
    })
}

pub fn find_workbook_path(parts: &mut Parts) -> Result<String, Error> {
    let mut path = None;
    visit_relationships(parts, "", |_, kind, target| {
        if kind == "officeDocument" {
            path = Some(target);
        }
    })?;
    path.ok_or_else(|| Corruption::MissingWorkbookPart.into_error(&parts.context))
}

pub struct Package {
    workbook_path: String,
    /// The relationship id of each sheet, in workbook order.
    sheet_ids: Vec<String>,
    /// Whether the writer declares that it did not calculate the formulas.
    pub is_uncalculated: bool,
    _reservation: Reservation,
}

impl Package {
    /// Also reserves the memory for the strings that calamine clones for each sheet and each cell style.
    pub fn read(parts: &mut Parts, workbook_path: String) -> Result<Self, Error> {
        let (mut sheet_ids, mut is_uncalculated) = (Vec::new(), false);
        parts.visit_elements(&workbook_path, |element| {
            let get_flag = |name| get_attribute(element, name).map(|value| value == "1" || value == "true");
            if has_name(element, "sheet") {
                sheet_ids.push(get_attribute(element, "id").unwrap_or_default());
            } else if has_name(element, "calcPr") {
                // In manual mode, XlsxWriter writes `calcOnSave="0"` instead of `fullCalcOnLoad`.
                is_uncalculated = get_flag("fullCalcOnLoad") == Some(true)
                    || (get_flag("calcOnSave") == Some(false)
                        && get_attribute(element, "calcId").is_some_and(|id| id == XLSXWRITER_CALC_ID));
            }
            Ok(())
        })?;
        let mut max_path_bytes = 0;
        visit_relationships(parts, &workbook_path, |_, _, path| {
            max_path_bytes = max_path_bytes.max(path.len())
        })?;
        let (mut style_count, mut max_style_bytes) = (0_usize, 0);
        parts.visit_elements(&format!("{}styles.xml", split_path(&workbook_path).0), |element| {
            style_count += usize::from(has_name(element, "xf"));
            if ["numFmt", "name", "family", "scheme"].iter().any(|name| has_name(element, name)) {
                max_style_bytes = max_style_bytes.max(element.len());
            }
            Ok(())
        })?;
        let cloned_bytes = sheet_ids
            .len()
            .saturating_mul(max_path_bytes)
            .saturating_add(style_count.saturating_mul(CLONED_STYLE_STRINGS * max_style_bytes));
        let reservation =
            parts.context.try_reserve_memory("the workbook's styles and sheet list", cloned_bytes)?;
        Ok(Self { workbook_path, sheet_ids, is_uncalculated, _reservation: reservation })
    }

    pub fn find_sheet_path(&self, parts: &mut Parts, sheet_index: usize) -> Result<String, Error> {
        let id = self
            .sheet_ids
            .get(sheet_index)
            .ok_or_else(|| Corruption::Worksheet.into_error(&parts.context))?;
        find_relationship_target(parts, &self.workbook_path, id)
    }
}

/// Returns the path of the part that `source_path` refers to as `relationship_id`.
pub fn find_relationship_target(
    parts: &mut Parts,
    source_path: &str,
    relationship_id: &str,
) -> Result<String, Error> {
    let mut path = None;
    visit_relationships(parts, source_path, |id, _, target| {
        if id == relationship_id {
            path = Some(target);
        }
    })?;
    path.ok_or_else(|| Corruption::Worksheet.into_error(&parts.context))
}

/// The totals row of each table on the sheet that declares one, sorted by position.
pub fn find_totals_rows(parts: &mut Parts, sheet_path: &str) -> Result<Vec<CellRange>, Error> {
    let (mut table_parts, mut rows, mut result) = (parts.clone(), Vec::new(), Ok(()));
    visit_relationships(parts, sheet_path, |_, kind, path| {
        if kind == "table" && result.is_ok() {
            result = read_totals_row(&mut table_parts, &path).map(|row| rows.extend(row));
        }
    })?;
    rows.sort_unstable_by_key(|row: &CellRange| row.start);
    result.map(|()| rows)
}

fn read_totals_row(parts: &mut Parts, table_path: &str) -> Result<Option<CellRange>, Error> {
    let (context, mut row) = (parts.context.clone(), None);
    parts.visit_elements(table_path, |element| {
        if has_name(element, "table")
            && get_attribute(element, "totalsRowCount").is_some_and(|count| count != "0")
        {
            let table = get_attribute(element, "ref").and_then(|text| parse_range(&text));
            let table = table.ok_or_else(|| Corruption::TableRange.into_error(&context))?;
            row = Some(CellRange::new((table.end.0, table.start.1), table.end));
        }
        Ok(())
    })?;
    Ok(row)
}
