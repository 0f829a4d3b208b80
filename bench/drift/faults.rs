//! The faults that the simulation plants.

use crate::feed::ColumnKind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    HalfVolume,
    DoubleVolume,
    Empty,
    Rejects,
    ManyNulls,
    SomeNulls,
    Cents,
    DoubledAmounts,
    RepeatedValues,
    CategoryMix,
    MissingColumn,
    AddedColumn,
    Duplicate,
}

impl Fault {
    pub const ALL: [(&'static str, Self); 13] = [
        ("Half the rows", Self::HalfVolume),
        ("Twice the rows", Self::DoubleVolume),
        ("No rows", Self::Empty),
        ("15% more rows rejected", Self::Rejects),
        ("40% of a column null", Self::ManyNulls),
        ("20% of a column null", Self::SomeNulls),
        ("Amounts in cents", Self::Cents),
        ("Amounts doubled", Self::DoubledAmounts),
        ("A quarter of the distinct values", Self::RepeatedValues),
        ("Half of a category moved", Self::CategoryMix),
        ("A missing column", Self::MissingColumn),
        ("An added column", Self::AddedColumn),
        ("The previous file again", Self::Duplicate),
    ];

    pub fn applies_to(self, kind: &ColumnKind) -> bool {
        match self {
            Self::Cents | Self::DoubledAmounts => matches!(kind, ColumnKind::Amount { .. }),
            Self::RepeatedValues => matches!(kind, ColumnKind::Identifier | ColumnKind::Text { .. }),
            Self::CategoryMix => matches!(kind, ColumnKind::Category { .. }),
            _ => true,
        }
    }

    pub fn get_volume_factor(self) -> f64 {
        match self {
            Self::HalfVolume => 0.5,
            Self::DoubleVolume => 2.0,
            Self::Empty => 0.0,
            _ => 1.0,
        }
    }

    /// Returns the share of the values that become null.
    pub fn get_null_share(self) -> f64 {
        match self {
            Self::ManyNulls => 0.4,
            Self::SomeNulls => 0.2,
            Self::MissingColumn => 1.0,
            _ => 0.0,
        }
    }

    pub fn get_scale_factor(self) -> f64 {
        match self {
            Self::Cents => 100.0,
            Self::DoubledAmounts => 2.0,
            _ => 1.0,
        }
    }
}
