//! The memory of a load's foreign keys, which counts against `max_key_bytes` and the memory budget.

use std::sync::{Arc, Mutex, PoisonError};

use rowgate_core::error::Error;

use crate::context::{ExecutionContext, Reservation};
use crate::validate::keys::KeyError;

/// Clones share one count.
#[derive(Clone)]
pub struct LinkMemory(Arc<Mutex<(usize, Reservation)>>);

impl LinkMemory {
    pub fn new(context: &ExecutionContext) -> Self {
        Self(Arc::new(Mutex::new((0, context.create_memory_reservation("the foreign keys")))))
    }

    /// Counts `byte_count` more bytes. It is also an interruption point.
    pub fn try_grow(&self, byte_count: usize) -> Result<(), Error> {
        let (used_bytes, reservation) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        reservation.check_interrupted()?;
        *used_bytes += byte_count;
        let max_bytes = reservation.context().limits().max_key_bytes;
        if *used_bytes > max_bytes {
            return Err(KeyError::ForeignKeysTooLarge { max_bytes }.into());
        }
        // The margin covers reallocation, during which the old and the new buffer coexist.
        reservation.try_resize(*used_bytes / 2 * 3)
    }

    pub fn shrink_to(&self, byte_count: usize) {
        let (used_bytes, reservation) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *used_bytes = byte_count.min(*used_bytes);
        reservation.shrink(reservation.size().saturating_sub(*used_bytes));
    }
}
