//! A request's share of a resource pool.

use std::fmt;

use rowgate_core::error::Error;

use super::error::ResourceError;
use super::execution::ExecutionContext;
use super::pool::{MAX_UNCOUNTED_BYTES, Resource};

/// The pool counts reservations in multiples of this, so that resizing one for each row rarely updates it.
const GRANULARITY_BYTES: usize = 16 << 10;

/// Bytes of a [`ResourcePool`](super::ResourcePool) that one consumer holds. They are released on drop.
///
/// Grow a reservation before allocating. Growth succeeds or fails at once, except in an admitted upload,
/// which waits for memory.
pub struct Reservation {
    context: ExecutionContext,
    resource: Resource,
    consumer: &'static str,
    size: usize,
    /// The bytes that the pool counts for `size`.
    counted_bytes: usize,
}

impl ExecutionContext {
    /// Returns an empty memory reservation. `consumer` names its use in errors, as in "the unique keys".
    pub fn create_memory_reservation(&self, consumer: &'static str) -> Reservation {
        Reservation::new(self, Resource::Memory, consumer)
    }

    /// Returns an empty reservation of temporary disk space. `consumer` names its use in errors.
    pub fn create_spool_reservation(&self, consumer: &'static str) -> Reservation {
        Reservation::new(self, Resource::Spool, consumer)
    }

    /// Returns a memory reservation of `size` bytes.
    ///
    /// # Errors
    /// Fails as [`Reservation::try_resize`] does.
    #[inline]
    pub fn try_reserve_memory(&self, consumer: &'static str, size: usize) -> Result<Reservation, Error> {
        let mut reservation = self.create_memory_reservation(consumer);
        reservation.try_resize(size)?;
        Ok(reservation)
    }
}

impl Reservation {
    fn new(context: &ExecutionContext, resource: Resource, consumer: &'static str) -> Self {
        Self { context: context.clone(), resource, consumer, size: 0, counted_bytes: 0 }
    }

    /// Returns the context of the request that holds the reservation.
    pub fn context(&self) -> &ExecutionContext {
        &self.context
    }

    /// Returns the reserved bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Calls [`ExecutionContext::check_interrupted`] for the request that holds the reservation.
    ///
    /// # Errors
    /// Fails if the request has been interrupted.
    pub fn check_interrupted(&self) -> Result<(), Error> {
        self.context.check_interrupted()
    }

    /// Grows or shrinks the reservation to `size` bytes.
    ///
    /// # Errors
    /// Returns [`ResourceError::BudgetExceeded`] if the request would not fit into an empty pool, and
    /// [`ResourceError::BudgetExhausted`] if other requests hold the bytes. The size is then unchanged.
    #[inline]
    pub fn try_resize(&mut self, size: usize) -> Result<(), Error> {
        let counted_bytes = self.round_size(size);
        if counted_bytes > self.counted_bytes {
            self.acquire_bytes(counted_bytes - self.counted_bytes)?;
        } else {
            self.release_bytes(self.counted_bytes - counted_bytes);
        }
        self.size = size;
        Ok(())
    }

    /// Like [`Self::try_resize`], for optional memory: it never blocks. Returns whether it succeeded.
    pub fn try_resize_nonblocking(&mut self, size: usize) -> bool {
        if self.round_size(size) <= self.counted_bytes {
            return self.try_resize(size).is_ok();
        }
        self.context.clone().run_nonblocking(|| self.try_resize(size).is_ok())
    }

    /// Like [`Self::try_resize_nonblocking`], for memory that only makes a job faster. It leaves three quarters
    /// of the budget to the memory that jobs need.
    #[cfg(feature = "parquet")]
    pub(crate) fn try_resize_optional(&mut self, size: usize) -> bool {
        let pool = self.context.runtime().get_pool(self.resource);
        let added_bytes = self.round_size(size).saturating_sub(self.counted_bytes);
        (added_bytes == 0 || pool.get_used_bytes().saturating_add(added_bytes) <= pool.limit_bytes() / 4)
            && self.try_resize_nonblocking(size)
    }

    /// Grows the reservation by `byte_count`.
    ///
    /// # Errors
    /// Fails as [`Self::try_resize`] does.
    #[inline]
    pub fn try_grow(&mut self, byte_count: usize) -> Result<(), Error> {
        self.try_resize(self.size.saturating_add(byte_count))
    }

    /// Grows the reservation to `size` bytes if it is smaller, for a buffer that keeps its capacity.
    ///
    /// # Errors
    /// Fails as [`Self::try_resize`] does.
    #[inline]
    pub fn try_grow_to(&mut self, size: usize) -> Result<(), Error> {
        if size > self.size { self.try_resize(size) } else { Ok(()) }
    }

    /// Shrinks the reservation by `byte_count`, or to zero if it is smaller.
    #[inline]
    pub fn shrink(&mut self, byte_count: usize) {
        self.size = self.size.saturating_sub(byte_count);
        self.release_bytes(self.counted_bytes - self.round_size(self.size));
    }

    /// Shrinks the reservation to zero.
    #[inline]
    pub fn free(&mut self) {
        self.shrink(self.size);
    }

    #[inline]
    fn round_size(&self, size: usize) -> usize {
        if self.resource == Resource::Memory && size <= MAX_UNCOUNTED_BYTES {
            return 0;
        }
        size.div_ceil(GRANULARITY_BYTES).saturating_mul(GRANULARITY_BYTES)
    }

    #[inline(never)]
    fn acquire_bytes(&mut self, requested_bytes: usize) -> Result<(), Error> {
        let (resource, consumer) = (self.resource, self.consumer);
        let (runtime, request) = (self.context.runtime(), self.context.request());
        let pool = runtime.get_pool(resource);
        let limit_bytes = pool.limit_bytes();
        if request.get_reserved_bytes(resource).saturating_add(requested_bytes) > limit_bytes {
            return Err(ResourceError::BudgetExceeded { resource, consumer, limit_bytes }.into());
        }
        let is_reserved = match resource {
            Resource::Memory => runtime.scheduler.reserve_memory(request, pool, requested_bytes)?,
            Resource::Spool => pool.reclaim_and_reserve(requested_bytes),
        };
        if !is_reserved {
            let used_bytes = pool.get_used_bytes();
            let error = ResourceError::BudgetExhausted {
                resource,
                consumer,
                requested_bytes,
                used_bytes,
                limit_bytes,
            };
            return Err(error.into());
        }
        request.add_reserved_bytes(resource, requested_bytes);
        self.counted_bytes += requested_bytes;
        runtime.update_memory_pressure();
        Ok(())
    }

    #[inline]
    fn release_bytes(&mut self, byte_count: usize) {
        if byte_count > 0 {
            self.counted_bytes -= byte_count;
            self.context.runtime().get_pool(self.resource).release(byte_count);
            self.context.request().subtract_reserved_bytes(self.resource, byte_count);
        }
    }
}

impl fmt::Debug for Reservation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} bytes of {} for {}", self.size, self.resource, self.consumer)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.free();
    }
}
