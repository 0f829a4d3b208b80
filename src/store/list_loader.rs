//! Loads the lists that a schema references, as sets that schemas share.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use rowgate_core::error::Error;
use rowgate_core::schema::{Column, LoadedList, ReferenceFormat, ReferenceSet, ReferenceSetBuilder, Schema};
use rowgate_engine::ExecutionContext;
use serde::de::{Deserializer, Error as _, SeqAccess, Visitor};
use tokio::sync::Mutex;

use super::Store;
use super::blocking::run_blocking;
use super::error::StoreError;
use super::lists::ListText;
use super::meter::create_meter;
use super::model::ListEntry;

/// The sets that any schema in memory holds, so that other schemas share them.
/// The lock is held during a load, so at most one list is in memory as text.
pub type SharedSets = Mutex<HashMap<SetKey, Weak<ReferenceSet>>>;

#[derive(PartialEq, Eq, Hash)]
pub struct SetKey {
    list_name: String,
    version: i64,
    /// Version numbers repeat after a database is restored from a backup.
    updated_at: String,
    format: ReferenceFormat,
}

impl SetKey {
    fn new(list: &ListEntry, format: &ReferenceFormat) -> Self {
        let (list_name, updated_at) = (list.name.clone(), list.updated_at.clone());
        Self { list_name, version: list.version, updated_at, format: format.clone() }
    }
}

impl Store {
    /// Binds the latest version of each list that `schema` references.
    pub(super) async fn load_lists(
        &self,
        context: &ExecutionContext,
        schema: Schema,
    ) -> Result<Schema, StoreError> {
        if schema.collect_list_names().is_empty() {
            return Ok(schema);
        }
        let (formats, schema) =
            run_blocking(context, move |_| Ok((schema.collect_list_formats(), schema))).await?;
        let mut lists = HashMap::default();
        for (name, formats) in formats {
            let columns = formats.into_iter().map(|(format, id)| (format, schema.get_field(id))).collect();
            if let Some(list) = self.load_list(context, &name, columns).await? {
                lists.insert(name, list);
            }
        }
        Ok(run_blocking(context, move |_| schema.bind_lists(&lists)).await?)
    }

    /// Returns the latest version of a list, with one set for each format in `columns`.
    async fn load_list(
        &self,
        context: &ExecutionContext,
        name: &str,
        columns: Vec<(ReferenceFormat, &Column)>,
    ) -> Result<Option<LoadedList>, StoreError> {
        let Some((entry, text_bytes)) = self.find_list_entry(name).await? else { return Ok(None) };
        let mut shared_sets = self.shared_sets.lock().await;
        let find_set = |format: &ReferenceFormat| shared_sets.get(&SetKey::new(&entry, format))?.upgrade();
        let existing_sets: Option<_> =
            columns.iter().map(|(format, _)| Some((format.clone(), find_set(format)?))).collect();
        if let Some(sets) = existing_sets {
            return Ok(Some(LoadedList { version: entry.version, sets }));
        }

        // This can be a later version than `entry`.
        let Some(text) = self.fetch_list_text(context, name, text_bytes).await?.map(Arc::new) else {
            return Ok(None);
        };
        shared_sets.retain(|_, set| set.strong_count() > 0);
        let mut sets = HashMap::default();
        for (format, column) in columns {
            let key = SetKey::new(&text.entry, &format);
            let existing_set = shared_sets.get(&key).and_then(Weak::upgrade);
            let set = if let Some(set) = existing_set {
                set
            } else {
                let (text, column) = (Arc::clone(&text), column.clone());
                Arc::new(run_blocking(context, move |context| build_set(context, &text, &column)).await?)
            };
            shared_sets.insert(key, Arc::downgrade(&set));
            sets.insert(format, set);
        }
        Ok(Some(LoadedList { version: text.entry.version, sets }))
    }
}

fn build_set(context: &ExecutionContext, text: &ListText, column: &Column) -> Result<ReferenceSet, Error> {
    let mut builder = ReferenceSetBuilder::new(column, create_meter(context, "the reference list"));
    let mut builder_error = None;
    let visitor = ValueVisitor { builder: &mut builder, builder_error: &mut builder_error };
    match serde_json::Deserializer::from_str(&text.json).deserialize_seq(visitor) {
        Ok(()) => builder.finish(),
        Err(_) => {
            Err(builder_error
                .unwrap_or_else(|| StoreError::CorruptList { name: text.entry.name.clone() }.into()))
        }
    }
}

/// Adds the strings of a JSON array to `builder` one at a time.
struct ValueVisitor<'a, 'b> {
    builder: &'a mut ReferenceSetBuilder<'b>,
    builder_error: &'a mut Option<Error>,
}

impl<'de> Visitor<'de> for ValueVisitor<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an array of strings")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut values: A) -> Result<(), A::Error> {
        while let Some(value) = values.next_element::<String>()? {
            self.builder
                .add_value(&value)
                .map_err(|error| A::Error::custom(self.builder_error.insert(error)))?;
        }
        Ok(())
    }
}
