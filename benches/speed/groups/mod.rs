//! The groups of measurements. A new one is a module and a line in `ALL`.

mod console;
mod editor;
mod hooks;
mod import;
mod inbox;
mod index;
mod meaning;
mod plan;
mod resume;
mod scale;
mod search;
mod servers;
mod tasks;
mod untuned;
mod week;
mod years;

use crate::Result;
use crate::bench::Bench;
use crate::report::Report;

type Group = fn(&Bench, &mut Report) -> Result<()>;

pub const ALL: [(&str, Group); 16] = [
    ("search", search::run),
    ("index", index::run),
    ("tasks", tasks::run),
    ("plan", plan::run),
    ("resume", resume::run),
    ("hooks", hooks::run),
    ("inbox", inbox::run),
    ("mcp", servers::run),
    ("meaning", meaning::run),
    ("console", console::run),
    ("editor", editor::run),
    ("import", import::run),
    ("week", week::run),
    ("scale", scale::run),
    ("years", years::run),
    ("untuned", untuned::run),
];
