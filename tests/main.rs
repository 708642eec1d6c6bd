//! All integration tests, in one binary. Each module is one subject.

mod support;

mod archive;
mod briefing;
mod checks;
mod chores;
mod clients;
mod console;
#[cfg(target_os = "linux")]
mod contention;
#[cfg(unix)]
mod coverage;
#[cfg(unix)]
mod damage;
mod deadlines;
mod docs;
mod editing;
mod evidence;
mod example;
mod faults;
mod fixture;
#[cfg(target_os = "linux")]
mod freshness;
mod fuzzing;
mod gate;
mod git;
mod import;
mod import_waits;
mod init;
mod interruptions;
#[cfg(target_os = "linux")]
mod kills;
mod lifecycle;
mod limits;
mod links;
mod log;
mod lookup;
mod lsp;
mod mcp;
mod meaning;
mod messages;
mod moving;
mod not_before;
mod notes;
mod output;
mod personal;
mod plan;
mod policy;
mod projects;
mod properties;
mod reading;
mod recall;
mod rendering;
mod renewal;
mod resume;
mod search;
mod secrets;
mod several;
mod sync;
mod tasks;
mod trail;
mod trust;
mod unasked;
#[cfg(unix)]
mod unwritable;
mod vault_gates;
mod vault_links;
mod vault_notes;
mod verify;
#[cfg(target_os = "linux")]
mod watch;
#[cfg(windows)]
mod windows;
mod words;
#[cfg(target_os = "linux")]
mod workload;
mod worktrees;
