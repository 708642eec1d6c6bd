//! All integration tests, in one binary. Each module is one subject.

mod support;

mod docs;
mod example;
#[cfg(target_os = "linux")]
mod freshness;
mod recall;
#[cfg(target_os = "linux")]
mod watch;
