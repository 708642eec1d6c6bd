//! From a file's bytes to a record. It never fails: a bad file gives a record with problems.

use super::checkpoint::{hash_in_name, id_of_hash};
use super::fields::Fields;
use super::front_matter::{fences, key_lines};
use super::name::{composed, file_stem};
use super::task_body::TaskBody;
use super::text::{Text, one_line};
use super::{
    CheckpointFile, Detail, Document, Edge, Kind, Message, Note, Problem, Record, Relation, Status, Task,
    When, markdown,
};

impl Record {
    /// The record, and the links in its body.
    pub fn read(kind: Kind, path: &str, bytes: &[u8]) -> (Self, Vec<Edge>) {
        if kind == Kind::Checkpoint {
            return (Self::read_checkpoint(path, bytes), Vec::new());
        }
        match Document::parse(Text::decode(bytes)) {
            Ok(document) => (Self::from_document(kind, path, &document), body_links(&document)),
            Err(failure) => {
                let (text, problem) = *failure;
                let mut record = Self::unreadable(kind, path, problem);
                record.salvage_names(&text.content);
                (record, Vec::new())
            }
        }
    }

    pub fn from_document(kind: Kind, path: &str, document: &Document) -> Self {
        let mut fields = Fields::new(document.front(), document.content());
        let task_body = (kind == Kind::Task).then(|| TaskBody::new(document.body()));
        let title = fields.text("title").map(|title| one_line(&title)).or_else(|| match &task_body {
            Some(body) => first_heading(&body.description()),
            None if kind == Kind::Message => {
                Some(markdown::gist(document.body(), 80)).filter(|gist| !gist.is_empty())
            }
            None => first_heading(document.body()),
        });
        let title = title.unwrap_or_else(|| composed(file_stem(path)).into_owned());
        let detail = match (&task_body, kind) {
            (Some(body), _) => Detail::Task(Task::read(&mut fields, &title, body)),
            (None, Kind::Message) => Detail::Message(Message::read(&mut fields)),
            (None, _) => Detail::Note(Note::read(&mut fields)),
        };
        Self {
            path: path.to_owned(),
            own_id: fields.text("id"),
            title,
            tags: fields.list("tags").iter().map(|tag| tag.trim_start_matches('#').to_owned()).collect(),
            aliases: fields.list("aliases"),
            files: fields.list("files"),
            // Note tools each write this in their own way, and nothing is decided by it.
            created: fields.node("created").and_then(|node| When::parse(node.text()?).ok()),
            created_by: fields.text("created_by"),
            problems: fields.problems.into_iter().map(|problem| problem.at(path)).collect(),
            detail,
        }
    }

    /// A record with nothing but its path and its detail.
    pub fn bare(path: &str, detail: Detail, problem: Option<Problem>) -> Self {
        Self {
            path: path.to_owned(),
            own_id: None,
            title: composed(file_stem(path)).into_owned(),
            tags: Vec::new(),
            aliases: Vec::new(),
            files: Vec::new(),
            created: None,
            created_by: None,
            problems: problem.map(|problem| problem.at(path)).into_iter().collect(),
            detail,
        }
    }

    /// A record for a file whose content can't be used.
    pub fn unreadable(kind: Kind, path: &str, problem: Problem) -> Self {
        let detail = match kind {
            Kind::Task => Detail::Task(Task { status: Status::Broken, ..Task::default() }),
            Kind::Note => Detail::Note(Note::default()),
            Kind::Checkpoint => Detail::Checkpoint(CheckpointFile::read(path, b"").0),
            Kind::Message => Detail::Message(Message::default()),
        };
        Self::bare(path, detail, Some(problem))
    }

    /// Takes the id and title of a broken file as plain lines, so that it is still found by them.
    fn salvage_names(&mut self, text: &str) {
        let (keys, body_start) =
            fences(text).map_or((Vec::new(), 0), |(span, body_start)| (key_lines(text, span), body_start));
        let value = |key: &str| {
            let lines = keys.iter().find(|lines| lines.key.eq_ignore_ascii_case(key))?;
            let typed = text[lines.value_start..lines.span.end].lines().next()?.trim();
            let unquoted = ['"', '\'']
                .iter()
                .find_map(|quote| typed.strip_prefix(*quote)?.strip_suffix(*quote))
                .unwrap_or(typed);
            (!unquoted.is_empty()).then(|| unquoted.to_owned())
        };
        self.own_id = value("id");
        if let Some(title) = value("title").or_else(|| first_heading(&text[body_start..])) {
            self.title = title;
        }
    }

    fn read_checkpoint(path: &str, bytes: &[u8]) -> Self {
        let (file, problem) = CheckpointFile::read(path, bytes);
        let own_id = Some(id_of_hash(hash_in_name(path).unwrap_or(&file.hash)));
        let content = &file.content;
        let title = content.message.lines().next().map_or_else(|| file_stem(path).to_owned(), one_line);
        let (created, created_by) = (Some(When::Instant(content.time)), Some(content.author.clone()));
        Self { own_id, title, created, created_by, ..Self::bare(path, Detail::Checkpoint(file), problem) }
    }
}

fn first_heading(body: &str) -> Option<String> {
    markdown::headings(body).map(|heading| heading.text()).find(|title| !title.is_empty())
}

fn body_links(document: &Document) -> Vec<Edge> {
    let mut links = markdown::links(document.body());
    links.sort_by_key(|link| link.span.start);
    let (mut line, mut counted) = (document.body_line(), 0);
    let mut seen = foldhash::HashSet::default();
    let mut edges = Vec::new();
    for link in links {
        line += document.body()[counted..link.span.start].matches('\n').count();
        counted = link.span.start;
        if seen.insert((link.is_wikilink, link.written)) {
            edges.push(Edge {
                relation: Relation::Link,
                target: link.target,
                heading: link.heading,
                is_relative_path: !link.is_wikilink,
                line,
            });
        }
    }
    edges
}
