//! Decides from a sample of the input whether its top-level objects are rows or envelopes around rows.
//!
//! The sample may miss a part of the input. [`EnvelopeGuard`] therefore checks the decision against all of it.

use rowgate_core::error::Error;
use rowgate_core::message;
use rowgate_core::message::Message;
use rowgate_core::schema::{RecordsPath, Schema};

use super::error::{RecordsPathError, quote_path};
use super::framing::{Cursor, Event, FramingScanner, decode_key};
use super::survey::{ArraySurvey, KeyMatcher, KeyStatistics, Surveyor};
use crate::input::buffer::{DETECTION_BYTES, InputBuffer};
use crate::input::format::Format;
use crate::input::json::token::skip_whitespace;
use crate::input::lines::find_line_end;
use crate::input::reject_file;
use crate::input::state::InputState;

const MAX_SAMPLED_DOCUMENTS: usize = 16;
const MAX_SAMPLED_ARRAYS: usize = 1000;
const MAX_SAMPLED_KEYS: usize = 20_000;
const SAMPLE_BYTES: usize = 4 * DETECTION_BYTES;
/// The keys under which APIs usually return rows.
const ROWS_KEYS: &str = "data rows items records results result value values entries elements content hits docs \
    documents objects list";
/// The words of which an envelope's own keys usually consist.
const METADATA_WORDS: &str = "next prev previous first last current page pages paging pagination cursor token \
    total count offset limit size start max num number per has is more meta metadata link links url href status \
    success ok code message object kind type version error errors warnings request context odata done results";

/// Where the rows of an input are.
#[derive(Debug, Default)]
pub struct RowLocation {
    /// Empty if the top-level objects, or the items of the top-level arrays, are the rows.
    pub path: RecordsPath,
    /// If `path` was detected, the number of columns that the sampled rows match.
    pub detected_score: Option<usize>,
    /// The number of columns that the keys of the sampled envelopes match.
    pub envelope_score: usize,
    pub has_several_documents: bool,
}

/// The part of a top-level object that lies within the sample.
#[derive(Default)]
struct DocumentSample {
    keys: Vec<String>,
    statistics: KeyStatistics,
    arrays: Vec<(RecordsPath, ArraySurvey)>,
    is_complete: bool,
    is_malformed: bool,
}

impl DocumentSample {
    fn has_key(&self, name: &str) -> bool {
        self.keys.iter().any(|key| key == name)
    }

    fn add_array(&mut self, surveyor: &Surveyor, array: ArraySurvey) {
        if self.arrays.len() < MAX_SAMPLED_ARRAYS {
            self.arrays.push((surveyor.get_array_path(), array));
        }
    }
}

/// Samples the object at `cursor`, up to the end of the window or a syntax error, which the splitter reports.
fn sample_document(cursor: &mut Cursor<'_>, surveyor: &mut Surveyor) -> Option<DocumentSample> {
    cursor.offset = skip_whitespace(cursor.bytes, cursor.offset);
    cursor.bytes.get(cursor.offset).filter(|&&byte| byte == b'{')?;
    let (mut scanner, mut sample, mut name) =
        (FramingScanner::default(), DocumentSample::default(), String::new());
    while !sample.is_complete {
        let depth = scanner.depth();
        let event = scanner.scan_event(cursor).and_then(|event| match event {
            Event::Value(_) => scanner.enter_value(cursor).map(|()| event),
            _ => Ok(event),
        });
        match event {
            Ok(Event::Key(key)) => {
                decode_key(cursor.bytes, key, &mut name);
                surveyor.record_key(depth, &name);
                sample
                    .keys
                    .extend((depth == 1 && sample.keys.len() < MAX_SAMPLED_KEYS).then(|| name.clone()));
            }
            Ok(Event::Value(byte)) => surveyor.record_value(depth, byte),
            Ok(Event::Close) => {
                if let Some(array) = surveyor.record_close(depth - 1) {
                    sample.add_array(surveyor, array);
                }
                sample.is_complete = depth == 1;
            }
            _ => {
                sample.is_malformed = event.is_err_and(|error| cursor.is_definite(&error));
                break;
            }
        }
    }
    if let Some(array) = surveyor.array.take() {
        sample.add_array(surveyor, array);
    }
    sample.statistics = std::mem::take(&mut surveyor.document_keys);
    Some(sample)
}

