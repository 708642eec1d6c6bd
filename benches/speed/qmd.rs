//! qmd, which keeps its index under its home folder.

use std::path::Path;

use crate::Result;
use crate::bench::Bench;
use crate::call::Call;
use crate::files::{self, Files};
use crate::space::Space;

pub const INDEX: [&str; 5] = ["collection", "add", ".", "--name", "notes"];

pub fn at_home(bench: &Bench, space: &Space, home: &Path) -> Option<Call> {
    Some(bench.tool("qmd", &space.root)?.at(&space.root.join("notes"), home))
}

/// qmd with a kept index of the workspace's notes.
pub fn indexed(bench: &Bench, space: &Space, corpus: &str, notes: &Files) -> Result<Option<Call>> {
    let home = bench.work.join("kept").join(format!("qmd-{corpus}"));
    let Some(qmd) = at_home(bench, space, &home) else { return Ok(None) };
    files::keep(&home, &qmd.version()?, notes, || qmd.with(INDEX).run())?;
    Ok(Some(qmd))
}
