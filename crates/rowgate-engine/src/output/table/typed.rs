//! Encodes a table as Parquet or Arrow.

use rowgate_core::error::Error;

use super::contents::TableContents;
use crate::context::ExecutionContext;
use crate::output::format::OutputFormat;
use crate::output::typed::{OutputType, TextColumnBuilder, TypedFragment, TypedWriter};
use crate::spool::SpoolReader;

/// The limits of one fragment. A batch is sparse, but an array has a slot for every null.
const MAX_FRAGMENT_CELLS: usize = 1 << 19;
const MAX_FRAGMENT_TEXT_BYTES: usize = 2 << 20;

/// `types` has the types of the first columns. The other columns are text.
pub fn write_table(
    context: &ExecutionContext,
    contents: TableContents<'_>,
    format: OutputFormat,
    types: &[OutputType],
) -> Result<SpoolReader, Error> {
    let TableContents { names, first_error_column, batches, .. } = contents;
    let mut types = types.to_vec();
    types.resize(names.len(), OutputType::TEXT);
    let mut writer = TypedWriter::new(context, format, names, first_error_column, &types);
    let create_builders =
        || types.iter().map(|output_type| TextColumnBuilder::new(context, output_type)).collect::<Vec<_>>();
    let (mut builders, mut row_count, mut text_bytes) = (create_builders(), 0, 0);
    for batch in batches {
        batch?.try_for_each_row(|entries| {
            // A JSON row may repeat a key, of which the last value is written.
            for entry in entries.iter().rev() {
                text_bytes += entry.text.len();
                builders[entry.column].set_text(row_count, entry.text)?;
            }
            row_count += 1;
            if row_count * names.len() >= MAX_FRAGMENT_CELLS || text_bytes >= MAX_FRAGMENT_TEXT_BYTES {
                let full_builders = std::mem::replace(&mut builders, create_builders());
                writer.append_fragment(finish_fragment(context, full_builders, row_count)?)?;
                (row_count, text_bytes) = (0, 0);
            }
            Ok::<_, Error>(())
        })?;
    }
    if row_count > 0 {
        writer.append_fragment(finish_fragment(context, builders, row_count)?)?;
    }
    writer.finish()
}

fn finish_fragment(
    context: &ExecutionContext,
    builders: Vec<TextColumnBuilder<'_>>,
    row_count: usize,
) -> Result<TypedFragment, Error> {
    context.check_interrupted()?;
    let columns = builders.into_iter().map(|builder| builder.finish(row_count));
    let (arrays, memory) = columns.collect::<Result<_, _>>()?;
    Ok(TypedFragment::new(arrays, memory))
}