/// Returns the location of the rows. Fails if the sample is ambiguous.
pub fn locate_rows(
    buffer: &mut InputBuffer<'_>,
    schema: &Schema,
    state: &InputState,
) -> Result<RowLocation, Error> {
    let (prefix, _) = buffer.peek(DETECTION_BYTES)?;
    let start = skip_whitespace(prefix, 0);
    let declared_path = state.options.records_path.as_ref();
    let may_have_envelope = match declared_path {
        Some(path) => !path.segments.is_empty(),
        None if prefix.get(start) != Some(&b'{') => false,
        None => {
            let line = &prefix[..find_line_end(prefix, start)];
            state.metadata.format == Format::Json
                || !line.ends_with(b"}")
                || memchr::memchr(b'[', line).is_some()
        }
    };
    if !may_have_envelope {
        return Ok(RowLocation::default());
    }
    let (mut surveyor, mut sample_bytes) = (Surveyor::new(KeyMatcher::new(schema)), SAMPLE_BYTES);
    loop {
        let (bytes, is_last) = buffer.peek(sample_bytes)?;
        let is_array = bytes.get(start) == Some(&b'[');
        let mut cursor = Cursor { bytes, is_last, offset: start + usize::from(is_array) };
        let mut documents = Vec::from_iter(sample_document(&mut cursor, &mut surveyor));
        let is_truncated = documents.first().is_some_and(|document| !document.is_complete);
        let has_candidate = |document: &DocumentSample| {
            iter_candidates(document, &surveyor.matcher)
                .any(|(_, array)| array.keys.score() > 0 || (state.is_inferring && array.object_count > 0))
        };
        let has_candidate = documents.iter().any(has_candidate);
        let can_grow = sample_bytes < state.limits().max_row_bytes
            && !documents.iter().any(|document| document.is_malformed);
        if is_truncated && !has_candidate && can_grow && declared_path.is_none() {
            sample_bytes *= 4;
            continue;
        }
        // The usual input is a row whose arrays are all columns.
        if let (None, [document]) = (declared_path, &documents[..])
            && iter_candidates(document, &surveyor.matcher).next().is_none()
            && !document.has_key("rows")
        {
            return Ok(RowLocation::default());
        }
        let has_several_documents = !is_truncated && skip_whitespace(bytes, cursor.offset) < bytes.len();
        while documents.len() < MAX_SAMPLED_DOCUMENTS
            && !is_truncated
            && let Some(document) = sample_document(&mut cursor, &mut surveyor)
            && document.is_complete
        {
            documents.push(document);
        }
        let sample = InputSample { documents, has_several_documents, matcher: &surveyor.matcher, state };
        let (path, detected_score) = match declared_path {
            Some(path) if sample.has_bare_rows(path, is_array) => (RecordsPath::default(), None),
            Some(path) => (path.clone(), None),
            None if sample.documents.is_empty() => (RecordsPath::default(), None),
            None => {
                let array = if state.is_inferring { sample.guess_rows() } else { sample.find_rows()? };
                array.map(|(path, array)| (path.clone(), Some(array.keys.score()))).unwrap_or_default()
            }
        };
        return Ok(RowLocation {
            path,
            detected_score,
            envelope_score: sample.get_document_score(),
            has_several_documents,
        });
    }
}

type SampledArray = (RecordsPath, ArraySurvey);

/// Iterates over the arrays that no column reads.
fn iter_candidates<'a>(
    document: &'a DocumentSample,
    matcher: &KeyMatcher,
) -> impl DoubleEndedIterator<Item = &'a SampledArray> {
    document.arrays.iter().filter(|(path, _)| !matcher.reads_container(&path.segments[0]))
}

fn has_rows_key(path: &RecordsPath) -> bool {
    let key = path.segments.last().map_or("", String::as_str);
    ROWS_KEYS.split(' ').any(|name| name.eq_ignore_ascii_case(key))
}

fn is_metadata_key(key: &str) -> bool {
    let mut words = String::with_capacity(key.len());
    for character in key.chars() {
        words.extend(character.is_ascii_uppercase().then_some(' '));
        words.push(if character.is_alphanumeric() { character.to_ascii_lowercase() } else { ' ' });
    }
    let is_known = |word: &str| METADATA_WORDS.split(' ').any(|known| known == word);
    words.split_whitespace().all(is_known) || words.split_whitespace().eq(["request", "id"])
}

