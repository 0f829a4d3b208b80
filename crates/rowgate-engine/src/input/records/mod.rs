//! The logic that all formats with a header row share: titles, the header search, blank records and footers.
//!
//! Such a format is a sequence of records, each of which starts on a new line. It describes its records by
//! implementing [`RecordSyntax`] and [`RecordSplitter`].

mod footer;
mod header_search;
mod repeated_header;
mod sample;
mod syntax;
mod table;

pub use self::footer::{FooterSplitter, RecordContent, RecordLayout, RecordSplitter, SplitRecord};
pub use self::header_search::{MAX_SEARCH_BYTES, MAX_SEARCH_LINES};
pub use self::repeated_header::{HeaderRecords, Repetition, format_repetition_notice};
pub use self::sample::{DialectSample, RecordSamples, SampledHeader, SampledRecord, skip_to_samples};
pub use self::syntax::{DecodedRecord, RecordPrefix, RecordSyntax};
pub use self::table::{RecordTable, TableOpener, add_header_hint};
