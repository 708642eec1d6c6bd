//! How long work reports on itself, and learns that it should stop.

/// Implemented by each front end. Every method does nothing by default.
pub trait Progress: Send + Sync {
    /// Work of `total` steps, or of unknown length, has begun.
    fn begin(&self, _label: &str, _total: Option<usize>) {}

    fn advance(&self) {}

    fn end(&self) {}

    /// Offered often while a check runs. `tail` gives the end of its output so far, masked.
    fn output(&self, _tail: &dyn Fn() -> String) {}

    /// Asked while a check runs. `true` stops the check and refuses the checkpoint.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Reports to nobody.
pub struct Quiet;

impl Progress for Quiet {}
