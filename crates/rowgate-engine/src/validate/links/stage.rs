//! The part of a table's scan that runs for each block, on the workers.

use std::sync::Arc;

use rowgate_core::error::Error;
use rowgate_core::finding::FindingCode;
use rowgate_core::schema::{Dataset, ForeignKey, Schema, Table};

use super::findings::LinkViolation;
use super::link::Link;
use super::lookup::{ChildValues, Exemption, Parents};
use super::malformed_rows::{is_malformed_row, recover_key_entries};
use super::memory::LinkMemory;
use super::rejected_rows::RejectedRows;
use super::scan::TableScan;
use crate::input::{self, Chunk, ChunkParser, reject_file};
use crate::pipeline::{Sequencer, Ticket};
use crate::validate::block::ValidatedBlock;
use crate::validate::cell_access::{get_column_cell, get_operand_position};
use crate::validate::key_encoding::{EncodedKey, KeyEntry};
use crate::validate::keys::KeyError;

/// How a scan handles one foreign key.
pub struct KeyPlan {
    /// Whether the settlement of the table's group can still reject a parent.
    pub is_in_group: bool,
    /// Whether only that settlement looks up the values.
    pub is_deferred: bool,
    /// The parents as they were during the first scan. Both scans use them, so they find the same duplicates.
    pub scanned_parents: Option<Parents>,
    /// The parents as they are now, which differ only in the second scan.
    pub final_parents: Option<Parents>,
}

pub enum Pass {
    /// Records the rows. `referenced_keys` are the link keys that a foreign key references.
    First { referenced_keys: Vec<usize> },
    /// Adds the `findings` of the settlement, which are ascending by row.
    Second { findings: Vec<LinkViolation> },
}

pub struct LinkStage {
    pub(super) dataset: Arc<Dataset>,
    pub table_index: usize,
    /// One for each foreign key.
    pub(super) plans: Vec<KeyPlan>,
    pub(super) pass: Pass,
    pub(super) writes_parent_tags: bool,
    pub(super) memory: LinkMemory,
    pub(super) scan: Sequencer<TableScan>,
}

/// One block's passage through a [`LinkStage`].
pub struct BlockLinks<'a> {
    stage: &'a LinkStage,
    ticket: Ticket<'a, TableScan>,
    /// The values of each foreign key, and their links unless it is deferred.
    foreign_keys: Vec<(ChildValues, Vec<Link>)>,
}

impl LinkStage {
    /// Call it before the first block of each file.
    pub fn start_file(&self, name: &str) {
        self.scan.run_between_blocks(|scan| scan.files.push((name.to_owned(), scan.row_count)));
    }

