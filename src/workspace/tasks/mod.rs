//! Tasks: adding them, working on them, deciding on them, and their order.

mod add;
mod add_plan;
mod approvals;
mod approved;
mod chores;
mod consequences;
mod list;
mod next;
mod plan;
mod plan_file;
mod progress;
mod proposals;
mod report;
mod status;

pub use add::NewTask;
pub use add_plan::{AddedPlan, NewPlan};
pub use approvals::{Approvals, Elsewhere, Pending, approvals, proposal_of};
pub use list::{TaskList, TaskQuery, TaskSummary};
pub use next::{Next, NextRequest};
pub use plan::{GraphRequest, PlanRequest, Planning};
pub(super) use progress::mark_criteria;
pub use progress::{Log, NewCriterion, Ticks};
pub use proposals::{Approve, Decline, Propose};
pub use report::{Report, report};
pub use status::{Block, DropTask, Outset, Start, Started, Unblock};

pub(super) use approvals::approvals_elsewhere;
pub(super) use chores::{add_next_round, announce, next_round};
pub(super) use consequences::{made_ready, report_change};
pub(super) use list::task_order;
pub(super) use status::{allows, apply_event, refuse_cycle};
