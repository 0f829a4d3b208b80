//! The native module of the Python package, `rowgate._native`. `python/rowgate/_native.pyi` describes it.

mod definition;
mod error;
mod filter;
mod jobs;
mod options;
mod partition;
mod rejections;
mod runtime;
mod source;

use pyo3::prelude::*;

#[pymodule(name = "_native")]
fn register_module(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<definition::Definition>()?;
    module.add_class::<jobs::ByteChunks>()?;
    module.add_class::<partition::PartitionValidator>()?;
    module.add_function(wrap_pyfunction!(definition::parse_list, module)?)?;
    module.add_function(wrap_pyfunction!(filter::filter_rows, module)?)?;
    module.add_function(wrap_pyfunction!(jobs::infer_schema, module)?)?;
    module.add_function(wrap_pyfunction!(jobs::validate_sources, module)?)?;
    module.add_function(wrap_pyfunction!(partition::merge_states, module)?)?;
    module.add_function(wrap_pyfunction!(rejections::read_rejections, module)?)
}
