//! Which checkpoints have to do with a file.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Chain;
use crate::Result;
use crate::index::{Index, Stored};
use crate::record::Kind;
use crate::record::name::composed;
use crate::store::patterns::Pattern;

/// It is kept in the index until a checkpoint changes.
#[derive(Serialize, Deserialize)]
pub struct Touched {
    /// Each pattern that a task declared or changed, with its checkpoints' places in the chain.
    patterns: Vec<(String, Vec<u32>)>,
    /// By place.
    keys: Vec<i64>,
}

impl Stored for Touched {}

impl Touched {
    pub fn load(index: &Index) -> Result<Self> {
        index.memo(
            "touched",
            &[Kind::Checkpoint],
            |_| true,
            || Ok(Self::of(&Chain::new(index.checkpoints()?))),
        )
    }

    fn of(chain: &Chain) -> Self {
        let mut patterns: BTreeMap<&String, Vec<u32>> = BTreeMap::new();
        for (place, checkpoint) in (0..).zip(&chain.checkpoints) {
            for task in &checkpoint.detail.content.tasks {
                let declared = task.files.iter().filter(|set| set.count > 0).map(|set| &set.pattern);
                for pattern in declared.chain(task.changed.keys()) {
                    patterns.entry(pattern).or_default().push(place);
                }
            }
        }
        Self {
            patterns: patterns.into_iter().map(|(pattern, places)| (pattern.clone(), places)).collect(),
            keys: chain.checkpoints.iter().map(|entry| entry.key).collect(),
        }
    }

    /// The keys of those that concern a file or a folder, the newest first.
    pub fn concerning(&self, path: &str) -> Vec<i64> {
        let path = composed(path);
        let concerns =
            |typed: &str| Pattern::if_near(typed, &path).is_some_and(|pattern| pattern.concerns(&path));
        let places: BTreeSet<&u32> = self
            .patterns
            .iter()
            .filter(|(typed, _)| concerns(typed))
            .flat_map(|(_, places)| places)
            .collect();
        places.into_iter().map(|place| self.keys[*place as usize]).collect()
    }
}
