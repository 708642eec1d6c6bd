//! Keeping the tantivy index level with SQLite. It trails: a search first replays what is newer.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tantivy::directory::{Directory, MmapDirectory};
use tantivy::indexer::LogMergePolicy;
use tantivy::schema::{FAST, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::store::Compressor;
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use tantivy::{IndexSettings, IndexWriter, TantivyDocument, Term};

use super::analyzer::{Analyzer, Units, units};
use super::database::{Counters, Database, collect, decode_column, execute, get, put};
use super::rows::content_hash;
use super::text_reader::{Field, KEY_FIELD, KEY_NAME, KIND_FIELD, KIND_NAME, TextReader};
use super::{Attempt, Fault, Stored};
use crate::Progress;
use crate::record::front_matter::{body_start, fences, key_lines};
use crate::record::name::{composed, markdown_stem, random};
use crate::record::text::Text;
use crate::record::{Kind, Record, keys, markdown};
use crate::store::{Layout, Stat, read_file};

const TOKENIZER: &str = "galpi";
const STATE_KEY: &str = "text";
const MEMORY_PER_THREAD: usize = 48 << 20;

/// What SQLite knows of the text index.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct State {
    /// Every change up to this one is in it.
    change: i64,
    /// Of its files when it was last written. Checking their checksums on every search would take
    /// longer than the search.
    fingerprint: i64,
    /// The payload of its last commit, and of the one being made.
    payload: String,
    next_payload: Option<String>,
}

impl Stored for State {}

/// A file's text as search sees it.
pub struct SearchableText {
    /// The whole file, composed.
    pub content: String,
    pub body_start: usize,
    hash: i64,
}

impl SearchableText {
    /// A file that can't be read has no text. It is reported as a problem of its record.
    pub fn read(layout: &Layout, path: &str) -> Self {
        let bytes = read_file(&layout.absolute(path));
        let hash = bytes.as_deref().map_or(0, content_hash);
        let content = Text::decode(&bytes.unwrap_or_default()).content;
        let content =
            if let std::borrow::Cow::Owned(changed) = composed(&content) { changed } else { content };
        Self { body_start: body_start(&content), content, hash }
    }

    pub fn body(&self) -> &str {
        &self.content[self.body_start..]
    }

    /// The front matter without key names and without galpi's bookkeeping, which would make
    /// `status` or `todo` find every task.
    fn properties(&self) -> String {
        let Some((span, _)) = fences(&self.content) else { return String::new() };
        let (mut kept, mut from) = (String::new(), span.start);
        for lines in key_lines(&self.content, span.clone()) {
            kept += &self.content[from..lines.span.start];
            let is_searched = keys::find(lines.key)
                .is_none_or(|key| ["id", "files", "kind", "blocked_reason", "assignee"].contains(&key.name));
            from = if is_searched { lines.value_start } else { lines.span.end };
        }
        kept + &self.content[from..span.end]
    }
}

/// Opens the text index, after adding to it whatever has changed, if any of that is of `kinds`.
pub fn catch_up(
    database: &Database,
    layout: &Layout,
    progress: &dyn Progress,
    kinds: &[Kind],
) -> Attempt<TextReader> {
    let folder = database.folder.as_ref().map(|folder| folder.join("text"));
    let counters = Counters::load(&database.connection)?;
    let needed = kinds.iter().map(|kind| counters.changes[*kind as usize]).max().unwrap_or(0);
    let open = || -> Attempt<TextReader> {
        TextReader::open(&tantivy::Index::open(directory(database, folder.as_ref())?)?)
    };
    let open_if_current = || -> Attempt<Option<TextReader>> {
        match get::<State>(&database.connection, STATE_KEY)? {
            Some(state) if state.change >= needed && state.fingerprint == fingerprint(folder.as_deref()) => {
                open().map(Some)
            }
            _ => Ok(None),
        }
    };
    // Without the lock this can fail merely because a writer is replacing files.
    if let Ok(Some(reader)) = open_if_current() {
        return Ok(reader);
    }
    let _lock = match database.lock("text.lock") {
        // For a caller who can't wait, the text as it was a moment ago is better than none.
        Err(Fault::Busy) if !super::MAY_WAIT.get() => return open().map_err(|_| Fault::Busy),
        lock => lock?,
    };
    if let Some(reader) = open_if_current()? {
        return Ok(reader);
    }
    let state: State = get(&database.connection, STATE_KEY)?.unwrap_or_default();
    let (index, state) = match reopen(database, folder.as_ref(), &state) {
        Ok(index) => (index, state),
        Err(Fault::Damaged(_)) => (create(database, folder.as_ref())?, State::default()),
        Err(fault) => return Err(fault),
    };
    let payload = random(12);
    let committed = index.load_metas()?.payload.unwrap_or_default();
    database.write(|connection| {
        put(
            connection,
            STATE_KEY,
            &State { payload: committed, next_payload: Some(payload.clone()), ..state },
        )
    })?;
    let change = replay(database, layout, progress, &index, state.change, &payload)?;
    database.write(|connection| {
        execute(connection, "DELETE FROM removed WHERE change <= ?", [change])?;
        put(
            connection,
            STATE_KEY,
            &State { change, fingerprint: fingerprint(folder.as_deref()), payload, next_payload: None },
        )
    })?;
    TextReader::open(&index)
}

