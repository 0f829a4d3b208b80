//! The parameters of a validation that control its run.

use chrono::NaiveDate;
use rowgate_core::error::Error;

use crate::server::request::{Query, check_run_id};

pub struct RunParameters {
    /// The value of `run`.
    pub id: Option<String>,
    /// The value of `run_date`.
    pub date: Option<NaiveDate>,
    /// The value of `record`.
    pub must_record: bool,
}

impl RunParameters {
    pub const NAMES: [&str; 3] = ["run", "run_date", "record"];

    pub fn parse(query: &Query<'_>) -> Result<Self, Error> {
        Ok(Self {
            id: query.get_text("run").map(|id| check_run_id(id.to_owned())).transpose()?,
            date: query.parse_date("run_date")?,
            must_record: query.parse_boolean("record")?.unwrap_or(true),
        })
    }
}
