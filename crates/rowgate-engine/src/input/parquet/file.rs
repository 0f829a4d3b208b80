//! A Parquet file's footer.

use std::sync::Arc;

use arrow_schema::Fields;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::{ArrowBinaryType, parquet_to_arrow_schema};
use parquet::basic::Type as PhysicalType;
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};
use rowgate_core::error::Error;

use super::annotations::Annotations;
use super::error::{Corruption, ParquetError};
use super::thrift;
use crate::context::{ExecutionContext, Reservation};
use crate::input::arrays::{ArrayError, MAX_DEPTH, catch_decoder_panic};
use crate::input::spooled_input::SpooledInput;

/// The footer's length, and `PAR1`.
const TRAILER_BYTES: u64 = 8;
/// The approximate ratio of a parsed footer's size to its encoded size.
const FOOTER_GROWTH: usize = 8;
/// The parsed size of a column chunk or row group, and of a schema element, however short its encoding is.
const COLUMN_CHUNK_BYTES: usize = 512;
const ELEMENT_BYTES: usize = 1024;
pub const SUBJECT: &str = "the Parquet file";

pub struct ParquetFile {
    pub input: Arc<SpooledInput>,
    pub metadata: ParquetMetaData,
    /// The columns with their physical types, as they are decoded.
    pub physical_fields: Fields,
    pub physical_schema: Arc<SchemaDescriptor>,
    pub annotations: Annotations,
    _reservation: Reservation,
}

impl ParquetFile {
    pub fn open(context: &ExecutionContext, input: SpooledInput) -> Result<Self, Error> {
        let (footer, mut reservation) = read_footer(context, &input)?;
        reservation.try_grow_to(check_footer(&footer)?)?;
        let create_error = || Corruption::Footer.into_error(context);
        let metadata = catch_decoder_panic(|| ParquetMetaDataReader::decode_metadata(&footer))
            .ok_or_else(create_error)?;
        let (schema, max_columns) = (metadata.file_metadata().schema_descr(), context.limits().max_columns);
        if schema.num_columns() > max_columns {
            return Err(ArrayError::TooManyColumns { subject: SUBJECT, max_columns }.into());
        }
        let (physical_fields, physical_schema) =
            catch_decoder_panic(|| build_physical_schema(schema)).ok_or_else(create_error)?;
        let annotations = Annotations::read(metadata.file_metadata()).map_err(ParquetError::Corrupt)?;
        Ok(Self {
            input: Arc::new(input),
            metadata,
            physical_fields,
            physical_schema,
            annotations,
            _reservation: reservation,
        })
    }

    /// Returns the columns with the Arrow types of their logical types. If the library can't convert those,
    /// it returns the physical types.
    pub fn build_logical_fields(&self) -> Fields {
        let file = self.metadata.file_metadata();
        let convert =
            |metadata| catch_decoder_panic(|| parquet_to_arrow_schema(file.schema_descr(), metadata));
        (convert(file.key_value_metadata()).or_else(|| convert(None)))
            .map(|schema| schema.fields)
            .filter(|fields| fields.len() == self.physical_fields.len())
            .unwrap_or_else(|| self.physical_fields.clone())
    }
}

fn read_footer(context: &ExecutionContext, input: &SpooledInput) -> Result<(Bytes, Reservation), Error> {
    let create_error = || Corruption::MissingFooter.into_error(context);
    let end = input.length.checked_sub(TRAILER_BYTES).ok_or_else(create_error)?;
    let trailer = input.read_range(end, TRAILER_BYTES as usize).map_err(|_| create_error())?;
    let Some((&length, b"PAR1")) = trailer.split_first_chunk() else { return Err(create_error()) };
    let length = u32::from_le_bytes(length);
    let start = end.checked_sub(length.into()).ok_or_else(create_error)?;
    let reservation =
        context.try_reserve_memory("the Parquet footer", (length as usize).saturating_mul(FOOTER_GROWTH))?;
    Ok((input.read_range(start, length as usize).map_err(|_| create_error())?, reservation))
}

