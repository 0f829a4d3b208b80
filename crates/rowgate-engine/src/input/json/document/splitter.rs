//! Splits JSON documents into chunks between rows.

use fearless_simd::Level;
use rowgate_core::error::Error;
use rowgate_core::finding::format_count;
use rowgate_core::message;
use rowgate_core::message::{Message, Parameter};
use rowgate_core::schema::Schema;

use super::envelope::{EnvelopeGuard, RowLocation};
use super::error::RecordsPathError;
use super::framing::{Cursor, EXPECTED_AFTER_ITEM, Event, FramingScanner, decode_key};
use super::selection::{PathSelection, Relation};
use crate::input::chunk::{ChunkBounds, ChunkSplitter, InputWindow, RowRange};
use crate::input::json::boundaries::{self, StopReason};
use crate::input::json::syntax::{PositionedBytes, SyntaxError};
use crate::input::json::token::skip_whitespace;
use crate::input::json::value::scan_value;
use crate::limits::Limits;

/// The reason why a window is not scanned further.
enum Stop {
    /// The chunk is full, or the next token needs more input.
    Pause,
    Syntax(SyntaxError),
    Failure(Error),
}

impl From<SyntaxError> for Stop {
    fn from(error: SyntaxError) -> Self {
        Self::Syntax(error)
    }
}

impl From<RecordsPathError> for Stop {
    fn from(error: RecordsPathError) -> Self {
        Self::Failure(error.into())
    }
}

/// The state of one window.
struct WindowScan<'a> {
    input: PositionedBytes<'a>,
    cursor: Cursor<'a>,
    remaining_rows: usize,
}

#[derive(Debug)]
pub struct DocumentSplitter {
    limits: Limits,
    level: Level,
    is_redacted: bool,
    scanner: FramingScanner,
    selection: PathSelection,
    /// `None` if the path is empty, so that all values are rows.
    guard: Option<Box<EnvelopeGuard>>,
    /// Whether the innermost open container is an array of rows.
    is_in_rows: bool,
    has_target: bool,
    /// The number of values under a `*` that lack the rest of the path, and the line of the first.
    missing_targets: Option<(u64, u64)>,
    null_target_count: u64,
    key: String,
    /// The rows of the last chunk.
    row_ranges: Vec<RowRange>,
    /// An error after the last chunk. It is deferred, because an error in the chunk precedes it.
    deferred_error: Option<Error>,
}

impl DocumentSplitter {
    pub fn new(location: RowLocation, schema: &Schema, limits: Limits) -> Self {
        let has_envelope = !location.path.segments.is_empty();
        Self {
            limits,
            level: Level::new(),
            is_redacted: schema.names.has_sensitive_column,
            scanner: FramingScanner::default(),
            guard: has_envelope.then(|| Box::new(EnvelopeGuard::new(schema, &location))),
            selection: PathSelection::new(location.path),
            is_in_rows: false,
            has_target: false,
            missing_targets: None,
            null_target_count: 0,
            key: String::new(),
            row_ranges: Vec::new(),
            deferred_error: None,
        }
    }

    fn scan_event(&mut self, scan: &mut WindowScan<'_>) -> Result<(), Stop> {
        let depth = self.scanner.depth();
        match self.scanner.scan_event(&mut scan.cursor)? {
            Event::Value(_) if self.is_in_rows => self.scan_items(scan),
            Event::Value(first_byte) => self.scan_value(scan, depth, first_byte),
            Event::Key(key) => {
                decode_key(scan.cursor.bytes, key, &mut self.key);
                self.selection.record_key(depth, &self.key);
                self.guard.iter_mut().for_each(|guard| guard.surveyor.record_key(depth, &self.key));
                Ok(())
            }
            Event::Close if std::mem::take(&mut self.is_in_rows) => Ok(()),
            Event::Close => {
                if let Some(guard) = &mut self.guard {
                    guard.record_close(depth - 1, &self.selection.path)?;
                }
                if self.selection.record_close(depth - 1) {
                    return Ok(());
                }
                self.record_missing_target(scan, depth - 1)
            }
            Event::EndOfInput => match self.missing_targets {
                Some((_, line)) if !self.has_target => Err(self.build_not_found_error(line).into()),
                _ => Err(Stop::Pause),
            },
        }
    }

