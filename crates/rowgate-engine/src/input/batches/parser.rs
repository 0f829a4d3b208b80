//! Converting a chunk of arrays into a block.

use std::sync::Arc;

use arrow_schema::Fields;
use rowgate_core::error::Error;

use crate::context::ExecutionContext;
use crate::input::arrays::TypeTree;
use crate::input::block::Block;
use crate::input::chunk::Chunk;
use crate::input::header::Header;
use crate::input::interface::FormatParser;
use crate::input::typed_block::finish_typed_block;

pub struct ArrayParser {
    pub context: ExecutionContext,
    pub header: Arc<Header>,
    /// The logical Arrow type of each column.
    pub fields: Fields,
    /// By position.
    pub type_trees: Arc<[TypeTree]>,
    /// Whether fixed-width values get text only on demand.
    pub is_typed: bool,
}

impl FormatParser for ArrayParser {
    fn parse_chunk<'c>(&self, chunk: &'c Chunk) -> Result<Block<'c>, Error> {
        let Some(arrays) = chunk.arrays() else { return Ok(Block::new(&[], self.header.width)) };
        let type_trees = &self.type_trees[..self.header.width.min(self.type_trees.len())];
        let columns = arrays.build_columns(
            &self.context,
            type_trees,
            self.is_typed && !self.header.is_reject_file(),
        )?;
        let mut block = Block::from_columns(columns, arrays.row_count, arrays.text_bytes);
        // `restore_cell_kinds` changes the cells of a reject file.
        if self.header.is_reject_file() {
            block.convert_to_spans();
        }
        finish_typed_block(&mut block, &self.header);
        Ok(block)
    }

    fn enable_typed_validation(&mut self) {
        self.is_typed = true;
    }

    fn source_types(&self) -> Option<(&Fields, &[TypeTree])> {
        Some((&self.fields, &self.type_trees))
    }
}
