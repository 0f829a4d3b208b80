//! The type information that writers store in the footer's key-value metadata.

use arrow_ipc::Field;
use base64::Engine;
use foldhash::HashMap;
use jiff::tz::TimeZone;
use parquet::basic::{LogicalType, Type as PhysicalType};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::Type;

use super::error::Corruption;
use crate::input::arrays::parse_zone;

/// What the metadata adds to the Parquet type of one leaf column.
#[derive(Clone, Default)]
pub struct Annotation {
    /// The timestamp's zone in the Arrow schema.
    pub zone: Option<TimeZone>,
    /// Whether the Arrow schema declares a timestamp without a zone.
    pub is_naive: bool,
    /// For a duration, the scale of its unit: the value counts `10^-scale` seconds.
    pub duration_scale: Option<usize>,
    /// Whether the leaf is the `metadata` field of a VARIANT group.
    pub is_variant_metadata: bool,
}

pub struct Annotations {
    /// By leaf column.
    pub leaves: Vec<Annotation>,
    is_spark: bool,
    writes_local_int96: bool,
    /// Whether dates and INT64 instants, and whether INT96 instants, use Spark's hybrid Julian calendar.
    pub is_legacy_datetime: bool,
    pub is_legacy_int96: bool,
    /// The session time zone of the Spark job.
    pub writer_zone: TimeZone,
}

impl Annotations {
    pub fn read(file: &FileMetaData) -> Result<Self, Corruption> {
        let get_value = |key: &str| {
            let entry = file.key_value_metadata()?.iter().find(|entry| entry.key == key)?;
            Some(entry.value.as_deref().unwrap_or_default())
        };
        let spark_version = get_value("org.apache.spark.version");
        let spark_schema = get_value("org.apache.spark.sql.parquet.row.metadata");
        // Spark 4.0 declares VARIANT only in its own schema.
        let has_spark_variant = spark_schema.is_some_and(|schema| schema.contains(r#":"variant""#));
        let arrow_bytes =
            get_value("ARROW:schema").map(|text| base64::engine::general_purpose::STANDARD.decode(text));
        let arrow_bytes = arrow_bytes.transpose().map_err(|_| Corruption::ArrowSchema)?;
        let arrow_fields = arrow_bytes.as_deref().map_or(Some(HashMap::default()), parse_arrow_fields);
        let mut arrow_fields = arrow_fields.ok_or(Corruption::ArrowSchema)?;
        let mut leaves = Vec::new();
        for column in file.schema().get_fields() {
            let start = leaves.len();
            push_leaves(column, false, has_spark_variant, &mut leaves);
            if let Some(field) = arrow_fields.remove(column.name()) {
                annotate_leaves(field, &mut leaves[start..].iter_mut());
            }
        }
        let is_legacy = |key, first_proleptic_version: [u32; 2]| {
            get_value(key).is_some()
                || spark_version.is_some_and(|version| {
                    version.split('.').map_while(|part| part.parse::<u32>().ok()).lt(first_proleptic_version)
                })
        };
        let writer = file.created_by().unwrap_or_default();
        Ok(Self {
            leaves,
            is_spark: spark_version.or(spark_schema).is_some(),
            writes_local_int96: ["impala", "fastparquet"].iter().any(|name| writer.starts_with(name)),
            is_legacy_datetime: is_legacy("org.apache.spark.legacyDateTime", [3, 0]),
            is_legacy_int96: is_legacy("org.apache.spark.legacyINT96", [3, 1]),
            writer_zone: get_value("org.apache.spark.timeZone").and_then(parse_zone).unwrap_or(TimeZone::UTC),
        })
    }

    /// INT96 has no UTC flag. Spark and Hive store instants in it, and some other writers local times.
    pub fn is_int96_utc(&self, leaf: &Annotation) -> bool {
        self.is_spark || !(leaf.is_naive || self.writes_local_int96)
    }
}

/// The top-level fields of an Arrow IPC schema message, by name.
fn parse_arrow_fields(bytes: &[u8]) -> Option<HashMap<&str, Field<'_>>> {
    // A continuation marker and a length may precede the message.
    let message = if bytes.starts_with(&[0xff; 4]) { bytes.get(8..)? } else { bytes };
    let fields = arrow_ipc::root_as_message(message).ok()?.header_as_schema()?.fields()?;
    Some(fields.iter().map(|field| (field.name().unwrap_or_default(), field)).collect())
}

fn push_leaves(node: &Type, is_in_variant: bool, has_spark_variant: bool, leaves: &mut Vec<Annotation>) {
    let Type::GroupType { basic_info, fields } = node else {
        let is_variant_metadata = is_in_variant && is_binary_field(node, "metadata");
        return leaves.push(Annotation { is_variant_metadata, ..Annotation::default() });
    };
    let is_variant = matches!(basic_info.logical_type_ref(), Some(LogicalType::Variant(_)))
        || (has_spark_variant
            && fields.iter().any(|field| is_binary_field(field, "value"))
            && fields.iter().all(|field| ["metadata", "value", "typed_value"].contains(&field.name())));
    fields.iter().for_each(|field| push_leaves(field, is_variant, has_spark_variant, leaves));
}

fn is_binary_field(node: &Type, name: &str) -> bool {
    node.name() == name
        && node.is_primitive()
        && node.get_physical_type() == PhysicalType::BYTE_ARRAY
        && node.get_basic_info().logical_type_ref().is_none()
}

/// Arrow and Parquet list the leaves of a column in the same order.
fn annotate_leaves(field: Field<'_>, leaves: &mut std::slice::IterMut<'_, Annotation>) {
    if let Some(children) = field.children().filter(|children| !children.is_empty()) {
        return children.iter().for_each(|child| annotate_leaves(child, leaves));
    }
    let Some(leaf) = leaves.next() else { return };
    if let Some(timestamp) = field.type_as_timestamp() {
        let name = timestamp.timezone().filter(|name| !name.is_empty());
        leaf.is_naive = name.is_none();
        leaf.zone = name.filter(|&name| name != "UTC").and_then(parse_zone);
    }
    // The units count from 0: seconds, milliseconds, microseconds and nanoseconds.
    leaf.duration_scale = field.type_as_duration().map(|duration| 3 * duration.unit().0.clamp(0, 3) as usize);
}
