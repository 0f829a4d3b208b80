//! The stages that `rowgate.spark` runs on each partition, and on the totals.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, BooleanArray};
use chrono::NaiveDate;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pyo3_arrow::PyRecordBatch;
use rowgate_engine::{
    Error, FindingCode, KeyViolation, KeyViolationKind, Limits, PartitionState, PartitionedTable,
    ReportFormat,
};
use serde_json::json;

use crate::definition::Definition;
use crate::error::{create_internal_error, to_exception};
use crate::jobs::concatenate_chunks;
use crate::options::{JobOptions, OptionPairs};
use crate::rejections::build_batch;
use crate::runtime::run_job;
use crate::source::Source;

/// The index of the row, the finding code, the index of the table that declares the key, the index of the key
/// or foreign key, and for a duplicate the number of the first row.
type ViolationFields = (usize, String, u16, u16, Option<u64>);

#[pyclass(frozen, module = "rowgate._native")]
pub struct PartitionValidator {
    table: PartitionedTable,
    limits: Limits,
}

#[pymethods]
impl PartitionValidator {
    #[new]
    fn new(
        definition: &Bound<'_, Definition>,
        table_index: usize,
        current_date: &str,
        options: OptionPairs,
    ) -> PyResult<Self> {
        let JobOptions { validation, limits, .. } = JobOptions::parse(&options)?;
        let current_date =
            current_date.parse::<NaiveDate>().map_err(|cause| PyValueError::new_err(cause.to_string()))?;
        let (dataset, parameters) = (Arc::clone(&definition.get().dataset), validation.parameters);
        Ok(Self { table: PartitionedTable { dataset, table_index, parameters, current_date }, limits })
    }

    /// Returns the columns `is_valid`, `unique_N`, `link_N` and `required_N`.
    fn encode_keys(&self, py: Python<'_>, rows: &Bound<'_, PyAny>) -> PyResult<PyRecordBatch> {
        let (table, source) = (self.table.clone(), Source::from_object(rows)?);
        run_job(py, self.limits, move |context| {
            let keys = table.encode_keys(context, source.open_input()?)?;
            let is_valid: ArrayRef = Arc::new(BooleanArray::from(keys.is_valid));
            let mut columns = vec![("is_valid".to_owned(), is_valid)];
            let groups =
                [("unique", keys.unique_keys), ("link", keys.link_keys), ("required", keys.required_parents)];
            for (prefix, group) in groups {
                for (index, values) in group.into_iter().enumerate() {
                    let array: ArrayRef = Arc::new(values.into_iter().collect::<BinaryArray>());
                    columns.push((format!("{prefix}_{index}"), array));
                }
            }
            build_batch(columns)
        })
    }

    /// Returns the summary, the report and the state, each as JSON.
    fn validate_rows<'py>(
        &self,
        py: Python<'py>,
        rows: &Bound<'py, PyAny>,
        violations: Vec<ViolationFields>,
    ) -> PyResult<(String, Bound<'py, PyBytes>, String)> {
        let (table, source) = (self.table.clone(), Source::from_object(rows)?);
        let violations = violations.into_iter().map(parse_violation).collect::<PyResult<Vec<_>>>()?;
        let (summary, report, state) = run_job(py, self.limits, move |context| {
            let (report, state) = table.validate_partition(context, source.open_input()?, violations)?;
            let summary = json!(report.summary).to_string();
            Ok((
                summary,
                concatenate_chunks(report.into_chunks(None, ReportFormat::Json))?,
                serialize_state(&state)?,
            ))
        })?;
        Ok((summary, PyBytes::new(py, &report), state))
    }

    /// Returns the results of the table's gates and checks as JSON.
    fn evaluate_gates(&self, py: Python<'_>, state: &str, expect_rows: Option<u64>) -> PyResult<String> {
        let (table, state) = (self.table.clone(), parse_state(state)?);
        run_job(py, self.limits, move |context| {
            Ok(json!(table.evaluate_gates(context, state, expect_rows)?).to_string())
        })
    }

    /// Returns the results of the dataset's gates and checks as JSON.
    fn evaluate_dataset_gates(
        &self,
        py: Python<'_>,
        states: Vec<String>,
        expect_rows: Option<u64>,
    ) -> PyResult<String> {
        let states = states.iter().map(|state| parse_state(state)).collect::<PyResult<Vec<_>>>()?;
        let table = self.table.clone();
        run_job(py, self.limits, move |context| {
            Ok(json!(table.evaluate_dataset_gates(context, &states, expect_rows)?).to_string())
        })
    }
}

fn parse_violation(
    (row, code_name, table_index, key_index, first_row): ViolationFields,
) -> PyResult<KeyViolation> {
    let link_codes = [FindingCode::ForeignKey, FindingCode::ParentRejected, FindingCode::ChildRejected];
    let kind = match (link_codes.into_iter().find(|code| code.to_string() == code_name), first_row) {
        (Some(code), _) => {
            KeyViolationKind::Link { code, child_table_index: table_index, foreign_key_index: key_index }
        }
        (None, Some(first_row)) => KeyViolationKind::Duplicate { key_index: key_index.into(), first_row },
        (None, None) => {
            return Err(PyValueError::new_err(format!("the violation {code_name:?} has no first row")));
        }
    };
    Ok(KeyViolation { row, kind })
}

fn parse_state(text: &str) -> PyResult<PartitionState> {
    serde_json::from_str(text).map_err(|cause| to_exception(create_internal_error(cause)))
}

fn serialize_state(state: &PartitionState) -> Result<String, Error> {
    serde_json::to_string(state).map_err(create_internal_error)
}

/// Merges the serialized states of partitions of one table.
#[pyfunction]
pub fn merge_states(states: Vec<String>) -> PyResult<String> {
    let mut total = PartitionState::default();
    for state in &states {
        total.merge(&parse_state(state)?);
    }
    serialize_state(&total).map_err(to_exception)
}
