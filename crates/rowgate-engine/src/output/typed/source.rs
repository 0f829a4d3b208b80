//! The columns of a columnar input: the types with which extra columns are kept, and the arrays that can be
//! written as they are.

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef, make_array};
use arrow_schema::{DataType as ArrowType, TimeUnit};
use rowgate_core::schema::Column;
use rowgate_core::types::DataType;

use super::types::{OutputType, TextSyntax, select_decimal_type, select_time_type};
use crate::input::ChunkParser;
use crate::input::arrays::{LeafType, TypeTree};
use crate::output::format::OutputFormat;

/// Returns the types of the schema columns, then those of the extra columns that the file keeps.
pub fn list_accepted_types<'a>(
    format: OutputFormat,
    columns: impl Iterator<Item = &'a Column>,
    parser: &ChunkParser,
    keeps_extra_columns: bool,
) -> Vec<OutputType> {
    let extra_columns = parser
        .header()
        .filter(|_| keeps_extra_columns)
        .into_iter()
        .flat_map(|header| header.iter_extra_columns());
    let extra_types = extra_columns.map(|(position, _)| match parser.source_types() {
        Some((fields, trees)) => {
            convert_source_type(fields[position].data_type(), trees.get(position), format)
        }
        None => OutputType::TEXT,
    });
    columns.map(|column| OutputType::from_column(column, format)).chain(extra_types).collect()
}

/// Returns the output type of an extra column of the logical `source_type`. `tree` is `None` below a value that
/// its reader renders as a whole. Encodings are dropped, and a type with no portable equivalent becomes text.
fn convert_source_type(source_type: &ArrowType, tree: Option<&TypeTree>, format: OutputFormat) -> OutputType {
    let convert_child = |child_type: &ArrowType, parent: Option<&TypeTree>, index: usize| {
        convert_source_type(child_type, get_child_tree(parent, index), format)
    };
    let preferred = match (source_type, tree) {
        (_, Some(TypeTree::Variant(_) | TypeTree::Union(_))) => ArrowType::Utf8,
        (_, Some(TypeTree::Leaf(LeafType::Text | LeafType::Uuid))) => ArrowType::Utf8,
        (_, Some(TypeTree::Leaf(LeafType::Bool8))) => ArrowType::Boolean,
        (_, Some(TypeTree::Leaf(LeafType::Hex))) => {
            return OutputType::from_scalar(ArrowType::Binary, TextSyntax::Hex);
        }
        (ArrowType::Dictionary(_, values), _) => return convert_source_type(values, tree, format),
        (ArrowType::RunEndEncoded(_, values), _) => {
            return convert_source_type(values.data_type(), tree, format);
        }
        (ArrowType::Struct(fields), _) if !fields.is_empty() => {
            let fields = fields.iter().enumerate();
            let fields = fields
                .map(|(index, field)| (field.name().clone(), convert_child(field.data_type(), tree, index)));
            return OutputType::Struct { fields: fields.collect(), has_overflow_field: false };
        }
        (
            ArrowType::List(item)
            | ArrowType::LargeList(item)
            | ArrowType::ListView(item)
            | ArrowType::LargeListView(item)
            | ArrowType::FixedSizeList(item, _),
            _,
        ) => return OutputType::List(convert_child(item.data_type(), tree, 0).into()),
        (ArrowType::Map(entries, _), _)
            if let ArrowType::Struct(fields) = entries.data_type()
                && let [key, value] = &fields[..] =>
        {
            let entry_tree = get_child_tree(tree, 0);
            let key_type = match convert_child(key.data_type(), entry_tree, 0) {
                scalar @ OutputType::Scalar(_) => scalar,
                _ => OutputType::TEXT,
            };
            return OutputType::Map([key_type, convert_child(value.data_type(), entry_tree, 1)].into());
        }
        (ArrowType::Timestamp(unit, zone), _) => {
            let is_int96 = matches!(tree, Some(TypeTree::Leaf(LeafType::Int96(_))));
            let is_instant = matches!(tree, Some(TypeTree::Leaf(LeafType::Int96(format))) if format.is_utc);
            let unit = match unit {
                // Spark cannot read nanoseconds, and Parquet has no seconds.
                TimeUnit::Nanosecond if format == OutputFormat::Parquet || is_int96 => TimeUnit::Microsecond,
                TimeUnit::Second if format == OutputFormat::Parquet => TimeUnit::Millisecond,
                unit => *unit,
            };
            let zone = zone.clone().filter(|zone| !zone.is_empty());
            ArrowType::Timestamp(unit, zone.or_else(|| is_instant.then(|| "UTC".into())))
        }
        (&(ArrowType::Time32(unit) | ArrowType::Time64(unit)), _) => select_time_type(unit, format),
        (
            &(ArrowType::Decimal32(precision, scale)
            | ArrowType::Decimal64(precision, scale)
            | ArrowType::Decimal128(precision, scale)
            | ArrowType::Decimal256(precision, scale)),
            _,
        ) if precision > 0 && (0..=i16::from(precision)).contains(&scale.into()) => {
            select_decimal_type(Some(precision.into()), Some(scale as usize))
        }
        (ArrowType::Date32 | ArrowType::Date64, _) => ArrowType::Date32,
        (ArrowType::Float16, _) => ArrowType::Float32,
        (
            ArrowType::Binary
            | ArrowType::LargeBinary
            | ArrowType::BinaryView
            | ArrowType::FixedSizeBinary(_),
            _,
        ) if !matches!(tree, Some(TypeTree::Leaf(LeafType::Interval))) => ArrowType::Binary,
        (ArrowType::Boolean | ArrowType::Float32 | ArrowType::Float64 | ArrowType::Duration(_), _) => {
            source_type.clone()
        }
        _ if source_type.is_integer() => source_type.clone(),
        _ => ArrowType::Utf8,
    };
    OutputType::from_scalar(preferred, TextSyntax::Standard)
}

