//! A limit on the text of nested values. VARIANT keys and escaped map keys make it larger than the stored values.

use rowgate_core::error::Error;

use super::error::ArrayError;
use crate::context::{ExecutionContext, Reservation};

/// A block of many small rows may reach this size, whatever `max_row_bytes` is.
const MIN_BLOCK_BYTES: usize = 16 << 20;
/// The buffer doubles as it grows, and the block gets a copy.
const TEXT_COPIES: usize = 3;

pub struct TextLimit {
    /// The text size that the chunk's own reservation covers.
    expected_bytes: usize,
    /// The text of the block's finished columns.
    finished_bytes: usize,
    max_extra_bytes: usize,
    reservation: Reservation,
}

impl TextLimit {
    pub fn new(context: &ExecutionContext, expected_bytes: usize) -> Self {
        let reservation = context.create_memory_reservation("the JSON text of nested values");
        Self {
            expected_bytes,
            finished_bytes: 0,
            max_extra_bytes: context.limits().max_row_bytes.max(MIN_BLOCK_BYTES),
            reservation,
        }
    }

    pub fn add_finished_column(&mut self, text_bytes: usize) {
        self.finished_bytes += text_bytes;
    }

    /// `text` is the text of the current column so far.
    #[inline]
    pub fn check_length(&mut self, text: &[u8]) -> Result<(), Error> {
        let Some(extra_bytes) = (self.finished_bytes + text.len()).checked_sub(self.expected_bytes) else {
            return Ok(());
        };
        if extra_bytes > self.max_extra_bytes {
            return Err(ArrayError::NestedTextTooLong { max_bytes: self.max_extra_bytes }.into());
        }
        self.reservation.try_grow_to(TEXT_COPIES * extra_bytes)
    }
}
