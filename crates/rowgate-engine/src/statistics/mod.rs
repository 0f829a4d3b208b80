//! The statistics that drift detection compares. They are gathered in the validation pass.

mod collector;
mod column;
mod distinct;
mod distribution;
mod hashing;
mod model;

pub use self::collector::{MonitoredTable, StatisticsCollector};
pub use self::model::{
    ColumnStatistics, Distribution, MIN_PROFILED_ROWS, QUANTILE_RANKS, Statistics, hash_column_name,
    round_significant,
};
