//! A compiled pattern, which tries its fast paths before the regex engine.

use std::sync::{Arc, OnceLock};

use super::automaton::Automaton;
use super::class_sequence::ClassSequence;
use super::error::MAX_NFA_BYTES;
use super::groups::GroupMatcher;
use super::hir::{anchor_hir, build_reduced_hir};
use super::matcher::Matcher;
use super::syntax::ParsedPattern;
use crate::simd::cell_vector::{CellVector, Simd};

/// A longer source gets no [`Automaton`], which a worker builds by parsing the source again.
const MAX_AUTOMATON_SOURCE_BYTES: usize = 16 << 10;
/// Up to this estimated size an [`Automaton`] is built from the unreduced pattern, to accept non-ASCII text too.
const MAX_UNREDUCED_AUTOMATON_BYTES: usize = 1 << 20;

/// A compiled regular expression. Clones share the engine and its caches.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub(super) source: Arc<str>,
    pub(super) matcher: Arc<Matcher>,
    pub(super) class_sequence: Option<Arc<ClassSequence>>,
    /// Built on first use.
    pub(super) automaton: Arc<OnceLock<Option<Automaton>>>,
    pub(super) cost_per_byte: usize,
    /// Set only by [`Pattern::with_named_groups`].
    pub(super) group_matcher: Option<Arc<GroupMatcher>>,
}

impl Pattern {
    /// The worst-case steps for each byte of text: the characters and classes, with counted repeats expanded.
    pub fn get_cost_per_byte(&self) -> usize {
        self.cost_per_byte
    }

    /// The regular expression as written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether `text` matches, in the [`MatchMode`] with which the pattern was compiled.
    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        self.class_sequence.as_ref().is_some_and(|class_sequence| class_sequence.matches(text.as_bytes()))
            || self.matcher.is_match(text)
    }

    /// Whether [`Self::capture_groups`] can return any group.
    pub fn has_named_groups(&self) -> bool {
        self.group_matcher.is_some()
    }

    /// Returns the name and the text of each named group that participates in the match of `text`.
    pub fn capture_groups<'a>(&'a self, text: &'a str) -> Vec<(&'a str, &'a str)> {
        self.group_matcher.as_ref().map(|matcher| matcher.capture_groups(text)).unwrap_or_default()
    }

    /// Returns a subset of `candidates` that match; other lanes are undecided. The mode must be
    /// [`MatchMode::WHOLE_TEXT`].
    #[inline(always)]
    pub(crate) fn match_lanes(&self, cells: &mut CellVector<'_, impl Simd>, candidates: u64) -> u64 {
        let matched_mask = if let Some(class_sequence) = &self.class_sequence {
            class_sequence.match_lanes(cells, candidates)
        } else {
            0
        };
        // A few mismatches are probably invalid cells, for which the automaton is not worth running.
        if (candidates & !matched_mask).count_ones() < 8 {
            return matched_mask;
        }
        match self.automaton.get_or_init(|| self.build_automaton()) {
            Some(automaton) => matched_mask | automaton.match_lanes(cells, candidates & !matched_mask),
            None => matched_mask,
        }
    }

    #[cold]
    fn build_automaton(&self) -> Option<Automaton> {
        if self.source.len() > MAX_AUTOMATON_SOURCE_BYTES {
            return None;
        }
        let parsed = ParsedPattern::parse(&self.source, false, MAX_NFA_BYTES).ok()?;
        let (hir, _) = build_reduced_hir(&parsed, MAX_UNREDUCED_AUTOMATON_BYTES).ok()?;
        Automaton::new(&anchor_hir(hir)).filter(|_| self.matcher.meter.try_reserve(Automaton::HEAP_BYTES))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_sequence_matches_the_regex_on_ascii() {
        let alphabet = ['A', 'a', '1', '-', '\n'];
        let mut texts = vec![String::new()];
        for index in 0..781 {
            let longer = alphabet.map(|letter| format!("{}{letter}", texts[index]));
            texts.extend(longer);
        }
        for source in
            [r"[A-Z]{2}-[0-9]{2}", r"^\d+$", r"(?i)a(\d-)\w{0,2}", ".*", "A[^a]?", "(?x) A 1 # note"]
        {
            let pattern = Pattern::new(source).unwrap();
            let class_sequence = pattern.class_sequence.as_ref().expect(source);
            for text in &texts {
                assert_eq!(
                    class_sequence.matches(text.as_bytes()),
                    pattern.matcher.is_match(text),
                    "{source} {text:?}"
                );
            }
        }
    }

    #[test]
    fn captures_named_groups_in_non_ascii_text() {
        let pattern = Pattern::with_named_groups(r"(T),(?<bank>\w{1,30}),(?P<total>\d+)(?<sign>-)?").unwrap();
        assert_eq!(pattern.capture_groups("T,Crédit銀行,42"), [("bank", "Crédit銀行"), ("total", "42")]);
        assert_eq!(pattern.capture_groups("T,a,42x"), []);
    }

    #[test]
    fn other_patterns_have_no_class_sequence() {
        for source in ["EU|US", r"\d+-", r"\d+[a-z]*", r"\d{64}", "é", r"\bA", "(ab){2}"] {
            let pattern = Pattern::new(source).unwrap();
            assert!(pattern.class_sequence.is_none(), "{source}");
        }
    }
}
