//! Compiles schema and dataset documents, with their reference lists.

use std::collections::HashMap;
use std::sync::Arc;

use pyo3::prelude::*;
use rowgate_convert::parse_native_document;
use rowgate_core::schema::{Dataset, ReadOptions, Schema, parse_document};
use rowgate_engine::{Error, ExecutionContext};
use serde_json::json;

use crate::error::to_exception;

/// The version that a report gives for a schema or a list that is not from the registry.
const LOCAL_VERSION: i64 = 1;

/// A compiled schema or dataset.
#[pyclass(frozen, module = "rowgate._native")]
pub struct Definition {
    /// `None` for a dataset.
    pub schema: Option<Arc<Schema>>,
    /// For a schema, a dataset with it as the only table.
    pub dataset: Arc<Dataset>,
}

#[pymethods]
impl Definition {
    /// `load_schema` returns the document, and `load_list` the values, that a name refers to.
    #[new]
    fn new(document: &[u8], load_schema: &Bound<'_, PyAny>, load_list: &Bound<'_, PyAny>) -> PyResult<Self> {
        let Some(dataset_document) =
            parse_document(document).ok().filter(|json| json.get("tables").is_some())
        else {
            let schema = compile_schema(document).map_err(to_exception)?;
            let lists = load_lists(schema.collect_list_names(), load_list)?;
            let schema = schema.with_lists(&|name| lists.get(name).cloned()).map_err(to_exception)?;
            let (schema, document) =
                (Arc::new(schema), json!({"tables": [{"name": "rows", "schema": "rows"}]}));
            let dataset = Dataset::compile(&document, &|_| Some((LOCAL_VERSION, Arc::clone(&schema))));
            return Ok(Self { dataset: Arc::new(dataset.map_err(to_exception)?), schema: Some(schema) });
        };
        let mut schemas = HashMap::new();
        for reference in Dataset::collect_schema_references(&dataset_document) {
            let text: Vec<u8> = load_schema.call1((reference.name.as_str(), reference.version))?.extract()?;
            let schema = compile_schema(&text).map_err(|error| {
                to_exception(error.with_hint(format!("the schema is {:?}", reference.name)))
            })?;
            schemas.insert(reference, (LOCAL_VERSION, Arc::new(schema)));
        }
        let dataset = Dataset::compile(&dataset_document, &|reference| schemas.get(reference).cloned())
            .map_err(to_exception)?;
        let lists = load_lists(dataset.iter_list_references().map(|(_, name)| name).collect(), load_list)?;
        let dataset = dataset.with_lists(&|name| lists.get(name).cloned()).map_err(to_exception)?;
        Ok(Self { schema: None, dataset: Arc::new(dataset) })
    }

    #[getter]
    fn is_dataset(&self) -> bool {
        self.schema.is_none()
    }

    /// Returns the tables, their keys and their order as JSON.
    fn describe_tables(&self) -> String {
        let tables = self.dataset.tables.iter().map(|table| {
            let schema = &table.schema;
            let keys = schema.keys.iter().map(|key| {
                json!({"is_warning": key.is_column_setting && schema.get_column(key.columns[0]).is_warning_only})
            });
            let foreign_keys = table.foreign_keys.iter().map(|key| {
                json!({
                    "key_index": key.key_index,
                    "parent": key.parent.map(|parent| [parent.table_index, parent.key_index]),
                    "rejects_parent": key.reject_parent,
                    "is_warning": key.is_warning_only,
                    "is_cyclic": key.is_cyclic,
                })
            });
            json!({
                "name": table.name,
                "is_required": table.required,
                "keys": Vec::from_iter(keys),
                "link_key_count": schema.link_keys.len(),
                "foreign_keys": Vec::from_iter(foreign_keys),
            })
        });
        let Dataset { table_groups, load_order, .. } = &*self.dataset;
        json!({"tables": Vec::from_iter(tables), "groups": table_groups, "load_order": load_order})
            .to_string()
    }

    /// Returns whether the column or member at `path` has `offset: forbidden`. The path has the names of a
    /// column and of struct fields, and `None` for a list item or a map value.
    fn forbids_offset(&self, table_index: usize, path: Vec<Option<String>>) -> bool {
        let schema = &self.dataset.tables[table_index].schema;
        let find_member = || {
            let (first_name, names) = path.split_first()?;
            let mut column = &schema.columns[schema.names.find_column(first_name.as_deref()?)?];
            for name in names {
                let nested = column.nested.as_ref()?;
                let index = name.as_deref().map_or(Some(0), |name| nested.names.find_key(name))?;
                column = column.members().get(index)?;
            }
            Some(column)
        };
        let flattened_column = schema.columns.iter().find(|column| {
            let keys = column.path.iter().flat_map(|path| &path.keys);
            keys.map(Some).eq(path.iter().map(Option::as_ref))
        });
        (flattened_column.or_else(find_member))
            .is_some_and(|column| column.options.get("offset").is_some_and(|rule| rule == "forbidden"))
    }
}

type Lists = HashMap<String, (i64, Arc<Vec<String>>)>;

fn load_lists(names: Vec<&str>, load_list: &Bound<'_, PyAny>) -> PyResult<Lists> {
    let mut lists = Lists::new();
    for name in names {
        if !lists.contains_key(name) {
            let values: Vec<String> = load_list.call1((name,))?.extract()?;
            lists.insert(name.to_owned(), (LOCAL_VERSION, Arc::new(values)));
        }
    }
    Ok(lists)
}

fn compile_schema(text: &[u8]) -> Result<Schema, Error> {
    let format_advice = |_: &str| "`rowgate convert` converts it to a Rowgate schema".to_owned();
    Schema::compile(&parse_native_document(text, format_advice)?)
}

/// Returns the values of the list file `content`.
#[pyfunction]
pub fn parse_list(content: &[u8], list_name: &str, file_name: &str) -> PyResult<Vec<String>> {
    let (context, options) = (ExecutionContext::default(), ReadOptions::default());
    rowgate_engine::parse_list(&context, content, None, list_name, file_name, &options).map_err(to_exception)
}
