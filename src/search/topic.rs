//! What a text is about: its telling words, for comparing it with records that nobody asked for.

use std::sync::LazyLock;

use super::english::is_stop_word;
use super::query::{Clause, Demand, Query};
use crate::index::analyzer::{Analyzer, plain_form, stem, units};
use crate::index::letters::{Class, class, is_hangul};
use crate::record::text::last_bytes;

/// What people say whatever they work on; of Korean words, the first two syllables. A small
/// workspace can't tell these from rare words by counting.
const EVERYDAY: &str = "able actually add after again agree ahead all almost already also always am another anything anyway \
    around ask back bad because before begin best better big bit both call cannot care case change check \
    clean code come continue cool correct couple create current day different done down each easy either \
    else end enough even ever every everything exactly example far feel few file find fine finish first fix \
    follow function get give go good great guess happen happy hard hello help here hey hi hmm idea implement \
    improve instead issue just keep kind know last later least leave less let like little long look lot love \
    make many maybe mean might mind minute more most move much must need never new next nice no nope not \
    nothing now off oh ok okay old once one only other out over own part perfect please point possible \
    pretty probably problem proceed project put quick quite ready really remove rest right run same say see \
    seem set since small some someone something soon sorry sort sound start still stop stuff support sure \
    take talk task tell test thank thing think though through time today together tomorrow too try two under \
    until up update use used very wait want way week well whether whole without won wonder work wow write \
    wrong yeah yep yes yesterday yet 그리 그래 그럼 그런 근데 이거 이게 저거 그거 지금 오늘 내일 어제 다시 진행 계속 해줘 해주 주세 부탁 확인 수정 추가 작업 \
    문제 생각 같아 같은 있어 있는 있을 없어 없는 좋아 감사 고마 어떻 우리 혹시 일단 먼저 이제 정말 그냥 때문 하고 하면 하는 해야 한다 사용 코드 파일 테스 만들 고쳐 봐줘 알려 하자 \
    했는 싶어 아까 나중 다음 조금 한번";

static EVERYDAY_TERMS: LazyLock<foldhash::HashSet<String>> = LazyLock::new(|| {
    EVERYDAY.split(' ').map(|word| if word.is_ascii() { stem(word) } else { word.to_owned() }).collect()
});

/// Of a longer text, this much of its start and of its end are read.
const MAX_BYTES: usize = 1200;
const OPENING_BYTES: usize = 300;

pub(super) struct Word {
    pub clause: Clause,
    pub is_everyday: bool,
    /// A later part of a word without spaces in it, which may be only its ending.
    pub is_tail: bool,
    /// A name from code, such as `UnicodeDecodeError`, which nobody types by chance.
    pub is_identifier: bool,
}

#[derive(Default)]
pub struct Topic {
    /// Each once.
    pub(super) words: Vec<Word>,
    /// Each sentence's words, by their places in `words`.
    pub(super) sentences: Vec<Vec<usize>>,
    /// As much of its start as the model reads within a hook's time.
    pub(super) opening: String,
}

impl Topic {
    pub fn of(text: &str) -> Self {
        let (start, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
        let end = last_bytes(rest, MAX_BYTES);
        let gap = if end.len() < rest.len() { "\n" } else { "" };
        let opening = text[..text.floor_char_boundary(OPENING_BYTES)].to_owned();
        let mut topic = Self { opening, ..Self::default() };
        for sentence in sentences(&format!("{start}{gap}{end}")) {
            let mut places = Vec::new();
            for word in
                sentence.split(|c| class(c) == Class::Separator && !"#+".contains(c)).flat_map(words_in)
            {
                let place = topic.place_of(word);
                if !places.contains(&place) {
                    places.push(place);
                }
            }
            topic.sentences.push(places);
            let names = sentence.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            for name in names.filter(|name| name.trim_matches('_').matches('_').count() > 1) {
                let clauses = Query::parse(&format!("\"{name}\""), |_, _| false).clauses;
                for clause in clauses.into_iter().take(1) {
                    topic.place_of(Word { clause, is_everyday: false, is_tail: false, is_identifier: true });
                }
            }
        }
        topic
    }

    fn place_of(&mut self, word: Word) -> usize {
        let known = self.words.iter().position(|other| other.clause.spellings[0] == word.clause.spellings[0]);
        known.unwrap_or_else(|| {
            self.words.push(word);
            self.words.len() - 1
        })
    }

    pub fn telling_words(&self) -> usize {
        self.words.iter().filter(|word| !word.is_everyday).count()
    }

    /// How many of its telling words `text` has.
    pub fn shared_with(&self, text: &str) -> usize {
        self.words_in(text).into_iter().filter(|place| !self.words[*place].is_everyday).count()
    }

    /// Which of its words `text` has, each as a number that stands for it.
    pub fn words_in(&self, text: &str) -> Vec<usize> {
        if self.words.is_empty() {
            return Vec::new();
        }
        let (mut analyzer, mut terms) = (Analyzer::default(), foldhash::HashSet::default());
        for unit in units(text) {
            analyzer.terms(text, &unit, |term, _, _| _ = terms.insert(term.to_owned()));
        }
        let is_there = |word: &Word| {
            word.clause.spellings.iter().any(|sequence| sequence.iter().all(|(_, term)| terms.contains(term)))
        };
        (0..self.words.len()).filter(|place| is_there(&self.words[*place])).collect()
    }
}

/// Scripts without spaces are indexed by overlapping pairs, of which every other one is taken.
fn words_in(chunk: &str) -> Vec<Word> {
    let (mut words, mut next_position) = (Vec::<Word>::new(), 0);
    if chunk.is_empty() || is_stop_word(&plain_form(chunk)) {
        return words;
    }
    for clause in Query::of_words(chunk).clauses {
        let term = &clause.spellings[0][0].1;
        let is_lone_syllable = term.chars().count() == 1 && term.starts_with(is_hangul);
        if clause.demand != Demand::Any || clause.position < next_position || is_lone_syllable {
            continue;
        }
        let is_spaced = term.chars().all(|c| class(c) != Class::Unspaced);
        next_position = clause.position + if is_spaced { 1 } else { 2 };
        let is_everyday = EVERYDAY_TERMS.contains(term) || term.len() == 1 || term.parse::<u8>().is_ok();
        let is_identifier = term.len() >= 12 && clause.spellings.iter().any(|parts| parts.len() > 2);
        words.push(Word { is_everyday, is_identifier, is_tail: !is_spaced && !words.is_empty(), clause });
    }
    words
}

/// Each line is one at least.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| {
        let ends = line.char_indices().filter_map(|(at, c)| {
            let after = at + c.len_utf8();
            let ends_word =
                ".!?".contains(c) && line[after..].starts_with(' ') && !is_short_form(&line[..at]);
            (ends_word || "。！？".contains(c)).then_some(after)
        });
        let mut start = 0;
        let cut = move |end: usize| line[std::mem::replace(&mut start, end)..end].trim();
        ends.chain([line.len()]).map(cut).filter(|sentence| !sentence.is_empty())
    })
}

/// A list's `1.`, `e.g.` and the like end no sentence.
fn is_short_form(before: &str) -> bool {
    before.trim().parse::<u8>().is_ok() || ["e.g", "i.e", " vs"].iter().any(|form| before.ends_with(form))
}
