//! The [`InputFormat`] implementation for Parquet. It is the whole module in a build without the `parquet` feature.

use rowgate_core::error::Error;

use crate::input::buffer::InputBuffer;
use crate::input::interface::{BoxedInput, ColumnSource, FormatProperties, InputFormat};
use crate::input::state::InputState;

pub struct ParquetFormat;

impl InputFormat for ParquetFormat {
    fn properties(&self) -> FormatProperties {
        FormatProperties {
            description: "a Parquet file",
            column_source: ColumnSource::Metadata,
            has_typed_cells: true,
            is_binary: true,
        }
    }

    fn matches_signature(&self, prefix: &[u8]) -> bool {
        // The fifth byte distinguishes the file from a CSV header that starts with `PAR1`.
        prefix.starts_with(b"PAR1\x15")
    }

    #[cfg(feature = "parquet")]
    fn open<'a>(&self, buffer: InputBuffer<'a>, state: &mut InputState) -> Result<BoxedInput<'a>, Error> {
        let input = crate::input::spooled_input::SpooledInput::buffer_in_memory(&state.context, buffer)?;
        super::reader::open_file(&state.context, input)
    }

    #[cfg(not(feature = "parquet"))]
    fn open<'a>(&self, _buffer: InputBuffer<'a>, _state: &mut InputState) -> Result<BoxedInput<'a>, Error> {
        let (description, hint) = (self.properties().description, "this build has no `parquet` feature");
        Err(crate::input::error::InputError::UnsupportedFile { description, hint }.into())
    }
}
