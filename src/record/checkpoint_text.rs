//! A checkpoint's file: writing it, reading it, and the hash that names it.
//!
//! From format 2 the hash is of the values and the words, so that a formatter leaves it alone.

use std::fmt::Write;

use serde::Deserialize;
use serde_yaml::Value;

use super::checkpoint::{Attachments, Checkpoint, CheckpointFile, FORMAT};
use super::digest::Hasher;
use super::document::entry_lines;
use super::markdown::{code_blocks, escaped, fenced};
use super::text::{Text, json, with_lf};
use super::yaml::Node;
use super::{CheckpointId, Problem, Status, front_matter, yaml};

impl Checkpoint {
    /// The file's text, in its own format. It holds no CR.
    pub fn render(&self, attachments: &Attachments) -> String {
        let mut front = serde_yaml::to_value(self).expect("a checkpoint is plain data");
        drop_empty_values(&mut front);
        let is_format_1 = self.format == 1;
        let front = match to_node(&front) {
            Node::Map(entries) if !is_format_1 => {
                entries.iter().map(|(key, value)| entry_lines("", key, value)).collect()
            }
            _ => serde_yaml::to_string(&front).expect("a checkpoint is plain data"),
        };
        let plain = |text: &str| if is_format_1 { escaped(text) } else { as_prettier_escapes(text) };
        let mut text =
            format!("---\n{front}---\n\n# {}\n", plain(self.message.lines().next().unwrap_or_default()));
        for statement in &self.attestations {
            let _ = write!(text, "\nAttested, not checked: {}\n", plain(statement));
        }
        for loss in &self.losses {
            let _ = write!(text, "\nAccepted as lost: {}\n", plain(&loss.id));
        }
        for (task, snapshot) in self.tasks.iter().zip(&attachments.snapshots) {
            let outcome = if task.outcome == Status::Done { "Done" } else { "In progress" };
            // A formatter would format a block that is called Markdown.
            let block = fenced(if is_format_1 { "markdown" } else { "text" }, &with_lf(snapshot));
            let _ = write!(text, "\n## {outcome}: {} {}\n\n{block}", plain(&task.id), plain(&task.title));
        }
        for (check, output) in self.checks.iter().zip(&attachments.outputs) {
            let (name, status, block) =
                (plain(&check.name), check.exit_code, fenced("text", &with_lf(output)));
            let _ = write!(
                text,
                "\n## Check: {name}\n\nExit status {status} after {} ms.\n\n{block}",
                check.duration_ms
            );
        }
        text
    }

    /// Every value of the front matter, in order.
    pub fn texts(&self) -> Vec<String> {
        let front = to_node(&serde_yaml::to_value(self).expect("a checkpoint is plain data"));
        let patterns = self
            .tasks
            .iter()
            .flat_map(|task| task.digests())
            .chain(&self.renews)
            .map(|(pattern, _)| pattern.as_str());
        front.leaves().into_iter().chain(patterns).map(str::to_owned).collect()
    }

    pub fn attachments(&self, text: &str) -> Attachments {
        let mut blocks = blocks_of(text).into_iter();
        Attachments { snapshots: blocks.by_ref().take(self.tasks.len()).collect(), outputs: blocks.collect() }
    }
}

impl CheckpointFile {
    /// The problem is that the content can't be read. Whether it was changed is for `verify` to say.
    pub fn read(path: &str, bytes: &[u8]) -> (Self, Option<Problem>) {
        let (text, named) = (Text::decode(bytes).content, CheckpointId::in_file_name(path));
        let is_named = |hash: &String| named == Some(CheckpointId::of_hash(hash));
        let (content, hash) = match parse(&text) {
            Ok((content, front)) if content.format > 1 => (content, hash_of_words(&front, &text)),
            Ok((content, _)) => {
                let hash = Some(hash_of_bytes(bytes)).filter(is_named);
                let hash = hash.or_else(|| hash_before_formatting(&content, &text).filter(is_named));
                (content, hash.unwrap_or_else(|| hash_of_bytes(bytes)))
            }
            Err(why) => {
                let hint = "Restore it from git, upgrade galpi if it is newer, or move it out of the checkpoints folder.";
                let problem = Problem::new(
                    "CHECKPOINT_UNREADABLE",
                    1,
                    format!("this can't be read as a checkpoint: {why}"),
                    hint,
                );
                return (
                    Self { hash: hash_of_bytes(bytes), intact: false, content: Checkpoint::default() },
                    Some(problem),
                );
            }
        };
        (Self { intact: is_named(&hash), hash, content }, None)
    }
}

