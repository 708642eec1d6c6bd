//! Reading a query. Nothing is a syntax error: what isn't an operator is words.

use super::english;
use crate::index::analyzer::{Analyzer, Piece, Shape, Unit, plain_form, stem, units};
use crate::index::letters::{Class, class, is_hangul, is_unspaced_alphabet};
use crate::record::name::composed;

/// More than this many clauses add time and no precision.
const MAX_CLAUSES: usize = 128;
/// A Korean word's particles and endings, as the pairs of syllables that they give.
const KOREAN_ENDINGS: &str = "에서 으로 에게 부터 까지 에는 에도 서는 서도 로는 와의 과의 하는 하고 하여 해서 했다 한다 하다 된다 되는 이다 니다 습니 합니 입니 는가 인가 나요 까요";
const KOREAN_PARTICLES: &str = "은는이가을를에의와과도로만";

/// Terms that must stand at these distances from a common start. Usually one term.
pub type Sequence = Vec<(u32, String)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    /// It adds to the score of a record that matches otherwise.
    Bonus,
    /// A record that matches any such clause is a hit.
    Any,
    Required,
    Forbidden,
}

impl Demand {
    /// Whether it counts in how much of a query a record matches.
    pub fn is_weighed(self) -> bool {
        matches!(self, Self::Any | Self::Required)
    }
}

#[derive(Debug, Clone)]
pub struct Clause {
    /// Any of these matches it.
    pub spellings: Vec<Sequence>,
    pub demand: Demand,
    /// Its place among the query's words, to reward records that have them side by side.
    pub position: u32,
    /// The start of the terms that also match it.
    pub prefix: Option<String>,
    /// The word as typed, if it may be corrected when it matches nothing.
    pub word: Option<String>,
    is_stop_word: bool,
}

impl Clause {
    /// The ways to write its word as two: `roll back` for `rollback`.
    pub fn splits(&self) -> Vec<Sequence> {
        let Some(word) = &self.word else { return Vec::new() };
        let halves = (3..word.len() - 1).map(|at| word.split_at(at));
        halves
            .filter(|(first, _)| !english::is_stop_word(first))
            .map(|(first, second)| vec![(0, stem(first)), (1, stem(second))])
            .collect()
    }

    fn new(sequence: Sequence, demand: Demand, position: u32) -> Self {
        Self { spellings: vec![sequence], demand, position, prefix: None, word: None, is_stop_word: false }
    }

    pub fn add_spelling(&mut self, term: String) {
        let spelling = vec![(0, term)];
        if !self.spellings.contains(&spelling) {
            self.spellings.push(spelling);
        }
    }
}

#[derive(Default)]
pub struct Query {
    pub clauses: Vec<Clause>,
    /// The query without its filters and outer quotes, to compare with titles.
    pub plain_text: String,
    /// The same without its exclusions, for its meaning.
    question: Vec<String>,
    analyzer: Analyzer,
    position: u32,
    /// The word before the one at hand, and its place in `clauses`.
    last_word: Option<(String, usize)>,
}

impl Query {
    /// `take_filter` is offered each `key:value`, and says whether it is a filter.
    pub fn parse(typed: &str, mut take_filter: impl FnMut(&str, &str) -> bool) -> Self {
        let text = composed(typed).replace(['“', '”'], "\"");
        let mut query = Self::default();
        let mut kept = Vec::new();
        for chunk in chunks(&text) {
            let filter =
                chunk.split_once(':').filter(|(_, value)| !value.is_empty() && !value.starts_with(':'));
            if filter.is_some_and(|(key, value)| take_filter(key, value.trim_matches('"'))) {
                continue;
            }
            kept.push(chunk);
            let negated = chunk.strip_prefix('-').filter(|rest| {
                rest.starts_with(|c: char| c.is_alphabetic() || c == '"' || class(c) == Class::Sign)
            });
            let quoted = chunk.strip_prefix('"').and_then(|rest| rest.split_once('"'));
            if negated.is_none() {
                query.question.push(chunk.replace('"', ""));
            }
            match (negated, quoted) {
                (Some(rest), _) => query.add_sequence(rest, Demand::Forbidden),
                (None, Some((phrase, rest))) => {
                    query.add_sequence(phrase, Demand::Required);
                    query.position += units(phrase).count() as u32;
                    // A Korean particle follows the closing quote directly.
                    if !rest.starts_with(is_hangul) {
                        query.add_words(rest);
                    }
                }
                (None, None) => query.add_words(chunk),
            }
        }
        query.plain_text = kept.join(" ");
        if let [only] = kept[..]
            && only.starts_with('"')
        {
            only.trim_matches('"').clone_into(&mut query.plain_text);
        }
        query.finished()
    }