/// Checks the schema's depth, and returns the memory that the parsed footer needs.
///
/// The footer lists the schema's tree depth first, each element with its number of children.
fn check_footer(mut footer: &[u8]) -> Result<usize, Error> {
    // Each leaf gets a copy of its ancestors' names, in both the file's schema and the physical one.
    let (mut parsed_bytes, mut name_bytes, mut path_bytes) = (2 * footer.len(), 0, Vec::<usize>::new());
    // `unread_children` holds, for each open group, the number of its children that have not been read.
    let (mut unread_children, mut child_count, mut depth, mut element_count, mut max_children) =
        (Vec::<i64>::new(), 0, 0, 0, 0);
    // The ids are those of `FileMetaData`: 2 is `schema`, with `name` 4 and `num_children` 5, and 4 is `row_groups`.
    let result = thrift::visit_struct(&mut footer, |path, value| match (path, value) {
        ([2, 5], Some(count)) => child_count = count,
        ([2, 4], Some(length)) => name_bytes = usize::try_from(length).unwrap_or(0),
        ([4] | [4, 1], None) => parsed_bytes = parsed_bytes.saturating_add(COLUMN_CHUNK_BYTES),
        ([2], None) if depth <= MAX_DEPTH => {
            (element_count, max_children) = (element_count + 1, max_children.max(child_count));
            path_bytes.truncate(unread_children.len());
            path_bytes.push(name_bytes.saturating_add(size_of::<String>()).saturating_mul(2));
            parsed_bytes = path_bytes
                .iter()
                .fold(parsed_bytes.saturating_add(ELEMENT_BYTES), |sum, &bytes| sum.saturating_add(bytes));
            if let Some(siblings) = unread_children.last_mut() {
                *siblings -= 1;
            }
            unread_children.push(std::mem::take(&mut child_count).max(0));
            depth = depth.max(unread_children.len());
            while unread_children.pop_if(|count| *count == 0).is_some() {}
        }
        _ => {}
    });
    if depth > MAX_DEPTH {
        return Err(ArrayError::SchemaTooDeep { subject: SUBJECT, max_depth: MAX_DEPTH }.into());
    }
    result
        .ok()
        .filter(|()| max_children < element_count)
        .map(|()| parsed_bytes)
        .ok_or_else(|| ParquetError::Corrupt(Corruption::Footer).into())
}

/// Byte strings are decoded as views, so that a dictionary's entry is not copied for each row.
fn build_physical_schema(schema: &SchemaDescriptor) -> ParquetResult<(Fields, Arc<SchemaDescriptor>)> {
    let schema = Arc::new(SchemaDescriptor::new(strip_logical_types(schema.root_schema())?));
    let empty =
        ParquetMetaData::new(FileMetaData::new(1, 0, None, None, Arc::clone(&schema), None), Vec::new());
    let options = ArrowReaderOptions::new().with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
    let fields = ArrowReaderMetadata::try_new(Arc::new(empty), options)?.schema().fields().clone();
    Ok((fields, schema))
}

/// Returns `node` with no logical types on its leaves. INT96 becomes a 12-byte string, which has the same encoding.
fn strip_logical_types(node: &Type) -> ParquetResult<TypePtr> {
    let info = node.get_basic_info();
    let result = match node {
        Type::PrimitiveType { physical_type, type_length, .. } => {
            let (physical, length) = match physical_type {
                PhysicalType::INT96 => (PhysicalType::FIXED_LEN_BYTE_ARRAY, 12),
                &physical => (physical, *type_length),
            };
            let leaf = Type::primitive_type_builder(info.name(), physical);
            leaf.with_length(length).with_repetition(info.repetition()).build()
        }
        Type::GroupType { fields, .. } => {
            let group = Type::group_type_builder(info.name())
                .with_converted_type(info.converted_type())
                .with_logical_type(info.logical_type_ref().cloned())
                .with_fields(
                    fields.iter().map(|field| strip_logical_types(field)).collect::<ParquetResult<_>>()?,
                );
            if info.has_repetition() { group.with_repetition(info.repetition()) } else { group }.build()
        }
    };
    result.map(Arc::new)
}
