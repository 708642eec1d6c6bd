//! From a file's bytes to a record. It never fails: a bad file gives a record with problems.

use super::fields::{Fields, parse_flag};
use super::front_matter::{body_start, fences, key_lines};
use super::name::{composed, file_stem, fold, is_in_archive_folder};
use super::text::{Text, one_line};
use super::{
    CheckpointFile, CheckpointId, Detail, Document, Edge, Head, Kind, Message, Note, Problem, Record, Status,
    Task, When, link, markdown, tags, template,
};

/// The detail of a record that galpi edits, which is read from its document.
pub trait Editable: Clone {
    fn read(head: &Head, fields: &mut Fields<'_>, body: &str) -> Self;
}

impl Editable for Detail {
    fn read(head: &Head, fields: &mut Fields<'_>, body: &str) -> Self {
        match head.kind {
            Kind::Task => Task::read(head, fields, body).into(),
            Kind::Message => Message::read(head, fields, body).into(),
            Kind::Note | Kind::Checkpoint => Note::read(head, fields, body).into(),
        }
    }
}

impl<D: Editable> Record<D> {
    pub fn from_document(kind: Kind, path: &str, document: &Document) -> Self {
        let mut fields = Fields::new(kind, document);
        let title = fields.text("title").map(|title| one_line(&title)).or_else(|| match kind {
            Kind::Message => Some(markdown::gist(document.body(), 80)).filter(|gist| !gist.is_empty()),
            Kind::Task | Kind::Note | Kind::Checkpoint => markdown::title(document.body()),
        });
        let is_filled_in = |name: &String| kind != Kind::Note || !template::is_only_placeholders(name);
        let title = title.filter(is_filled_in);
        let mut head = Head::titled(kind, path, title);
        let detail = D::read(&head, &mut fields, document.body());
        head.own_id = fields.text("id").filter(is_filled_in);
        head.tags = fields.list("tags").iter().map(|tag| tag.trim_start_matches('#').to_owned()).collect();
        head.add_inline_tags(document.body());
        head.aliases = fields.list("aliases");
        head.files = fields.list("files");
        head.created = fields.parsed("created", When::parse);
        head.created_by = fields.actor("created_by");
        if kind != Kind::Message {
            head.archived |= fields.parsed("archived", parse_archived).unwrap_or(false);
        }
        head.problems = fields.problems.into_iter().map(|problem| problem.at(path)).collect();
        head.doubts = fields.doubts.into_iter().map(|doubt| doubt.at(path)).collect();
        Self { head, detail }
    }
}

/// Some tools write the day on which it was archived.
fn parse_archived(typed: &str) -> Result<bool, String> {
    if When::parse(typed).is_ok() { Ok(true) } else { parse_flag(typed) }
}

impl Record {
    /// The record, and the links in its body and properties: the first of each that is written alike.
    pub fn read(kind: Kind, path: &str, bytes: &[u8]) -> (Self, Vec<Edge>) {
        if kind == Kind::Checkpoint {
            return (Record::read_checkpoint(path, bytes).into_any(), Vec::new());
        }
        let parsed = Document::parse(kind, Text::decode(bytes));
        let (record, text, body_start) = match parsed.as_ref().map_err(|failure| &**failure) {
            Ok(document) => {
                (Self::from_document(kind, path, document), document.content(), document.front().body_start)
            }
            Err((text, problem)) => {
                let mut record = Self::unreadable(kind, path, problem.clone());
                record.head.salvage_names(&text.content);
                (record, text.content.as_str(), body_start(&text.content))
            }
        };
        (record.as_template(text).unwrap_or(record), link::edges(kind, path, text, body_start))
    }

    /// The note without the placeholders in its front matter, if those are what is wrong with it.
    fn as_template(&self, text: &str) -> Option<Self> {
        let is_unreadable = self.problems.iter().any(|problem| problem.code == "INVALID_ENCODING");
        if self.kind != Kind::Note || is_unreadable || (self.problems.is_empty() && self.doubts.is_empty()) {
            return None;
        }
        let document =
            Document::parse(Kind::Note, Text::new(template::without_placeholder_lines(text)?)).ok()?;
        Some(Self::from_document(Kind::Note, &self.path, &document))
    }

    /// A record for a file whose content can't be used.
    pub fn unreadable(kind: Kind, path: &str, problem: Problem) -> Self {
        let detail = match kind {
            Kind::Task => Detail::Task(Task { status: Status::Broken, ..Task::default() }),
            Kind::Note => Detail::Note(Note::default()),
            Kind::Checkpoint => Detail::Checkpoint(CheckpointFile::read(path, b"").0),
            Kind::Message => Detail::Message(Message::default()),
        };
        Self { head: Head { problems: vec![problem.at(path)], ..Head::titled(kind, path, None) }, detail }
    }
}

impl Head {
    /// Nothing but a path and a title. Without a title, the file's name serves.
    pub fn titled(kind: Kind, path: &str, title: Option<String>) -> Self {
        Self {
            kind,
            path: path.to_owned(),
            own_id: None,
            title: title.unwrap_or_else(|| composed(file_stem(path)).into_owned()),
            tags: Vec::new(),
            aliases: Vec::new(),
            files: Vec::new(),
            created: None,
            created_by: None,
            archived: matches!(kind, Kind::Task | Kind::Note) && is_in_archive_folder(path),
            problems: Vec::new(),
            doubts: Vec::new(),
        }
    }

    fn add_inline_tags(&mut self, body: &str) {
        let inline = tags::inline(body);
        if !inline.is_empty() {
            let mut seen: foldhash::HashSet<String> = self.tags.iter().map(|tag| fold(tag)).collect();
            self.tags.extend(inline.into_iter().filter(|tag| seen.insert(fold(tag))).map(str::to_owned));
        }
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
        if let Some(title) = value("title").or_else(|| markdown::title(&text[body_start..])) {
            self.title = title;
        }
    }
}

impl Record<CheckpointFile> {
    pub fn read_checkpoint(path: &str, bytes: &[u8]) -> Self {
        let (file, problem) = CheckpointFile::read(path, bytes);
        Self::of_checkpoint(path, file, problem)
    }

    pub fn of_checkpoint(path: &str, file: CheckpointFile, problem: Option<Problem>) -> Self {
        let id = CheckpointId::in_file_name(path).unwrap_or_else(|| CheckpointId::of_hash(&file.hash));
        let content = &file.content;
        let head = Head {
            own_id: Some(id.to_string()),
            created: Some(When::Instant(content.time)),
            created_by: Some(content.author.clone()),
            problems: Vec::from_iter(problem.map(|problem| problem.at(path))),
            ..Head::titled(Kind::Checkpoint, path, content.message.lines().next().map(one_line))
        };
        Self { head, detail: file }
    }
}
