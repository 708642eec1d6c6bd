//! What waits for what, what can be done now, and in which order.

mod agenda;
mod board;
mod calendar;
mod diagram;
mod estimates;
mod graph;
mod input;
mod ordering;
mod planner;
pub mod readiness;
pub mod reason;
mod schema;
mod scope;
mod slack;
mod validation;
mod workers;

pub use agenda::{Agenda, Candidate, LazyBoard, Validity};
pub use board::{Board, describe_cycle};
pub use diagram::Diagram;
pub use estimates::Estimates;
pub use graph::Graph;
pub use input::{Input, Proposal};
pub use planner::{ExcludedTask, MAX_WORKERS, OrderedTask, Plan, Planner, Violation};
pub use reason::Reason;
pub use schema::{SCHEMA_NAMES, schema};
