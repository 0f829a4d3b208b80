//! A progress bar on standard error, if that is a terminal.

use std::io::{self, Read};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal::escape_line;

const TICK_INTERVAL: Duration = Duration::from_millis(100);
const KNOWN_LENGTH_TEMPLATE: &str =
    "{spinner} {prefix} {wide_bar:.cyan/dim} {bytes} of {total_bytes}, {eta} left";
const UNKNOWN_LENGTH_TEMPLATE: &str = "{spinner} {prefix} {bytes} at {bytes_per_sec}";
/// Work continues after the end of the input: a workbook is spooled before it is parsed, and outputs follow.
const END_OF_INPUT_TEMPLATE: &str = "{spinner} {prefix} {bytes} read, working for {elapsed}";

/// A progress bar that is cleared on drop.
pub struct Progress(ProgressBar);

struct ProgressReader<'a, R>(&'a ProgressBar, R);

impl Progress {
    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    pub fn start(name: &str, length: Option<u64>) -> Self {
        let (bar, template) = match length {
            Some(length) => (ProgressBar::new(length), KNOWN_LENGTH_TEMPLATE),
            None => (ProgressBar::no_length(), UNKNOWN_LENGTH_TEMPLATE),
        };
        let bar = bar.with_style(create_style(template)).with_prefix(escape_line(name));
        if !bar.is_hidden() {
            bar.enable_steady_tick(TICK_INTERVAL);
        }
        Self(bar)
    }

    pub fn wrap_reader(&self, reader: impl Read) -> impl Read {
        ProgressReader(&self.0, reader)
    }

    /// Returns a function that advances the bar by the size of a read.
    pub fn create_read_callback(&self) -> impl Fn(usize) + Send + Sync + use<> {
        let bar = self.0.clone();
        move |byte_count| record_read(&bar, byte_count)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

impl<R: Read> Read for ProgressReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).inspect(|&byte_count| record_read(self.0, byte_count))
    }
}

fn record_read(bar: &ProgressBar, byte_count: usize) {
    match byte_count {
        0 => bar.set_style(create_style(END_OF_INPUT_TEMPLATE)),
        _ => bar.inc(byte_count as u64),
    }
}

fn create_style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("━╸─")
}
