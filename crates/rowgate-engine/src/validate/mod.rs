//! Validates parsed blocks against a schema: cells, references, rules and unique keys.

mod annotations;
mod block;
mod byte_key_index;
mod cell_access;
mod cells;
mod checks;
mod dictionary;
mod integer_key_index;
mod json_checks;
mod key_encoding;
mod keys;
mod links;
mod messages;
mod nested;
mod nested_fast_path;
mod parsed_values;
mod partition;
mod projections;
mod redaction;
mod references;
mod root_cause;
mod rules;
#[cfg(test)]
mod tests;

use rowgate_core::error::Error;
use rowgate_core::schema::Schema;

use self::annotations::RowAnnotations;
pub use self::block::ValidatedBlock;
pub use self::cell_access::get_operand_position;
pub use self::checks::{BlockAggregator, CheckAccumulator};
pub use self::key_encoding::format_key_tag;
pub use self::keys::{KeyError, KeySet, validate_keys};
pub use self::links::{LinkResolver, LinkStage};
pub use self::messages::get_target_name;
pub use self::partition::{KeyValues, KeyViolation, KeyViolationKind, PartitionKeys, add_key_violations};
pub use self::redaction::redact_findings;
pub use self::root_cause::RootCause;
pub use self::rules::validate_rules;
use crate::context::ExecutionContext;
use crate::input::{self, Block, Chunk, ChunkParser};

/// Validates the cells of `block` and their references. The findings start with its parse errors, and are
/// not sorted.
///
/// `column_positions` has each schema column's position in a row of `block`, or `None` if it is absent.
/// If the request is interrupted, the findings are incomplete and `context.check_interrupted` fails.
pub fn validate_block<'a>(
    context: &ExecutionContext,
    schema: &Schema,
    column_positions: &[Option<usize>],
    mut block: Block<'a>,
) -> ValidatedBlock<'a> {
    let mut findings = block.take_parse_errors();
    let values = cells::validate_cells(context, schema, column_positions, &block, &mut findings);
    let members =
        nested::validate_nested_columns(context, schema, column_positions, &mut block, &mut findings);
    projections::append_projections(context, schema, column_positions, &mut block);
    for (column_index, &position) in column_positions.iter().enumerate() {
        references::validate_references(schema, column_index, position, &block, &values, &mut findings);
    }
    ValidatedBlock { block, values, members, findings, annotations: RowAnnotations::default() }
}

/// Like [`validate_block`], for a block from `parser`. If the input is a reject file, it first restores the
/// cell kinds that the file records.
pub fn validate_parsed_block<'a>(
    context: &ExecutionContext,
    schema: &Schema,
    parser: &ChunkParser,
    mut block: Block<'a>,
) -> ValidatedBlock<'a> {
    input::restore_cell_kinds(schema, parser, &mut block);
    let mut block = validate_block(context, schema, &parser.column_positions, block);
    if schema.has_json_checks {
        json_checks::validate_json_checks(context, schema, parser, &mut block);
    }
    block
}

pub fn parse_and_validate_chunk<'a>(
    context: &ExecutionContext,
    schema: &Schema,
    parser: &ChunkParser,
    chunk: &'a Chunk,
) -> Result<ValidatedBlock<'a>, Error> {
    Ok(validate_parsed_block(context, schema, parser, parser.parse_chunk(chunk)?))
}
