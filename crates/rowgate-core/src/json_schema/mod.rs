//! JSON Schema, for the assertions that no column option expresses.
//!
//! [`link_schema`] rewrites a schema of any draft, with the files that it references, as one self-contained
//! schema of draft 2020-12. The jsonschema crate evaluates that.

mod instance;
mod link;
mod sources;
mod validator;

pub use link::{LinkedSchema, get_definition_name, iter_subschemas, link_schema};
pub use sources::{SourceFile, find_source};
pub use validator::{Interrupted, JsonSchema, JsonViolation, MAX_ERROR_BYTES};
