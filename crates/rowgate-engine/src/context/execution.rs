//! The handle through which a job reaches its runtime, its limits and the state of its request.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use rowgate_core::error::Error;

use super::error::ResourceError;
use super::request::RequestState;
use super::runtime::EngineRuntime;
use crate::limits::Limits;

/// The resources, the limits, the CPU meter and the cancellation flag of one request.
///
/// Creating one allocates but makes no system call. A clone refers to the same request, so another thread
/// can [`cancel`](Self::cancel) it. The default context has default [`Limits`] and a runtime of its own.
#[derive(Clone)]
pub struct ExecutionContext(Arc<ContextInner>);

/// Behind its own `Arc`, so that cloning a context does not contend on the runtime's reference count.
struct ContextInner {
    runtime: Arc<EngineRuntime>,
    request: Arc<RequestState>,
    limits: Limits,
}

/// An admitted upload's entry in the scheduler, which is removed on drop.
pub struct UploadPermit(ExecutionContext);

impl ExecutionContext {
    /// Starts a request on `runtime`.
    pub fn new(runtime: &Arc<EngineRuntime>, limits: Limits) -> Self {
        let request = Arc::new(RequestState::new(runtime.max_cpu_time));
        Self(Arc::new(ContextInner { runtime: Arc::clone(runtime), request, limits }))
    }

    /// Returns a context for the same request with other limits.
    #[must_use]
    pub fn with_limits(&self, limits: Limits) -> Self {
        let ContextInner { runtime, request, .. } = &*self.0;
        Self(Arc::new(ContextInner { runtime: Arc::clone(runtime), request: Arc::clone(request), limits }))
    }

    /// Returns the runtime that the request shares with others.
    #[inline]
    pub fn runtime(&self) -> &Arc<EngineRuntime> {
        &self.0.runtime
    }

    /// Returns the limits on the request's input and output.
    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    pub(super) fn request(&self) -> &RequestState {
        &self.0.request
    }

    /// Makes [`check_interrupted`](Self::check_interrupted) return `error` from now on. Only the first
    /// interruption of a request has an effect.
    pub fn interrupt(&self, error: Error) {
        self.request().interrupt(error);
    }

    /// Stops all work for the request at its next interruption point.
    pub fn cancel(&self) {
        self.interrupt(ResourceError::Cancelled.into());
    }

    /// The interruption point, which long loops call periodically.
    ///
    /// # Errors
    /// Fails once the request is cancelled or interrupted, exceeds its CPU limit, or is too expensive to
    /// run inline.
    pub fn check_interrupted(&self) -> Result<(), Error> {
        self.request().check_interrupted()
    }

    /// Runs `task`, and adds the CPU time of the current thread to the request. Calls may be nested.
    ///
    /// The CPU limit interrupts only threads that are inside this function.
    pub fn run_measured<T>(&self, task: impl FnOnce() -> T) -> T {
        // An inline job has a work limit instead, and avoids the system calls.
        let _measurement = (!self.is_inline()).then(|| self.request().cpu.start_measurement());
        task()
    }

    /// Wraps `job` for another thread, where it runs under [`run_measured`](Self::run_measured). The job
    /// does not start if the request has been interrupted.
    pub fn bind_job<T, Job>(&self, job: Job) -> impl FnOnce() -> Result<T, Error> + use<T, Job>
    where
        Job: FnOnce() -> Result<T, Error>,
    {
        let context = self.clone();
        move || context.run_measured(|| context.check_interrupted().and_then(|()| job()))
    }

    /// Runs `job` on the current thread, which must not be occupied for long, such as an I/O thread.
    ///
    /// Returns `None` if the job was interrupted because its estimated work exceeded a few milliseconds.
    /// The caller must then repeat it on another thread.
    pub fn try_run_inline<T>(&self, job: impl FnOnce() -> T) -> Option<T> {
        self.request().is_inline.store(true, Relaxed);
        let result = job();
        self.request().is_inline.store(false, Relaxed);
        if self.request().exceeds_inline_work_limit() {
            // The repeated job records the same input again.
            self.request().cpu.reset_input();
            return None;
        }
        Some(result)
    }

    /// Whether the request is inside [`Self::try_run_inline`], where it must not block.
    pub(crate) fn is_inline(&self) -> bool {
        self.request().is_inline.load(Relaxed)
    }

