//! The logical types of a column, which decide how its values are validated and rendered.

use arrow_schema::{DataType as ArrowType, Field, IntervalUnit};
use rowgate_core::schema::Column;

use super::leaf::{LeafType, get_scale};
use super::timestamp::{TimestampFormat, parse_zone};

/// The decoders, and the rendering of nested values as JSON, recurse once per level.
pub const MAX_DEPTH: usize = 32;

/// The logical types of a column, in a tree with the structure of its arrays. Dictionary and run-end
/// encoding add no node.
#[derive(Debug)]
pub enum TypeTree {
    Leaf(LeafType),
    /// A struct's members, or the item type of a list or map.
    Nested(Vec<TypeTree>),
    /// The fields of a VARIANT group.
    Variant(Vec<TypeTree>),
    /// The members of a union, each with its type id.
    Union(Vec<(i8, TypeTree)>),
}

impl TypeTree {
    /// Builds the tree of a column of physical values. `next_leaf` yields the type of each leaf column, in
    /// depth-first order, given the schema column that reads it.
    pub fn from_leaves(
        data_type: &ArrowType,
        schema_column: Option<&Column>,
        next_leaf: &mut dyn FnMut(Option<&Column>) -> LeafType,
    ) -> Self {
        if !data_type.is_nested() {
            return Self::Leaf(next_leaf(schema_column));
        }
        let members = build_members(data_type, schema_column, &mut |field, member| {
            Self::from_leaves(field.data_type(), member, next_leaf)
        });
        let is_variant = members.iter().any(|member| matches!(member, Self::Leaf(LeafType::VariantMetadata)));
        if is_variant { Self::Variant(members) } else { Self::Nested(members) }
    }

    /// Builds the tree of an Arrow `field`. `schema_column` is the schema column that reads it, if any.
    pub fn from_field(field: &Field, schema_column: Option<&Column>) -> Self {
        Self::from_arrow_type(
            field.data_type(),
            field.extension_type_name().unwrap_or_default(),
            schema_column,
        )
    }

    fn from_arrow_type(data_type: &ArrowType, extension_name: &str, schema_column: Option<&Column>) -> Self {
        Self::Leaf(match data_type {
            ArrowType::Struct(_) if matches!(extension_name, "arrow.parquet.variant" | "parquet.variant") => {
                return Self::Variant(build_members(data_type, None, &mut Self::from_field));
            }
            ArrowType::Struct(_)
            | ArrowType::Map(..)
            | ArrowType::List(_)
            | ArrowType::LargeList(_)
            | ArrowType::ListView(_)
            | ArrowType::LargeListView(_)
            | ArrowType::FixedSizeList(..) => {
                return Self::Nested(build_members(data_type, schema_column, &mut Self::from_field));
            }
            ArrowType::Union(fields, _) => {
                let members = fields.iter().map(|(id, field)| (id, Self::from_field(field, schema_column)));
                return Self::Union(members.collect());
            }
            ArrowType::Dictionary(_, values) => {
                return Self::from_arrow_type(values, extension_name, schema_column);
            }
            ArrowType::RunEndEncoded(_, values) => return Self::from_field(values, schema_column),
            ArrowType::Int8 if extension_name == "arrow.bool8" => LeafType::Bool8,
            ArrowType::Null
            | ArrowType::Boolean
            | ArrowType::Int8
            | ArrowType::Int16
            | ArrowType::Int32
            | ArrowType::Int64
            | ArrowType::Float32
            | ArrowType::Float64 => LeafType::Physical,
            ArrowType::UInt8 | ArrowType::UInt16 | ArrowType::UInt32 | ArrowType::UInt64 => {
                LeafType::Unsigned
            }
            ArrowType::Float16 => LeafType::Half,
            &(ArrowType::Decimal32(_, scale)
            | ArrowType::Decimal64(_, scale)
            | ArrowType::Decimal128(_, scale)) => LeafType::Decimal { scale: scale.into() },
            &ArrowType::Decimal256(_, scale) => LeafType::Decimal256 { scale: scale.into() },
            ArrowType::Date32 => LeafType::Date,
            ArrowType::Date64 => LeafType::DateMillis,
            &(ArrowType::Time32(unit) | ArrowType::Time64(unit)) => LeafType::Time(unit),
            ArrowType::Timestamp(unit, zone_name) => {
                let format = match zone_name.as_deref() {
                    None | Some("") => TimestampFormat::default(),
                    Some("UTC") => TimestampFormat::for_instants(None, schema_column),
                    Some(name) => TimestampFormat::for_instants(parse_zone(name), schema_column),
                };
                LeafType::Timestamp { unit: *unit, format }
            }
            &ArrowType::Duration(unit) => LeafType::Duration { scale: get_scale(unit) as usize },
            ArrowType::Interval(IntervalUnit::YearMonth) => LeafType::MonthInterval,
            ArrowType::Interval(IntervalUnit::DayTime) => LeafType::DayMillisInterval,
            ArrowType::Interval(IntervalUnit::MonthDayNano) => LeafType::MonthDayNanosInterval,
            ArrowType::Utf8 | ArrowType::LargeUtf8 | ArrowType::Utf8View => LeafType::Text,
            ArrowType::Binary
            | ArrowType::LargeBinary
            | ArrowType::BinaryView
            | ArrowType::FixedSizeBinary(_) => match (extension_name, schema_column) {
                ("arrow.uuid", _) => LeafType::Uuid,
                ("geoarrow.wkb", None) => LeafType::Hex,
                _ => LeafType::for_unannotated_bytes(schema_column),
            },
        })
    }

