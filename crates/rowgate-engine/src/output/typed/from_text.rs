//! Builds the array of one column from canonical texts. The text of a nested value is JSON.

use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, StringBuilder};
use arrow_array::{ArrayRef, ListArray, MapArray, StructArray};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use arrow_schema::DataType as ArrowType;
use foldhash::HashMap;
use jiter::{Jiter, Peek};
use rowgate_core::error::Error;

use super::fragment::measure_value_bytes;
use super::scalar::build_scalar_array;
use super::types::{OutputType, ScalarType, TextSyntax};
use crate::context::{ExecutionContext, Reservation};
use crate::output::error::OutputError;
use crate::output::syntax::write_json_key;

/// The peak memory of a nested scalar apart from its text: an offset, a parsed value and an array slot.
const SCALAR_BYTES: usize = 56;

pub struct TextColumnBuilder<'a> {
    root: Node<'a>,
    /// A null struct has a slot in each of its fields, so the arrays can be much larger than the text.
    memory: Reservation,
}

enum Node<'a> {
    Scalar(&'a ScalarType, StringBuilder),
    /// The children are a struct's fields, a list's items, or a map's keys and values.
    Container {
        output_type: &'a OutputType,
        children: Vec<Node<'a>>,
        validity: NullBufferBuilder,
        /// The end of each list or map in `children`, after a leading 0.
        offsets: Vec<i32>,
        /// The index of each field of a struct.
        field_indexes: HashMap<&'a str, usize>,
        /// The memory that one row or item adds to `children`.
        slot_bytes: usize,
    },
}

impl<'a> TextColumnBuilder<'a> {
    pub fn new(context: &ExecutionContext, output_type: &'a OutputType) -> Self {
        Self { root: Node::new(output_type), memory: context.create_memory_reservation("the output rows") }
    }

    /// Appends nulls until the column has `row_count` rows.
    #[inline]
    fn pad_with_nulls(&mut self, row_count: usize) -> Result<(), Error> {
        let null_count = row_count - self.root.len();
        if null_count > 0 {
            self.memory.try_grow(null_count * self.root.get_slot_bytes())?;
            self.root.push_nulls(null_count);
        }
        Ok(())
    }

    /// Sets the value of `row`, unless it has one. Rows must ascend, and those that are skipped are null.
    #[inline]
    pub fn set_text(&mut self, row: usize, text: &str) -> Result<(), Error> {
        if row < self.root.len() {
            return Ok(());
        }
        self.pad_with_nulls(row)?;
        if let Node::Scalar(_, texts) = &mut self.root {
            texts.append_value(text);
            return Ok(());
        }
        self.memory.try_grow(self.root.get_slot_bytes())?;
        let mut parser = Jiter::new(text.as_bytes()).with_allow_inf_nan();
        let token = parser.peek().map_err(create_mismatch_error)?;
        self.root.push_json(&mut parser, token, &mut self.memory)
    }

    /// Returns the array of `row_count` rows, and the reservation of the memory that exceeds its text.
    pub fn finish(mut self, row_count: usize) -> Result<(ArrayRef, Reservation), Error> {
        self.pad_with_nulls(row_count)?;
        let array = self.root.finish().ok_or(OutputError::TypeMismatch)?;
        self.memory.try_resize(self.memory.size().min(measure_value_bytes(&array)))?;
        Ok((array, self.memory))
    }
}

/// The library's message is discarded, because it may contain a value.
fn create_mismatch_error(_cause: impl Sized) -> Error {
    OutputError::TypeMismatch.into()
}

/// Consumes the next value, and returns its JSON text.
fn read_raw_json<'j>(parser: &mut Jiter<'j>) -> Result<&'j str, Error> {
    let token = parser.peek().map_err(create_mismatch_error)?;
    let start = parser.current_index();
    parser.known_skip(token).map_err(create_mismatch_error)?;
    str::from_utf8(parser.slice_to_current(start)).map_err(create_mismatch_error)
}

impl<'a> Node<'a> {
    fn new(output_type: &'a OutputType) -> Self {
        let mut field_indexes = HashMap::default();
        match output_type {
            OutputType::Scalar(scalar) => return Self::Scalar(scalar, StringBuilder::with_capacity(0, 0)),
            OutputType::Struct { fields, .. } => {
                field_indexes.extend(fields.iter().zip(0..).map(|((name, _), index)| (name.as_str(), index)));
            }
            OutputType::List(_) | OutputType::Map(_) => {}
        }
        let children: Vec<_> = output_type.iter_children().map(Self::new).collect();
        let slot_bytes = children.iter().map(|child| SCALAR_BYTES.max(child.get_slot_bytes())).sum();
        let validity = NullBufferBuilder::new(0);
        Self::Container { output_type, children, validity, offsets: vec![0], field_indexes, slot_bytes }
    }

    #[inline]
    fn len(&self) -> usize {
        match self {
            Self::Scalar(_, texts) => texts.len(),
            Self::Container { validity, .. } => validity.len(),
        }
    }