fn directory(database: &Database, folder: Option<&PathBuf>) -> Attempt<Box<dyn Directory>> {
    Ok(match folder {
        Some(folder) => Box::new(MmapDirectory::open(folder)?),
        None => Box::new(database.text_in_memory.clone()),
    })
}

fn fingerprint(folder: Option<&Path>) -> i64 {
    let files = folder.into_iter().flat_map(|folder| walkdir::WalkDir::new(folder).min_depth(1)).flatten();
    let stamps = files
        .filter(|file| !file.is_hidden())
        .filter_map(|file| file.metadata().ok())
        .map(|metadata| Stat::of(&metadata).content_stamp().0);
    stamps.fold(0, i64::wrapping_add)
}

/// The index as it was left, if it can be trusted. After a kill it holds the last commit or the
/// next; either will do, since replaying a change twice is harmless.
fn reopen(database: &Database, folder: Option<&PathBuf>, state: &State) -> Attempt<tantivy::Index> {
    let index = tantivy::Index::open(directory(database, folder)?)?;
    let payload = index.load_metas()?.payload;
    let is_ours =
        payload.as_ref() == Some(&state.payload) || (payload.is_some() && payload == state.next_payload);
    let is_whole = state.fingerprint == fingerprint(folder.map(PathBuf::as_path))
        || (state.next_payload.is_some() && index.validate_checksum()?.is_empty());
    if is_ours && is_whole { Ok(index) } else { Err(Fault::Damaged("the text index is damaged".to_owned())) }
}

fn create(database: &Database, folder: Option<&PathBuf>) -> Attempt<tantivy::Index> {
    if let Some(folder) = folder {
        let _ = fs::remove_dir_all(folder);
        fs::create_dir(folder)?;
    }
    let mut schema = Schema::builder();
    for field in Field::ALL {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(TOKENIZER)
            .set_index_option(IndexRecordOption::WithFreqsAndPositions);
        schema.add_text_field(&format!("{field:?}"), TextOptions::default().set_indexing_options(indexing));
    }
    schema.add_i64_field(KEY_NAME, INDEXED | FAST);
    schema.add_u64_field(KIND_NAME, FAST);
    // No text is stored: snippets come from the files.
    let settings = IndexSettings {
        docstore_compression: Compressor::None,
        docstore_compress_dedicated_thread: false,
        ..IndexSettings::default()
    };
    Ok(tantivy::Index::create(directory(database, folder)?, schema.build(), settings)?)
}

