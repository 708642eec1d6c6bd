//! The script that a text is in, which stands in for its language.

use serde::{Deserialize, Serialize};

use crate::index::letters::is_hangul;

/// How much of a text's start is looked at.
const MAX_BYTES: usize = 16 << 10;
/// Code and names are in Latin letters everywhere, so one letter in this many of another script decides.
const ONE_IN: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Script {
    Latin,
    Hangul,
    /// Chinese and Japanese.
    Han,
    /// The others differ in the upper byte of their code points, closely enough.
    Other(u8),
}

impl Script {
    pub fn of(text: &str) -> Self {
        let (mut letters, mut counts) = (0, std::collections::BTreeMap::new());
        for letter in text[..text.floor_char_boundary(MAX_BYTES)].chars().filter(|c| c.is_alphabetic()) {
            letters += 1;
            let script = match letter {
                ..'\u{370}' | '\u{1e00}'..='\u{1eff}' => continue,
                _ if is_hangul(letter) => Self::Hangul,
                '\u{3000}'.. => Self::Han,
                _ => Self::Other((u32::from(letter) >> 8) as u8),
            };
            *counts.entry(script).or_insert(0) += 1;
        }
        let commonest = counts.into_iter().max_by_key(|(_, count)| *count);
        commonest.filter(|(_, count)| count * ONE_IN >= letters).map_or(Self::Latin, |(script, _)| script)
    }
}

#[cfg(test)]
mod tests {
    use super::Script;

    #[test]
    fn code_and_stray_letters_dont_decide() {
        assert_eq!(Script::of("AbortController.abort() 는 요청을 취소한다"), Script::Hangul);
        assert_eq!(Script::of("The β chain of the receptor binds it, déjà vu"), Script::Latin);
        assert_eq!(Script::of("配送料はいくら"), Script::of("运费"));
        assert_ne!(Script::of("хлеб"), Script::of("ψωμί"));
    }
}
