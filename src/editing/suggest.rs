//! What could be typed next.

use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use pulldown_cmark::LinkType;

use super::Buffer;
use super::cursor::{Typing, typing};
use crate::Result;
use crate::index::references::the_one;
use crate::index::{Entry, Role};
use crate::record::front_matter::{body_start, key_lines, so_far};
use crate::record::keys::{self, Form, Key};
use crate::record::link::Link;
use crate::record::markdown::headings;
use crate::record::name::{file_stem, fold, leaves_top, markdown_stem, relative_path, split_path};
use crate::record::text::Text;
use crate::record::{Kind, Status, When, synonyms};
use crate::search::links;

pub const MOST: usize = 50;
const BARRED_IN_WIKILINKS: [char; 4] = ['#', '|', '[', ']'];
const UNSAFE_IN_LINKS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'(').add(b')').add(b'#').add(b'%').add(b'<').add(b'>');
const DAYS: [&str; 9] =
    ["today", "tomorrow", "monday", "tuesday", "wednesday", "thursday", "friday", "+1w", "+2w"];

#[derive(Debug, Clone, Copy)]
pub enum Sort {
    Record,
    Heading,
    Key,
    Value,
    File,
    Folder,
}

pub struct Suggestion {
    pub label: String,
    /// What is written.
    pub text: String,
    pub detail: String,
    pub sort: Sort,
}

impl Suggestion {
    fn plain(text: impl Into<String>, detail: &str, sort: Sort) -> Self {
        let text = text.into();
        Self { label: text.clone(), text, detail: detail.to_owned(), sort }
    }

    fn record(entry: &Entry, text: String) -> Self {
        let detail = entry
            .as_task()
            .map_or_else(|| entry.path.clone(), |task| format!("{} · {}", entry.id(), task.status));
        Self { label: entry.title.clone(), text, detail, sort: Sort::Record }
    }
}

#[derive(Default)]
pub struct Suggestions {
    /// What each replaces.
    pub span: Range<usize>,
    /// The best first.
    pub items: Vec<Suggestion>,
}

pub fn suggestions(buffer: Buffer<'_>, at: usize) -> Result<Suggestions> {
    let Some((kind, (what, typed))) =
        buffer.kind().filter(|kind| *kind != Kind::Checkpoint).zip(typing(buffer.text, at))
    else {
        return Ok(Suggestions::default());
    };
    let rest = buffer.text[at..].lines().next().unwrap_or_default();
    let is_closed = rest.split("[[").next().is_some_and(|rest| rest.contains("]]"));
    let is_wikilink = matches!(what, Typing::Wikilink | Typing::Heading { is_wikilink: true, .. });
    let start = at - typed.len();
    let needs_space = matches!(what, Typing::Value(_)) && buffer.text[..start].ends_with([':', '-']);
    let mut items = match what {
        Typing::Key => keys(buffer, kind, typed, !rest.contains([':', '='])),
        Typing::Value(name) => {
            synonyms::meant(kind, name).map_or(Ok(Vec::new()), |key| values(buffer, key, typed))?
        }
        Typing::Wikilink => records(buffer, &[Kind::Note, Kind::Task], typed, |entry| {
            wikilink(buffer, entry, !rest.starts_with(['|', '#']))
        })?,
        Typing::Path => records(buffer, &[Kind::Note, Kind::Task], file_stem(typed), |entry| {
            Ok(address(buffer, &entry.path))
        })?,
        Typing::Heading { target, is_wikilink } => parts(buffer, target, is_wikilink, typed)?,
        Typing::Tag => tags(buffer, typed)?,
        Typing::Id(kind) => by_id_or_title(buffer, kind, typed)?,
    };
    items.truncate(MOST);
    if is_wikilink && !is_closed {
        items.iter_mut().for_each(|item| item.text += "]]");
    }
    if needs_space {
        items.iter_mut().for_each(|item| item.text.insert(0, ' '));
    }
    Ok(Suggestions { span: start..at, items })
}

