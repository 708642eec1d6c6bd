//! Who did something: `human:NAME` or `agent:NAME`.

use std::fmt;

use super::id::text_type;
use super::name::fold;

const AGENT: &str = "agent:";
const HUMAN: &str = "human:";

/// The caller, who is known to be a person or an agent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Actor(ActorName);

text_type! {
    /// Someone as a record names them. People leave the prefix out when they type a name, and it
    /// then stands for the person and the agent alike.
    ActorName
}

impl Actor {
    pub fn human(name: &str) -> Self {
        Self::new(HUMAN, name)
    }

    pub fn agent(name: &str) -> Self {
        Self::new(AGENT, name)
    }

    /// A log entry's signature ends at a colon or a bracket, so names hold neither.
    fn new(prefix: &str, name: &str) -> Self {
        let name = name.strip_prefix(prefix).unwrap_or(name);
        let plain = name.replace(|c: char| c.is_control() || ":()".contains(c), " ");
        Self(ActorName(format!("{prefix}{}", super::text::one_line(&plain))))
    }

    pub fn is_agent(&self) -> bool {
        self.0.is_agent()
    }

    /// What it signs records with.
    pub fn name(&self) -> &ActorName {
        &self.0
    }

    pub fn is(&self, written: &ActorName) -> bool {
        self.0.may_be(written)
    }
}

impl ActorName {
    pub fn is_agent(&self) -> bool {
        self.starts_with(AGENT)
    }

    fn is_human(&self) -> bool {
        self.starts_with(HUMAN)
    }

    /// Whether `text` opens with a name that says which of the two it is.
    pub fn opens(text: &str) -> bool {
        text.starts_with(AGENT) || text.starts_with(HUMAN)
    }

    /// Without its `human:`, `agent:` or `@`.
    pub fn bare(&self) -> &str {
        [HUMAN, AGENT, "@"].iter().find_map(|prefix| self.strip_prefix(prefix)).unwrap_or(self).trim()
    }

    /// The form in which names are looked up.
    pub fn key(&self) -> String {
        fold(self.bare())
    }

    /// Whether the two can name the same actor.
    pub fn may_be(&self, other: &Self) -> bool {
        let differ_in_kind = (self.is_agent() && other.is_human()) || (self.is_human() && other.is_agent());
        !differ_in_kind && self.key() == other.key()
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_tells_an_agent_from_a_person_of_the_same_name() {
        let means = |written: &str| Actor::agent("Kim").is(&ActorName::new(written));
        assert_eq!(["kim", "@KIM", "agent:kim"].map(means), [true; 3]);
        assert_eq!(["human:kim", "agent:kimi", ""].map(means), [false; 3]);
    }

    #[test]
    fn a_name_cannot_pass_for_the_other_kind_or_end_a_signature() {
        assert_eq!(Actor::agent("human:kim (x)").to_string(), "agent:human kim x");
    }
}
