//! The logical type of a leaf column, from its Parquet annotations and the footer's metadata.

use arrow_schema::TimeUnit;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit as ParquetTimeUnit, Type as PhysicalType};
use parquet::schema::types::ColumnDescriptor;
use rowgate_core::schema::Column;

use super::annotations::{Annotation, Annotations};
use crate::input::arrays::{LeafType, TimestampFormat};

/// `schema_column` is the schema column that reads this leaf. It selects the text encoding of unannotated bytes.
pub fn read_leaf_type(
    column: &ColumnDescriptor,
    schema_column: Option<&Column>,
    annotation: &Annotation,
    file: &Annotations,
) -> LeafType {
    use ConvertedType as Converted;
    let build_format = |is_utc: bool, is_legacy: bool| {
        if !is_utc {
            return TimestampFormat::default();
        }
        let legacy_zone = is_legacy.then(|| file.writer_zone.clone());
        TimestampFormat {
            legacy_zone,
            ..TimestampFormat::for_instants(annotation.zone.clone(), schema_column)
        }
    };
    let build_timestamp =
        |unit, is_utc| LeafType::Timestamp { unit, format: build_format(is_utc, file.is_legacy_datetime) };
    let is_bytes =
        matches!(column.physical_type(), PhysicalType::BYTE_ARRAY | PhysicalType::FIXED_LEN_BYTE_ARRAY);
    // The library derives the converted type from the logical one, where there is such a type.
    match (column.logical_type_ref(), column.converted_type()) {
        _ if column.physical_type() == PhysicalType::INT96 => {
            LeafType::Int96(build_format(file.is_int96_utc(annotation), file.is_legacy_int96))
        }
        _ if annotation.is_variant_metadata => LeafType::VariantMetadata,
        (Some(LogicalType::Time(time)), _) => LeafType::Time(convert_unit(time.unit)),
        (Some(LogicalType::Timestamp(timestamp)), _) => {
            build_timestamp(convert_unit(timestamp.unit), timestamp.is_adjusted_to_u_t_c)
        }
        (Some(LogicalType::Float16), _) => LeafType::Half,
        (Some(LogicalType::Uuid), _) => LeafType::Uuid,
        (Some(LogicalType::Geometry { .. } | LogicalType::Geography { .. }), _)
            if schema_column.is_none() =>
        {
            LeafType::Hex
        }
        (_, Converted::UTF8 | Converted::ENUM | Converted::JSON) => LeafType::Text,
        (_, Converted::UINT_8 | Converted::UINT_16 | Converted::UINT_32 | Converted::UINT_64) => {
            LeafType::Unsigned
        }
        (_, Converted::DECIMAL) => LeafType::Decimal { scale: column.type_scale().max(0) },
        (_, Converted::DATE) if file.is_legacy_datetime => LeafType::LegacyDate,
        (_, Converted::DATE) => LeafType::Date,
        (_, Converted::TIME_MILLIS) => LeafType::Time(TimeUnit::Millisecond),
        (_, Converted::TIME_MICROS) => LeafType::Time(TimeUnit::Microsecond),
        (_, Converted::TIMESTAMP_MILLIS) => build_timestamp(TimeUnit::Millisecond, true),
        (_, Converted::TIMESTAMP_MICROS) => build_timestamp(TimeUnit::Microsecond, true),
        (_, Converted::INTERVAL) => LeafType::Interval,
        _ if !is_bytes => {
            annotation.duration_scale.map_or(LeafType::Physical, |scale| LeafType::Duration { scale })
        }
        _ => LeafType::for_unannotated_bytes(schema_column),
    }
}

fn convert_unit(unit: ParquetTimeUnit) -> TimeUnit {
    match unit {
        ParquetTimeUnit::MILLIS => TimeUnit::Millisecond,
        ParquetTimeUnit::MICROS => TimeUnit::Microsecond,
        ParquetTimeUnit::NANOS => TimeUnit::Nanosecond,
    }
}
