use std::path::Path;

use rowgate_core::error::{ErrorCode, TypedError};

use super::ResourceKind::Schema;
use super::cache::CachedDocument;
use super::*;

async fn open_file(path: &Path) -> Store {
    Store::open(&format!("sqlite://{}", path.display()), &Arc::default()).await.unwrap()
}

fn create_if_match(versions: VersionSet) -> Precondition {
    Precondition { if_match: Some(versions), if_none_match: None }
}

/// Stores a schema `s` with one column, and returns the outcome and the version.
async fn put_schema(
    store: &Store,
    column_name: &str,
    precondition: Precondition,
) -> Result<(PutOutcome, i64), StoreError> {
    let text = format!("columns: [{{name: {column_name}, type: int32}}]").into_bytes();
    let request = PutRequest { text, source: None, precondition, allow_breaking: true };
    let (outcome, stored, _) = store.put_document(&ExecutionContext::default(), Schema, "s", request).await?;
    Ok((outcome, stored.version))
}

async fn get_compiled(store: &Store) -> Result<CompiledSchema, StoreError> {
    store.get_compiled_schema(&ExecutionContext::default(), "s", None).await
}

#[tokio::test]
async fn versions_persist_through_retirement_and_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("test.db");
    let store = open_file(&path).await;
    for (column_name, outcome, version) in
        [("a", PutOutcome::Created, 1), ("a", PutOutcome::Unchanged, 1), ("b", PutOutcome::Created, 2)]
    {
        assert_eq!(
            put_schema(&store, column_name, Precondition::default()).await.unwrap(),
            (outcome, version)
        );
        assert_eq!(get_compiled(&store).await.unwrap().version, version);
    }
    store.set_retired(Schema, "s", true, create_if_match(VersionSet::Any)).await.unwrap();
    assert_eq!(get_compiled(&store).await.err().unwrap().get_code(), ErrorCode::SchemaRetired);
    assert!(store.list_documents(Schema, "", 10, false).await.unwrap().is_empty());
    store.close().await;

    let store = open_file(&path).await;
    let first_version = store.get_version(&ExecutionContext::default(), Schema, "s", 1).await.unwrap();
    assert_eq!(first_version.document["columns"][0]["name"], "a");
    store.set_retired(Schema, "s", false, Precondition::default()).await.unwrap();
    assert_eq!(put_schema(&store, "c", Precondition::default()).await.unwrap(), (PutOutcome::Created, 3));
}

#[tokio::test]
async fn only_one_of_two_conditional_writes_succeeds() {
    let directory = tempfile::tempdir().unwrap();
    let store = open_file(&directory.path().join("test.db")).await;
    put_schema(&store, "a", Precondition::default()).await.unwrap();
    let put_second_version = |name| put_schema(&store, name, create_if_match(VersionSet::Listed(vec![1])));
    let (first, second) = tokio::join!(put_second_version("b"), put_second_version("c"));
    let codes: Vec<_> =
        [first, second].into_iter().filter_map(|result| Some(result.err()?.get_code())).collect();
    assert_eq!(codes, [ErrorCode::VersionMismatch]);
}

#[tokio::test]
async fn a_cached_schema_needs_no_database() {
    let directory = tempfile::tempdir().unwrap();
    let store = open_file(&directory.path().join("test.db")).await;
    put_schema(&store, "a", Precondition::default()).await.unwrap();
    get_compiled(&store).await.unwrap();
    store.close().await;
    assert!(get_compiled(&store).await.is_ok());
    assert_eq!(store.ping_database().await.unwrap_err().get_code(), ErrorCode::Unavailable);
}

#[tokio::test]
async fn a_load_that_precedes_a_write_is_not_cached() {
    let store = Store::open("sqlite::memory:", &Arc::default()).await.unwrap();
    put_schema(&store, "a", Precondition::default()).await.unwrap();
    let (compiled, cache) =
        (CachedDocument::Schema(get_compiled(&store).await.unwrap()), SchemaCache::new(usize::MAX));
    cache.invalidate_entries([("s".to_owned(), 2)]);
    cache.insert("s", compiled.clone(), true, 1);
    assert!(cache.get(Schema, "s", None).is_none());
    cache.insert("s", compiled, true, 2);
    // The cached entry already includes this write.
    assert!(cache.invalidate_entries([("s".to_owned(), 2)]).is_empty());
    assert!(cache.get(Schema, "s", Some(1)).is_some());
    assert_eq!(cache.invalidate_entries([("s".to_owned(), 3)]), [(Schema, "s".to_owned())]);
}

#[tokio::test]
async fn a_database_with_any_file_name_is_one_file_after_closing() {
    let directory = tempfile::tempdir().unwrap();
    let file_name = "données #1 @ [a].db";
    let store = open_file(&directory.path().join(file_name)).await;
    put_schema(&store, "a", Precondition::default()).await.unwrap();
    store.close().await;
    let file_names: Vec<_> =
        directory.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(file_names, [file_name]);
}

#[test]
fn the_error_for_an_invalid_url_omits_the_password() {
    for (url, expected) in [
        ("mysql://me:secret@host/db", "postgres://"),
        ("postgres://me:secret/secret@host/db", "percent-encode"),
        ("postgres://me:12/secret@host/db", "percent-encode"),
        ("postgres://me:12?secret=secret@host/db", "percent-encode"),
        ("postgres://me:a@secret#secret@host/db", "percent-encode"),
        ("postgres://me@host/db?pasword=secret", "did you mean `password`?"),
        ("postgresql://me:secret@host/db?sslmod=verify-full", "did you mean `sslmode`?"),
    ] {
        let message = DatabaseConfig::parse(url).err().unwrap().to_string();
        assert!(message.contains(expected) && !message.contains("secret"), "{url}: {message}");
    }
}

#[tokio::test]
async fn a_cached_dataset_follows_the_writes_of_another_replica() {
    let (directory, context) = (tempfile::tempdir().unwrap(), ExecutionContext::default());
    let path = directory.path().join("test.db");
    let (writer, reader) = (open_file(&path).await, open_file(&path).await);
    put_schema(&writer, "a", Precondition::default()).await.unwrap();
    // The dataset has the name of its schema, which the cache must tell apart.
    for name in ["s", "d"] {
        let text = b"tables: [{name: latest, schema: s}, {name: pinned, schema: s@1}]".to_vec();
        let request =
            PutRequest { text, source: None, precondition: Precondition::default(), allow_breaking: false };
        writer.put_document(&context, ResourceKind::Dataset, name, request).await.unwrap();
    }
    let get_column_names = async |name: &str| -> Vec<String> {
        let compiled = reader.get_compiled_dataset(&context, name, None).await.unwrap();
        compiled.dataset.tables.iter().map(|table| table.schema.columns[0].name.clone()).collect()
    };
    assert_eq!(get_compiled(&reader).await.unwrap().version, 1);
    assert_eq!([get_column_names("s").await, get_column_names("d").await], [["a", "a"]; 2]);
    put_schema(&writer, "b", Precondition::default()).await.unwrap();
    let wait_for_change = async {
        while get_column_names("d").await != ["b", "a"] {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(60), wait_for_change).await.unwrap();
    reader.close().await;
    assert_eq!(get_column_names("d").await, ["b", "a"]);
}