    /// Call it once for each sequence number, before any step that can fail.
    pub fn start_block(&self, sequence_number: u64) -> BlockLinks<'_> {
        BlockLinks { stage: self, ticket: self.scan.issue_ticket(sequence_number), foreign_keys: Vec::new() }
    }

    pub(super) fn take_scan(&self) -> TableScan {
        self.scan.run_between_blocks(std::mem::take)
    }

    fn get_table(&self) -> &Table {
        &self.dataset.tables[self.table_index]
    }

    /// Returns the text by which a reject file records that the parent of `row` was accepted.
    fn format_parent_tag(&self, foreign_key: &ForeignKey, key: &EncodedKey, row: usize) -> Option<String> {
        let mut checksum = flate2::Crc::new();
        checksum.update(self.dataset.tables[foreign_key.parent?.table_index].name.as_bytes());
        checksum.update(self.get_table().schema.link_keys[foreign_key.key_index].label.as_bytes());
        match key.entries[row] {
            KeyEntry::None => return None,
            KeyEntry::Integer(integer) => checksum.update(&integer.to_be_bytes()),
            KeyEntry::Bytes { index, .. } => checksum.update(key.arena.get(index as usize)),
        }
        Some(format!("{}{:08x}]", reject_file::PARENT_TAG_PREFIX, checksum.sum()))
    }

    fn read_child_values(
        &self,
        foreign_key: &ForeignKey,
        schema: &Schema,
        parser: &ChunkParser,
        block: &ValidatedBlock<'_>,
        error_messages: &[String],
    ) -> ChildValues {
        let link_key = &schema.link_keys[foreign_key.key_index];
        let mut key = EncodedKey::new_exact(schema, link_key, &parser.column_positions, block);
        let mut exemptions = Vec::new();
        if let Some(list) = foreign_key.get_list_column().and_then(|column| column.reference_set.as_deref()) {
            let (index, mut buffer) = (link_key.columns[0], Vec::new());
            let position = get_operand_position(&parser.column_positions, block, index);
            let listed_rows = (0..block.row_count()).filter(|&row| match key.entries[row] {
                KeyEntry::None => false,
                KeyEntry::Integer(integer) => list.contains_integer(integer),
                KeyEntry::Bytes { .. } => {
                    let value = schema.get_column(index).parse_value(get_column_cell(block, row, position));
                    list.contains_value(&value, &mut buffer)
                }
            });
            exemptions.extend(listed_rows.map(|row| (row as u32, Exemption::Unconditional)));
        }
        let tagged_rows = error_messages.iter().enumerate().filter(|&(row, message)| {
            self.format_parent_tag(foreign_key, &key, row).is_some_and(|tag| message.contains(&tag))
        });
        exemptions.extend(tagged_rows.map(|(row, _)| (row as u32, Exemption::UnlessPresent)));
        if foreign_key.reject_parent {
            // Such a row only rejects its parent, and gets no finding of its own.
            let rows = recover_key_entries(schema, link_key, parser, block, &mut key);
            exemptions.extend(rows.into_iter().map(|row| (row as u32, Exemption::Unconditional)));
        }
        ChildValues { key, exemptions }
    }

    /// `violation` is about `row` of `block`.
    fn add_finding(
        &self,
        violation: &LinkViolation,
        parser: &ChunkParser,
        block: &mut ValidatedBlock<'_>,
        row: usize,
    ) {
        let finding = violation.build_finding(&self.dataset, &parser.column_positions, block, row);
        if let Some(cause) = violation.cause.as_ref().filter(|_| !finding.is_warning) {
            block.annotations.root_causes.entry(row).or_insert_with(|| cause.clone());
        }
        block.findings.push(finding);
    }

    /// Appends the rows of `block`, whose findings are sorted, to `scan`.
    fn record_block(
        &self,
        scan: &mut TableScan,
        chunk: &Chunk,
        block: &ValidatedBlock<'_>,
        foreign_keys: &[(ChildValues, Vec<Link>)],
        referenced_values: &[EncodedKey],
    ) -> Result<(), Error> {
        let (first_row, mut byte_count) = (scan.row_count, 0);
        scan.row_count += block.row_count();
        if scan.row_count > Link::MAX_ROWS {
            return Err(KeyError::TooManyLinkedRows { max_rows: Link::MAX_ROWS }.into());
        }
        for ((_, values), block_values) in scan.referenced_values.iter_mut().zip(referenced_values) {
            byte_count += values.append(block_values);
        }
        for (index, (plan, (values, links))) in self.plans.iter().zip(foreign_keys).enumerate() {
            if plan.is_deferred {
                byte_count += scan.deferred_values[index].append(values);
            } else if plan.is_in_group {
                scan.links[index].extend_from_slice(links);
                byte_count += size_of_val(&links[..]);
            }
        }
        if self.plans.iter().any(|plan| plan.is_deferred) {
            let mut lines = chunk.row_lines(block);
            scan.lines.extend((0..block.row_count()).map(|row| lines.get_line(row)));
            byte_count += block.row_count() * size_of::<u64>();
        }
        let mut lines = chunk.row_lines(block);
        for findings in block.findings.chunk_by(|left, right| left.row == right.row) {
            let row = findings[0].row;
            let own_error = findings
                .iter()
                .find(|finding| !finding.is_warning && finding.violation.code != FindingCode::ParentRejected);
            let cause = match own_error {
                Some(error) => {
                    let location = (first_row + row, lines.get_line(row));
                    scan.create_cause(self.get_table(), location, error.violation.code, &error.target)
                }
                None if let Some(cause) = block.annotations.root_causes.get(&row) => cause.clone(),
                None => continue,
            };
            scan.rejected_rows.push((first_row + row) as u32, cause);
            byte_count += RejectedRows::BYTES_PER_ROW;
        }
        self.memory.try_grow(byte_count)
    }

    /// Tags each rejected row with its accepted parents, which a corrected reject file will not contain.
    fn add_parent_tags(&self, foreign_keys: &[(ChildValues, Vec<Link>)], block: &mut ValidatedBlock<'_>) {
        let mut rejected_rows = block.list_rejected_rows();
        rejected_rows.retain(|&row| !is_malformed_row(block, row));
        let keys = self.get_table().foreign_keys.iter().zip(&self.plans).zip(foreign_keys);
        for ((foreign_key, plan), (values, _)) in keys.filter(|_| !rejected_rows.is_empty()) {
            let Some(parents) = &plan.final_parents else { continue };
            let links = values.find_links(parents);
            for &row in rejected_rows.iter().filter(|&&row| parents.find_violation(links[row]).is_none()) {
                if let Some(tag) = self.format_parent_tag(foreign_key, &values.key, row) {
                    block.annotations.add_error_tag(row, &tag);
                }
            }
        }
    }
}

