//! Large files of which a command reads only parts, or reads once.

use std::io;
use std::path::Path;

pub use tantivy::directory::OwnedBytes as Mapped;
use tantivy::directory::{Directory, MmapDirectory};

/// The file in memory, without reading it. It may be replaced or grow meanwhile, but never shrink.
pub fn map_file(path: &Path) -> io::Result<Mapped> {
    // tantivy's errors hide the kind of the system's.
    std::fs::metadata(path)?;
    let folder = MmapDirectory::open(path.parent().unwrap_or(path)).map_err(io::Error::other)?;
    folder.open_read(Path::new(path.file_name().unwrap_or_default())).map_err(io::Error::other)?.read_bytes()
}