fn is_error_key(key: &str) -> bool {
    key.to_ascii_lowercase().starts_with("error")
}

struct InputSample<'a> {
    documents: Vec<DocumentSample>,
    has_several_documents: bool,
    matcher: &'a KeyMatcher,
    state: &'a InputState,
}

impl InputSample<'_> {
    /// Whether the input is rows without the envelope that `path` describes, as the accepted and rejected
    /// files are. If `is_array`, the sample is the first item of a top-level array.
    fn has_bare_rows(&self, path: &RecordsPath, is_array: bool) -> bool {
        let key = &path.segments[0];
        let selects_items = key == RecordsPath::WILDCARD || key.parse::<usize>().is_ok();
        let Some(first) = self.documents.first() else { return is_array && !selects_items };
        let KeyStatistics { key_count, matched_key_count, .. } = first.statistics;
        let is_rejected_row = first.has_key(reject_file::CODE_COLUMN)
            && (first.has_key(reject_file::LINE_COLUMN)
                || first.has_key(reject_file::RAW_TEXT_KEY)
                || (matched_key_count > 0 && !first.has_key(key)));
        let is_accepted_row = matched_key_count == key_count
            && 2 * first.statistics.score() >= self.matcher.column_count()
            && first.is_complete
            && !self.documents.iter().any(|document| document.has_key(key));
        is_rejected_row || if is_array { !selects_items } else { is_accepted_row && !selects_items }
    }

    fn iter_candidates(&self) -> impl DoubleEndedIterator<Item = &SampledArray> {
        self.documents.iter().flat_map(|document| iter_candidates(document, self.matcher))
    }

    /// Returns the most columns that the keys of one top-level object match.
    fn get_document_score(&self) -> usize {
        self.documents.iter().map(|document| document.statistics.score()).max().unwrap_or(0)
    }

    fn is_in_every_document(&self, path: &RecordsPath) -> bool {
        self.documents.iter().all(|document| document.arrays.iter().any(|(other, _)| other == path))
    }

    /// Returns the array that has the rows of the schema, or `None` if the top-level objects are the rows.
    fn find_rows(&self) -> Result<Option<&SampledArray>, RecordsPathError> {
        let (first, state) = (&self.documents[0], self.state);
        let document_score = self.get_document_score();
        let is_data_key = |key: &&String| !is_metadata_key(key);
        let data_score = first.keys.iter().filter(is_data_key).flat_map(|key| self.matcher.iter_columns(key));
        let data_score = data_score.count();
        let is_line_delimited = self.has_several_documents
            || (state.is_format_declared && state.metadata.format == Format::Ndjson);
        // A key such as `status` may be both a column and a part of the envelope.
        let has_only_metadata = data_score == 0 && 2 * document_score <= self.matcher.column_count();
        let is_page = |path| has_rows_key(path) && self.is_in_every_document(path);
        let best = self.iter_candidates().rev().filter(|(_, array)| array.object_count > 0);
        if let Some(best @ (path, array)) =
            best.max_by_key(|(path, array)| (array.keys.score(), has_rows_key(path)))
        {
            let score = array.keys.score();
            let (min_score, is_ambiguous) = if is_line_delimited {
                (2 * document_score + 1, score > document_score && is_page(path))
            } else {
                (document_score + 1, score == document_score || (score >= data_score && has_rows_key(path)))
            };
            if score >= min_score || (document_score > 0 && has_only_metadata && is_page(path)) {
                return Ok(Some(best));
            } else if score > 0 {
                return if is_ambiguous {
                    Err(RecordsPathError::RowOrEnvelope { path: path.clone() })
                } else {
                    Ok(None)
                };
            }
        }
        // `{"rows": [...]}` is an envelope whatever its items are.
        if !is_line_delimited && (document_score == 0 || first.keys.len() == 1) {
            let rows = first.arrays.iter().find(|(path, _)| path.segments == ["rows"]);
            if rows.is_some() {
                return Ok(rows);
            }
        }
        Ok(self
            .find_empty_page()
            .filter(|(path, _)| document_score == 0 || (has_only_metadata && has_rows_key(path))))
    }

    /// Returns an empty array, unless the rows may be elsewhere or the documents report an error.
    fn find_empty_page(&self) -> Option<&SampledArray> {
        let is_error = |(path, _): &&SampledArray| path.segments.iter().any(|key| is_error_key(key));
        let mut filled = self.iter_candidates().filter(|(_, array)| array.item_count > 0);
        let empty = self.iter_candidates().filter(|array| {
            array.1.item_count == 0 && !is_error(array) && self.is_in_every_document(&array.0)
        });
        let page = empty.rev().max_by_key(|(path, _)| has_rows_key(path))?;
        let is_page = if has_rows_key(&page.0) {
            !filled.any(|array| is_error(&array) || has_rows_key(&array.0))
        } else {
            filled.next().is_none() && !self.documents[0].has_key("error")
        };
        (is_page && self.documents[0].is_complete).then_some(page)
    }

    /// Like [`Self::find_rows`], for inference, which has only the names of the keys to go by.
    fn guess_rows(&self) -> Option<&SampledArray> {
        let arrays = self.iter_candidates().filter(|(path, array)| {
            (array.object_count > 0 || (array.item_count == 0 && has_rows_key(path)))
                && self.is_in_every_document(path)
        });
        let best @ (path, _) =
            arrays.rev().max_by_key(|(path, array)| (has_rows_key(path), array.object_count))?;
        let first = &self.documents[0];
        let mut data_keys =
            first.keys.iter().filter(|key| **key != path.segments[0] && !is_metadata_key(key));
        let is_identifier = |key: &String| {
            key.eq_ignore_ascii_case("id")
                || key.ends_with("_id")
                || key.ends_with("Id")
                || key.ends_with("ID")
        };
        let is_envelope = if self.has_several_documents {
            has_rows_key(path) && data_keys.next().is_none()
        } else {
            !first.is_complete || !data_keys.any(is_identifier)
        };
        is_envelope.then_some(best)
    }
}

