//! From items to the documents that the workspace doesn't have yet.

use foldhash::HashSet;
use jiff::tz::TimeZone;

use super::item::{Comment, Item, ReferenceKind};
use super::references::{self, Resolved};
use super::{ALREADY_IMPORTED, Finding, Format, Tracker};
use crate::plan::Board;

use crate::record::markdown::{escaped, fenced, merge_conflict, ready_for_block};
use crate::record::name::markdown_stem;
use crate::record::task::SOURCE_ORDER;
use crate::record::task_body::{LogEntry, TaskBody};
use crate::record::text::{clip, one_line};
use crate::record::yaml::Node;
use crate::record::{Actor, ActorName, Document, Kind, Problem, Status, When, link};
use crate::store::MAX_FILE_BYTES;
use crate::{Progress, Result};

/// A longer title is cut, and opens the body in full.
const MAX_TITLE_BYTES: usize = 500;

/// A record that is ready to be written. If it is done, it still lacks its checkpoint.
pub struct Converted {
    pub kind: Kind,
    pub id: String,
    pub title: String,
    pub is_done: bool,
    pub document: Document,
}

pub struct Conversion {
    pub records: Vec<Converted>,
    pub skipped: Vec<Finding>,
    pub problems: Vec<Finding>,
}

/// `importer` and `now` sign the comments that lack a name or a date. `is_here` says whether the
/// workspace has a record of that kind with that id.
pub fn convert(
    tracker: &Tracker,
    board: &Board,
    importer: &Actor,
    now: When,
    is_here: impl Fn(Kind, &str) -> Result<bool>,
    progress: &dyn Progress,
) -> Result<Conversion> {
    let items = &tracker.items;
    let (ids, holders) = (references::ids(tracker.format, items), references::holders(items));
    let resolved = references::resolve(items, &ids, &holders, board);
    let mut conversion =
        Conversion { records: Vec::new(), skipped: tracker.skipped.clone(), problems: Vec::new() };
    for (((item, id), references), number) in items.iter().zip(&ids).zip(&resolved).zip(source_order(tracker))
    {
        progress.advance();
        let finding =
            |code, reason| Finding { code, source: item.name.clone(), id: Some(id.clone()), reason };
        if is_here(item.kind(), id)? {
            conversion.skipped.push(finding(ALREADY_IMPORTED, "an earlier import brought it".to_owned()));
            continue;
        }
        let mut problems = item.problems.clone();
        if let Some(all) =
            holders.get(item.key.as_str()).filter(|all| all.len() > 1 && item.kind() == Kind::Task)
        {
            problems.push(("DUPLICATE_ID", format!("{} rows have this id, and each is a task", all.len())));
        }
        let composer =
            Composer { format: tracker.format, item, number, id, ids: &ids, references, importer, now };
        match composer.record(&mut problems) {
            Ok(record) => {
                conversion.records.push(record);
                conversion.problems.extend(problems.into_iter().map(|(code, reason)| finding(code, reason)));
            }
            Err(reason) => conversion.skipped.push(Finding { id: None, ..finding("UNSTORABLE", reason) }),
        }
    }
    Ok(conversion)
}

/// Each item's place in the source's own order, from 1.
fn source_order(tracker: &Tracker) -> Vec<usize> {
    let mut order: Vec<usize> = (0..tracker.items.len()).collect();
    if tracker.format == Format::Backlog {
        order.sort_by_cached_key(|at| super::backlog::place_on_board(&tracker.items[*at]));
    }
    let mut numbers = vec![0; order.len()];
    order.into_iter().zip(1..).for_each(|(at, number)| numbers[at] = number);
    numbers
}

type Problems = Vec<(&'static str, String)>;

struct Composer<'a> {
    format: Format,
    item: &'a Item,
    /// Its place in the source's order, from 1.
    number: usize,
    id: &'a str,
    ids: &'a [String],
    references: &'a [Resolved<'a>],
    importer: &'a Actor,
    now: When,
}

