//! Evaluates a schema's checks over the inputs of one batch.

use std::sync::Arc;

use chrono::NaiveDate;
use rowgate_core::error::Error;
use rowgate_core::schema::{CheckResult, CheckSet, Parameters};

use crate::context::ExecutionContext;
use crate::input::InputMetadata;
use crate::validate::{BlockAggregator, CheckAccumulator};

/// A check spans all inputs, unless it reads a parameter from a preamble or a footer. Such a parameter
/// describes one input, so the check must then pass for each input.
pub struct BatchChecker<'a> {
    context: &'a ExecutionContext,
    checks: Arc<CheckSet>,
    /// The parameters of the request.
    arguments: &'a Parameters,
    current_date: NaiveDate,
    current_input: CheckAccumulator,
    /// `None` until the first input is finished.
    finished_inputs: Option<CheckAccumulator>,
    input_count: usize,
    /// For each check, the number of the first input that failed it or else of the first input, and its result.
    input_results: Vec<(usize, CheckResult)>,
}

impl<'a> BatchChecker<'a> {
    pub fn new(
        context: &'a ExecutionContext,
        checks: &Arc<CheckSet>,
        arguments: &'a Parameters,
        current_date: NaiveDate,
    ) -> Self {
        Self {
            context,
            checks: Arc::clone(checks),
            arguments,
            current_date,
            current_input: CheckAccumulator::new(context),
            finished_inputs: None,
            input_count: 0,
            input_results: Vec::new(),
        }
    }

    /// Returns the aggregator for the blocks of the input that `metadata` describes.
    pub fn create_aggregator(&self, metadata: &InputMetadata) -> Option<BlockAggregator> {
        let parameters = self.arguments.with_fallback(&metadata.parameters);
        BlockAggregator::new(&self.checks, 0, &parameters, self.current_date)
    }

    pub fn add_block(&mut self, block: &CheckAccumulator) -> Result<(), Error> {
        self.current_input.merge(block)
    }

    /// Ends the current input, whose footer must have been read into `metadata`.
    pub fn finish_input(&mut self, metadata: &InputMetadata) -> Result<(), Error> {
        let input = std::mem::replace(&mut self.current_input, CheckAccumulator::new(self.context));
        let parameters = self.arguments.with_fallback(&metadata.parameters);
        let results = input.evaluate_checks(&self.checks, &parameters, self.current_date)?;
        self.input_count += 1;
        for (index, result) in results.into_iter().enumerate() {
            match self.input_results.get_mut(index) {
                None => self.input_results.push((self.input_count, result)),
                Some(entry) if entry.1.passed && !result.passed => *entry = (self.input_count, result),
                Some(_) => {}
            }
        }
        match &mut self.finished_inputs {
            Some(finished_inputs) => finished_inputs.merge(&input)?,
            None => self.finished_inputs = Some(input),
        }
        Ok(())
    }

    /// Returns the entries of `summary.checks`.
    pub fn finish(self) -> Result<Vec<CheckResult>, Error> {
        let Some(all_inputs) = self.finished_inputs.filter(|_| self.input_count > 1) else {
            return Ok(self.input_results.into_iter().map(|(_, result)| result).collect());
        };
        let mut results = all_inputs.evaluate_checks(&self.checks, self.arguments, self.current_date)?;
        for (index, (input_number, mut result)) in self.input_results.into_iter().enumerate() {
            if self.checks.reads_file_parameter(index, self.arguments) {
                result.message = result.message.map(|message| format!("in file {input_number}, {message}"));
                results[index] = result;
            }
        }
        Ok(results)
    }
}