/// Those that start with `typed`, then the others that hold it.
fn matching(items: impl IntoIterator<Item = Suggestion>, typed: &str) -> Vec<Suggestion> {
    let typed = fold(typed);
    let mut found = Vec::from_iter(items.into_iter().filter(|item| fold(&item.label).contains(&typed)));
    found.sort_by_cached_key(|item| !fold(&item.label).starts_with(&typed));
    found
}

fn keys(buffer: Buffer<'_>, kind: Kind, typed: &str, needs_sign: bool) -> Vec<Suggestion> {
    let written = so_far(buffer.text).map(|span| key_lines(buffer.text, span)).unwrap_or_default();
    let is_written = |key: &Key| {
        written
            .iter()
            .any(|lines| synonyms::meant(kind, lines.key).is_some_and(|other| other.name == key.name))
    };
    let sign = if !needs_sign {
        ""
    } else if buffer.text.starts_with("+++") {
        " = "
    } else {
        ": "
    };
    let suggest = |key: &Key| Suggestion {
        text: format!("{}{sign}", key.name),
        ..Suggestion::plain(key.name, key.meaning, Sort::Key)
    };
    matching(
        keys::of(kind).filter(|key| !matches!(key.form, Form::Managed(_)) && !is_written(key)).map(suggest),
        typed,
    )
}

pub(super) fn values(buffer: Buffer<'_>, key: &Key, typed: &str) -> Result<Vec<Suggestion>> {
    let (reader, value) = (buffer.reader, |text: &str| Suggestion::plain(text, "", Sort::Value));
    let choices: Vec<Suggestion> = match (key.name, key.form) {
        (_, Form::Reference(kind) | Form::References(kind)) => return by_id_or_title(buffer, kind, typed),
        (_, Form::Patterns) => return Ok(files(buffer, typed)),
        ("tags", _) => return tags(buffer, typed.trim_start_matches('#')),
        ("checks", _) => reader
            .layout
            .settings
            .checks
            .iter()
            .map(|(name, check)| Suggestion::plain(name, &check.run, Sort::Value))
            .collect(),
        ("assignee", _) => {
            reader.index.common_names(Role::Actor, "", MOST)?.iter().map(|name| value(name)).collect()
        }
        (_, Form::Status) => Status::ALL
            .iter()
            .filter(|status| !matches!(status, Status::Broken | Status::Staged))
            .map(|status| value(status.as_str()))
            .collect(),
        (_, Form::Flag) => vec![value("true"), value("false")],
        (_, Form::Scale(top)) => (1..=top).map(|level| value(&level.to_string())).collect(),
        (_, Form::Time) => {
            let date =
                |day: &&str| When::parse_from(day, &reader.workspace.now()).ok().map(|date| date.to_string());
            DAYS.iter()
                .filter_map(|day| {
                    date(day).map(|date| Suggestion { detail: date.clone(), text: date, ..value(day) })
                })
                .collect()
        }
        _ => Vec::new(),
    };
    Ok(matching(choices, typed))
}

fn records(
    buffer: Buffer<'_>,
    kinds: &[Kind],
    typed: &str,
    written: impl Fn(&Entry) -> Result<String>,
) -> Result<Vec<Suggestion>> {
    let found = buffer.reader.index.called_like(kinds, typed, MOST)?;
    found
        .iter()
        .filter(|entry| entry.path != buffer.path)
        .map(|entry| Ok(Suggestion::record(entry, written(entry)?)))
        .collect()
}

/// The letter of an id may be followed by a part of the title: `T-배송`.
fn by_id_or_title(buffer: Buffer<'_>, kind: Kind, typed: &str) -> Result<Vec<Suggestion>> {
    let words = typed.strip_prefix(kind.letter()).and_then(|rest| rest.strip_prefix('-')).unwrap_or(typed);
    records(buffer, &[kind], words, |entry| Ok(entry.id().to_owned()))
}

