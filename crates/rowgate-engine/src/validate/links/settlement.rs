//! Propagates rejections among the tables of one group, to a fixed point.
//!
//! It is a breadth-first search from the rows with errors of their own, so it visits each row and each link
//! once, and gives each rejected row its nearest root cause.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use rowgate_core::error::Error;
use rowgate_core::finding::{FindingCode, FindingTarget};
use rowgate_core::schema::{Dataset, ForeignKey, ParentKey};

use super::findings::LinkViolation;
use super::link::Link;
use super::lookup::Parents;
use super::memory::LinkMemory;
use super::parent_index::ParentIndex;
use super::rejected_rows::{RejectedRows, RowSet};
use super::scan::TableScan;
use crate::validate::key_encoding::KeyEntry;
use crate::validate::root_cause::CauseReference;

/// The number of rejections between two updates of the memory count.
const BATCH_ROWS: usize = 4096;
/// A rejection is in the queue, among the findings, and among the final rejected rows.
const REJECTION_BYTES: usize = 3 * size_of::<LinkViolation>();

pub struct ScannedTable {
    pub table_index: usize,
    pub scan: TableScan,
    pub rejected_rows: Arc<RejectedRows>,
    /// The entries of each referenced link key, with its index.
    pub referenced_entries: Vec<(usize, Vec<KeyEntry>)>,
}

pub struct Settlement {
    /// For each table, its new findings, ascending by row.
    pub findings: Vec<Vec<LinkViolation>>,
    /// The parents that have changed.
    pub parents: HashMap<ParentKey, Parents>,
}

/// For each row of a parent table, the rows that link to it.
struct Adjacency {
    end_offsets: Vec<u32>,
    rows: Vec<u32>,
}

impl Adjacency {
    /// A counting sort of the rows by their required parent.
    fn new(links: &[Link], parent_count: usize, memory: &LinkMemory) -> Result<Self, Error> {
        memory.try_grow((links.len() + parent_count) * size_of::<u32>())?;
        let iter_pairs =
            || links.iter().zip(0..).filter_map(|(link, row)| Some((link.get_required_row()?, row)));
        let (mut offsets, mut total) = (vec![0; parent_count], 0);
        iter_pairs().for_each(|(parent, _)| offsets[parent as usize] += 1);
        for offset in &mut offsets {
            total += std::mem::replace(offset, total);
        }
        let mut rows = vec![0; total as usize];
        for (parent, row) in iter_pairs() {
            rows[offsets[parent as usize] as usize] = row;
            offsets[parent as usize] += 1;
        }
        Ok(Self { end_offsets: offsets, rows })
    }

    fn get_rows(&self, parent: u32) -> &[u32] {
        let start = parent.checked_sub(1).map_or(0, |previous| self.end_offsets[previous as usize]);
        &self.rows[start as usize..self.end_offsets[parent as usize] as usize]
    }
}

/// The rows of a parent table that share a value, if its referenced columns are not unique.
struct ValueGroups {
    /// For each row, the row that represents its value.
    representatives: Vec<Link>,
    members: Adjacency,
    /// For each representative, the members whose rejection has been propagated.
    rejected_counts: Vec<u32>,
    /// The representatives whose members a child has rejected.
    rejected_by_child: RowSet,
}

/// A foreign key between two tables of the group, which are identified by their index in the group.
struct Edge<'a> {
    foreign_key: &'a ForeignKey,
    child: usize,
    parent: usize,
    /// A finding of this foreign key.
    template: LinkViolation,
    links: Vec<Link>,
    /// Built when the first parent is rejected.
    children: Option<Adjacency>,
    value_groups: Option<ValueGroups>,
}

/// The rejections so far, by index in the group.
struct Propagation {
    rejected_rows: Vec<RowSet>,
    /// The rows that the scans accepted, and that are now rejected.
    new_causes: Vec<Vec<(u32, CauseReference)>>,
    findings: Vec<Vec<LinkViolation>>,
    queue: VecDeque<(usize, u32, CauseReference)>,
}

impl Propagation {
    /// Returns whether `row` was accepted until now.
    fn reject_row(&mut self, table: usize, row: u32, cause: &CauseReference) -> bool {
        let is_new = self.rejected_rows[table].insert(row);
        if is_new {
            self.new_causes[table].push((row, cause.clone()));
            self.queue.push_back((table, row, cause.clone()));
        }
        is_new
    }

    /// A row that is already rejected gets no finding, because the rejection may have started from it.
    fn reject_rows(&mut self, table: usize, rows: &[u32], violation: &LinkViolation, cause: &CauseReference) {
        for &row in rows {
            if self.reject_row(table, row, cause) {
                self.findings[table].push(LinkViolation {
                    row,
                    cause: Some(cause.clone()),
                    ..violation.clone()
                });
            }
        }
    }
}

