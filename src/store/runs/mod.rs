//! The history of runs. Requests add to a queue in memory, which one task writes in batches.

mod drift;
mod model;
mod queries;
mod queue;
mod writer;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use foldhash::HashMap;
use tokio::sync::{Notify, oneshot};

use self::drift::{BaselineKey, LoadedBaseline};
pub use self::drift::{DriftRequest, TableVerdict};
pub use self::model::{Run, RunCheck, RunGroup, RunKind, Subject, SubjectKind};
pub use self::queries::{MetricFilter, RunFilter};
use self::queue::{Admission, RunQueue, get_unix_microseconds};
pub use self::queue::{Grouping, NewRun, TableRow};
pub use self::writer::Retention;
use self::writer::RunWriter;
use super::Store;

/// Covers a write that is already in progress, and a lock timeout in the next.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(12);

/// A handle to the history. Clones share one queue.
#[derive(Clone)]
pub struct RunHistory(Arc<HistoryState>);

struct HistoryState {
    store: Store,
    queue: Mutex<RunQueue>,
    write_requested: Notify,
    /// The baselines that small requests have loaded since the last write.
    baselines: Mutex<HashMap<BaselineKey, Arc<LoadedBaseline>>>,
}

/// The result of adding a run to the history.
pub enum Recording {
    /// The run is queued, or is part of a sum if `id` is `None`.
    Queued {
        id: Option<String>,
    },
    /// The run has a name, and is queued. The future resolves to whether it is durable.
    Pending(PendingWrite),
    Failed,
}

/// The next write of the queue.
pub struct PendingWrite(oneshot::Receiver<bool>);

impl PendingWrite {
    /// Returns whether the write was committed.
    pub async fn wait_for_commit(self) -> bool {
        matches!(tokio::time::timeout(FLUSH_TIMEOUT, self.0).await, Ok(Ok(true)))
    }
}

impl RunHistory {
    /// Starts the task that writes runs to `store`. Call [`Self::flush_queue`] before the store is closed.
    pub fn start(store: &Store, retention: Retention) -> Self {
        let state = Arc::new(HistoryState {
            store: store.clone(),
            queue: Mutex::new(RunQueue::new()),
            write_requested: Notify::new(),
            baselines: Mutex::default(),
        });
        tokio::spawn(RunWriter::new(Arc::clone(&state), retention).run_forever());
        Self(state)
    }

    /// Adds a run without waiting for the database.
    pub fn add_run(&self, new_run: NewRun<'_>) -> Recording {
        if !self.0.store.is_available() {
            return Recording::Failed;
        }
        let (is_named, now) = (new_run.run.kind == RunKind::Named, get_unix_microseconds());
        let mut queue = self.0.lock_queue();
        if queue.is_retrying && !is_named {
            return Recording::Failed;
        }
        match queue.add_run(new_run, now) {
            Admission::Full => Recording::Failed,
            // Under the same lock, so that the write that is awaited is the one that includes the run.
            _ if is_named => Recording::Pending(self.request_write(&mut queue)),
            Admission::Queued { id } => Recording::Queued { id: Some(id) },
            Admission::Summed => Recording::Queued { id: None },
        }
    }

    /// Waits until the runs that were added so far are written, or their write has failed.
    pub async fn flush_queue(&self) {
        let write = self.request_write(&mut self.0.lock_queue());
        write.wait_for_commit().await;
    }

    fn request_write(&self, queue: &mut RunQueue) -> PendingWrite {
        let (sender, receiver) = oneshot::channel();
        queue.waiters.push(sender);
        self.0.write_requested.notify_one();
        PendingWrite(receiver)
    }
}

impl HistoryState {
    fn lock_queue(&self) -> MutexGuard<'_, RunQueue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_baselines(&self) -> MutexGuard<'_, HashMap<BaselineKey, Arc<LoadedBaseline>>> {
        self.baselines.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn clear_baselines(&self) {
        self.lock_baselines().clear();
    }
}
