//! Serializes a report as JSON or NDJSON, one chunk at a time.

use std::borrow::Cow;
use std::io::{self, Read};

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::model::{InputReport, NamedVersion, Report, RunReceipt, Summary};
use super::result_json::write_clean_results;
use super::result_runs::{RUN_BYTES, RunHeader, read_run_header};
use crate::input::InputMetadata;
use crate::spool::SpoolReader;

/// A chunk ends with the first run or clean result that reaches this size.
const CHUNK_BYTES: usize = 256 << 10;
/// The approximate size of the result of a row without findings.
const CLEAN_RESULT_BYTES: u64 = 40;
/// Holds the overview of a report without findings.
const OVERVIEW_CAPACITY: usize = 512;

/// The serialization of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportFormat {
    /// One object, whose last member is `results`.
    Json,
    /// One result per line, and the other members on the last line.
    Ndjson,
}

/// Every member of a report except `results`.
#[derive(Serialize)]
struct Overview<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<NamedVersion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Box<RunReceipt>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    lists: &'a [NamedVersion],
    summary: &'a Summary,
    input: &'a InputMetadata,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

/// An iterator over the bytes of a serialized report. It reads a temporary file, and ends after an error.
pub struct ReportChunks {
    spooled_results: SpoolReader,
    result_count: u64,
    format: ReportFormat,
    /// The text before the results; empty once it is written.
    prefix: Vec<u8>,
    /// The text after the results; `None` once it is written.
    suffix: Option<Cow<'static, [u8]>>,
    written_count: u64,
    /// The header of a run whose results are still unread.
    pending_run: Option<RunHeader>,
    /// The files that follow the current one, if the report has `files`.
    later_inputs: std::vec::IntoIter<InputReport>,
    /// The number of results of the earlier files. If clean rows are listed, it is their number of rows.
    earlier_result_count: u64,
}

impl Report {
    /// Serializes the report. `schema` is the value of its `schema` member, if it has one.
    ///
    /// The report of several files is always JSON.
    pub fn into_chunks(self, schema: Option<NamedVersion>, format: ReportFormat) -> ReportChunks {
        if !self.inputs.is_empty() {
            let mut members = schema.map_or_else(|| json!({}), |schema| json!({"schema": schema}));
            if let Some(run) = &self.run {
                members["run"] = json!(run);
            }
            if !self.lists.is_empty() {
                members["lists"] = json!(self.lists);
            }
            return self.into_file_chunks(members);
        }
        let Self { run, lists, summary, input, is_truncated, spooled_results, result_count, .. } = self;
        let overview = Overview {
            schema,
            run,
            lists: &lists,
            summary: &summary,
            input: &input,
            truncated: is_truncated,
        };
        let mut json = Vec::with_capacity(OVERVIEW_CAPACITY);
        let (prefix, suffix) = match format {
            ReportFormat::Json => {
                write_open_object(&overview, "results", &mut json);
                (json, b"]}\n".into())
            }
            ReportFormat::Ndjson => {
                serde_json::to_writer(&mut json, &overview).expect("an overview serializes into memory");
                json.push(b'\n');
                (Vec::new(), json.into())
            }
        };
        let suffix = Some(suffix);
        ReportChunks {
            spooled_results,
            result_count,
            format,
            prefix,
            suffix,
            written_count: 0,
            pending_run: None,
            later_inputs: Default::default(),
            earlier_result_count: 0,
        }
    }

    /// Serializes the object `members` with `summary` and `files` added. `inputs` must not be empty.
    pub(super) fn into_file_chunks(self, mut members: Json) -> ReportChunks {
        members["summary"] = json!(self.summary);
        if self.is_truncated {
            members["truncated"] = true.into();
        }
        let mut chunks = ReportChunks {
            spooled_results: self.spooled_results,
            result_count: 0,
            format: ReportFormat::Json,
            prefix: Vec::new(),
            suffix: None,
            written_count: 0,
            pending_run: None,
            later_inputs: self.inputs.into_iter(),
            earlier_result_count: 0,
        };
        write_open_object(&members, "files", &mut chunks.prefix);
        chunks.start_next_input();
        chunks
    }
}

/// Appends the JSON object `members` with one more member, `key`, up to the `[` of its array.
pub(super) fn write_open_object(members: &impl Serialize, key: &str, output: &mut Vec<u8>) {
    serde_json::to_writer(&mut *output, members).expect("a report serializes into memory");
    output.pop();
    output.extend([",\"", key, "\":["].into_iter().flat_map(str::bytes));
}

impl ReportChunks {
    fn start_next_input(&mut self) {
        let Some(input) = self.later_inputs.next() else { return };
        write_open_object(&input, "results", &mut self.prefix);
        self.earlier_result_count = std::mem::replace(&mut self.result_count, input.result_count);
        let suffix: &[u8] = if self.later_inputs.as_slice().is_empty() { b"]}]}\n" } else { b"]}," };
        self.suffix = Some(suffix.into());
    }

    fn write_results(&mut self, chunk: &mut Vec<u8>) -> io::Result<()> {
        let separator = if self.format == ReportFormat::Json { b',' } else { b'\n' };
        let remaining_bytes = (self.result_count - self.written_count).saturating_mul(CLEAN_RESULT_BYTES);
        chunk.reserve(remaining_bytes.min((CHUNK_BYTES + RUN_BYTES) as u64) as usize + 8);
        while self.written_count < self.result_count && chunk.len() < CHUNK_BYTES {
            let run = match self.pending_run.take() {
                Some(run) => run,
                None => read_run_header(&mut self.spooled_results, self.result_count)?,
            };
            let position = self.written_count + 1;
            if position < run.positions.start {
                let max_clean_count = 1 + (CHUNK_BYTES - chunk.len()) as u64 / CLEAN_RESULT_BYTES;
                let end = run.positions.start.min(position + max_clean_count).min(self.result_count + 1);
                write_clean_results(
                    position - self.earlier_result_count..end - self.earlier_result_count,
                    separator,
                    chunk,
                );
                (self.written_count, self.pending_run) = (end - 1, Some(run));
                continue;
            }
            let start = chunk.len();
            // Doubling the capacity would leave up to half of each chunk unused.
            if chunk.capacity() < start + run.byte_count {
                chunk.reserve_exact(run.byte_count.max(RUN_BYTES / 4));
            }
            chunk.resize(start + run.byte_count, 0);
            self.spooled_results.read_exact(&mut chunk[start..])?;
            // A line feed occurs only at the end of a result, because JSON strings escape it.
            chunk[start..].iter_mut().for_each(|byte| *byte = if *byte == b'\n' { separator } else { *byte });
            self.written_count = run.positions.end - 1;
        }
        chunk.pop_if(|last_byte| self.written_count == self.result_count && *last_byte == b',');
        Ok(())
    }
}

impl Iterator for ReportChunks {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        let suffix = self.suffix.take()?;
        let mut chunk = std::mem::take(&mut self.prefix);
        if let Err(error) = self.write_results(&mut chunk) {
            return Some(Err(error));
        }
        if self.written_count < self.result_count {
            self.suffix = Some(suffix);
        } else {
            chunk.extend_from_slice(&suffix);
            self.start_next_input();
        }
        Some(Ok(chunk))
    }
}
