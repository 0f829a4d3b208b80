//! Reads the files of a JSON Schema from a zip archive.

use std::io::Read;

use rowgate_convert::JsonSchemaFile;
use rowgate_core::error::Error;
use rowgate_engine::{Container, ExecutionContext, InputError};

use super::error::{BodyError, DocumentKind};

pub fn is_zip_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Returns the JSON and YAML files in `archive`. Its members may have at most `max_bytes` in total.
pub fn read_schema_archive(
    context: &ExecutionContext,
    archive: &[u8],
    max_bytes: usize,
) -> Result<Vec<JsonSchemaFile>, Error> {
    let Container::Archive(archive) = Container::open(context, archive, None)? else { return Ok(Vec::new()) };
    let (mut files, mut remaining_bytes) = (Vec::new(), max_bytes as u64);
    for (index, member) in archive.members().iter().enumerate() {
        let extension =
            std::path::Path::new(&member.name).extension().map(|extension| extension.to_ascii_lowercase());
        if extension
            .as_ref()
            .is_some_and(|extension| !["json", "yaml", "yml"].iter().any(|known| extension == known))
        {
            continue;
        }
        remaining_bytes = remaining_bytes
            .checked_sub(member.size)
            .ok_or(BodyError::DocumentTooLarge { kind: DocumentKind::Schema, max_bytes })?;
        let mut bytes = Vec::new();
        archive.open_member(index)?.read_to_end(&mut bytes).map_err(|error| {
            error
                .downcast::<Error>()
                .unwrap_or_else(|error| InputError::ReadFailed { cause: error.to_string() }.into())
        })?;
        // An Iglu schema has no extension, and neither has a licence.
        if extension.is_some() || bytes.trim_ascii_start().starts_with(b"{") {
            files.push(JsonSchemaFile { name: member.name.clone(), bytes });
        }
    }
    Ok(files)
}
