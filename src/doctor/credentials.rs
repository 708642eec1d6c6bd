//! Credentials in records. galpi masks what it writes, so these were written by hand or long ago.

use rayon::prelude::*;

use crate::Result;
use crate::record::text::{Text, line_at};
use crate::record::{Kind, Problem};
use crate::secrets::{Depth, Masker};
use crate::workspace::Reader;

const MAX_FOR_ONE_FILE: usize = 10;

pub fn in_records(reader: &Reader<'_>) -> Result<Vec<Problem>> {
    let (layout, masker) = (&**reader.layout, reader.workspace.new_masker(Depth::Everywhere));
    let mut paths = Vec::new();
    for kind in Kind::ALL {
        paths.extend(reader.index.all(kind)?.into_iter().map(|entry| entry.record.head.path));
    }
    let in_file =
        |path: &String| in_text(&masker, path, &Text::decode(&layout.read(path).unwrap_or_default()).content);
    Ok(paths.par_iter().flat_map_iter(in_file).collect())
}

pub fn in_text(masker: &Masker, path: &str, text: &str) -> Vec<Problem> {
    let hint = "Revoke it. `galpi redact -` takes it out of every record.";
    let found = masker.find(text).into_iter().take(MAX_FOR_ONE_FILE);
    let problems = found.map(|found| {
        let problem = Problem::new(
            "CREDENTIAL",
            line_at(text, found.span.start),
            format!("this looks like {}", found.what),
            hint,
        );
        Problem { span: Some(found.span), ..problem.at(path) }
    });
    problems.collect()
}
