//! Extracts the named groups of a pattern. This is far slower than matching, and is meant for a few lines.

use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_automata::{PatternID, Span};

use super::alphabet::Alphabet;

use super::error::MAX_NFA_BYTES;
use super::hir::{anchor_hir, build_reduced_hir};
use super::syntax::ParsedPattern;

/// A search needs 16 bytes for each pair of an automaton state and a group boundary.
const MAX_STATE_SLOTS: usize = 1 << 20;
/// A pattern with a larger estimated size is compiled for a reduced alphabet.
const MAX_UNREDUCED_BYTES: usize = 16 << 10;

#[derive(Debug)]
pub struct GroupMatcher {
    engine: PikeVM,
    /// Present if `engine` expects reduced text.
    alphabet: Option<Alphabet>,
}

impl GroupMatcher {
    /// Returns `None` if `source` is invalid or too large.
    pub fn new(source: &str) -> Option<Self> {
        let parsed = ParsedPattern::parse(source, false, MAX_NFA_BYTES).ok()?;
        let (hir, alphabet) = build_reduced_hir(&parsed, MAX_UNREDUCED_BYTES).ok()?;
        let config = thompson::Config::new().nfa_size_limit(Some(MAX_NFA_BYTES));
        let nfa = thompson::Compiler::new().configure(config).build_from_hir(&anchor_hir(hir)).ok()?;
        if nfa.states().len() * nfa.group_info().slot_len() > MAX_STATE_SLOTS {
            return None;
        }
        Some(Self { engine: PikeVM::new_from_nfa(nfa).ok()?, alphabet })
    }

    /// Returns the name and the text of each named group that participates in the match of `text`.
    pub fn capture_groups<'a>(&'a self, text: &'a str) -> Vec<(&'a str, &'a str)> {
        let Self { engine, alphabet } = self;
        let mut reduced_text = String::new();
        match alphabet {
            Some(alphabet) => alphabet.reduce_text(text, &mut reduced_text),
            None => reduced_text.push_str(text),
        }
        let mut captures = engine.create_captures();
        engine.captures(&mut engine.create_cache(), reduced_text.as_str(), &mut captures);
        // Reduction keeps the number of characters, but not their sizes.
        let to_text_offset = |offset: usize| {
            let char_count = reduced_text[..offset].chars().count();
            text.char_indices().nth(char_count).map_or(text.len(), |(text_offset, _)| text_offset)
        };
        let names = engine.get_nfa().group_info().pattern_names(PatternID::ZERO).enumerate();
        let groups = names.filter_map(|(index, name)| {
            let (name, Span { start, end }) = name.zip(captures.get_group(index))?;
            Some((name, &text[to_text_offset(start)..to_text_offset(end)]))
        });
        groups.collect()
    }
}
