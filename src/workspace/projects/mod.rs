//! All the workspaces that a person has worked in: listing them, and searching and looking back
//! across them. An agent sees only its own.

mod everywhere;
mod list;
mod visit;

pub use list::{Project, ProjectTask, Projects, ProjectsRequest};
pub use visit::name_of;
