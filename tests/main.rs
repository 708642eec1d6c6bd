//! All integration tests, in one binary. Each module is one subject.

mod support;

mod checks;
mod clients;
mod console;
mod docs;
mod editing;
mod example;
mod fixture;
#[cfg(target_os = "linux")]
mod freshness;
mod fuzzing;
mod gate;
mod git;
mod import;
mod init;
mod interruptions;
mod limits;
mod links;
mod lookup;
mod mcp;
mod messages;
mod notes;
mod output;
mod plan;
mod policy;
mod properties;
mod reading;
mod recall;
mod resume;
mod search;
mod sync;
mod tasks;
mod trust;
mod verify;
#[cfg(target_os = "linux")]
mod watch;
