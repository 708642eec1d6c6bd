//! Backlog.md: a folder of Markdown files, whose front matter isn't always valid YAML.

use std::path::{Path, PathBuf};

use super::Tracker;
use super::item::{Comment, Item, ReferenceKind};
use super::row::{Row, parse_time};
use crate::record::Status;
use crate::record::front_matter::{fences, key_lines};
use crate::record::name::{file_stem, is_within, markdown_stem};
use crate::record::text::{Text, with_lf};
use crate::record::yaml::{self, Node};
use crate::store::{SETTINGS_FILE, read_file};

const ROOT_CONFIG: &str = "backlog.config.yml";
const CONFIG: &str = "config.yml";

/// Each folder, with the kind of note that it holds unless it holds tasks. Live tasks come first,
/// so that one keeps its id here when an archived task has the same old id.
const FOLDERS: [(&str, Option<&str>); 9] = [
    ("tasks", None),
    ("completed", None),
    ("drafts", None),
    ("archive/tasks", None),
    ("archive/drafts", None),
    ("docs", Some("doc")),
    ("decisions", Some("decision")),
    ("milestones", Some("milestone")),
    ("archive/milestones", Some("milestone")),
];

pub struct Project {
    folder: PathBuf,
    name: Option<String>,
    prefix: Option<String>,
}

/// `path` is the backlog folder, the folder above it, or a configuration file.
pub fn locate(path: &Path) -> Option<Project> {
    let is_config = path.is_file() && (path.ends_with(CONFIG) || path.ends_with(ROOT_CONFIG));
    let start = if is_config { path.parent()? } else { path };
    let settings = |file: PathBuf| read_file(&file).ok().map(|bytes| fields(&Text::decode(&bytes).content));
    let named = settings(start.join(ROOT_CONFIG)).and_then(|mut config| config.word("backlog_directory"));
    let holds_tasks = |folder: &PathBuf| {
        let is_markdown =
            |entry: std::fs::DirEntry| markdown_stem(&entry.file_name().to_string_lossy()).is_some();
        let holds_markdown =
            |name: &str| folder.join(name).read_dir().is_ok_and(|entries| entries.flatten().any(is_markdown));
        let is_set_up = folder.join(CONFIG).is_file() && folder.join("tasks").is_dir();
        !folder.join(SETTINGS_FILE).exists()
            && (is_set_up || FOLDERS.iter().any(|(name, note)| note.is_none() && holds_markdown(name)))
    };
    let names = named.as_deref().into_iter().chain(["backlog", ".backlog", ""]);
    let folder = names.map(|name| start.join(name)).find(holds_tasks)?;
    let mut config = settings(folder.join(CONFIG))
        .or_else(|| folder.ancestors().find_map(|above| settings(above.join(ROOT_CONFIG))))
        .unwrap_or_default();
    Some(Project { folder, name: config.word("project_name"), prefix: config.word("task_prefix") })
}

pub fn read(tracker: &mut Tracker, project: &Project) {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&project.folder) {
        match entry.map(|entry| entry.into_path()) {
            Err(fault) => tracker.skip("UNREADABLE", project.folder.to_string_lossy(), fault.to_string()),
            Ok(file) => {
                let relative = file.strip_prefix(&project.folder).unwrap_or(&file);
                let place = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                if markdown_stem(&place).is_some() && !file.is_dir() {
                    let rank = FOLDERS.iter().position(|(folder, _)| is_within(&place, folder));
                    files.push((rank, place, file));
                }
            }
        }
    }
    files.sort();
    for (rank, place, file) in files {
        let text = match read_file(&file) {
            Ok(bytes) => Text::decode(&bytes),
            Err(cause) => {
                tracker.skip("UNREADABLE", place, cause.to_string());
                continue;
            }
        };
        let is_readme = file_stem(&place).eq_ignore_ascii_case("readme") && fences(&text.content).is_none();
        // A NUL can be replaced without loss of meaning; letters that didn't decode can't.
        match (rank, text.problem().filter(|_| text.content.contains('\u{fffd}'))) {
            _ if is_readme => tracker.skip("NOT_A_TASK", place, "it only describes its folder"),
            _ if text.content.trim().is_empty() => tracker.skip("NOT_A_TASK", place, "it is empty"),
            (None, _) => tracker.skip("NOT_A_TASK", place, "it is in none of Backlog.md's folders"),
            (_, Some(problem)) => tracker.skip("UNREADABLE", place, problem.message),
            (Some(rank), None) => {
                tracker.items.push(project.item(FOLDERS[rank], &place, &with_lf(&text.content)))
            }
        }
    }
}

/// Backlog.md lists tasks by the `ordinal` that dragging gives them, then by the numbers of their ids.
pub fn place_on_board(item: &Item) -> (i64, Vec<u64>) {
    let ordinal = item
        .rest
        .iter()
        .find(|(name, _)| name == "ordinal")
        .and_then(|(_, value)| value.text()?.parse::<f64>().ok());
    let numbers = item.key.split(['-', '.']).filter_map(|part| part.parse().ok()).collect();
    (ordinal.map_or(i64::MAX, |ordinal| (ordinal * 1000.0) as i64), numbers)
}

/// Reads each key by itself, taking as plain text what YAML refuses, such as `assignee: @kim`.
fn fields(source: &str) -> Row {
    let plain = |text: &str| match yaml::parse(text) {
        Ok(node) if node.text().is_some() && !text.contains(" #") => node,
        _ => Node::from(text.trim()),
    };
    let value = |lines: &str, written: &str| {
        if let Ok(Node::Map(mut entries)) = yaml::parse(lines)
            && let Some((_, value)) = entries.pop()
        {
            return value;
        }
        let written = written.trim();
        match written.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(items) => Node::list(items.split(',').map(plain)),
            None if written.starts_with("- ") => {
                Node::list(written.lines().map(|line| plain(line.trim().trim_start_matches("- "))))
            }
            None => written.into(),
        }
    };
    let keys = key_lines(source, 0..source.len()).into_iter().map(|lines| {
        (lines.key.to_owned(), value(&source[lines.span.clone()], &source[lines.value_start..lines.span.end]))
    });
    Row::new(Node::Map(keys.collect())).unwrap_or_default()
}