    /// Whether the rendered text may contain bytes of the input, which may be NULs or invalid UTF-8.
    pub fn copies_raw_bytes(&self) -> bool {
        matches!(self, Self::Leaf(LeafType::Text | LeafType::Uuid | LeafType::Rendered))
            || !matches!(self, Self::Leaf(_))
    }
}

/// Returns the trees below a struct, list or map. `build_tree` receives each field in order, with the member
/// of `schema_column` that reads it.
fn build_members(
    data_type: &ArrowType,
    schema_column: Option<&Column>,
    build_tree: &mut dyn FnMut(&Field, Option<&Column>) -> TypeTree,
) -> Vec<TypeTree> {
    let find_member = |name: Option<&str>| {
        let column = schema_column?;
        column.members().get(column.find_reading_member(name)?)
    };
    match data_type {
        ArrowType::Struct(fields) => {
            fields.iter().map(|field| build_tree(field, find_member(Some(field.name())))).collect()
        }
        ArrowType::Map(entries, _) if let ArrowType::Struct(fields) = entries.data_type() => {
            let key_and_value = fields.iter().zip([None, find_member(None)]);
            vec![TypeTree::Nested(key_and_value.map(|(field, member)| build_tree(field, member)).collect())]
        }
        ArrowType::List(item)
        | ArrowType::LargeList(item)
        | ArrowType::ListView(item)
        | ArrowType::LargeListView(item)
        | ArrowType::FixedSizeList(item, _) => vec![build_tree(item, find_member(None))],
        _ => Vec::new(),
    }
}

/// Returns the number of leaves of `data_type`, or `None` if it has more than `max_depth` levels.
pub fn count_leaves(data_type: &ArrowType, max_depth: usize) -> Option<usize> {
    let child_depth = max_depth.checked_sub(1)?;
    let count_child = |field: &Field| count_leaves(field.data_type(), child_depth);
    match data_type {
        ArrowType::Struct(fields) => fields.iter().map(|field| count_child(field)).sum(),
        ArrowType::Union(fields, _) => fields.iter().map(|(_, field)| count_child(field)).sum(),
        ArrowType::List(child)
        | ArrowType::LargeList(child)
        | ArrowType::ListView(child)
        | ArrowType::LargeListView(child)
        | ArrowType::FixedSizeList(child, _)
        | ArrowType::Map(child, _)
        | ArrowType::RunEndEncoded(_, child) => count_child(child),
        ArrowType::Dictionary(_, values) => count_leaves(values, child_depth),
        _ => Some(1),
    }
    .map(|leaf_count: usize| leaf_count.max(1))
}
