//! The engine's integration tests. They share one executable, so the crate is linked once.

mod aggregates;
mod archives;
#[cfg(feature = "parquet")]
mod arrow_files;
#[cfg(feature = "parquet")]
mod avro_files;
mod checks;
mod csv_defaults;
mod csv_files;
mod datasets;
mod diff;
mod drift;
mod fixed_width;
mod fuzz_findings;
mod hints;
mod ignore_case;
mod infer;
mod input_variants;
mod json_documents;
mod json_files;
mod json_schema_checks;
mod kernels;
mod keys;
mod nested;
#[cfg(feature = "parquet")]
mod parquet_files;
mod postgres;
mod properties;
mod reject_flow;
mod reports;
mod row_results;
mod rules;
mod schema_impact;
mod schemas;
mod statistics;
mod tables;
#[cfg(feature = "parquet")]
mod typed_output;
#[cfg(feature = "parquet")]
mod typed_values;
mod values;
mod workbook_formats;
mod workbooks;
