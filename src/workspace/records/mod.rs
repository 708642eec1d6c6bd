//! What can be done with a record of any kind: finding it, showing it, changing it, moving it.

mod archive;
mod assignment;
mod attachments;
mod changed;
mod context;
mod edit;
mod export;
mod foresee;
mod part;
mod relink;
mod relocate;
mod respell;
mod search;
mod set;
mod show;
pub(super) mod values;
mod why;

pub use archive::{Archive, Archived};
pub use attachments::{Attachments, attachment, follow};
pub use changed::Changed;
pub use context::{Context, ContextRequest, Links, LinksRequest, about_file};
pub use edit::EditText;
pub use export::{Exported, export};
pub use part::{Extent, cut, find_section};
pub use relocate::{Left, Move, Moved};
pub use search::{Found, Search};
pub use set::Set;
pub use show::{Show, Shown, ShownTask};
pub use why::Why;

pub(super) use relocate::finish_interrupted_move;
