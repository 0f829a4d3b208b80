//! The `fixed_width` section, and the `width` and `start` of each column.

use serde_json::Value as Json;

use super::mapping_reader::MappingReader;

pub(super) const KEYS: &[&str] = &["unit", "record_length"];
/// The maximum of `record_length`, and of the position at which a column ends.
const MAX_POSITION: usize = 1_000_000;

/// The unit in which a fixed-width record is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WidthUnit {
    /// Unicode code points.
    Chars,
    /// Bytes in the input's encoding.
    Bytes,
    /// UTF-16 code units, as Java counts them.
    Utf16,
}

/// The zero-based positions of one column in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldRange {
    pub start: usize,
    /// Exclusive. `None` if the column takes the rest of the record.
    pub end: Option<usize>,
}

/// The layout of a fixed-width record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FixedWidthLayout {
    pub unit: WidthUnit,
    pub record_length: Option<usize>,
    /// By schema column.
    pub fields: Vec<FieldRange>,
}

impl FixedWidthLayout {
    /// Reads the layout from the schema document in `reader`. Returns `None` if it has no `fixed_width` section.
    pub(super) fn from_document(reader: &mut MappingReader<'_>) -> Option<Self> {
        let items = reader.get("columns").and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
        let columns = items.iter().enumerate().filter(|(_, item)| item.is_object());
        if reader.get("fixed_width").is_none() {
            let mut keys = columns.flat_map(|(index, item)| ["width", "start"].map(|key| (index, item, key)));
            if let Some((index, _, key)) = keys.find(|(_, item, key)| item.get(key).is_some()) {
                let message = format!(
                    "`{key}` applies only to fixed-width input; add `fixed_width: {{}}` to the schema"
                );
                reader.add_error(&format!("columns[{index}].{key}"), message);
            }
            return None;
        }
        let mut section = reader.open_section("fixed_width")?;
        section.reject_unknown_keys(KEYS);
        let units = [("chars", WidthUnit::Chars), ("bytes", WidthUnit::Bytes), ("utf16", WidthUnit::Utf16)];
        let mut layout = Self {
            unit: section.read_choice("unit", &units).unwrap_or(WidthUnit::Chars),
            record_length: read_position(&mut section, "record_length"),
            fields: Vec::new(),
        };
        for (index, item) in columns {
            let field = layout.read_field(&mut reader.open_child(&format!("columns[{index}]"), item)?);
            layout.fields.push(field);
        }
        Some(layout)
    }

    /// Reads the range of the column that follows `self.fields`.
    fn read_field(&self, column: &mut MappingReader<'_>) -> FieldRange {
        let previous_end = self.fields.last().map_or(Some(0), |field| field.end);
        let start =
            read_position(column, "start").map(|start| start - 1).or(previous_end).unwrap_or_else(|| {
                column.add_error("start", "the previous column takes the rest of the record, so set `start`");
                0
            });
        let width = match column.get("width") {
            Some(width) if width == "*" => None,
            Some(_) => Some(read_position(column, "width").unwrap_or(1)),
            None => {
                column
                    .add_error("width", "missing key `width`, which `fixed_width` requires of every column");
                Some(1)
            }
        };
        let (end, max_end) = (start + width.unwrap_or(1), self.record_length.unwrap_or(MAX_POSITION));
        if end > max_end {
            let limit = if self.record_length.is_some() { "`record_length`" } else { "the maximum" };
            column.add_error("width", format!("the column ends at position {end}, but {limit} is {max_end}"));
        }
        FieldRange { start, end: width.map(|_| end).or(self.record_length) }
    }
}

fn read_position(reader: &mut MappingReader<'_>, key: &str) -> Option<usize> {
    reader.read_with(key, &format!("an integer from 1 to {MAX_POSITION}"), |value| {
        usize::try_from(value.as_u64()?).ok().filter(|position| (1..=MAX_POSITION).contains(position))
    })
}