/// An id outlasts a move, but Obsidian knows only the file's name, and its path if others share that.
fn wikilink(buffer: Buffer<'_>, entry: &Entry, may_be_labelled: bool) -> Result<String> {
    let (stem, index) = (file_stem(&entry.path), &buffer.reader.index);
    let is_nameable = !entry.path.contains(BARRED_IN_WIKILINKS);
    if let Some(id) = entry.own_id.as_ref().filter(|_| !is_nameable || !buffer.reader.layout.is_vault()) {
        return Ok(id.clone());
    }
    if !index.is_name_shared(Role::FileStem, &fold(stem))? {
        return Ok(stem.to_owned());
    }
    let path = markdown_stem(&entry.path).unwrap_or(&entry.path);
    Ok(if may_be_labelled {
        format!("{path}|{}", entry.title.replace(BARRED_IN_WIKILINKS, ""))
    } else {
        path.to_owned()
    })
}

/// For a Markdown link to `path`. Letters beyond ASCII stay as they are.
pub(super) fn address(buffer: Buffer<'_>, path: &str) -> String {
    let encoded = |character: char| match character.is_ascii() {
        true => utf8_percent_encode(character.encode_utf8(&mut [0; 4]), UNSAFE_IN_LINKS).to_string(),
        false => character.to_string(),
    };
    relative_path(split_path(buffer.path).0, path).chars().map(encoded).collect()
}

/// The headings and blocks of `target`.
fn parts(buffer: Buffer<'_>, target: &str, is_wikilink: bool, typed: &str) -> Result<Vec<Suggestion>> {
    let reader = buffer.reader;
    let text = match Link::new(
        if is_wikilink { LinkType::WikiLink { has_pothole: false } } else { LinkType::Inline },
        target,
        0..0,
    ) {
        None => buffer.text.to_owned(),
        Some(link) => match the_one(links::resolve(&reader.index, buffer.path, &link.to_edge())?) {
            Some(entry) => Text::decode(&reader.layout.read(&entry.path)?).content,
            None => return Ok(Vec::new()),
        },
    };
    let (body, mut anchorizer) = (&text[body_start(&text)..], comrak::Anchorizer::new());
    let mut found = Vec::new();
    for heading in headings(body) {
        let label = heading.text();
        let text =
            if is_wikilink { label.replace(BARRED_IN_WIKILINKS, "") } else { anchorizer.anchorize(&label) };
        found.push(Suggestion { label, text, detail: "#".repeat(heading.level), sort: Sort::Heading });
    }
    for line in body.lines() {
        if let Some((words, id)) = line
            .trim_end()
            .rsplit_once(" ^")
            .filter(|(_, id)| !id.is_empty() && id.chars().all(super::mentions::is_in_id))
        {
            found.push(Suggestion::plain(
                format!("^{id}"),
                &crate::record::text::clip(words, 80),
                Sort::Heading,
            ));
        }
    }
    Ok(matching(found, typed))
}

fn tags(buffer: Buffer<'_>, typed: &str) -> Result<Vec<Suggestion>> {
    let names = buffer.reader.index.common_names(Role::Tag, &fold(typed), MOST)?;
    Ok(matching(names.into_iter().map(|name| Suggestion::plain(name, "", Sort::Value)), typed))
}

/// One folder at a time, without what git ignores.
fn files(buffer: Buffer<'_>, typed: &str) -> Vec<Suggestion> {
    let (layout, (folder, _)) = (buffer.reader.layout, split_path(typed));
    if leaves_top(folder) || typed.starts_with('/') || layout.confine(folder).is_err() {
        return Vec::new();
    }
    let entries = ignore::WalkBuilder::new(layout.absolute(folder))
        .max_depth(Some(1))
        .require_git(false)
        .sort_by_file_name(Ord::cmp)
        .build();
    let suggest = |entry: ignore::DirEntry| {
        let path = layout.relative(entry.path())?;
        Some(match entry.file_type()?.is_dir() {
            true => Suggestion::plain(path + "/", "", Sort::Folder),
            false => Suggestion::plain(path, "", Sort::File),
        })
    };
    matching(entries.flatten().filter(|entry| entry.depth() == 1).filter_map(suggest), typed)
}