impl Composer<'_> {
    fn record(&self, problems: &mut Problems) -> Result<Converted, String> {
        let item = self.item;
        let whole_title =
            one_line(&without_nul(if item.title.is_empty() { &item.name } else { &item.title }));
        let title = clip(&whole_title, MAX_TITLE_BYTES).into_owned();
        let opening = if title == whole_title { String::new() } else { escaped(&whole_title) + "\n\n" };
        let description = self.with_references(opening + &item.body, problems);
        let log = self.log();
        let compose =
            |rest: &[(String, Node)], description: &str, problems: &mut Problems| -> Result<_, Problem> {
                let body = storable(&self.with_log(description, &log), problems);
                Document::compose(item.kind(), &self.front_matter(&title, rest), body.trim_matches('\n'))
            };
        // Front matter has limits of size and depth that a body hasn't.
        let document = compose(&item.rest, &description, problems).or_else(|_| {
            problems.push((
                "INVALID_VALUE",
                "its other fields don't fit front matter, and end the body".to_owned(),
            ));
            let fields = fenced("yaml", &Node::Map(item.rest.clone()).inline(false));
            compose(&[], &(ready_for_block(&description) + &fields), &mut Vec::new())
        });
        let document = document.map_err(|problem| problem.message)?;
        // Its checkpoint has to hold it too.
        if document.content().len() as u64 > MAX_FILE_BYTES / 2 {
            return Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 21));
        }
        let is_done = item.status == Status::Done;
        Ok(Converted { kind: item.kind(), id: self.id.to_owned(), title, is_done, document })
    }

    fn edges(&self, kind: ReferenceKind) -> impl Iterator<Item = &String> {
        let kept =
            self.references.iter().filter(move |edge| edge.reference.kind == kind && edge.fault.is_none());
        kept.filter_map(|edge| Some(&self.ids[edge.target?]))
    }

    fn front_matter(&self, title: &str, rest: &[(String, Node)]) -> Vec<(&'static str, Node)> {
        fn given(value: Option<impl Into<Node>>) -> Node {
            value.map_or(Node::Null, Into::into)
        }
        fn distinct(names: &[String]) -> Node {
            let mut seen = HashSet::default();
            Node::list(names.iter().map(|name| one_line(name)).filter(|name| seen.insert(name.clone())))
        }
        let item = self.item;
        let is_ahead = |time: &When| time.start(&TimeZone::UTC) > self.now.start(&TimeZone::UTC);
        // A chore's next round is put off for as long as this one was.
        let is_needed = |time: &When| is_ahead(time) || item.repeat.is_some();
        let not_before = item.not_before.filter(|time| is_needed(time) && item.status.is_open());
        // With a time to wait for, nobody has to remember to take a deferral away.
        let deferral = item.deferral.clone().filter(|_| item.status == Status::Todo && not_before.is_none());
        let why_blocked =
            || item.blocked_reason.clone().unwrap_or_else(|| format!("It was blocked in {}.", self.format));
        let is_blocked = item.status == Status::Blocked;
        // A field that has the name of one of ours, or of another, keeps its value under a longer one.
        let mut imported = vec![("from".to_owned(), Node::from(self.format.as_str()))];
        if item.kind() == Kind::Task && item.status.is_open() {
            imported.push((SOURCE_ORDER.to_owned(), Node::bare(self.number)));
        }
        let mut names = HashSet::from_iter(["from", SOURCE_ORDER].map(str::to_owned));
        for (mut name, value) in rest.iter().cloned() {
            while !names.insert(name.clone()) {
                name.push('_');
            }
            imported.push((name, value));
        }
        vec![
            ("id", self.id.into()),
            ("title", title.into()),
            ("aliases", distinct(&item.aliases)),
            ("kind", given(item.note_kind)),
            ("status", given(item.note_kind.is_none().then_some(item.status.as_str()))),
            ("blocked_reason", given(is_blocked.then(why_blocked))),
            ("assignee", given(item.assignee.as_ref().map(|name| ActorName::new(name).bare().to_owned()))),
            ("parent", given(self.edges(ReferenceKind::Parent).next())),
            ("depends_on", Node::list(self.edges(ReferenceKind::Dependency))),
            ("tags", distinct(&item.tags)),
            ("deadline", given(item.deadline.map(|time| time.to_string()))),
            ("not_before", given(not_before.map(|time| time.to_string()))),
            ("repeat", given(item.repeat.map(|rule| rule.to_string()))),
            ("importance", given(item.importance.map(Node::bare))),
            ("estimate_minutes", given(item.estimate_minutes.map(Node::bare))),
            (
                "override",
                given(deferral.map(|why| Node::map([("direction", "defer".into()), ("reason", why.into())]))),
            ),
            ("created", given(item.created.map(|time| time.to_string()))),
            ("created_by", given(item.author.as_deref().and_then(person).as_ref())),
            ("imported", Node::Map(imported)),
        ]
    }

    /// Adds the references that aren't edges, as links where they lead somewhere.
    fn with_references(&self, description: String, problems: &mut Problems) -> String {
        let mut lines = String::new();
        for Resolved { reference, target, fault } in self.references {
            let relation = match (&reference.kind, fault) {
                (ReferenceKind::Other(word), _) => word,
                (_, None) => continue,
                _ if reference.is_implied => continue,
                (ReferenceKind::Parent, _) => "child of",
                (ReferenceKind::Dependency, _) => "depends on",
            };
            let written = &reference.written;
            let link = target.map(|target| format!(" [[{}]]", self.ids[target])).unwrap_or_default();
            let why = fault.map(|(_, why)| format!(" (kept as text: {why})")).unwrap_or_default();
            let is_plain = written.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c));
            let name = if is_plain { written.clone() } else { escaped(written) };
            lines += &format!("- {} {name}{link}{why}\n", escaped(relation));
            problems.extend(
                fault.map(|(code, why)| (code, format!("“{relation} {written}” is kept as text: {why}"))),
            );
        }
        if lines.is_empty() { description } else { ready_for_block(&description) + "## Related\n\n" + &lines }
    }

    fn log(&self) -> String {
        let entry = |comment: &Comment| {
            let entry = LogEntry {
                number: 0,
                time: Some(comment.time.or(self.item.created).unwrap_or(self.now).to_string()),
                author: comment
                    .author
                    .as_deref()
                    .and_then(person)
                    .or_else(|| Some(self.importer.name().clone())),
                kind: comment.kind.map(str::to_owned),
                text: comment.text.clone(),
            };
            entry.to_markdown() + "\n"
        };
        self.item.comments.iter().map(entry).collect()
    }

    /// The last `## Log` is the log, so one in the description is followed by ours, even if empty.
    fn with_log(&self, description: &str, log: &str) -> String {
        let has_heading = || TaskBody::new(description).description().len() < description.len();
        if self.item.kind() == Kind::Task && (!log.is_empty() || has_heading()) {
            ready_for_block(description) + "## Log\n\n" + log
        } else {
            description.to_owned()
        }
    }
}