/// Follows the parts of the input that are not rows, and fails if they contradict a detected envelope.
#[derive(Debug)]
pub struct EnvelopeGuard {
    pub surveyor: Surveyor,
    /// See [`RowLocation::detected_score`].
    detected_score: Option<usize>,
    envelope_score: usize,
    /// The first array of objects that was not read.
    pub skipped_array: Option<RecordsPath>,
    skipped_array_count: u64,
}

impl EnvelopeGuard {
    pub fn new(schema: &Schema, location: &RowLocation) -> Self {
        let RowLocation { detected_score, envelope_score, .. } = *location;
        let surveyor = Surveyor::new(KeyMatcher::new(schema));
        Self { surveyor, detected_score, envelope_score, skipped_array: None, skipped_array_count: 0 }
    }

    /// Records the end of a container inside `depth` containers. The rows are at `path`.
    pub fn record_close(&mut self, depth: usize, path: &RecordsPath) -> Result<(), RecordsPathError> {
        if let Some(array) = self.surveyor.record_close(depth).filter(|array| array.object_count > 0) {
            let keys = &array.keys;
            let is_close_match = 2 * keys.score() > self.surveyor.matcher.column_count()
                || 2 * keys.matched_key_count > keys.key_count;
            if self.detected_score.is_some_and(|score| is_close_match || keys.score() >= score.max(1)) {
                let other_path = self.surveyor.get_array_path();
                return Err(RecordsPathError::SeveralArrays { path: path.clone(), other_path });
            }
            self.skipped_array.get_or_insert_with(|| self.surveyor.get_array_path());
            self.skipped_array_count += 1;
        }
        let document_score = self.surveyor.document_keys.score();
        if depth == 0
            && document_score > self.envelope_score
            && self.detected_score.is_some_and(|score| (1..=document_score).contains(&score))
        {
            return Err(RecordsPathError::RowOrEnvelope { path: path.clone() });
        }
        Ok(())
    }

    /// Returns the notice about the arrays of objects beside a detected array of rows.
    pub fn describe_skipped_arrays(&self, is_redacted: bool) -> Option<Message> {
        let path = self.skipped_array.as_ref().filter(|_| self.detected_score.is_some())?;
        let location = (!is_redacted).then(|| format!(" at {}", quote_path(path)));
        Some(match self.skipped_array_count {
            1 => message!("an array of objects", location, " was not read as rows"),
            count => message!(
                "{count} arrays of objects were not read as rows",
                location.map(|location| format!("; the first is{location}"))
            ),
        })
    }
}
