//! Foreign keys between the tables of a dataset.
//!
//! Tables are scanned in groups, parents first. A scan looks up each foreign key whose parent is already
//! scanned, before the unique keys, and records the referenced values. In most groups that is all.
//!
//! A group with a cycle or `reject_parent` is then settled: rejections propagate along the recorded links
//! to a fixed point. Only a table in which that changes a row is scanned again, to report those rows.

mod findings;
mod integer_table;
mod link;
mod lookup;
mod malformed_rows;
mod memory;
mod parent_index;
mod rejected_rows;
mod scan;
mod settlement;
mod stage;

use std::sync::Arc;

use foldhash::HashMap;
use rowgate_core::error::Error;
use rowgate_core::schema::{Dataset, ParentKey};

pub use self::findings::LinkViolation;
use self::lookup::Parents;
use self::memory::LinkMemory;
use self::parent_index::ParentIndex;
use self::scan::TableScan;
use self::settlement::ScannedTable;
pub use self::stage::LinkStage;
use self::stage::{KeyPlan, Pass};
use crate::context::ExecutionContext;
use crate::pipeline::Sequencer;

/// The state of all foreign keys of one load.
pub struct LinkResolver {
    dataset: Arc<Dataset>,
    /// Whether rejected rows get a tag for each parent that was accepted.
    writes_parent_tags: bool,
    memory: LinkMemory,
    /// The referenced values of the scanned tables. Those of the current group are as they were scanned.
    parents: HashMap<ParentKey, Parents>,
    /// The scanned tables of the current group.
    scanned_tables: Vec<ScannedTable>,
}

impl LinkResolver {
    pub fn new(context: &ExecutionContext, dataset: &Arc<Dataset>, writes_parent_tags: bool) -> Self {
        Self {
            dataset: Arc::clone(dataset),
            writes_parent_tags,
            memory: LinkMemory::new(context),
            parents: HashMap::default(),
            scanned_tables: Vec::new(),
        }
    }

    /// Returns the stage for the first scan of a table of `group`.
    pub fn start_scan(&self, group: &[usize], table_index: usize) -> Arc<LinkStage> {
        let all_foreign_keys = self.dataset.tables.iter().flat_map(|table| &table.foreign_keys);
        let mut referenced_keys: Vec<_> = all_foreign_keys
            .filter_map(|foreign_key| foreign_key.parent.filter(|parent| parent.table_index == table_index))
            .map(|parent| parent.key_index)
            .collect();
        referenced_keys.sort_unstable();
        referenced_keys.dedup();
        let plans = self.plan_keys(group, table_index, &self.parents);
        self.create_stage(table_index, plans, Pass::First { referenced_keys })
    }

    /// Indexes the referenced values that `stage` has recorded.
    pub fn finish_scan(&mut self, stage: &LinkStage) -> Result<(), Error> {
        let (table_index, mut scan) = (stage.table_index, stage.take_scan());
        let rejected_rows = Arc::new(std::mem::take(&mut scan.rejected_rows));
        let mut referenced_entries = Vec::new();
        for (key_index, values) in std::mem::take(&mut scan.referenced_values) {
            let arena = Arc::new(values.arena);
            let index = Arc::new(ParentIndex::new(&values.entries, arena, &rejected_rows, &self.memory)?);
            let parents = Parents { index, rejected_rows: Arc::clone(&rejected_rows) };
            self.parents.insert(ParentKey { table_index, key_index }, parents);
            referenced_entries.push((key_index, values.entries));
        }
        self.scanned_tables.push(ScannedTable { table_index, scan, rejected_rows, referenced_entries });
        Ok(())
    }

    /// Propagates the rejections among the scanned tables of `group`. Returns a stage for each table that
    /// must be scanned again, whose results replace those of its first scan.
    pub fn settle_group(&mut self, group: &[usize]) -> Result<Vec<Arc<LinkStage>>, Error> {
        let tables = std::mem::take(&mut self.scanned_tables);
        let is_in_group = |parent: ParentKey| group.contains(&parent.table_index);
        let has_unsettled_tags = Vec::from_iter(tables.iter().map(|table| {
            let foreign_keys = &self.dataset.tables[table.table_index].foreign_keys;
            self.writes_parent_tags
                && !table.rejected_rows.is_empty()
                && foreign_keys.iter().any(|foreign_key| foreign_key.parent.is_some_and(is_in_group))
        }));
        let settled = settlement::settle_tables(&self.dataset, tables, &self.parents, &self.memory)?;
        let mut final_parents = self.parents.clone();
        final_parents.extend(settled.parents);

        let (mut stages, mut retained_bytes) = (Vec::new(), 0);
        for ((&table_index, findings), has_tags) in group.iter().zip(settled.findings).zip(has_unsettled_tags)
        {
            if has_tags || !findings.is_empty() {
                retained_bytes += size_of_val(&findings[..]);
                let plans = self.plan_keys(group, table_index, &final_parents);
                stages.push(self.create_stage(table_index, plans, Pass::Second { findings }));
            }
        }
        self.parents = final_parents;
        self.memory
            .shrink_to(retained_bytes + self.parents.values().map(Parents::get_memory_bytes).sum::<usize>());
        Ok(stages)
    }

    fn plan_keys(
        &self,
        group: &[usize],
        table_index: usize,
        final_parents: &HashMap<ParentKey, Parents>,
    ) -> Vec<KeyPlan> {
        let foreign_keys = self.dataset.tables[table_index].foreign_keys.iter();
        let plans = foreign_keys.map(|foreign_key| {
            let is_in_group = foreign_key.parent.is_some_and(|parent| group.contains(&parent.table_index));
            let get_parents =
                |parents: &HashMap<ParentKey, Parents>| parents.get(&foreign_key.parent?).cloned();
            KeyPlan {
                is_in_group,
                is_deferred: foreign_key.is_cyclic || (is_in_group && foreign_key.is_warning_only),
                scanned_parents: get_parents(&self.parents),
                final_parents: get_parents(final_parents),
            }
        });
        plans.collect()
    }

    fn create_stage(&self, table_index: usize, plans: Vec<KeyPlan>, pass: Pass) -> Arc<LinkStage> {
        let referenced_keys =
            if let Pass::First { referenced_keys } = &pass { &referenced_keys[..] } else { &[] };
        let scan = TableScan::new(referenced_keys, plans.len());
        Arc::new(LinkStage {
            dataset: Arc::clone(&self.dataset),
            table_index,
            plans,
            pass,
            writes_parent_tags: self.writes_parent_tags,
            memory: self.memory.clone(),
            scan: Sequencer::new(scan),
        })
    }
}