fn person(name: &str) -> Option<ActorName> {
    let signature = Actor::human(ActorName::new(name).bare()).name().clone();
    (!signature.bare().is_empty()).then_some(signature)
}

fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// `body` without what would make its file a broken one, or its links broken ones.
fn storable(body: &str, problems: &mut Problems) -> String {
    let mut body = format!("\n{}", without_nul(body));
    if merge_conflict(&body).is_some() {
        body = body.replace("\n<<<<<<<", "\n <<<<<<<");
    }
    let mut links = link::to_records(&body, "");
    links.retain(|link| {
        !link.is_wikilink
            && markdown_stem(&link.target).is_some()
            && body[link.span.start..].starts_with(['[', '!'])
    });
    let (mut stored, mut copied) = (String::new(), 0);
    for link in links {
        if link.span.start >= copied {
            let written = body[link.span.clone()].trim_end();
            let (open, close) = if written.contains('`') { ("`` ", " ``") } else { ("`", "`") };
            stored += &format!("{}{open}{written}{close}", &body[copied..link.span.start]);
            copied = link.span.start + written.len();
            let reason =
                format!("the link to `{}` is kept as code: it is relative to the source", link.target);
            problems.push(("RELATIVE_LINK", reason));
        }
    }
    stored + &body[copied..]
}
