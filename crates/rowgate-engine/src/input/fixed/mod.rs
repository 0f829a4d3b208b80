//! Fixed-width text, in which each column has the same positions in every line.

mod format;
mod line_index;
mod padding;
mod parser;
mod record_breaks;
mod ruler;
mod syntax;

pub use self::format::FixedFormat;
pub use self::record_breaks::insert_record_breaks;
pub use self::syntax::LineSyntax;
