//! The edits that would mend a problem.

use std::ops::Range;

use super::suggest::{address, values};
use super::{Buffer, Mention, mentions};
use crate::Result;
use crate::index::{Entry, Role};
use crate::record::front_matter::{fences, key_lines};
use crate::record::keys::{self, Form, Key};
use crate::record::name::{file_stem, fold, markdown_stem, random_id};
use crate::record::{Kind, Problem, When, synonyms};
use crate::secrets::MASK_IN_RECORDS;

const MOST: usize = 4;
/// How alike a name must be to what was typed, from 0 to 1.
const LIKE: f64 = 0.5;

pub struct Fix {
    pub title: String,
    pub span: Range<usize>,
    pub text: String,
}

impl Fix {
    fn change(span: &Range<usize>, text: impl Into<String>, remark: &str) -> Self {
        let (text, remark) =
            (text.into(), if remark.is_empty() { String::new() } else { format!(" ({remark})") });
        Self { title: format!("Change to {text}{remark}"), span: span.clone(), text }
    }
}

/// The likeliest first.
pub fn fixes(buffer: Buffer<'_>, problem: &Problem) -> Result<Vec<Fix>> {
    let Some((kind, span)) = buffer.kind().zip(problem.span.clone()) else { return Ok(Vec::new()) };
    let replace = |title: &str, text: String| vec![Fix { title: title.to_owned(), span: span.clone(), text }];
    let mention = mentions(buffer)
        .into_iter()
        .find(|mention| mention.span.start < span.end && span.start < mention.span.end);
    let mut found = match (problem.code.as_str(), mention) {
        ("CREDENTIAL", _) => replace("Mask it", MASK_IN_RECORDS.to_owned()),
        ("DUPLICATE_ID", _) => replace("Give it a new id", random_id(kind)),
        ("BROKEN_LINK" | "AMBIGUOUS_LINK", Some(link)) if problem.key.is_none() => {
            other_targets(buffer, &link)?
        }
        _ => in_front_matter(buffer, kind, &span)?,
    };
    found.truncate(MOST);
    Ok(found)
}

/// The records that it is tied between, or else those with a name like that of its file.
pub fn other_targets(buffer: Buffer<'_>, link: &Mention) -> Result<Vec<Fix>> {
    let Some(edge) = &link.edge else { return Ok(Vec::new()) };
    let written = &buffer.text[link.span.clone()];
    let opening = if edge.is_relative_path { "](" } else { "[[" };
    let Some(start) = written.rfind(opening).map(|at| at + opening.len()) else { return Ok(Vec::new()) };
    let end = written[start..].find(['#', '|', ']', ')']).map_or(written.len(), |length| start + length);
    let span = link.span.start + start..link.span.start + end;
    let mut targets = link.follow(buffer)?.0;
    if targets.is_empty() {
        targets = named_like(
            buffer,
            &[Kind::Note, Kind::Task],
            &[Role::Id, Role::FileStem],
            file_stem(&edge.target),
        )?;
    }
    let name = |path: &str| {
        if edge.is_relative_path {
            address(buffer, path)
        } else {
            markdown_stem(path).unwrap_or(path).to_owned()
        }
    };
    Ok(targets.iter().map(|target| Fix::change(&span, name(&target.path), "")).collect())
}

fn in_front_matter(buffer: Buffer<'_>, kind: Kind, span: &Range<usize>) -> Result<Vec<Fix>> {
    let all = fences(buffer.text).map(|(front, _)| key_lines(buffer.text, front)).unwrap_or_default();
    let Some(lines) = all.iter().find(|lines| lines.span.contains(&span.start)) else {
        return Ok(Vec::new());
    };
    if let Some(key) = synonyms::meant(kind, lines.key) {
        return other_values(buffer, key, span);
    }
    let start = lines.span.start + buffer.text[lines.span.clone()].find(lines.key).unwrap_or(0);
    Ok(Vec::from_iter(
        keys::slip_for(kind, &lines.key.to_lowercase())
            .filter(|key| all.iter().all(|other| other.key != key.name))
            .map(|key| Fix::change(&(start..start + lines.key.len()), key.name, "")),
    ))
}

fn other_values(buffer: Buffer<'_>, key: &Key, span: &Range<usize>) -> Result<Vec<Fix>> {
    let typed = buffer.text[span.clone()].trim_matches(['"', '\'']);
    match key.form {
        Form::Time => Ok(Vec::from_iter(
            When::parse_from(typed, &buffer.reader.workspace.now())
                .map(|date| Fix::change(span, date.to_string(), "")),
        )),
        Form::Reference(kind) | Form::References(kind) => {
            let found = named_like(buffer, &[kind], &[Role::Id], typed)?;
            Ok(found.iter().map(|entry| Fix::change(span, entry.id(), &entry.title)).collect())
        }
        Form::Patterns => Ok(Vec::new()),
        _ => {
            let choices = Vec::from_iter(values(buffer, key, "")?.into_iter().map(|choice| choice.text));
            let near = most_like(choices.clone(), typed, LIKE);
            Ok(if near.is_empty() { choices } else { near }
                .into_iter()
                .map(|choice| Fix::change(span, choice, ""))
                .collect())
        }
    }
}

/// The records with a name that holds `typed`, then those with one in `roles` that it may be a slip for.
fn named_like(buffer: Buffer<'_>, kinds: &[Kind], roles: &[Role], typed: &str) -> Result<Vec<Entry>> {
    let index = &buffer.reader.index;
    let mut found = index.called_like(kinds, typed, MOST)?;
    for kind in kinds {
        for role in roles {
            for name in most_like(index.names_starting(*kind, *role, "")?, &fold(typed), 0.7) {
                found.extend(index.with_name(&[*kind], *role, &name)?);
            }
        }
    }
    let mut seen = foldhash::HashSet::default();
    found.retain(|entry| entry.path != buffer.path && seen.insert(entry.key));
    found.truncate(MOST);
    Ok(found)
}

fn most_like(names: Vec<String>, typed: &str, least: f64) -> Vec<String> {
    let scored = names.into_iter().map(|name| (strsim::normalized_damerau_levenshtein(&name, typed), name));
    let mut near = Vec::from_iter(scored.filter(|(likeness, _)| *likeness >= least));
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    near.into_iter().take(MOST).map(|(_, name)| name).collect()
}
