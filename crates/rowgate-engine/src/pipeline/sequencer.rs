//! A critical section that parallel tasks enter in input order.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// A ticket lock on a value that each block accesses once, in sequence order. Blocks start in that
/// order, so waiting cannot deadlock.
pub struct Sequencer<T> {
    state: Mutex<SequencerState<T>>,
    sequence_advanced: Condvar,
}

struct SequencerState<T> {
    next_sequence_number: u64,
    value: T,
}

/// One block's right to access the value. Dropping it admits the next block, also after an error or a panic.
pub struct Ticket<'a, T> {
    sequencer: &'a Sequencer<T>,
    sequence_number: u64,
}

impl<T> Sequencer<T> {
    pub fn new(value: T) -> Self {
        let state = Mutex::new(SequencerState { next_sequence_number: 0, value });
        Self { state, sequence_advanced: Condvar::new() }
    }

    /// Call it once for each sequence number, before any step that can fail.
    pub fn issue_ticket(&self, sequence_number: u64) -> Ticket<'_, T> {
        Ticket { sequencer: self, sequence_number }
    }

    /// Calls `update` with the value. No block may be in progress.
    pub fn run_between_blocks<R>(&self, update: impl FnOnce(&mut T) -> R) -> R {
        update(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner).value)
    }
}

impl<'a, T> Ticket<'a, T> {
    /// Blocks until all earlier tickets are dropped, then calls `update` with the value.
    pub fn run_in_order<R>(self, update: impl FnOnce(&mut T) -> R) -> R {
        let mut state = self.wait_for_predecessors();
        update(&mut state.value)
    }

    fn wait_for_predecessors(&self) -> MutexGuard<'a, SequencerState<T>> {
        let mut state = self.sequencer.state.lock().unwrap_or_else(PoisonError::into_inner);
        while state.next_sequence_number != self.sequence_number {
            state = self.sequencer.sequence_advanced.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        state
    }
}

impl<T> Drop for Ticket<'_, T> {
    fn drop(&mut self) {
        self.wait_for_predecessors().next_sequence_number += 1;
        self.sequencer.sequence_advanced.notify_all();
    }
}