impl Project {
    /// `BACK-07`, `task-7` and `7` are one task: references keep the prefix of their day.
    fn key(&self, written: &str, own_id: &str) -> String {
        let (prefix, number) = written.rsplit_once('-').unwrap_or(("task", written));
        let own =
            own_id.rsplit_once('-').map(|(own, _)| own).filter(|own| !own.eq_ignore_ascii_case("draft"));
        let mut usual = ["task"].into_iter().chain(self.prefix.as_deref()).chain(own);
        let prefix = if usual.any(|usual| usual.eq_ignore_ascii_case(prefix)) { "task" } else { prefix };
        let parts: Vec<&str> = number.split('.').map(|part| part.trim_start_matches('0')).collect();
        format!("{prefix}-{}", parts.join(".")).to_lowercase()
    }

    fn item(&self, (folder, note_kind): (&str, Option<&'static str>), place: &str, text: &str) -> Item {
        let (mut row, body) = fences(text)
            .map_or((Row::default(), text), |(span, start)| (fields(&text[span]), &text[start..]));
        let named = file_stem(place).split_once(" - ");
        let id = row.word("id").or(named.map(|(id, _)| id.to_owned()));
        let mut item = Item { note_kind, ..Item::new(id, place) };
        let from_name = || named.map_or(file_stem(place), |(_, title)| title).replace('-', " ");
        item.title = row.word("title").unwrap_or_else(from_name);
        item.created = row.time("created_date").or_else(|| row.time("date"));
        item.fingerprint =
            self.name.as_ref().zip(item.created).map(|(name, created)| format!("{name} {created}"));
        item.author = row.word("reporter");
        item.tags = [row.list("labels"), row.list("tags")].concat();
        if folder.starts_with("archive") {
            item.tags.push("archived".to_owned());
        }
        if note_kind.is_some() {
            item.add_section(None, Some(body.to_owned()));
            return item.with_rest(row);
        }

        let id = std::mem::take(&mut item.key);
        item.key = self.key(&id, &id);
        let (description, comments) = split_body(body);
        item.add_section(None, Some(description));
        item.comments = comments;
        item.read_status(&mut row);
        if item.status.is_open() && folder != "tasks" {
            // The folder says more than the status, which may be one of the project's own.
            item.problems.clear();
            match folder {
                "completed" => item.status = Status::Done,
                "drafts" => item.defer("a draft"),
                _ => item.status = Status::Dropped,
            }
        }
        item.read_priority(&mut row);
        item.deadline = row.time("due_date");
        item.tags.extend(row.word("type").filter(|name| name != "task"));
        let assignees = row.list("assignee");
        item.assignee = assignees.first().cloned();
        if assignees.len() > 1 {
            row.fields.push(("assignee".to_owned(), Node::list(assignees)));
        }
        for (kind, field) in
            [(ReferenceKind::Parent, "parent_task_id"), (ReferenceKind::Dependency, "dependencies")]
        {
            row.list(field)
                .iter()
                .for_each(|written| item.refer(kind.clone(), written, self.key(written, &id)));
        }
        item.with_rest(row)
    }
}

/// The body without Backlog.md's markers and criterion numbers, and the comments that were in it.
fn split_body(body: &str) -> (String, Vec<Comment>) {
    let block = body.split_once("\n<!-- COMMENTS:BEGIN -->\n").and_then(|(before, rest)| {
        let (inside, after) = rest.split_once("<!-- COMMENTS:END -->")?;
        Some((format!("{}{after}", before.trim_end().trim_end_matches("## Comments")), comments(inside)?))
    });
    let (body, comments) = block.unwrap_or_else(|| (body.to_owned(), Vec::new()));
    let is_marker = |line: &str| {
        ["<!-- SECTION:", "<!-- AC:", "<!-- DOD:"].iter().any(|start| line.starts_with(start))
            && [":BEGIN -->", ":END -->"].iter().any(|end| line.trim_end().ends_with(end))
    };
    let unnumbered = |line: &str| {
        let criterion = ["- [ ] ", "- [x] "].into_iter().find_map(|mark| {
            let (number, text) = line.strip_prefix(mark)?.strip_prefix('#')?.split_once(' ')?;
            number.parse::<u32>().ok().map(|_| format!("{mark}{text}"))
        });
        criterion.unwrap_or_else(|| line.to_owned()) + "\n"
    };
    (body.lines().filter(|line| !is_marker(line)).map(unnumbered).collect(), comments)
}

/// Each comment is its keys, a rule, its text and a rule. `None` for anything else, which then
/// stays in the body.
fn comments(block: &str) -> Option<Vec<Comment>> {
    let parts: Vec<&str> = block.split("\n---\n").collect();
    let (pairs, [end]) = parts.as_chunks::<2>() else { return None };
    let comment = |[head, text]: &[&str; 2]| {
        let mut comment = Comment { text: (*text).to_owned(), ..Comment::default() };
        for line in head.lines().filter(|line| !line.trim().is_empty()) {
            match line.split_once(": ")? {
                ("author", name) => comment.author = Some(name.to_owned()),
                ("created", time) => comment.time = Some(parse_time(time)?),
                _ => return None,
            }
        }
        Some(comment)
    };
    pairs.iter().map(comment).collect::<Option<_>>().filter(|_| end.trim().is_empty())
}