impl BlockLinks<'_> {
    /// Adds a finding for each row whose parent is missing or rejected. Call it before the unique keys are
    /// validated, so that such a row does not make a later one a duplicate.
    pub fn validate_parents(
        &mut self,
        schema: &Schema,
        parser: &ChunkParser,
        block: &mut ValidatedBlock<'_>,
    ) {
        let (stage, no_parents) = (self.stage, Parents::default());
        let error_messages = input::read_error_messages(parser, block);
        for (index, (foreign_key, plan)) in
            stage.get_table().foreign_keys.iter().zip(&stage.plans).enumerate()
        {
            let values = stage.read_child_values(foreign_key, schema, parser, block, &error_messages);
            let parents = plan.scanned_parents.as_ref().unwrap_or(&no_parents);
            let links = if plan.is_deferred { Vec::new() } else { values.find_links(parents) };
            for (row, &link) in links.iter().enumerate() {
                let Some((code, cause)) = parents.find_violation(link) else { continue };
                let violation = LinkViolation {
                    row: row as u32,
                    code,
                    child_table_index: stage.table_index as u16,
                    foreign_key_index: index as u16,
                    cause: cause.cloned(),
                };
                stage.add_finding(&violation, parser, block, row);
            }
            self.foreign_keys.push((values, links));
        }
    }

    /// Records the rows, or adds the findings of the settlement. Call it after all other stages that can
    /// reject a row. The findings of `block` must be sorted, and stay so.
    pub fn finish_block(
        self,
        schema: &Schema,
        parser: &ChunkParser,
        chunk: &Chunk,
        block: &mut ValidatedBlock<'_>,
    ) -> Result<(), Error> {
        let Self { stage, ticket, foreign_keys } = self;
        match &stage.pass {
            // No other table depends on the rows of this one.
            Pass::First { referenced_keys }
                if referenced_keys.is_empty() && !stage.plans.iter().any(|plan| plan.is_in_group) => {}
            Pass::First { referenced_keys } => {
                let encode_key = |&index: &usize| {
                    let key = &schema.link_keys[index];
                    let mut values = EncodedKey::new_exact(schema, key, &parser.column_positions, block);
                    recover_key_entries(schema, key, parser, block, &mut values);
                    values
                };
                let values = Vec::from_iter(referenced_keys.iter().map(encode_key));
                ticket.run_in_order(|scan| stage.record_block(scan, chunk, block, &foreign_keys, &values))?;
            }
            Pass::Second { findings } => {
                let end_row = ticket.run_in_order(|scan| {
                    scan.row_count += block.row_count();
                    scan.row_count
                });
                let first_row = end_row - block.row_count();
                let [start, end] = [first_row, end_row]
                    .map(|row| findings.partition_point(|violation| (violation.row as usize) < row));
                for violation in &findings[start..end] {
                    stage.add_finding(violation, parser, block, violation.row as usize - first_row);
                }
                block.sort_findings();
            }
        }
        if stage.writes_parent_tags {
            stage.add_parent_tags(&foreign_keys, block);
        }
        Ok(())
    }
}
