//! Compiled schemas and datasets, each with the revision of the database that it was read at.
//!
//! The entries hold reservations of the memory budget. The least recently used are evicted to stay within
//! [`SchemaCache::limit_bytes`], and when a request needs their memory.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use rowgate_core::memory_meter::SharedMeter;
use rowgate_core::schema::Schema;
use rowgate_engine::MAX_UNCOUNTED_BYTES;
use tokio::sync::{Mutex, MutexGuard};

use super::error::ResourceKind;
use super::model::{CompiledDataset, CompiledSchema};

const MAX_ENTRY_COUNT: usize = 1024;
/// Each meter is rounded up to this, as the memory pool rounds its reservation.
const GRANULARITY_BYTES: usize = 16 << 10;
/// Requests cannot reduce the cache below its limit divided by this, so that it serves during an overload.
const RETAINED_DIVISOR: usize = 4;
/// The limit of the cache is the memory budget divided by this.
const BUDGET_DIVISOR: usize = 4;

pub struct SchemaCache {
    contents: RwLock<CacheContents>,
    /// Indexed by the hash of a schema's name.
    load_locks: [Mutex<()>; 32],
    limit_bytes: usize,
}

#[derive(Default)]
struct CacheContents {
    /// A schema and a dataset may have the same name.
    schemas: HashMap<String, Vec<CacheEntry>>,
    /// The revision of the last known write to each name.
    write_revisions: HashMap<String, i64>,
    /// The number of insertions. Recency is measured in it, so that nearly all hits need no write.
    generation: u64,
}

#[derive(Clone)]
pub enum CachedDocument {
    Schema(CompiledSchema),
    Dataset(CompiledDataset),
}

impl CachedDocument {
    fn get_kind(&self) -> ResourceKind {
        match self {
            Self::Schema(_) => ResourceKind::Schema,
            Self::Dataset(_) => ResourceKind::Dataset,
        }
    }

    fn get_version(&self) -> i64 {
        match self {
            Self::Schema(CompiledSchema { version, .. }) | Self::Dataset(CompiledDataset { version, .. }) => {
                *version
            }
        }
    }

    fn is_in_use(&self) -> bool {
        match self {
            Self::Schema(compiled) => Arc::strong_count(&compiled.schema) > 1,
            Self::Dataset(compiled) => Arc::strong_count(&compiled.dataset) > 1,
        }
    }

    /// Returns the schemas that it contains, and the names of the stored schemas among those of a dataset.
    fn list_schemas(&self) -> (Vec<&Schema>, Vec<&String>) {
        let tables = match self {
            Self::Schema(compiled) => return (vec![&*compiled.schema], Vec::new()),
            Self::Dataset(compiled) => &compiled.dataset.tables,
        };
        let key_lists =
            tables.iter().flat_map(|table| &table.foreign_keys).filter_map(|key| key.list.as_deref());
        let names = tables.iter().filter_map(|table| Some(&table.schema_version.as_ref()?.0));
        (tables.iter().map(|table| &*table.schema).chain(key_lists).collect(), names.collect())
    }
}

struct CacheEntry {
    compiled: CachedDocument,
    /// The names of the lists and stored schemas that `compiled` contains.
    source_names: Vec<String>,
    is_latest: bool,
    revision: i64,
    /// The meters of the schema and of its lists, which other entries can share.
    meters: Vec<SharedMeter>,
    last_used_generation: AtomicU64,
}

impl CacheEntry {
    fn is_stale(&self, name: &str, write_revisions: &HashMap<String, i64>) -> bool {
        self.source_names
            .iter()
            .map(String::as_str)
            .chain([name])
            .any(|source| write_revisions.get(source).is_some_and(|&revision| revision > self.revision))
    }

    /// Whether no request uses the entry, and it is large enough to count against the budget.
    fn is_reclaimable(&self) -> bool {
        !self.compiled.is_in_use()
            && self.meters.iter().any(|meter| meter.get_reserved_bytes() > MAX_UNCOUNTED_BYTES)
    }
}

fn deduplicate_meters<'a>(
    meters: impl Iterator<Item = &'a SharedMeter>,
) -> impl Iterator<Item = &'a SharedMeter> {
    meters.map(|meter| (Arc::as_ptr(meter).addr(), meter)).collect::<HashMap<_, _>>().into_values()
}

impl CacheContents {
    fn get_used_bytes(&self) -> usize {
        let meters = deduplicate_meters(self.schemas.values().flatten().flat_map(|entry| &entry.meters));
        meters.map(|meter| meter.get_reserved_bytes().next_multiple_of(GRANULARITY_BYTES)).sum()
    }

    /// Removes the least recently used entries that `is_evictable` accepts, until the rest fit `max_bytes`.
    /// The caller drops them after it unlocks the cache, because freeing them takes time.
    fn evict_entries(
        &mut self,
        max_bytes: usize,
        is_evictable: impl Fn(&CacheEntry) -> bool,
    ) -> Vec<CacheEntry> {
        let mut evicted = Vec::new();
        while self.schemas.values().map(Vec::len).sum::<usize>() > MAX_ENTRY_COUNT
            || self.get_used_bytes() > max_bytes
        {
            let candidates = self.schemas.iter().flat_map(|(name, entries)| {
                let evictable = entries.iter().enumerate().filter(|(_, entry)| is_evictable(entry));
                evictable.map(move |(index, entry)| (entry.last_used_generation.load(Relaxed), name, index))
            });
            let Some((_, name, index)) = candidates.min() else { break };
            let name = name.clone();
            evicted.extend(self.schemas.get_mut(&name).map(|entries| entries.remove(index)));
            self.schemas.retain(|_, entries| !entries.is_empty());
        }
        evicted
    }
}

