//! The CPU time of one request, summed over its threads, and the limit on it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::error::ResourceError;

/// Each such amount of input raises the limit by `max_cpu_time`, so that size alone never reaches it.
const INPUT_BYTES_PER_LIMIT: u64 = 8 << 20;

#[derive(Default)]
pub struct CpuUsage(Mutex<State>);

#[derive(Default)]
struct State {
    cpu_time: Duration,
    input_bytes: u64,
    /// The threads that are being measured, each with the last reading of its CPU clock.
    readings: Vec<(ThreadId, Duration)>,
}

/// Adds the CPU time of the current thread to a request until it is dropped.
pub struct Measurement<'a>(&'a CpuUsage);

impl CpuUsage {
    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns `None` if the current thread is already being measured.
    pub fn start_measurement(&self) -> Option<Measurement<'_>> {
        let mut state = self.lock_state();
        state.find_reading().is_none().then(|| {
            state.readings.push((thread::current().id(), read_thread_clock()));
            Measurement(self)
        })
    }

    pub fn get_cpu_time(&self) -> Duration {
        self.lock_state().cpu_time
    }

    pub fn record_input(&self, byte_count: usize) {
        self.lock_state().input_bytes += byte_count as u64;
    }

    pub fn get_input_bytes(&self) -> u64 {
        self.lock_state().input_bytes
    }

    pub fn reset_input(&self) {
        self.lock_state().input_bytes = 0;
    }

    /// Never fails on a thread that is not being measured.
    pub fn check_limit(&self, max_cpu_time: Duration) -> Result<(), ResourceError> {
        let mut state = self.lock_state();
        let input_bytes = state.input_bytes;
        let limit_seconds =
            max_cpu_time.as_secs_f64() * (1.0 + input_bytes as f64 / INPUT_BYTES_PER_LIMIT as f64);
        if state.update_reading().is_none() || state.cpu_time.as_secs_f64() <= limit_seconds {
            return Ok(());
        }
        Err(ResourceError::CpuLimitExceeded { limit: Duration::from_secs_f64(limit_seconds), input_bytes })
    }
}

impl State {
    fn find_reading(&self) -> Option<usize> {
        self.readings.iter().position(|(thread_id, _)| *thread_id == thread::current().id())
    }

    /// Adds the current thread's time since its last reading, and returns the index of that reading.
    fn update_reading(&mut self) -> Option<usize> {
        let (index, now) = (self.find_reading()?, read_thread_clock());
        self.cpu_time += now.saturating_sub(std::mem::replace(&mut self.readings[index].1, now));
        Some(index)
    }
}

impl Drop for Measurement<'_> {
    fn drop(&mut self) {
        let mut state = self.0.lock_state();
        if let Some(index) = state.update_reading() {
            state.readings.swap_remove(index);
        }
    }
}

#[cfg(unix)]
fn read_thread_clock() -> Duration {
    use rustix::time::{ClockId, clock_gettime};
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// CPU time is not measured, and so not limited, outside Unix.
#[cfg(not(unix))]
fn read_thread_clock() -> Duration {
    Duration::ZERO
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const LIMIT: Duration = Duration::from_millis(20);

    #[test]
    fn sleeping_is_not_counted() {
        let usage = CpuUsage::default();
        let _measurement = usage.start_measurement();
        thread::sleep(3 * LIMIT);
        assert!(usage.check_limit(LIMIT).is_ok());
    }

    #[test]
    fn input_raises_the_limit() {
        let usage = CpuUsage::default();
        usage.record_input(2 * INPUT_BYTES_PER_LIMIT as usize);
        let _measurement = usage.start_measurement();
        let error = std::iter::repeat_with(|| usage.check_limit(LIMIT)).find_map(Result::err).unwrap();
        assert!(matches!(error, ResourceError::CpuLimitExceeded { limit, .. } if limit > 2 * LIMIT));
        assert!(usage.get_cpu_time() >= 3 * LIMIT);
    }
}
