//! The [`InputFormat`] implementation for Avro. It is the whole module in a build without the `parquet` feature.

use rowgate_core::error::Error;

use crate::input::buffer::InputBuffer;
use crate::input::interface::{BoxedInput, ColumnSource, FormatProperties, InputFormat};
use crate::input::state::InputState;

const SIGNATURE: &[u8] = b"Obj\x01";

pub struct AvroFormat;

impl InputFormat for AvroFormat {
    fn properties(&self) -> FormatProperties {
        FormatProperties {
            description: "an Avro file",
            column_source: ColumnSource::Metadata,
            has_typed_cells: true,
            is_binary: true,
        }
    }

    fn matches_signature(&self, prefix: &[u8]) -> bool {
        prefix.starts_with(SIGNATURE)
    }

    #[cfg(feature = "parquet")]
    fn open<'a>(&self, buffer: InputBuffer<'a>, state: &mut InputState) -> Result<BoxedInput<'a>, Error> {
        Ok(Box::new(super::reader::open_file(&state.context, buffer.into_stream())?))
    }

    #[cfg(not(feature = "parquet"))]
    fn open<'a>(&self, _buffer: InputBuffer<'a>, _state: &mut InputState) -> Result<BoxedInput<'a>, Error> {
        let (description, hint) = (self.properties().description, "this build has no `parquet` feature");
        Err(crate::input::error::InputError::UnsupportedFile { description, hint }.into())
    }
}