fn parse(text: &str) -> Result<(Checkpoint, Value), String> {
    let (span, _) = front_matter::fences(text).ok_or("it has no front matter")?;
    yaml::check_limits(&text[span.clone()]).map_err(|error| error.message)?;
    let front: Value = serde_yaml::from_str(&text[span]).map_err(|error| error.to_string())?;
    if let Some(format) = front["format"].as_u64().filter(|format| *format > FORMAT.into()) {
        return Err(format!("it is in format {format}, from a newer galpi"));
    }
    Ok((Checkpoint::deserialize(&front).map_err(|error| error.to_string())?, front))
}

fn hash_of_bytes(bytes: &[u8]) -> String {
    Hasher::default().update(bytes).full_hash()
}

/// The front matter's values, every letter and digit of the file, and the code blocks' words.
fn hash_of_words(front: &Value, text: &str) -> String {
    let mut said = format!("{}\n{}", json(&to_node(front)), letters_of(text));
    for block in blocks_of(text) {
        said.push('\n');
        // markdownlint takes the prompts out of a block that has nothing else.
        for word in block.split_whitespace().filter(|word| *word != "$") {
            said.extend([word, " "]);
        }
    }
    hash_of_bytes(said.as_bytes())
}

/// Format 1 hashed the bytes. Writing the same content again undoes what a formatter did to the
/// front matter and the headings, though not to a snapshot.
fn hash_before_formatting(content: &Checkpoint, text: &str) -> Option<String> {
    let again = content.render(&content.attachments(text));
    (letters_of(&again) == letters_of(text)).then(|| hash_of_bytes(again.as_bytes()))
}

fn letters_of(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

fn blocks_of(text: &str) -> Vec<String> {
    let body = front_matter::fences(text).map_or("", |(_, start)| &text[start..]);
    code_blocks(body).into_iter().map(|(_, code)| code).collect()
}

/// Prettier takes the escape off a `_` inside a word.
fn as_prettier_escapes(text: &str) -> String {
    let escaped = escaped(text);
    let mut parts = escaped.split("\\_");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let is_inside = text.ends_with(char::is_alphanumeric) && part.starts_with(char::is_alphanumeric);
        text + if is_inside { "_" } else { "\\_" } + part
    })
}

fn drop_empty_values(value: &mut Value) {
    match value {
        Value::Mapping(entries) => entries.retain(|_, value| {
            drop_empty_values(value);
            !(value.is_null()
                || value.as_sequence().is_some_and(Vec::is_empty)
                || value.as_mapping().is_some_and(|map| map.is_empty()))
        }),
        Value::Sequence(items) => items.iter_mut().for_each(drop_empty_values),
        _ => {}
    }
}

fn to_node(value: &Value) -> Node {
    match value {
        Value::Null => Node::Null,
        Value::Bool(flag) => Node::bare(flag),
        Value::Number(number) => Node::bare(number),
        Value::String(text) => Node::from(text),
        Value::Sequence(items) => Node::List(items.iter().map(to_node).collect()),
        Value::Mapping(entries) => {
            let name = |key: &Value| to_node(key).text().unwrap_or_default().to_owned();
            Node::Map(entries.iter().map(|(key, value)| (name(key), to_node(value))).collect())
        }
        Value::Tagged(tagged) => to_node(&tagged.value),
    }
}