    /// Declares that the request's job runs on one of many threads. Even a small input then goes to the
    /// workers, whose number bounds the memory of findings that are not reserved yet.
    pub fn mark_dedicated_thread(&self) {
        self.request().has_dedicated_thread.store(true, Relaxed);
    }

    pub(crate) fn has_dedicated_thread(&self) -> bool {
        self.request().has_dedicated_thread.load(Relaxed)
    }

    /// Raises the request's CPU limit for `byte_count` more bytes of input.
    pub(crate) fn record_input(&self, byte_count: usize) {
        self.request().cpu.record_input(byte_count);
    }

    /// Returns the total of [`Self::record_input`].
    pub(crate) fn get_input_bytes(&self) -> u64 {
        self.request().cpu.get_input_bytes()
    }

    /// Admits the request as an upload: a large job that waits for memory, in admission order, where
    /// another request would fail.
    ///
    /// # Errors
    /// Fails if more than three quarters of the memory budget are in use.
    pub fn try_admit_upload(&self) -> Result<UploadPermit, Error> {
        let pool = self.runtime().memory_pool();
        let limit_bytes = pool.limit_bytes();
        let max_used_bytes = limit_bytes / 4 * 3;
        pool.reclaim_excess(max_used_bytes);
        let used_bytes = pool.get_used_bytes();
        if used_bytes > max_used_bytes {
            return Err(ResourceError::UploadNotAdmitted { used_bytes, limit_bytes }.into());
        }
        self.runtime().scheduler.add_upload(&self.0.request);
        Ok(UploadPermit(self.clone()))
    }

    /// Runs `task`, whose reservations fail rather than block. Use it while holding a lock that other
    /// threads need.
    pub fn run_nonblocking<T>(&self, task: impl FnOnce() -> T) -> T {
        let scheduler = &self.runtime().scheduler;
        let was_blocking = scheduler.disable_blocking(self.request());
        let result = task();
        if was_blocking {
            scheduler.enable_blocking(self.request());
        }
        result
    }

    /// Records since when the upload has been waiting for its client, or with `None` that it runs.
    pub fn set_client_wait(&self, since: Option<Instant>) {
        self.runtime().scheduler.set_client_wait(self.request(), since);
    }

    /// Whether the upload would have to take priority to reserve `byte_count` more bytes of memory.
    pub(crate) fn needs_memory_priority(&self, byte_count: usize) -> bool {
        let runtime = self.runtime();
        runtime.scheduler.needs_memory_priority(self.request(), runtime.memory_pool(), byte_count)
    }

    /// Whether enough earlier uploads are running to occupy all workers.
    pub(crate) fn must_yield_cpu(&self) -> bool {
        self.runtime().scheduler.must_yield_cpu(self.request())
    }

    /// Blocks for a bounded time while [`Self::must_yield_cpu`] holds.
    pub(crate) fn yield_cpu(&self) -> Result<(), Error> {
        self.runtime().scheduler.yield_cpu(self.request())
    }

    /// Maps `items` on up to `worker_count` scoped threads, and keeps their order. It avoids the thread
    /// pool, where the caller would wait behind the queued blocks of other requests.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub(crate) fn map_parallel<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        map_item: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
        let thread_count = self.runtime().worker_count().min(items.len());
        let pending = Mutex::new(items.into_iter().zip(&mut results));
        let pop_item = || pending.lock().unwrap_or_else(PoisonError::into_inner).next();
        let map_pending =
            || std::iter::from_fn(pop_item).for_each(|(item, result)| *result = Some(map_item(item)));
        thread::scope(|scope| {
            for _ in 1..thread_count {
                // If a thread cannot start, the others map its items.
                thread::Builder::new().spawn_scoped(scope, || self.run_measured(map_pending)).ok();
            }
            self.run_measured(map_pending);
        });
        results.into_iter().flatten().collect()
    }
}

impl Default for ExecutionContext {
    fn default() -> Self {
        Self::new(&Arc::default(), Limits::default())
    }
}

impl fmt::Debug for ExecutionContext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ExecutionContext").field("limits", self.limits()).finish_non_exhaustive()
    }
}

impl UploadPermit {
    /// Runs the upload's `job`, whose reservations on the current thread block until memory is available.
    pub fn run_job<T>(self, job: impl FnOnce() -> T) -> T {
        self.0.runtime().scheduler.enable_blocking(self.0.request());
        job()
    }
}

impl Drop for UploadPermit {
    fn drop(&mut self) {
        self.0.runtime().scheduler.remove_upload(self.0.request());
    }
}