impl Edge<'_> {
    fn reject_children(
        &mut self,
        (parent_row, cause): (u32, &CauseReference),
        parent_count: usize,
        state: &mut Propagation,
        memory: &LinkMemory,
    ) -> Result<(), Error> {
        let mut representative = parent_row;
        if let Some(groups) = &mut self.value_groups {
            let Some(row) = groups.representatives[parent_row as usize].get_parent_row() else {
                return Ok(());
            };
            groups.rejected_counts[row as usize] += 1;
            if (groups.rejected_counts[row as usize] as usize) < groups.members.get_rows(row).len() {
                return Ok(());
            }
            representative = row;
        }
        let children = match &mut self.children {
            Some(children) => children,
            empty_slot => empty_slot.insert(Adjacency::new(&self.links, parent_count, memory)?),
        };
        let violation = LinkViolation { code: FindingCode::ParentRejected, ..self.template.clone() };
        state.reject_rows(self.child, children.get_rows(representative), &violation, cause);
        Ok(())
    }

    fn reject_parent(&mut self, child_row: u32, cause: &CauseReference, state: &mut Propagation) {
        let Some(parent_row) = self.links[child_row as usize].get_parent_row() else { return };
        let violation = LinkViolation { code: FindingCode::ChildRejected, ..self.template.clone() };
        match &mut self.value_groups {
            None => state.reject_rows(self.parent, &[parent_row], &violation, cause),
            Some(groups) => {
                if groups.rejected_by_child.insert(parent_row) {
                    state.reject_rows(self.parent, groups.members.get_rows(parent_row), &violation, cause);
                }
            }
        }
    }
}

/// `parents` has the referenced values of all `tables`.
pub fn settle_tables(
    dataset: &Dataset,
    mut tables: Vec<ScannedTable>,
    parents: &HashMap<ParentKey, Parents>,
    memory: &LinkMemory,
) -> Result<Settlement, Error> {
    let (warning_edges, mut edges): (Vec<_>, Vec<_>) = build_edges(dataset, &mut tables, parents, memory)?
        .into_iter()
        .partition(|edge| edge.foreign_key.is_warning_only);
    let mut state = Propagation {
        rejected_rows: tables.iter().map(|table| table.rejected_rows.rows.clone()).collect(),
        new_causes: vec![Vec::new(); tables.len()],
        findings: vec![Vec::new(); tables.len()],
        queue: VecDeque::new(),
    };
    if !edges.is_empty() {
        for (index, table) in tables.iter().enumerate() {
            memory.try_grow(table.rejected_rows.causes.len() * REJECTION_BYTES)?;
            state
                .queue
                .extend(table.rejected_rows.causes.iter().map(|(row, cause)| (index, *row, cause.clone())));
        }
        reject_orphans(dataset, &mut tables, &edges, &mut state, memory)?;
        propagate_rejections(&tables, &mut edges, &mut state, memory)?;
    }
    drop(edges);

    let mut settlement = Settlement { findings: state.findings, parents: HashMap::default() };
    for ((table, rows), mut causes) in tables.iter().zip(state.rejected_rows).zip(state.new_causes) {
        if causes.is_empty() || table.referenced_entries.is_empty() {
            continue;
        }
        causes.extend_from_slice(&table.rejected_rows.causes);
        causes.sort_unstable_by_key(|cause| cause.0);
        let rejected_rows = Arc::new(RejectedRows { rows, causes });
        for (key_index, entries) in &table.referenced_entries {
            let key = ParentKey { table_index: table.table_index, key_index: *key_index };
            let mut index = Arc::clone(&parents[&key].index);
            // Another row may now represent a value.
            if index.has_repeated_values {
                index =
                    Arc::new(ParentIndex::new(entries, Arc::clone(&index.arena), &rejected_rows, memory)?);
            }
            settlement.parents.insert(key, Parents { index, rejected_rows: Arc::clone(&rejected_rows) });
        }
    }
    for Edge { foreign_key, child, template, .. } in warning_edges {
        let Some(key) = foreign_key.parent else { continue };
        let parents = settlement.parents.get(&key).unwrap_or(&parents[&key]);
        let values = &tables[child].scan.deferred_values[usize::from(template.foreign_key_index)];
        for (link, row) in values.find_links(parents).into_iter().zip(0..) {
            let Some((code, cause)) = parents.find_violation(link) else { continue };
            memory.try_grow(size_of::<LinkViolation>())?;
            settlement.findings[child].push(LinkViolation {
                row,
                code,
                cause: cause.cloned(),
                ..template.clone()
            });
        }
    }
    settlement.findings.iter_mut().for_each(|findings| findings.sort_by_key(|violation| violation.row));
    Ok(settlement)
}