fn get_child_tree(tree: Option<&TypeTree>, index: usize) -> Option<&TypeTree> {
    if let Some(TypeTree::Nested(children)) = tree { children.get(index) } else { None }
}

/// Returns the input's `array` with its output type, if it already stores the output values of a scalar of the
/// `preferred` type. `column` is `None` for an extra column.
pub fn reuse_source_array(
    array: &ArrayRef,
    leaf: &LeafType,
    preferred: &ArrowType,
    column: Option<&Column>,
) -> Option<ArrayRef> {
    let replaces_values = |column: &Column| {
        column.default.is_some() || column.null_values.iter().any(|marker| !marker.is_empty())
    };
    if column.is_some_and(replaces_values) {
        return None;
    }
    let has_preferred_type = array.data_type() == preferred;
    let output_type = match (leaf, preferred) {
        (LeafType::Physical | LeafType::Unsigned, _) if has_preferred_type => {
            // Parquet stores an unsigned integer in a signed one.
            let is_exact = matches!(leaf, LeafType::Physical) || preferred.is_unsigned_integer();
            return is_exact.then(|| array.clone());
        }
        (LeafType::Text, ArrowType::Utf8) if has_preferred_type => {
            let has_empty_value = || array.as_string::<i32>().iter().any(|text| text == Some(""));
            let keeps_text = |column: &Column| {
                column.data_type == DataType::String
                    && !column.trim
                    && !(column.is_null_value("") && has_empty_value())
            };
            return column.is_none_or(keeps_text).then(|| array.clone());
        }
        (LeafType::Decimal { .. }, &ArrowType::Decimal128(precision, _)) if has_preferred_type => {
            let fits = array.as_primitive::<Decimal128Type>().validate_decimal_precision(precision).is_ok();
            return fits.then(|| array.clone());
        }
        (LeafType::Date, ArrowType::Date32) => ArrowType::Date32,
        (LeafType::Timestamp { unit, format }, ArrowType::Timestamp(preferred_unit, zone))
            if unit == preferred_unit
                && format.legacy_zone.is_none()
                && (format.is_utc || zone.is_none()) =>
        {
            ArrowType::Timestamp(*unit, format.is_utc.then(|| zone.clone().unwrap_or_else(|| "UTC".into())))
        }
        _ => return None,
    };
    let has_same_layout = array.data_type().primitive_width() == output_type.primitive_width();
    let builder = has_same_layout.then(|| array.to_data().into_builder().data_type(output_type))?;
    builder.build().ok().map(make_array)
}
