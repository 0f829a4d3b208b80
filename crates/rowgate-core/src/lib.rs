//! Rowgate's column types, schemas and rule language. This crate performs no I/O.
//!
//! [`parse_document`] reads a schema in JSON or YAML, [`Schema::compile`] checks and compiles it, and
//! [`Diff`] classifies the changes between two versions. To validate rows against a [`Schema`], use the
//! `rowgate-engine` crate.
//!
//! ```
//! use rowgate_core::{DataType, Diff, ErrorCode, Schema, parse_document};
//!
//! let old = parse_document(b"columns: [{name: id, type: int64}]")?;
//! let schema = Schema::compile(&old)?;
//! assert_eq!(schema.columns[0].data_type, DataType::Int64);
//!
//! let new = parse_document(b"columns: [{name: id, type: int32}]")?;
//! assert!(Diff::compare_documents(&old, &new)?.is_breaking());
//!
//! let error = Schema::compile(&parse_document(b"columns: [{name: id, type: varchar}]")?).unwrap_err();
//! assert_eq!(error.get_code(), ErrorCode::InvalidSchema);
//! assert_eq!(error.get_schema_errors()[0].path, "columns[0].type");
//! # Ok::<(), rowgate_core::Error>(())
//! ```
//!
//! # Modules
//!
//! | Module | Contents |
//! |---|---|
//! | [`schema`] | Schemas, their columns, keys, rules and gates, and the comparison of versions |
//! | [`types`] | [`DataType`], and the parser and validator of each type |
//! | [`cell`] | The input of a type: text, and the kind of token that it came from |
//! | [`finding`] | The result of a failed check on one row |
//! | [`error`] | [`Error`], the failure of a whole operation |
//! | [`mod@message`] | Text that refers to parameters, which each interface renders in its own syntax |
//!
//! The modules that are hidden from this documentation are shared with Rowgate's other crates, and may
//! change in any release.

pub mod avro;
pub mod cell;
pub mod error;
pub mod finding;
pub mod message;
pub mod schema;
pub mod types;

#[doc(hidden)]
pub mod expr;
#[doc(hidden)]
pub mod json_schema;
#[doc(hidden)]
pub mod memory_meter;
#[doc(hidden)]
pub mod simd;
#[doc(hidden)]
pub mod suggestion;
#[doc(hidden)]
pub mod yaml;

pub use error::{Error, ErrorCode};
pub use schema::{Column, Diff, Schema, parse_document};
pub use types::DataType;
