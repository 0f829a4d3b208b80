//! Compiles the patterns of one schema, within a limit on their total size.

use std::sync::Arc;

use foldhash::HashMap;

use super::class_sequence::ClassSequence;
use super::compiled::Pattern;
use super::error::{MAX_NFA_BYTES, MAX_TOTAL_BYTES, PatternError};
use super::groups::GroupMatcher;
use super::hir::{anchor_hir, build_reduced_hir, count_positions, estimate_nfa_bytes};
use super::matcher::Matcher;
use super::syntax::ParsedPattern;
use crate::error::Error;
use crate::memory_meter::{MeterReservation, SharedMeter, Unmetered};

/// The syntax tree and the template, for each byte of the source.
const PARSER_BYTES_PER_BYTE: usize = 256;
/// The ranges of a named class such as `\w`.
const PARSER_BYTES_PER_ESCAPE: usize = 8 << 10;
/// The limit of [`Pattern::new`].
const MAX_UNMETERED_BYTES: usize = 1 << 20;
/// A pattern with a larger estimated size is compiled for a reduced alphabet.
const MAX_UNREDUCED_BYTES: usize = 64 << 10;

/// How a pattern is matched against a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatchMode {
    /// Whether the whole text must match, or any part of it.
    pub is_anchored: bool,
    /// Whether letter case is ignored.
    pub ignore_case: bool,
}

impl MatchMode {
    /// The mode of the `pattern` key: anchored and case-sensitive.
    pub const WHOLE_TEXT: Self = Self { is_anchored: true, ignore_case: false };
}

/// Compiles the patterns of one schema. It shares identical patterns and limits their total size.
pub struct PatternCompiler {
    meter: SharedMeter,
    remaining_bytes: usize,
    compiled: HashMap<(String, MatchMode), Result<Pattern, PatternError>>,
    /// Set once the limit is exceeded or the meter fails. No pattern is compiled after that.
    failure: Option<Error>,
}

impl Default for PatternCompiler {
    fn default() -> Self {
        Self::new(Arc::new(Unmetered))
    }
}

impl PatternCompiler {
    /// Creates a compiler with the default size limit, whose memory `meter` counts.
    pub fn new(meter: SharedMeter) -> Self {
        Self { meter, remaining_bytes: MAX_TOTAL_BYTES, compiled: HashMap::default(), failure: None }
    }

    /// A compiler that only `meter` limits, for a document that was accepted before.
    pub fn without_size_limit(meter: SharedMeter) -> Self {
        Self { remaining_bytes: usize::MAX, ..Self::new(meter) }
    }

    pub(super) fn with_size_limit(max_total_bytes: usize) -> Self {
        Self { remaining_bytes: max_total_bytes, ..Self::default() }
    }

    /// Returns the meter that counts the memory of the patterns.
    pub fn get_meter(&self) -> &SharedMeter {
        &self.meter
    }

