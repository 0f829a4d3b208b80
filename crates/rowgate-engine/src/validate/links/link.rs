//! The reference from a row to its parent.

/// The result of looking up one row's foreign key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link(u32);

impl Link {
    /// The row needs no parent: a part of its key is null or invalid, or the parent was loaded earlier.
    pub const NONE: Self = Self(u32::MAX);
    /// No row has the value.
    pub const MISSING: Self = Self(u32::MAX - 1);
    /// Marks a parent whose rejection does not reject the row.
    const EXEMPT_FLAG: u32 = 1 << 31;
    /// The limit on the rows of a table that has links.
    pub const MAX_ROWS: usize = Self::EXEMPT_FLAG as usize - 2;

    /// `parent_row` must be below [`Self::MAX_ROWS`].
    #[inline]
    pub fn from_row(parent_row: u32) -> Self {
        Self(parent_row)
    }

    #[inline]
    pub fn get_parent_row(self) -> Option<u32> {
        (self.0 < Self::MISSING.0).then_some(self.0 & !Self::EXEMPT_FLAG)
    }

    /// Returns the parent, unless the row stays valid without it.
    #[inline]
    pub fn get_required_row(self) -> Option<u32> {
        (self.0 < Self::EXEMPT_FLAG).then_some(self.0)
    }

    pub fn mark_exempt(self) -> Self {
        if self == Self::MISSING { Self::NONE } else { Self(self.0 | Self::EXEMPT_FLAG) }
    }
}