    /// Scans the value at the cursor, which is not an item of an array of rows.
    fn scan_value(&mut self, scan: &mut WindowScan<'_>, depth: usize, first_byte: u8) -> Result<(), Stop> {
        let relation = self.selection.classify_value(depth);
        match (relation, first_byte) {
            (Relation::Target, b'[') => {
                self.scanner.enter_value(&mut scan.cursor)?;
                self.is_in_rows = true;
            }
            (Relation::Target, b'n') if !self.selection.ends_with_wildcard() => {
                self.scanner.skip_value(&mut scan.cursor)?;
                self.null_target_count += 1;
            }
            (Relation::Target, _) => self.scan_row(scan, depth)?,
            _ => {
                self.scanner.enter_value(&mut scan.cursor)?;
                self.guard.iter_mut().for_each(|guard| guard.surveyor.record_value(depth, first_byte));
            }
        }
        self.has_target |= relation == Relation::Target;
        if self.selection.record_value(depth, relation, first_byte) {
            return Ok(());
        }
        self.record_missing_target(scan, depth)
    }

    /// Adds the value at the cursor as a row.
    fn scan_row(&mut self, scan: &mut WindowScan<'_>, depth: usize) -> Result<(), Stop> {
        let start = scan.cursor.offset;
        if scan.remaining_rows == 0 {
            return Err(Stop::Pause);
        }
        self.scanner.skip_value(&mut scan.cursor)?;
        let end = scan.cursor.offset;
        if end - start > self.limits.max_row_bytes {
            return Err(Stop::Failure(scan.input.build_row_too_long_error(start, self.limits)));
        }
        scan.remaining_rows -= 1;
        match self.row_ranges.last_mut() {
            Some(last)
                if depth == 0
                    && !last.has_separators
                    && scan.input.bytes[last.end..start].trim_ascii().is_empty() =>
            {
                last.end = end;
            }
            _ => self.row_ranges.push(RowRange { start, end, has_separators: false }),
        }
        Ok(())
    }

    /// Adds the complete items from the cursor on as rows, each with the comma or bracket after it.
    fn scan_items(&mut self, scan: &mut WindowScan<'_>) -> Result<(), Stop> {
        if scan.remaining_rows == 0 {
            return Err(Stop::Pause);
        }
        let start = scan.cursor.offset;
        let items = &scan.cursor.bytes[start..];
        let (length, item_count, stop_reason) =
            boundaries::scan_items(self.level, items, scan.remaining_rows, self.limits.max_row_bytes);
        match (length, stop_reason) {
            (0, StopReason::ItemTooLong) => return Err(self.diagnose_item(scan, self.limits.max_row_bytes)),
            (0, _) if scan.cursor.is_last => return Err(self.diagnose_item(scan, items.len())),
            (0, _) => return Err(Stop::Pause),
            (_, StopReason::ArrayClosed) => {
                self.is_in_rows = false;
                self.scanner.close_container();
            }
            _ => self.scanner.expect_item(),
        }
        (scan.cursor.offset, scan.remaining_rows) = (start + length, scan.remaining_rows - item_count);
        self.row_ranges.push(RowRange { start, end: start + length, has_separators: true });
        Ok(())
    }

    /// Returns the error for the item at the cursor, which does not end within `length` bytes. A missing quote
    /// or bracket has the same effect as a long item, so a syntax error takes precedence.
    fn diagnose_item(&self, scan: &WindowScan<'_>, length: usize) -> Stop {
        let (input, start) = (scan.input, scan.cursor.offset);
        let bytes = &input.bytes[..start + length];
        let error = match scan_value(bytes, start) {
            Ok(value) => SyntaxError::new(skip_whitespace(bytes, value.next), EXPECTED_AFTER_ITEM),
            Err(error) => error,
        };
        Stop::Failure(if error.offset < bytes.len() || bytes.len() == input.bytes.len() {
            input.build_syntax_error(&error, self.is_redacted)
        } else {
            input.build_row_too_long_error(start, self.limits)
        })
    }

