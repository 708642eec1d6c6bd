//! `[policy]` in `galpi.toml`: what agents may decide.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de};

use super::patterns::Pattern;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicySettings {
    /// The tier of a person's task that declares none.
    pub default_tier: TierNumber,
    pub checkpoint: Checkpointers,
    /// The least tier of a task whose files match each pattern.
    #[serde(deserialize_with = "path_rules")]
    pub paths: Vec<(Pattern, u8)>,
}

impl Default for PolicySettings {
    fn default() -> Self {
        Self { default_tier: TierNumber(2), checkpoint: Checkpointers::Anyone, paths: Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Checkpointers {
    Anyone,
    People,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "i64")]
pub struct TierNumber(pub u8);

impl TryFrom<i64> for TierNumber {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        crate::record::fields::parse_scale(&number.to_string(), 4).map(Self)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

fn path_rules<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(Pattern, u8)>, D::Error> {
    let rules = BTreeMap::<String, TierNumber>::deserialize(deserializer)?;
    rules.iter().map(|(typed, tier)| Ok((Pattern::new(typed).map_err(de::Error::custom)?, tier.0))).collect()
}