fn build_edges<'a>(
    dataset: &'a Dataset,
    tables: &mut [ScannedTable],
    parents: &HashMap<ParentKey, Parents>,
    memory: &LinkMemory,
) -> Result<Vec<Edge<'a>>, Error> {
    let mut edges = Vec::new();
    for child in 0..tables.len() {
        let table_index = tables[child].table_index;
        for (index, foreign_key) in dataset.tables[table_index].foreign_keys.iter().enumerate() {
            let Some(key) = foreign_key.parent else { continue };
            let Some(parent) = tables.iter().position(|table| table.table_index == key.table_index) else {
                continue;
            };
            let (scan, parents) = (&mut tables[child].scan, &parents[&key]);
            let mut links = std::mem::take(&mut scan.links[index]);
            if foreign_key.is_cyclic && !foreign_key.is_warning_only {
                memory.try_grow(scan.row_count * size_of::<Link>())?;
                links = std::mem::take(&mut scan.deferred_values[index]).find_links(parents);
            }
            let repeated_entries = tables[parent]
                .referenced_entries
                .iter()
                .find(|(key_index, _)| *key_index == key.key_index && parents.index.has_repeated_values);
            let value_groups = repeated_entries
                .map(|(_, entries)| group_values(entries, &parents.index, memory))
                .transpose()?;
            let template = LinkViolation {
                row: 0,
                code: FindingCode::ForeignKey,
                child_table_index: table_index as u16,
                foreign_key_index: index as u16,
                cause: None,
            };
            edges.push(Edge { foreign_key, child, parent, template, links, children: None, value_groups });
        }
    }
    Ok(edges)
}

fn group_values(
    entries: &[KeyEntry],
    index: &ParentIndex,
    memory: &LinkMemory,
) -> Result<ValueGroups, Error> {
    memory.try_grow(entries.len() * 2 * size_of::<u32>())?;
    let representatives = index.find_links(entries, &index.arena);
    Ok(ValueGroups {
        members: Adjacency::new(&representatives, entries.len(), memory)?,
        representatives,
        rejected_counts: vec![0; entries.len()],
        rejected_by_child: RowSet::default(),
    })
}

/// Rejects the rows that have no parent in a cycle. The scans have rejected those of other foreign keys.
fn reject_orphans(
    dataset: &Dataset,
    tables: &mut [ScannedTable],
    edges: &[Edge<'_>],
    state: &mut Propagation,
    memory: &LinkMemory,
) -> Result<(), Error> {
    for edge in edges.iter().filter(|edge| edge.foreign_key.is_cyclic) {
        let ScannedTable { table_index, scan, .. } = &mut tables[edge.child];
        let target = FindingTarget::Link(edge.foreign_key.key_index);
        for row in (0..edge.links.len()).filter(|&row| edge.links[row] == Link::MISSING) {
            memory.try_grow(REJECTION_BYTES)?;
            let location = (row, scan.lines[row]);
            let cause =
                scan.create_cause(&dataset.tables[*table_index], location, FindingCode::ForeignKey, &target);
            state.reject_row(edge.child, row as u32, &cause);
            state.findings[edge.child].push(LinkViolation { row: row as u32, ..edge.template.clone() });
        }
    }
    Ok(())
}

fn propagate_rejections(
    tables: &[ScannedTable],
    edges: &mut [Edge<'_>],
    state: &mut Propagation,
    memory: &LinkMemory,
) -> Result<(), Error> {
    let mut edge_indexes = vec![Vec::new(); tables.len()];
    for (index, edge) in edges.iter().enumerate() {
        edge_indexes[edge.parent].push(index);
        edge_indexes[edge.child].extend((edge.child != edge.parent).then_some(index));
    }
    let mut uncounted_rows = 0;
    while let Some((table, row, cause)) = state.queue.pop_front() {
        let queued_count = state.queue.len();
        for &index in &edge_indexes[table] {
            let edge = &mut edges[index];
            if edge.parent == table {
                edge.reject_children((row, &cause), tables[table].scan.row_count, state, memory)?;
            }
            if edge.child == table && edge.foreign_key.reject_parent {
                edge.reject_parent(row, &cause, state);
            }
        }
        uncounted_rows += state.queue.len() - queued_count;
        if uncounted_rows >= BATCH_ROWS {
            memory.try_grow(std::mem::take(&mut uncounted_rows) * REJECTION_BYTES)?;
        }
    }
    memory.try_grow(uncounted_rows * REJECTION_BYTES)
}