    /// Text in which nothing is an operator.
    pub fn of_words(text: &str) -> Self {
        let mut query = Self::default();
        composed(text)
            .split(|c| class(c) == Class::Separator && !"#+".contains(c))
            .for_each(|word| query.add_words(word));
        query.finished()
    }

    /// Ranks a record higher for having `word` too.
    pub fn prefer(&mut self, word: &str) {
        self.add_sequence(word, Demand::Bonus);
    }

    /// What the query asks, unless it asks for nothing but a spelling, as `deliv*` does.
    pub fn question(&self) -> Option<String> {
        let is_words = |clause: &Clause| clause.demand != Demand::Forbidden && clause.prefix.is_none();
        self.clauses.iter().any(is_words).then(|| self.question.join(" "))
    }

    fn finished(mut self) -> Self {
        let is_telling =
            |clause: &Clause| !clause.is_stop_word && matches!(clause.demand, Demand::Any | Demand::Required);
        if self.clauses.iter().any(is_telling) {
            self.clauses.retain(|clause| !clause.is_stop_word);
        }
        let mut distinct: Vec<Clause> = Vec::new();
        for clause in std::mem::take(&mut self.clauses) {
            let is_open = |demand: Demand| matches!(demand, Demand::Any | Demand::Bonus);
            let is_same = |other: &&mut Clause| {
                other.spellings == clause.spellings
                    && other.prefix == clause.prefix
                    && is_open(other.demand)
                    && is_open(clause.demand)
            };
            if let Some(same) = distinct.iter_mut().find(is_same) {
                same.demand = if clause.demand == Demand::Any { Demand::Any } else { same.demand };
            } else if distinct.len() < MAX_CLAUSES || !is_open(clause.demand) {
                distinct.push(clause);
            }
        }
        self.clauses = distinct;
        self
    }

    /// The terms that say, in order, exactly what `text` says.
    fn sequence(&mut self, text: &str) -> Sequence {
        let mut sequence = Sequence::new();
        for (unit, position) in units(text).zip(0..) {
            let is_lone = matches!(unit.shape, Shape::Character { starts_run: true, next_bytes: 0 });
            self.analyzer.terms(text, &unit, |term, piece, _| {
                if matches!(piece, Piece::Whole | Piece::Pair) || is_lone {
                    sequence.push((position, term.to_owned()));
                }
            });
        }
        sequence
    }

    fn add_sequence(&mut self, text: &str, demand: Demand) {
        let sequence = self.sequence(text);
        if !sequence.is_empty() {
            self.clauses.push(Clause::new(sequence, demand, self.position));
        }
    }

    /// A run of text without spaces: a word, an identifier, a path or a stretch of CJK.
    fn add_words(&mut self, chunk: &str) {
        let all: Vec<Unit> = units(chunk).collect();
        let is_identifier = all.len() > 1
            && all.iter().all(|unit| unit.shape == Shape::Word)
            && !chunk.contains(['\'', '’', '*']);
        if is_identifier {
            self.add_sequence(chunk, Demand::Bonus);
        }
        for (at, unit) in all.iter().enumerate() {
            match unit.shape {
                Shape::Word => self.add_word(chunk, unit),
                _ if chunk[unit.span.clone()].starts_with(is_unspaced_alphabet) => {
                    self.add_letter(chunk, &all[at..]);
                }
                Shape::Character { starts_run, .. } => self.add_character(chunk, unit, starts_run),
            }
            self.position += 1;
        }
    }

    fn add_word(&mut self, chunk: &str, unit: &Unit) {
        let plain = plain_form(&chunk[unit.span.clone()]);
        let mut terms: Vec<String> = Vec::new();
        self.analyzer.terms(chunk, unit, |term, _, _| terms.push(term.to_owned()));
        let mut clause = Clause::new(vec![(0, terms.remove(0))], Demand::Any, self.position);
        if !terms.is_empty() {
            // `openIndex` also finds `open_index`, `open index` and `reopenAndOpenIndex`.
            clause.spellings.push((0..).zip(terms.iter().cloned()).collect());
            clause.spellings.push(terms.into_iter().map(|term| (0, term)).collect());
        }
        if chunk[unit.span.end..].starts_with('*') && !chunk[..unit.span.start].ends_with('*') {
            // The index holds stems, and `runn*` is longer than the stem of `running`.
            let endings =
                english::ENDINGS.iter().flat_map(|ending| (0..ending.len()).map(|at| &ending[at..]));
            let stems = endings
                .filter(|ending| ending.len() > 1 || plain.len() > 4)
                .map(|ending| (ending, stem(&format!("{plain}{ending}"))));
            stems
                .filter(|(_, stem)| stem.len() < plain.len() && stem.len() > 2)
                .for_each(|(_, stem)| clause.add_spelling(stem));
            clause.prefix = Some(plain);
        } else {
            english::forms(&plain, &clause.spellings[0][0].1)
                .for_each(|form| clause.add_spelling(stem(form)));
            clause.is_stop_word = english::is_stop_word(&plain);
            self.join_to_last_word(&mut clause, &plain);
            clause.word = Some(plain)
                .filter(|plain| plain.len() >= 4 && plain.bytes().all(|byte| byte.is_ascii_lowercase()));
        }
        self.clauses.push(clause);
    }

