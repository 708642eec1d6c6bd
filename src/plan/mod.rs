//! What waits for what, what can be done now, and in which order.

mod board;
mod calendar;
mod cycle;
mod deadlines;
mod diagram;
mod estimates;
mod graph;
mod input;
mod ordering;
mod planner;
pub mod readiness;
mod ready_order;
pub mod reason;
mod schema;
mod scope;
mod slack;
mod validation;
mod workers;

pub use board::{Board, cycle_problem, describe_cycle, unresolved_problem};
pub use cycle::cycle_through;
pub use diagram::{Diagram, around};
pub use estimates::Estimates;
pub use graph::Graph;
pub use input::{Input, Proposal};
pub use planner::{ExcludedTask, MAX_WORKERS, OrderedTask, Plan, Planner, Violation};
pub use ready_order::{Candidate, LazyBoard, ReadyOrder, Validity};
pub use reason::Reason;
pub use schema::{SCHEMA_NAMES, schema};
