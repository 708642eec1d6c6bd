//! Telling the reader which word was searched for in place of a misspelt one.

use serde::Serialize;

use super::ranking::Guess;
use crate::Result;
use crate::index::analyzer::{Analyzer, units};
use crate::index::{Index, SearchableText};

/// A word that matched nothing, and the one that was searched for in its place.
#[derive(Debug, Clone, Serialize)]
pub struct Correction {
    pub typed: String,
    pub used: String,
}

impl Correction {
    /// The index knows only stems, so the word is taken from a record: its form nearest to what was typed.
    pub(super) fn of(index: &Index, Guess { typed, term, holder }: &Guess) -> Result<Self> {
        let mut words = Vec::new();
        if let Some(entry) = index.by_key(*holder)? {
            let text = SearchableText::read(index.layout(), &entry.path).content + "\n" + &entry.path;
            let mut analyzer = Analyzer::default();
            for unit in units(&text) {
                analyzer.terms(&text, &unit, |found, _, span| {
                    if found == term {
                        words.push(text[span].to_lowercase());
                    }
                });
            }
        }
        let nearest = words.into_iter().min_by_key(|word| strsim::osa_distance(word, typed));
        Ok(Self { typed: typed.clone(), used: nearest.unwrap_or_else(|| term.clone()) })
    }
}
