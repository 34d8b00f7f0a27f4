//! Reads the hand-written list of tools, from the source or from a saved file.

mod embedded;
mod entries;
mod file;
mod schemas;
mod source;
mod tool;

pub use self::file::read_file;
pub use self::source::read_source;
pub use self::tool::Tool;