    /// Records that the path does not continue into the value before the cursor, which is inside `depth`
    /// containers. Without a `*` above the value, the whole document has no rows, which is an error.
    fn record_missing_target(&mut self, scan: &WindowScan<'_>, depth: usize) -> Result<(), Stop> {
        let get_line = || scan.input.get_position(scan.cursor.offset - 1).0;
        if !self.selection.has_wildcard(depth) {
            return Err(self.build_not_found_error(get_line()).into());
        }
        self.missing_targets.get_or_insert_with(|| (0, get_line())).0 += 1;
        Ok(())
    }

    fn build_not_found_error(&self, line: u64) -> RecordsPathError {
        let suggestion = self.guard.as_ref().and_then(|guard| guard.skipped_array.clone());
        let suggestion = suggestion.filter(|path| !self.is_redacted && !path.segments.is_empty());
        RecordsPathError::NotFound { path: self.selection.path.clone(), line, suggestion }
    }

    /// Returns the error that `stop` stands for, if any.
    fn resolve_stop(&self, scan: &WindowScan<'_>, stop: Stop) -> Option<Error> {
        match stop {
            Stop::Pause => None,
            Stop::Failure(error) => Some(error),
            // A row, or one token of the framing, exceeds the limit.
            Stop::Syntax(error) if error.offset - scan.cursor.offset > self.limits.max_row_bytes => {
                Some(scan.input.build_row_too_long_error(scan.cursor.offset, self.limits))
            }
            Stop::Syntax(error) => scan
                .cursor
                .is_definite(&error)
                .then(|| scan.input.build_syntax_error(&error, self.is_redacted)),
        }
    }
}

impl ChunkSplitter for DocumentSplitter {
    fn find_chunk_bounds(&mut self, window: InputWindow<'_>) -> Result<ChunkBounds, Error> {
        self.deferred_error.take().map_or(Ok(()), Err)?;
        let InputWindow { bytes, is_last, line, column, max_rows } = window;
        let mut scan = WindowScan {
            input: PositionedBytes { bytes, line, column },
            cursor: Cursor { bytes, is_last, offset: 0 },
            remaining_rows: max_rows,
        };
        self.row_ranges.clear();
        let stop = loop {
            if let Err(stop) = self.scan_event(&mut scan) {
                break stop;
            }
        };
        match self.resolve_stop(&scan, stop) {
            Some(error) if self.row_ranges.is_empty() => return Err(error),
            error => self.deferred_error = error,
        }
        // A trailing CR may be the first half of a CRLF, which must count as one line break.
        let consumed_bytes =
            scan.cursor.offset - usize::from(!is_last && bytes[..scan.cursor.offset].ends_with(b"\r"));
        let start = self.row_ranges.first().map_or(0, |range| range.start);
        let end = self.row_ranges.last().map_or(0, |range| range.end);
        for range in &mut self.row_ranges {
            (range.start, range.end) = (range.start - start, range.end - start);
        }
        Ok(ChunkBounds { start, end, consumed_bytes, line_break_count: None })
    }

    fn take_row_ranges(&mut self) -> Vec<RowRange> {
        std::mem::take(&mut self.row_ranges)
    }

    fn take_notices(&mut self) -> Vec<Message> {
        let skipped_arrays =
            self.guard.as_ref().and_then(|guard| guard.describe_skipped_arrays(self.is_redacted));
        let missing_targets = self.missing_targets.map(|(count, line)| {
            let count = format_count(count, "value");
            message!(Parameter::RecordsPath, " selects nothing in {count}; the first ends on line {line}")
        });
        let null_targets = (self.null_target_count > 0).then(|| {
            let count = format_count(self.null_target_count, "null");
            message!(Parameter::RecordsPath, " selects {count}; a null has no rows")
        });
        [skipped_arrays, missing_targets, null_targets].into_iter().flatten().collect()
    }
}
