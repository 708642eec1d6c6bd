//! Cutting a text into the model's pieces, as SentencePiece's unigram model does.
//!
//! Tokenizer libraries build their tables from 9 MB of JSON in every process. Here the pieces are
//! in a transducer that is searched where it lies on disk.

use std::io;

use spm_precompiled::Precompiled;
use tantivy_fst::raw::{Fst, Output};

use super::file::ModelFile;
use super::invalid;
use crate::store::Mapped;

/// Stands for the space before a word.
const WORD_START: char = '▁';

pub struct Tokenizer {
    normalizer: Option<Precompiled>,
    /// From each piece to its token.
    pieces: Fst<Mapped>,
    /// The logarithm of each token's probability.
    scores: Mapped,
    start: u32,
    end: u32,
    unknown: u32,
    unknown_score: f32,
}

/// The last piece of the best way to cut a word up to some place.
#[derive(Clone, Copy)]
struct Step {
    score: f64,
    from: usize,
    token: u32,
}

impl Tokenizer {
    pub fn load(file: &ModelFile) -> io::Result<Self> {
        let about = &file.about;
        Ok(Self {
            normalizer: serde_json::from_slice(&file.bytes("normalizer")?)?,
            pieces: Fst::new(file.bytes("pieces")?).map_err(invalid)?,
            scores: file.sized("scores", about.shape.vocab_size * size_of::<f32>())?,
            start: about.start_token,
            end: about.end_token,
            unknown: about.unknown_token,
            unknown_score: about.unknown_score,
        })
    }

    /// At most `limit` tokens, with those that mark the start and the end.
    pub fn encode(&self, text: &str, limit: usize) -> Vec<u32> {
        let normal =
            self.normalizer.as_ref().map_or_else(|| text.to_owned(), |rules| rules.normalize_string(text));
        let mut tokens = vec![self.start];
        for word in normal.split([' ', '\n', WORD_START]).filter(|word| !word.is_empty()) {
            tokens.extend(self.cut(&format!("{WORD_START}{word}")));
        }
        tokens.truncate(limit - 1);
        tokens.push(self.end);
        tokens
    }

    /// The likeliest pieces that spell `word`.
    fn cut(&self, word: &str) -> Vec<u32> {
        let mut best = vec![Step { score: f64::NEG_INFINITY, from: 0, token: self.unknown }; word.len() + 1];
        best[0].score = 0.0;
        for (from, character) in word.char_indices() {
            let so_far = best[from].score;
            let mut offer = |length: usize, token: u32, score: f32| {
                let score = so_far + f64::from(score);
                if score > best[from + length].score {
                    best[from + length] = Step { score, from, token };
                }
            };
            self.pieces_at_start(&word[from..], |length, token| {
                offer(length, token, f32::from_le_bytes(self.scores.as_chunks().0[token as usize]));
            });
            offer(character.len_utf8(), self.unknown, self.unknown_score);
        }
        let (mut tokens, mut end) = (Vec::new(), word.len());
        while end > 0 {
            tokens.push(best[end].token);
            end = best[end].from;
        }
        tokens.reverse();
        tokens.dedup_by(|a, b| *a == self.unknown && *b == self.unknown);
        tokens
    }

    /// Calls `each` with the length and the token of every piece that `text` starts with.
    fn pieces_at_start(&self, text: &str, mut each: impl FnMut(usize, u32)) {
        let (mut node, mut output) = (self.pieces.root(), Output::zero());
        for (byte, length) in text.bytes().zip(1..) {
            let Some(way) = node.find_input(byte).map(|at| node.transition(at)) else { return };
            (node, output) = (self.pieces.node(way.addr), output.cat(way.out));
            if node.is_final() {
                each(length, output.cat(node.final_output()).value() as u32);
            }
        }
    }
}
