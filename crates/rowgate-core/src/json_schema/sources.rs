//! The files to which a `$ref` can refer. Nothing else is ever read or fetched.

use std::sync::Arc;

use referencing::{Retrieve, Uri};
use serde_json::{Value as Json, json};

/// The only key of the document that stands in for a file that was not supplied.
pub(super) const PLACEHOLDER_KEY: &str = "x-rowgate-missing";

/// A parsed JSON Schema file.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The file's path, with `/` between its segments.
    pub name: String,
    pub document: Json,
}

/// Decodes the percent escapes of a URI's path.
fn decode_path(path: &str) -> String {
    let mut parts = path.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part.split_at_checked(2).and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
        {
            Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            None => bytes.extend(std::iter::once(b'%').chain(part.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Returns the index of the file that declares `uri` as its `$id`, or else of the one file whose name shares
/// the most trailing segments with `uri`.
pub fn find_source(files: &[SourceFile], uri: &str) -> Option<usize> {
    let has_id = |file: &SourceFile| {
        let id = file.document.get("$id").or(file.document.get("id")).and_then(Json::as_str);
        id.is_some_and(|id| id.trim_end_matches('#') == uri)
    };
    files.iter().position(has_id).or_else(|| {
        let path = decode_path(uri);
        let count_shared_segments = |file: &SourceFile| {
            file.name
                .rsplit('/')
                .zip(path.rsplit(['/', ':']))
                .take_while(|(left, right)| left == right)
                .count()
        };
        let counts: Vec<_> = files.iter().map(count_shared_segments).collect();
        let max_count = counts.iter().copied().max().filter(|&count| count > 0)?;
        // Of `a.json` and `v2/a.json`, the URI `/a.json` names the first.
        let matches = (0..files.len()).filter(|&index| counts[index] == max_count);
        let (whole, partial): (Vec<_>, Vec<_>) =
            matches.partition(|&index| files[index].name.split('/').count() == max_count);
        if let [index] = *if whole.is_empty() { partial } else { whole } { Some(index) } else { None }
    })
}

pub(super) struct SourceRetriever {
    pub files: Arc<[SourceFile]>,
    /// The number of documents retrieved. A relative `$ref` can produce ever longer URIs for one file.
    pub retrieval_count: std::sync::atomic::AtomicUsize,
}

impl Retrieve for SourceRetriever {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Json, Box<dyn std::error::Error + Send + Sync>> {
        let is_within_limit = |_: &usize| {
            self.retrieval_count.fetch_add(1, std::sync::atomic::Ordering::Relaxed) < 4 * self.files.len()
        };
        let index = find_source(&self.files, uri.as_str()).filter(is_within_limit);
        Ok(index.map_or_else(|| json!({PLACEHOLDER_KEY: true}), |index| self.files[index].document.clone()))
    }
}