/// Applies the changes after `since`, and gives the number of the last.
fn replay(
    database: &Database,
    layout: &Layout,
    progress: &dyn Progress,
    index: &tantivy::Index,
    since: i64,
    payload: &str,
) -> Attempt<i64> {
    let (change, removed, changed) = database.read(|connection| {
        let change = Counters::load(connection)?.changes.into_iter().max().unwrap_or(0);
        let removed = collect(connection, "SELECT id FROM removed WHERE change > ?", [since], |row| {
            Ok(row.get::<_, i64>(0)?)
        })?;
        let mut changed = Vec::new();
        for kind in Kind::ALL {
            let sql = "SELECT id FROM records WHERE kind = ? AND change > ?";
            changed.extend(collect(connection, sql, [kind as i64, since], |row| Ok(row.get::<_, i64>(0)?))?);
        }
        Ok((change, removed, changed))
    })?;
    index.tokenizers().register(TOKENIZER, TermTokenizer::default());
    let threads =
        std::thread::available_parallelism().map_or(1, usize::from).min(4).min(1 + changed.len() / 200);
    let mut writer: IndexWriter = index.writer_with_num_threads(threads, threads * MEMORY_PER_THREAD)?;
    // By default every small segment counts as one size, and each edit would rewrite them all.
    let mut policy = LogMergePolicy::default();
    policy.set_min_layer_size(10);
    policy.set_min_num_segments(4);
    policy.set_del_docs_ratio_before_merge(0.3);
    writer.set_merge_policy(Box::new(policy));
    if !index.searchable_segment_ids()?.is_empty() {
        // A kill during a commit leaves a file whose name the next commit needs.
        writer.garbage_collect_files().wait()?;
        for key in removed.iter().chain(&changed) {
            writer.delete_term(Term::from_field_i64(KEY_FIELD, *key));
        }
    }
    progress.begin("Indexing text", Some(changed.len()));
    let added = changed.iter().try_for_each(|key| -> Attempt<()> {
        progress.advance();
        // One that has gone meanwhile is among the next replay's removals.
        let sql = "SELECT data, hash FROM records WHERE id = ?";
        for (record, hash) in collect(&database.connection, sql, [key], |row| {
            Ok((decode_column::<Record>(row, 0)?, row.get::<_, i64>(1)?))
        })? {
            let text = SearchableText::read(layout, &record.path);
            if text.hash != hash {
                // It has changed again. Even if it changes back, it must count as changed.
                database.write(|connection| {
                    execute(connection, "UPDATE records SET hash = 1 WHERE id = ?", [key])
                })?;
            }
            writer.add_document(document(layout, *key, &record, &text))?;
        }
        Ok(())
    });
    progress.end();
    added?;
    let mut commit = writer.prepare_commit()?;
    commit.set_payload(payload);
    commit.commit()?;
    // Exiting would cancel the merges, and segments would pile up.
    writer.wait_merging_threads()?;
    Ok(change)
}

fn document(layout: &Layout, key: i64, record: &Record, text: &SearchableText) -> TantivyDocument {
    let mut document = TantivyDocument::with_capacity(text.content.len() + 512);
    document.add_i64(KEY_FIELD, key);
    document.add_u64(KIND_FIELD, record.kind as u64);
    document.add_text(Field::Body.into(), text.body());
    for name in std::iter::once(&record.title).chain(&record.aliases) {
        document.add_text(Field::Title.into(), composed(name));
    }
    for tag in &record.tags {
        document.add_text(Field::Heading.into(), composed(tag));
    }
    document.add_text(
        Field::Heading.into(),
        markdown::headings(text.body()).map(|heading| heading.source).collect::<String>(),
    );
    match record.as_checkpoint() {
        Some(file) => document
            .add_text(Field::Property.into(), format!("{} {}", record.id(), composed(&file.content.message))),
        None => {
            let place =
                layout.classify(&record.path).and_then(|(_, rest)| markdown_stem(rest)).unwrap_or_default();
            document.add_text(Field::Property.into(), text.properties() + &composed(place));
        }
    }
    document
}

#[derive(Clone, Default)]
struct TermTokenizer {
    analyzer: Analyzer,
    /// The terms of the unit at hand. Their strings are used again and again.
    tokens: Vec<Token>,
}

struct TermStream<'a> {
    tokenizer: &'a mut TermTokenizer,
    text: &'a str,
    units: std::iter::Enumerate<Units<'a>>,
    current: usize,
    filled: usize,
}

impl Tokenizer for TermTokenizer {
    type TokenStream<'a> = TermStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> TermStream<'a> {
        TermStream { tokenizer: self, text, units: units(text).enumerate(), current: 0, filled: 0 }
    }
}

impl TokenStream for TermStream<'_> {
    fn advance(&mut self) -> bool {
        self.current += 1;
        while self.current >= self.filled {
            let Some((position, unit)) = self.units.next() else { return false };
            (self.current, self.filled) = (0, 0);
            let TermTokenizer { analyzer, tokens } = self.tokenizer;
            analyzer.terms(self.text, &unit, |term, _, _| {
                if tokens.len() == self.filled {
                    tokens.push(Token::default());
                }
                let token = &mut tokens[self.filled];
                token.position = position;
                term.clone_into(&mut token.text);
                self.filled += 1;
            });
        }
        true
    }

    fn token(&self) -> &Token {
        &self.tokenizer.tokens[self.current]
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.tokenizer.tokens[self.current]
    }
}