    /// Returns the memory that one value adds to the fields of a struct, or 0 for any other type.
    fn get_slot_bytes(&self) -> usize {
        match self {
            Self::Container { output_type: OutputType::Struct { .. }, slot_bytes, .. } => *slot_bytes,
            _ => 0,
        }
    }

    fn push_nulls(&mut self, count: usize) {
        match self {
            Self::Scalar(_, texts) => texts.append_nulls(count),
            Self::Container { output_type, children, validity, offsets, .. } => {
                validity.append_n_nulls(count);
                if let OutputType::Struct { .. } = output_type {
                    children.iter_mut().for_each(|child| child.push_nulls(count));
                } else {
                    offsets.resize(offsets.len() + count, children[0].len() as i32);
                }
            }
        }
    }

    /// Appends the JSON value that starts with `token`.
    fn push_json(
        &mut self,
        parser: &mut Jiter<'_>,
        token: Peek,
        memory: &mut Reservation,
    ) -> Result<(), Error> {
        if token == Peek::Null {
            self.push_nulls(1);
            return parser.known_null().map_err(create_mismatch_error);
        }
        match self {
            Self::Scalar(scalar, texts) if token == Peek::String && scalar.syntax != TextSyntax::Json => {
                texts.append_value(parser.known_str().map_err(create_mismatch_error)?);
            }
            Self::Scalar(_, texts) => texts.append_value(read_raw_json(parser)?),
            Self::Container {
                output_type: OutputType::Struct { fields, has_overflow_field },
                children,
                validity,
                field_indexes,
                ..
            } => {
                let (row, mut next_index, mut overflow) = (validity.len(), 0, Vec::new());
                let fields = &fields[..fields.len() - usize::from(*has_overflow_field)];
                let mut next_key = parser.next_object().map_err(create_mismatch_error)?;
                while let Some(key) = next_key {
                    let is_next = fields.get(next_index).is_some_and(|(name, _)| name == key);
                    let index = if is_next { Some(next_index) } else { field_indexes.get(key).copied() };
                    if let Some(index) =
                        index.filter(|&index| index < fields.len() && children[index].len() == row)
                    {
                        let token = parser.peek().map_err(create_mismatch_error)?;
                        children[index].push_json(parser, token, memory)?;
                        next_index = index + 1;
                    } else {
                        overflow.extend(overflow.is_empty().then_some(b'{'));
                        write_json_key(key, &mut overflow);
                        overflow.extend_from_slice(read_raw_json(parser)?.as_bytes());
                    }
                    next_key = parser.next_key().map_err(create_mismatch_error)?;
                }
                if !overflow.is_empty() {
                    let Some(Self::Scalar(_, texts)) = children.get_mut(fields.len()) else {
                        return Err(OutputError::TypeMismatch.into());
                    };
                    overflow.push(b'}');
                    texts.append_value(String::from_utf8_lossy(&overflow));
                }
                children.iter_mut().filter(|child| child.len() == row).for_each(|child| child.push_nulls(1));
                validity.append_non_null();
            }
            Self::Container { children, validity, offsets, slot_bytes, .. } => {
                if let [Self::Scalar(_, keys), values] = &mut children[..] {
                    let mut next_key = parser.next_object().map_err(create_mismatch_error)?;
                    while let Some(key) = next_key {
                        memory.try_grow(*slot_bytes)?;
                        keys.append_value(key);
                        let token = parser.peek().map_err(create_mismatch_error)?;
                        values.push_json(parser, token, memory)?;
                        next_key = parser.next_key().map_err(create_mismatch_error)?;
                    }
                } else {
                    let mut next_token = parser.next_array().map_err(create_mismatch_error)?;
                    while let Some(token) = next_token {
                        memory.try_grow(*slot_bytes)?;
                        children[0].push_json(parser, token, memory)?;
                        next_token = parser.array_step().map_err(create_mismatch_error)?;
                    }
                }
                offsets.push(children[0].len() as i32);
                validity.append_non_null();
            }
        }
        Ok(())
    }

    fn finish(self) -> Option<ArrayRef> {
        let (output_type, children, mut validity, offsets) = match self {
            Self::Scalar(scalar, mut texts) => return build_scalar_array(scalar, texts.finish()),
            Self::Container { output_type, children, validity, offsets, .. } => {
                (output_type, children, validity, offsets)
            }
        };
        let children: Vec<_> = children.into_iter().map(Self::finish).collect::<Option<_>>()?;
        let arrow_type =
            output_type.create_container_type(children.iter().map(|child| child.data_type().clone()));
        let (nulls, offsets) = (validity.finish(), OffsetBuffer::new(offsets.into()));
        Some(match arrow_type {
            ArrowType::Struct(fields) => Arc::new(StructArray::try_new(fields, children, nulls).ok()?),
            ArrowType::List(field) => {
                Arc::new(ListArray::try_new(field, offsets, children.into_iter().next()?, nulls).ok()?)
            }
            ArrowType::Map(field, _) => {
                let ArrowType::Struct(fields) = field.data_type() else { return None };
                let entries = StructArray::try_new(fields.clone(), children, None).ok()?;
                Arc::new(MapArray::try_new(field, offsets, entries, nulls, false).ok()?)
            }
            _ => return None,
        })
    }
}
