//! The [`InputFormat`] implementation for Arrow IPC. It is the whole module in a build without the `parquet` feature.

use rowgate_core::error::Error;

use crate::input::buffer::InputBuffer;
use crate::input::interface::{BoxedInput, ColumnSource, FormatProperties, InputFormat};
use crate::input::magic_bytes::{ARROW_CONTINUATION_MARKER, ARROW_FILE_SIGNATURE};
use crate::input::state::InputState;

pub struct ArrowFormat;

impl InputFormat for ArrowFormat {
    fn properties(&self) -> FormatProperties {
        FormatProperties {
            description: "an Arrow stream or file",
            column_source: ColumnSource::Metadata,
            has_typed_cells: true,
            is_binary: true,
        }
    }

    fn matches_signature(&self, prefix: &[u8]) -> bool {
        prefix.starts_with(ARROW_FILE_SIGNATURE) || prefix.starts_with(&ARROW_CONTINUATION_MARKER)
    }

    #[cfg(feature = "parquet")]
    fn open<'a>(&self, mut buffer: InputBuffer<'a>, state: &mut InputState) -> Result<BoxedInput<'a>, Error> {
        if buffer.peek(ARROW_FILE_SIGNATURE.len())?.0 == ARROW_FILE_SIGNATURE {
            let input = crate::input::spooled_input::SpooledInput::buffer_in_memory(&state.context, buffer)?;
            super::file::open_file(&state.context, input)
        } else {
            super::stream::open_stream(&state.context, buffer)
        }
    }

    #[cfg(not(feature = "parquet"))]
    fn open<'a>(&self, _buffer: InputBuffer<'a>, _state: &mut InputState) -> Result<BoxedInput<'a>, Error> {
        let (description, hint) = (self.properties().description, "this build has no `parquet` feature");
        Err(crate::input::error::InputError::UnsupportedFile { description, hint }.into())
    }
}