    /// Returns the error that stopped compilation, if any. It takes precedence over the schema errors.
    pub fn take_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }

    /// Counts `byte_count` bytes that another library compiles. After a failure, see [`Self::take_failure`].
    pub fn try_reserve(&mut self, byte_count: usize) -> bool {
        match self.remaining_bytes.checked_sub(byte_count) {
            _ if self.failure.is_some() => {}
            Some(remaining_bytes) => {
                (self.remaining_bytes, self.failure) =
                    (remaining_bytes, self.meter.reserve(byte_count).err());
            }
            None => self.failure = Some(PatternError::TotalTooLarge.into()),
        }
        self.failure.is_none()
    }

    /// Compiles `source`, or returns the earlier result for the same source and `mode`.
    ///
    /// # Errors
    ///
    /// Fails if `source` is invalid, a size limit is exceeded or the meter rejects a reservation.
    pub fn compile(&mut self, source: &str, mode: MatchMode) -> Result<Pattern, PatternError> {
        if self.failure.is_some() {
            return Err(PatternError::TotalTooLarge);
        }
        let key = (source.to_owned(), mode);
        if let Some(result) = self.compiled.get(&key) {
            return result.clone();
        }
        let result = self.build_pattern(source, mode);
        match &result {
            Err(PatternError::Meter(error)) => self.failure = Some(error.clone()),
            Err(error @ PatternError::TotalTooLarge) => {
                self.failure = Some(error.clone().into());
            }
            // The failed attempt took time, which the limit also bounds.
            Err(PatternError::TooLarge) => {
                self.remaining_bytes = self.remaining_bytes.saturating_sub(MAX_NFA_BYTES)
            }
            Err(PatternError::Syntax(_)) | Ok(_) => {}
        }
        self.compiled.insert(key, result.clone());
        result
    }

    fn build_pattern(&mut self, source: &str, mode: MatchMode) -> Result<Pattern, PatternError> {
        let mut temporary_memory = MeterReservation::new(&self.meter);
        let tree_bytes = source.len() * PARSER_BYTES_PER_BYTE;
        if tree_bytes > self.remaining_bytes {
            return Err(PatternError::TotalTooLarge);
        }
        let class_bytes = source.matches('\\').count() * PARSER_BYTES_PER_ESCAPE;
        let parser_bytes = tree_bytes + class_bytes.min(MAX_TOTAL_BYTES);
        temporary_memory.grow_to(parser_bytes)?;
        let parsed = ParsedPattern::parse(source, mode.ignore_case, self.remaining_bytes)?;
        self.remaining_bytes -= parsed.translated_bytes;

        let (hir, alphabet) = build_reduced_hir(&parsed, MAX_UNREDUCED_BYTES)?;
        temporary_memory.grow_to(parser_bytes + 3 * estimate_nfa_bytes(&hir, &[]).min(MAX_NFA_BYTES))?;
        let class_sequence = if mode.is_anchored { ClassSequence::new(&hir).map(Arc::new) } else { None };
        let hir = if mode.is_anchored { anchor_hir(hir) } else { hir };
        let max_nfa_bytes = self.remaining_bytes.min(MAX_NFA_BYTES);
        let matcher = match Matcher::new(&hir, alphabet, max_nfa_bytes, Arc::clone(&self.meter)) {
            Err(PatternError::TooLarge) if max_nfa_bytes < MAX_NFA_BYTES => Err(PatternError::TotalTooLarge),
            result => result,
        }?;

        let heap_bytes =
            matcher.get_heap_bytes() + source.len() + class_sequence.as_deref().map_or(0, size_of_val);
        self.remaining_bytes =
            self.remaining_bytes.checked_sub(heap_bytes).ok_or(PatternError::TotalTooLarge)?;
        drop(temporary_memory);
        self.meter.reserve(heap_bytes)?;
        let (matcher, cost_per_byte) = (Arc::new(matcher), count_positions(&hir).max(1));
        Ok(Pattern {
            source: source.into(),
            matcher,
            class_sequence,
            automaton: Arc::default(),
            group_matcher: None,
            cost_per_byte,
        })
    }
}

impl Pattern {
    /// Compiles a pattern for the whole text that no meter counts, and that must therefore be small.
    ///
    /// # Errors
    ///
    /// Returns a message if `source` is invalid or too large.
    pub fn new(source: &str) -> Result<Self, String> {
        let mut compiler = PatternCompiler::with_size_limit(MAX_UNMETERED_BYTES);
        compiler.compile(source, MatchMode::WHOLE_TEXT).map_err(|error| match error {
            PatternError::Syntax(_) => error.to_string(),
            _ => format!("the pattern compiles to more than {MAX_UNMETERED_BYTES} bytes"),
        })
    }

