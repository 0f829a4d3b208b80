//! Parses the options of a job, which have the names and the values of the HTTP API's query parameters.

use std::str::FromStr;

use pyo3::PyResult;
use rowgate_core::error::ErrorCode;
use rowgate_core::finding::quote_value;
use rowgate_engine::{Format, InferenceOptions, Limits, Output, ResultFilter, RowFormat, ValidationOptions};

use crate::error::{create_error, to_exception};

pub type OptionPairs = Vec<(String, String)>;

pub struct JobOptions {
    pub validation: ValidationOptions,
    pub inference: InferenceOptions,
    pub limits: Limits,
}

impl JobOptions {
    pub fn parse(pairs: &[(String, String)]) -> PyResult<Self> {
        let mut options = Self {
            validation: ValidationOptions { result_filter: ResultFilter::Rejected, ..Default::default() },
            inference: InferenceOptions::default(),
            // The caller chooses the input, and a frame is already in memory.
            limits: Limits { max_body_bytes: 1 << 60, ..Limits::default() },
        };
        for (name, text) in pairs {
            options.set_option(name, text).map_err(|cause| {
                to_exception(create_error(ErrorCode::InvalidParameter, format!("`{name}`: {cause}")))
            })?;
        }
        Ok(options)
    }

    fn set_option(&mut self, name: &str, text: &str) -> Result<(), String> {
        let Self { validation, inference, limits } = self;
        match name {
            "format" => validation.format = Some(parse_choice(text, Format::list_by_name())?),
            "output" => validation.output = parse_choice(text, Output::ALL)?,
            "as" => validation.output_formats = [Some(parse_choice(text, RowFormat::iter_named())?); 2],
            "max_results" => validation.max_results = Some(parse_count(text)?),
            "expect_rows" => validation.expect_rows = Some(parse_count(text)?),
            "strictness" => inference.is_tight = parse_choice(text, [("loose", false), ("tight", true)])?,
            "types" => inference.only_strings = parse_choice(text, [("auto", false), ("string", true)])?,
            "tolerance" => inference.tolerance = text.parse()?,
            "max_body_bytes" => limits.max_body_bytes = parse_count(text)?,
            "max_row_bytes" => {
                limits.max_row_bytes = parse_count::<usize>(text)?.clamp(1, Limits::MAX_ROW_BYTES_LIMIT);
            }
            "max_columns" => limits.max_columns = parse_count(text)?,
            "max_spool_bytes" => limits.max_spool_bytes = parse_count(text)?,
            "max_key_bytes" => limits.max_key_bytes = parse_count(text)?,
            _ => match name.strip_prefix("param.") {
                Some(parameter) => validation.parameters.insert_argument(parameter, text)?,
                None => validation.read_options.set_option(name, text)?,
            },
        }
        Ok(())
    }
}

fn parse_count<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("expected a non-negative integer, got {}", quote_value(text)))
}

fn parse_choice<T>(text: &str, choices: impl IntoIterator<Item = (&'static str, T)>) -> Result<T, String> {
    let mut names = Vec::new();
    for (name, value) in choices {
        if name.eq_ignore_ascii_case(text) {
            return Ok(value);
        }
        names.push(name);
    }
    Err(format!("expected one of {}, got {}", names.join(", "), quote_value(text)))
}