    /// `roll back` also finds `rollback`.
    fn join_to_last_word(&mut self, clause: &mut Clause, plain: &str) {
        let is_joinable = plain.len() >= 2 && plain.bytes().all(|byte| byte.is_ascii_lowercase());
        if let Some((last, at)) = self.last_word.take()
            && is_joinable
            && self.clauses[at].position + 1 == clause.position
        {
            // In `test ing` or `mark ed` the second is no word, and the first has that stem anyway.
            let joined = stem(&format!("{last}{plain}"));
            if joined.len() > last.len() + 1 {
                self.clauses[at].add_spelling(joined.clone());
                clause.add_spelling(joined);
            }
        }
        if is_joinable && plain.len() >= 3 && !clause.is_stop_word {
            self.last_word = Some((plain.to_owned(), self.clauses.len()));
        }
    }

    /// In Thai and its like, two letters say too little. Three in a row make a hit, or the whole
    /// run if it is shorter. `rest` starts with the letter at hand.
    fn add_letter(&mut self, chunk: &str, rest: &[Unit]) {
        let goes_on = |unit: &&Unit| matches!(unit.shape, Shape::Character { next_bytes: 1.., .. });
        let following = rest.iter().take(2).take_while(goes_on).count();
        let starts_run = matches!(rest[0].shape, Shape::Character { starts_run: true, .. });
        let stretch = |more: usize| &chunk[rest[0].span.start..rest[more].span.end];
        if starts_run || following == 2 {
            self.add_sequence(stretch(following), Demand::Any);
        }
        if following > 0 {
            self.add_sequence(stretch(1), Demand::Bonus);
        }
    }

    /// A single character or an ending is too little to make a hit of, unless it is the word itself.
    fn add_character(&mut self, chunk: &str, unit: &Unit, starts_run: bool) {
        let follows_word =
            starts_run && chunk[..unit.span.start].ends_with(|c: char| c.is_ascii_alphanumeric());
        let rest: Vec<char> = chunk[unit.span.start..]
            .chars()
            .take_while(|c| c.is_alphabetic() && !c.is_ascii())
            .take(4)
            .collect();
        let is_particle = |syllables: &[char]| match syllables {
            [one] => KOREAN_PARTICLES.contains(*one),
            _ => KOREAN_ENDINGS.split(' ').any(|ending| ending.chars().eq(syllables.iter().copied())),
        };
        let is_whole_word = starts_run
            && (rest.len() == 1 || is_particle(&rest[1..]))
            && !(follows_word && is_particle(&rest));
        let (clauses, position) = (&mut self.clauses, self.position);
        self.analyzer.terms(chunk, unit, |term, piece, _| {
            let makes_a_hit = if piece == Piece::Single {
                is_whole_word
            } else {
                (starts_run && !follows_word) || !is_particle(&rest[..rest.len().min(2)])
            };
            clauses.push(Clause::new(
                vec![(0, term.to_owned())],
                if makes_a_hit { Demand::Any } else { Demand::Bonus },
                position,
            ));
        });
    }
}

/// Splits at white space, except between a pair of quotes.
fn chunks(text: &str) -> Vec<&str> {
    let mut chunks = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let space_after =
            |from: usize| rest[from..].find(char::is_whitespace).map_or(rest.len(), |at| from + at);
        let opening =
            rest[..space_after(0)].find('"').filter(|at| *at == 0 || rest[..*at].ends_with([':', '-']));
        let closing = opening.and_then(|at| Some(at + 1 + rest[at + 1..].find('"')?));
        let (chunk, after) = rest.split_at(space_after(closing.unwrap_or(0)));
        chunks.push(chunk);
        rest = after.trim_start();
    }
    chunks
}