    /// Like [`Pattern::new`], for a pattern whose named groups [`Pattern::capture_groups`] returns.
    ///
    /// # Errors
    ///
    /// Returns a message if `source` is invalid or too large.
    pub fn with_named_groups(source: &str) -> Result<Self, String> {
        let mut pattern = Self::new(source)?;
        if source.contains("(?<") || source.contains("(?P<") {
            let matcher = GroupMatcher::new(source).ok_or("the pattern has too many groups for its size")?;
            pattern.group_matcher = Some(Arc::new(matcher));
        }
        Ok(pattern)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::error::ErrorCode;
    use crate::types::pattern::alphabet::Alphabet;

    fn generate_source() -> impl Strategy<Value = String> {
        let atoms = [
            r"\w",
            r"\W",
            r"\d",
            r"\s",
            r"\pL",
            r"\p{Greek}",
            r"\P{Lu}",
            ".",
            "(?s:.)",
            "[^a]",
            "[é-ü]",
            "k",
            "é",
            "-",
            "Σ",
            "(?i:k)",
            "(?i:[ß-ÿσ])",
            r"\b",
            r"\B",
            r"(?-u:\b)",
            r"(?-u:\w)",
            "(?m:$)",
            "(?mR:^)",
            r"[\x{d7ff}-\x{e000}]",
            r"[^\x{e000}]",
        ];
        prop::sample::select(atoms.to_vec()).prop_map(str::to_owned).prop_recursive(3, 6, 2, |inner| {
            (inner.clone(), inner, 0..4).prop_map(|(left, right, operator)| match operator {
                0 => format!("(?:{left}|{right})"),
                1 => format!("({left})*{right}"),
                2 => format!("(?:{left}){{1,2}}{right}"),
                _ => left + &right,
            })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_reduced_pattern_matches_the_same_texts(source in generate_source(), is_anchored: bool) {
            let parsed = ParsedPattern::parse(&source, false, usize::MAX).unwrap();
            let alphabet = Alphabet::new(&parsed).unwrap();
            let hir = parsed.build_hir(|class| alphabet.reduce_class(class)).unwrap();
            let (hir, source) =
                if is_anchored { (anchor_hir(hir), format!(r"\A(?:{source})\z")) } else { (hir, source) };
            let matcher = Matcher::new(&hir, Some(alphabet), MAX_NFA_BYTES, Arc::new(Unmetered)).unwrap();
            let expected = regex::Regex::new(&source).unwrap();
            let chars = "ak\u{212a}éÉΣς٣1-\n\r\u{a0}😀\u{d7ff}\u{e000}\u{10ffff}";
            let pairs = chars.chars().flat_map(|first| chars.chars().map(move |second| format!("{first}{second}")));
            for text in pairs.chain(chars.chars().map(String::from)).chain(["é-Σ".into(), "ж ж".into()]) {
                prop_assert_eq!(matcher.is_match(&text), expected.is_match(&text), "{} {:?}", source, text);
            }
        }
    }

    #[test]
    fn ordinary_patterns_are_small() {
        let case_insensitive = format!("(?i){}", r"[\s\S]".repeat(1000));
        for (source, max_bytes, matching_text) in [
            (r"\w{1,100}-1", 64 << 10, "жé_9-1".to_owned()),
            (r"[\p{L} .'-]{1,255}", 128 << 10, "Zoë O'Neil".to_owned()),
            (&case_insensitive, 256 << 10, "😀".repeat(1000)),
        ] {
            let mut compiler = PatternCompiler::default();
            let pattern = compiler.compile(source, MatchMode::WHOLE_TEXT).unwrap();
            let used_bytes = MAX_TOTAL_BYTES - compiler.remaining_bytes;
            assert!(used_bytes < max_bytes, "{used_bytes}");
            assert!(pattern.matches(&matching_text) && !pattern.matches(&format!("{matching_text}€")));
        }
    }

    #[test]
    fn only_distinct_patterns_count_toward_the_limit() {
        let mut compiler = PatternCompiler::with_size_limit(200 << 10);
        assert!((0..100).all(|_| compiler.compile(r"\w{1,100}", MatchMode::WHOLE_TEXT).is_ok()));
        assert!((0..100).any(|index| compiler.compile(&format!("a{index}"), MatchMode::WHOLE_TEXT).is_err()));
        assert_eq!(compiler.take_failure().unwrap().get_code(), ErrorCode::LimitExceeded);
    }
}
