//! `min_items` and `max_items`.

use super::options::OptionReader;
use crate::finding::{FindingCode, Violation, ViolationKind, get_plural_suffix};

#[derive(Clone, Copy, Debug)]
pub struct ItemCountRange {
    min: usize,
    max: usize,
}

impl ItemCountRange {
    /// Reads `min_items` and `max_items`. Returns `None` if they allow every count.
    pub fn new(options: &mut OptionReader<'_>) -> Option<Self> {
        let (min, max) = options.read_length_range("min_items", "max_items");
        ((min, max) != (0, usize::MAX)).then_some(Self { min, max })
    }

    pub fn to_range(self) -> std::ops::RangeInclusive<usize> {
        self.min..=self.max
    }

    pub fn find_violation(self, item_count: usize) -> Option<(ViolationKind, Violation)> {
        let (code, limit) = match item_count {
            _ if item_count > self.max => (FindingCode::TooLong, format!("at most {} allowed", self.max)),
            _ if item_count < self.min => (FindingCode::TooShort, format!("at least {} needed", self.min)),
            _ => return None,
        };
        let message = format!("{item_count} item{}, {limit}", get_plural_suffix(item_count));
        Some((ViolationKind::Constraint, Violation::new(code, message)))
    }
}
