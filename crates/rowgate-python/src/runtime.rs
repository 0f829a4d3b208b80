//! Runs jobs without the GIL, and cancels them when a signal handler raises an exception.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{mem, process, thread};

use pyo3::prelude::*;
use rowgate_engine::{EngineRuntime, Error, ExecutionContext, Limits};

use crate::error::to_exception;

const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Returns the runtime of this process. A forked child inherits none of the threads of its parent's runtime.
fn get_runtime() -> Arc<EngineRuntime> {
    static RUNTIME: Mutex<Option<(u32, Arc<EngineRuntime>)>> = Mutex::new(None);
    let mut slot = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
    // Dropping the parent's runtime could block on a lock that one of those threads held.
    mem::forget(slot.take_if(|(process_id, _)| *process_id != process::id()));
    Arc::clone(&slot.get_or_insert_with(|| (process::id(), Arc::default())).1)
}

/// Runs `job` on a new thread, because Python runs signal handlers only on its main thread.
pub fn run_job<T: Send + 'static>(
    py: Python<'_>,
    limits: Limits,
    job: impl FnOnce(&ExecutionContext) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let context = ExecutionContext::new(&get_runtime(), limits);
    let (job_context, (sender, mut receiver)) = (context.clone(), mpsc::channel());
    thread::Builder::new().name("rowgate".to_owned()).spawn(move || _ = sender.send(job(&job_context)))?;
    loop {
        // Unlike a shared reference to a receiver, an exclusive one is `Send`.
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(SIGNAL_POLL_INTERVAL)) {
            Ok(result) => return result.map_err(to_exception),
            Err(RecvTimeoutError::Disconnected) => return Err(to_exception(Error::from_panic())),
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| context.cancel())?,
        }
    }
}
