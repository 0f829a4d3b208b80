//! The `pattern` of a string, matched in linear time.

mod alphabet;
mod automaton;
mod class_sequence;
mod compiled;
mod compiler;
mod error;
mod groups;
mod hir;
mod matcher;
mod syntax;

pub(super) use self::automaton::Automaton;
pub(super) use self::class_sequence::ClassSequence;
pub use self::compiled::Pattern;
pub use self::compiler::{MatchMode, PatternCompiler};
pub use self::error::PatternError;
pub(super) use self::hir::anchor_hir;
pub use self::hir::parse_hir;
