//! Who did something: `human:NAME` or `agent:NAME`.

use std::fmt;

use super::name::fold;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Actor {
    pub is_agent: bool,
    name: String,
}

impl Actor {
    pub fn human(name: &str) -> Self {
        Self::new(false, name.strip_prefix("human:").unwrap_or(name))
    }

    pub fn agent(name: &str) -> Self {
        Self::new(true, name.strip_prefix("agent:").unwrap_or(name))
    }

    /// A log entry's signature ends at a colon or a bracket, so names hold neither.
    fn new(is_agent: bool, name: &str) -> Self {
        let plain = name.replace(|c: char| c.is_control() || ":()".contains(c), " ");
        Self { is_agent, name: super::text::one_line(&plain) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether `written` names this actor. People leave the prefix out when they type a name.
    pub fn is(&self, written: &str) -> bool {
        let other_prefix = if self.is_agent { "human:" } else { "agent:" };
        !written.starts_with(other_prefix) && fold(bare_name(written)) == fold(&self.name)
    }
}

/// A written name without its `human:`, `agent:` or `@`.
pub fn bare_name(written: &str) -> &str {
    ["human:", "agent:", "@"].iter().find_map(|prefix| written.strip_prefix(prefix)).unwrap_or(written).trim()
}

impl fmt::Display for Actor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", if self.is_agent { "agent" } else { "human" }, self.name)
    }
}
