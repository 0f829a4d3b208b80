//! The representation of a column's values in a typed input such as Parquet.

/// How a typed input stores the values of a column.
///
/// A [`TypedValidator`](super::TypedValidator) validates such values, so they need not be formatted and parsed.
#[derive(Clone, Copy, Debug)]
pub enum StorageType {
    /// An integer that represents `value / 10^scale`.
    ScaledInteger {
        /// The number of decimal places.
        scale: usize,
    },
    /// An `f32`.
    Float32,
    /// An `f64`.
    Float64,
    /// 0 or 1.
    Bool,
    /// Days since the Unix epoch.
    Date,
    /// Units of `10^-scale` seconds since midnight.
    Time {
        /// The number of fractional digits of a second.
        scale: u32,
    },
    /// Units of `10^-scale` seconds since the Unix epoch.
    Timestamp {
        /// The number of fractional digits of a second.
        scale: u32,
        /// Whether the values are instants in UTC, as opposed to local times.
        is_utc: bool,
    },
}

impl StorageType {
    /// Returns the type with the next smaller scale, and the ratio of their units.
    pub(super) fn reduce_scale(self) -> Option<(Self, i64)> {
        // The fraction of a second is rendered in groups of three digits.
        Some(match self {
            Self::ScaledInteger { scale } => (Self::ScaledInteger { scale: scale.checked_sub(1)? }, 10),
            Self::Time { scale } => (Self::Time { scale: scale.checked_sub(3)? }, 1000),
            Self::Timestamp { scale, is_utc } => {
                (Self::Timestamp { scale: scale.checked_sub(3)?, is_utc }, 1000)
            }
            Self::Float32 | Self::Float64 | Self::Bool | Self::Date => return None,
        })
    }
}