impl SchemaCache {
    pub fn new(memory_budget_bytes: usize) -> Self {
        let limit_bytes = memory_budget_bytes / BUDGET_DIVISOR;
        Self { contents: RwLock::default(), load_locks: Default::default(), limit_bytes }
    }

    pub fn limit_bytes(&self) -> usize {
        self.limit_bytes
    }

    /// Returns `version`, or the latest version for `None`. Every request calls it, so it does not allocate.
    pub fn get(&self, kind: ResourceKind, name: &str, version: Option<i64>) -> Option<CachedDocument> {
        let contents = self.contents.read().unwrap_or_else(PoisonError::into_inner);
        let is_match = |entry: &&CacheEntry| {
            entry.compiled.get_kind() == kind
                && version.map_or(entry.is_latest, |version| version == entry.compiled.get_version())
        };
        let entry = contents.schemas.get(name)?.iter().find(is_match)?;
        if entry.last_used_generation.load(Relaxed) != contents.generation {
            entry.last_used_generation.store(contents.generation, Relaxed);
        }
        Some(entry.compiled.clone())
    }

    pub fn get_used_bytes(&self) -> usize {
        self.contents.read().unwrap_or_else(PoisonError::into_inner).get_used_bytes()
    }

    /// Held while a schema is loaded, so that concurrent requests load it once.
    pub async fn lock_for_load(&self, name: &str) -> MutexGuard<'_, ()> {
        self.load_locks[FixedState::default().hash_one(name) as usize % self.load_locks.len()].lock().await
    }

    /// Caches `compiled`, which was read at `revision`, unless a later write has made it stale.
    /// An entry that alone exceeds the limit is kept too, so that it is not loaded for each request.
    pub fn insert(&self, name: &str, compiled: CachedDocument, is_latest: bool, revision: i64) {
        let (schemas, schema_names) = compiled.list_schemas();
        let list_names = schemas.iter().flat_map(|schema| &schema.lists).map(|(list_name, _)| list_name);
        let source_names = list_names.chain(schema_names).cloned().collect();
        let columns = schemas.iter().flat_map(|schema| schema.iter_fields());
        let list_meters = columns.filter_map(|column| Some(&column.reference_set.as_ref()?.meter));
        let meters = deduplicate_meters(list_meters.chain(schemas.iter().map(|schema| &schema.meter)))
            .cloned()
            .collect();
        let mut contents = self.lock_for_write();
        let generation = contents.generation + 1;
        let entry = CacheEntry {
            compiled,
            source_names,
            is_latest,
            revision,
            meters,
            last_used_generation: generation.into(),
        };
        if entry.is_stale(name, &contents.write_revisions) {
            return;
        }
        contents.generation = generation;
        let entries = contents.schemas.entry(name.to_owned()).or_default();
        if is_latest {
            entries
                .retain(|other| !other.is_latest || other.compiled.get_kind() != entry.compiled.get_kind());
        }
        entries.insert(if is_latest { 0 } else { entries.len() }, entry);
        let _evicted = contents
            .evict_entries(self.limit_bytes, |entry| entry.last_used_generation.load(Relaxed) < generation);
        drop(contents);
    }

    /// Evicts idle entries to return `missing_bytes` to the memory budget.
    pub fn reclaim_memory(&self, missing_bytes: usize) {
        let (used_bytes, retained_bytes) = (self.get_used_bytes(), self.limit_bytes / RETAINED_DIVISOR);
        if used_bytes > retained_bytes {
            let max_bytes = used_bytes.saturating_sub(missing_bytes).max(retained_bytes);
            let _evicted = self.lock_for_write().evict_entries(max_bytes, CacheEntry::is_reclaimable);
        }
    }

    /// Removes the entries that `writes` make stale. Each write is a name and a revision. Returns the
    /// schemas and datasets whose latest version was removed.
    pub fn invalidate_entries(
        &self,
        writes: impl IntoIterator<Item = (String, i64)>,
    ) -> Vec<(ResourceKind, String)> {
        let mut removed = Vec::new();
        let mut contents = self.lock_for_write();
        let CacheContents { schemas, write_revisions, .. } = &mut *contents;
        for (name, revision) in writes {
            let known_revision = write_revisions.entry(name).or_default();
            *known_revision = revision.max(*known_revision);
        }
        schemas.retain(|name, entries| {
            let stale = entries.extract_if(.., |entry| entry.is_stale(name, write_revisions));
            removed.extend(stale.map(|entry| (name.clone(), entry)));
            !entries.is_empty()
        });
        // Freeing a large list is slow, so the lock is released first.
        drop(contents);
        removed
            .into_iter()
            .filter_map(|(name, entry)| entry.is_latest.then_some((entry.compiled.get_kind(), name)))
            .collect()
    }

    pub fn clear(&self) {
        *self.lock_for_write() = CacheContents::default();
    }

    fn lock_for_write(&self) -> RwLockWriteGuard<'_, CacheContents> {
        self.contents.write().unwrap_or_else(PoisonError::into_inner)
    }
}
