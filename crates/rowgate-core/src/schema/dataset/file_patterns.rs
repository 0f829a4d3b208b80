//! The glob patterns that select a dataset's files and sheets by name.

use std::sync::Arc;

use globset::{GlobBuilder, GlobSet};
use serde_json::Value as Json;

use crate::error::Error;
use crate::finding::quote_value;
use crate::memory_meter::SharedMeter;
use crate::schema::mapping_reader::MappingReader;

const MAX_PATTERNS: usize = 100;
const MAX_PATTERN_BYTES: usize = 256;
/// An estimate of a compiled pattern with its search cache.
const COMPILED_PATTERN_BYTES: usize = 16 << 10;

/// One or more glob patterns, which ignore letter case. The default matches nothing.
#[derive(Clone, Debug, Default)]
pub struct FilePatterns {
    /// The patterns as written.
    pub sources: Vec<String>,
    globs: Arc<GlobSet>,
}

impl FilePatterns {
    /// Whether a pattern matches `name`, or its end after any `/`.
    pub fn matches(&self, name: &str) -> bool {
        let suffixes = name.match_indices('/').map(|(offset, _)| &name[offset + 1..]);
        std::iter::once(name).chain(suffixes).any(|suffix| self.globs.is_match(suffix))
    }

    /// Reads a pattern or a list of patterns. Returns `None` if `key` is absent or invalid.
    pub(super) fn read(
        reader: &mut MappingReader<'_>,
        key: &str,
        meter: &SharedMeter,
    ) -> Result<Option<Self>, Error> {
        let sources = match reader.get(key) {
            Some(Json::Array(_)) => reader.read_string_list(key),
            _ => reader.read_string(key).map(|source| vec![source]),
        };
        let Some(sources) = sources else { return Ok(None) };
        meter.reserve(sources.len().min(MAX_PATTERNS) * COMPILED_PATTERN_BYTES)?;
        Ok(Self::compile(sources).map_err(|message| reader.add_error(key, message)).ok())
    }

    fn compile(sources: Vec<String>) -> Result<Self, String> {
        if !(1..=MAX_PATTERNS).contains(&sources.len()) {
            return Err(format!("expected 1 to {MAX_PATTERNS} patterns, got {}", sources.len()));
        }
        let build_glob = |source: &String| {
            if !(1..=MAX_PATTERN_BYTES).contains(&source.len()) {
                return Err(format!(
                    "expected a pattern of 1 to {MAX_PATTERN_BYTES} bytes, got {}",
                    source.len()
                ));
            }
            let glob = GlobBuilder::new(source).case_insensitive(true).literal_separator(true).build();
            glob.map_err(|error| format!("{} is not a glob pattern: {}", quote_value(source), error.kind()))
        };
        let globs = sources.iter().map(build_glob).collect::<Result<Vec<_>, _>>()?;
        let globs = GlobSet::new(globs).map_err(|error| error.kind().to_string())?;
        Ok(Self { sources, globs: Arc::new(globs) })
    }
}
