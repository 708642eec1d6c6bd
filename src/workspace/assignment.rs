//! Values for front matter as they are typed: `KEY=VALUE`, `KEY+=VALUE` and `KEY-=VALUE`.

use std::collections::VecDeque;

use super::session::{Draft, Session};
use crate::history::gate::unknown_check;
use crate::plan::describe_cycle;
use crate::plan::readiness::{referenced_task, waits};
use crate::record::fields::{bare_reference, parse_flag, parse_scale, split_commas};
use crate::record::keys::{self, Form, Key};
use crate::record::name::{fold, reference_key};
use crate::record::task::Override;
use crate::record::text::one_line;
use crate::record::time::{parse_minutes, rfc3339};
use crate::record::yaml::Node;
use crate::record::{Kind, Record, When};
use crate::{Error, Result};

/// The names that the flags use, which `set` accepts too.
const SHORT_NAMES: [(&str, &str); 7] = [
    ("tag", "tags"),
    ("alias", "aliases"),
    ("file", "files"),
    ("check", "checks"),
    ("estimate", "estimate_minutes"),
    ("actual", "actual_minutes"),
    ("due", "deadline"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Set,
    Add,
    Remove,
}

#[derive(Debug, Clone)]
pub(super) struct Assignment {
    pub key: String,
    pub known: Option<&'static Key>,
    pub operator: Operator,
    pub value: String,
}

impl Assignment {
    pub fn parse(kind: Kind, typed: &str) -> Result<Self> {
        let malformed = || {
            Error::invalid(format!("`{typed}` isn't an assignment"))
                .hint("Write KEY=VALUE, KEY+=VALUE or KEY-=VALUE. KEY= removes the key.")
        };
        let (left, value) = typed.split_once('=').ok_or_else(malformed)?;
        let (key, operator) = match (left.strip_suffix('+'), left.strip_suffix('-')) {
            (Some(key), _) => (key.trim(), Operator::Add),
            (_, Some(key)) => (key.trim(), Operator::Remove),
            _ => (left.trim(), Operator::Set),
        };
        if key.is_empty() || key.contains(|c: char| !c.is_alphanumeric() && !"_-. ".contains(c)) {
            return Err(malformed());
        }
        let long = SHORT_NAMES.iter().find(|(short, _)| *short == key).map_or(key, |(_, long)| long);
        let known = keys::find(long).filter(|known| known.only.is_none_or(|only| only == kind));
        Ok(Self {
            key: known.map_or(key, |known| known.name).to_owned(),
            known,
            operator,
            value: value.trim().to_owned(),
        })
    }
}

impl Session<'_> {
    pub fn assign(&self, draft: &mut Draft, assignment: &Assignment) -> Result<()> {
        let Assignment { key, known, operator, value } = assignment;
        let form = known.map(|known| known.form);
        if let Some(Form::Managed(command)) = form {
            return Err(Error::refused("MANAGED_KEY", format!("`{key}` is written by galpi itself"))
                .hint(format!("It is set by {command}.")));
        }
        let is_slip = |near: &&Key| {
            known.is_none()
                && key.len() >= 6
                && strsim::osa_distance(key, near.name) == 1
                && draft.document.front().get(key).is_none()
        };
        if let Some(near) = keys::of(draft.before.kind()).find(is_slip) {
            return Err(Error::invalid(format!("`{key}` isn't a key that galpi knows")).hint(format!(
                "Did you mean `{}`? A key of your own with that name can be added in an editor.",
                near.name
            )));
        }
        if *operator != Operator::Set
            && form.is_some_and(|form| {
                !matches!(form, Form::List | Form::Sentences | Form::Patterns | Form::References(_))
            })
        {
            return Err(Error::invalid(format!("`{key}` holds one value, not a list"))
                .hint(format!("Write {key}=VALUE.")));
        }
        if *operator != Operator::Set
            && matches!(draft.document.front().get(key), Some(node) if !is_plain_list(node))
        {
            return Err(Error::invalid(format!("`{key}` isn't a list of plain values"))
                .hint("Change it in an editor."));
        }
        let typed = split_items(*known, std::slice::from_ref(value));
        match (operator, known) {
            (Operator::Set, _) if value.is_empty() => draft.remove(&[key]),
            (Operator::Set, Some(known)) => draft.set(key, self.value(known, value)?),
            (Operator::Set, None) => draft.set(
                key,
                if value.parse::<f64>().is_ok_and(f64::is_finite) || value == "true" || value == "false" {
                    Node::bare(value)
                } else {
                    value.into()
                },
            ),
            (Operator::Add, _) => draft
                .extend(key, &known.map_or_else(|| Ok(typed.clone()), |known| self.items(known, &typed))?),
            (Operator::Remove, _) => self.remove_items(draft, key, *known, &typed),
        }
    }

    fn remove_items(
        &self,
        draft: &mut Draft,
        key: &str,
        known: Option<&Key>,
        typed: &[String],
    ) -> Result<()> {
        let meaning = |item: &str| {
            known
                .and_then(|known| self.items(known, &[bare_reference(item).to_owned()]).ok()?.pop())
                .map_or_else(|| reference_key(item), |item| fold(&item))
        };
        let mut list = draft.list(key);
        for item in typed {
            let (length, unwanted) = (list.len(), meaning(item));
            list.retain(|kept| fold(kept) != fold(item) && meaning(kept) != unwanted);
            if list.len() == length {
                return Err(Error::failed("NOT_FOUND", format!("`{item}` isn't in {key}")).hint(format!(
                    "It holds: {}.",
                    if list.is_empty() { "nothing".to_owned() } else { list.join(", ") }
                )));
            }
        }
        if list.is_empty() { draft.remove(&[key]) } else { draft.set(key, Node::list(list)) }
    }

    /// What is written for `typed` under the key `name`, or null if nothing was typed.
    pub fn optional(&self, name: &str, typed: Option<&String>) -> Result<Node> {
        typed.zip(keys::find(name)).map_or(Ok(Node::Null), |(typed, key)| self.value(key, typed))
    }

    pub fn list(&self, name: &str, typed: &[String]) -> Result<Node> {
        keys::find(name)
            .map_or(Ok(Node::Null), |key| self.items(key, &split_items(Some(key), typed)).map(Node::list))
    }

    fn value(&self, key: &Key, typed: &str) -> Result<Node> {
        let now = || self.now();
        let parsed = match key.form {
            Form::Text | Form::Managed(_) => Ok(one_line(typed).into()),
            Form::Flag => parse_flag(typed).map(Node::bare),
            Form::Minutes => parse_minutes(typed).map(Node::bare),
            Form::Scale(top) => parse_scale(typed, top).map(Node::bare),
            Form::Status => crate::record::Status::parse(typed).map(|status| status.as_str().into()),
            Form::Time => When::parse_from(typed, &now()).map(|when| match when {
                When::Day(date) => date.to_string().into(),
                // With its offset, it means the same to a teammate in another zone.
                timed => {
                    rfc3339(&timed.start(now().time_zone()).to_zoned_datetime(now().time_zone().clone()))
                        .into()
                }
            }),
            Form::Override => parse_override(typed).map(|found| {
                Node::map([
                    ("direction", format!("{:?}", found.direction).to_lowercase().into()),
                    ("reason", found.reason.into()),
                ])
            }),
            Form::Reference(kind) => return self.reference(key, kind, typed).map(Node::from),
            Form::List | Form::Sentences | Form::Patterns | Form::References(_) => {
                let inner = typed
                    .strip_prefix('[')
                    .and_then(|rest| rest.strip_suffix(']'))
                    .filter(|inner| !inner.starts_with('['));
                return self.list(key.name, &[inner.unwrap_or(typed).to_owned()]);
            }
        };
        parsed.map_err(|message| Error::invalid(format!("{}: {message}", key.name)).hint(key.meaning))
    }

    fn items(&self, key: &Key, typed: &[String]) -> Result<Vec<String>> {
        let item = |typed: &String| match (key.form, key.name) {
            (Form::References(kind), _) => self.reference(key, kind, typed),
            (Form::Patterns, _) => Ok(self.patterns(std::slice::from_ref(typed))?.concat()),
            (_, "tags") => Ok(one_line(typed.trim_start_matches('#'))),
            _ => Ok(one_line(typed)),
        };
        let mut items: Vec<String> = Vec::new();
        for found in typed.iter().map(item) {
            let found = found?;
            items.extend((!items.contains(&found)).then_some(found));
        }
        Ok(items)
    }

    fn reference(&self, key: &Key, kind: Kind, typed: &str) -> Result<String> {
        match self.find(&[kind], bare_reference(typed)) {
            Ok(entry) => Ok(entry.id().to_owned()),
            Err(error) if error.code == "NOT_FOUND" && key.only == Some(Kind::Task) => {
                let code = if key.name == "parent" { "UNKNOWN_PARENT" } else { "UNKNOWN_DEPENDENCY" };
                Err(Error::refused(code, format!("{}: {}", key.name, error.message)).hint(error.hint))
            }
            Err(error) => Err(error),
        }
    }

    /// Points out the checks that a task names and the settings don't have yet.
    pub fn missing_checks(&self, task: &Record) -> Vec<String> {
        let missing =
            task.task().checks.iter().filter(|name| !self.layout.settings.checks.contains_key(*name));
        missing
            .map(|name| unknown_check(&self.layout.settings, name))
            .map(|error| format!("It can't be closed while {}. {}", error.message, error.hint))
            .collect()
    }

    /// Refuses `task`, as it is about to be written, if it would wait for itself. The search reads
    /// only what the task waits for.
    pub fn refuse_cycle(&self, task: &Record) -> Result<()> {
        let names_task = |reference: &str| {
            fold(reference) == fold(task.id()) || reference_key(reference) == fold(&task.path)
        };
        let parent = task
            .task()
            .parent
            .as_deref()
            .map(|reference| referenced_task(&self.index, reference))
            .transpose()?
            .flatten();
        let mut steps: Vec<(String, usize)> = vec![(task.id().to_owned(), 0)];
        let mut queue = VecDeque::from([(task.clone(), 0)]);
        let mut seen = foldhash::HashSet::default();
        while let Some((record, step)) = queue.pop_front() {
            let mut closes = parent.as_ref().is_some_and(|parent| parent.path == record.path);
            for wait in waits(&self.index, &record)? {
                // The index still has the task's old parent, which the check above replaces.
                let is_task =
                    wait.task.as_ref().map_or_else(|| names_task(&wait.id), |other| other.path == task.path);
                closes |= is_task && wait.tie == crate::plan::readiness::Tie::Dependency;
                if let Some(other) = wait.task.filter(|other| !is_task && seen.insert(other.key)) {
                    steps.push((wait.id, step));
                    queue.push_back((other.record, steps.len() - 1));
                }
            }
            if closes {
                let mut path: Vec<String> =
                    std::iter::successors(Some(step), |at| (*at > 0).then(|| steps[*at].1))
                        .map(|at| steps[at].0.clone())
                        .collect();
                path.reverse();
                path.push(task.id().to_owned());
                return Err(Error::refused(
                    "CYCLE",
                    format!("that would make a cycle, in which {}", describe_cycle(&path)),
                )
                .hint(
                    "A task waits for its dependencies, and a parent for its children. Nothing was changed.",
                )
                .detail("path", path));
            }
        }
        Ok(())
    }
}

fn split_items(key: Option<&Key>, typed: &[String]) -> Vec<String> {
    if key.is_some_and(|key| key.form == Form::Sentences) {
        typed.to_vec()
    } else {
        typed.iter().flat_map(|item| split_commas(item)).map(str::to_owned).collect()
    }
}

fn is_plain_list(node: &Node) -> bool {
    match node {
        Node::Map(_) => false,
        Node::List(items) => items.iter().all(|item| !matches!(item, Node::Map(_))),
        _ => true,
    }
}

/// `boost: REASON`, or the map as it stands in a file.
fn parse_override(typed: &str) -> Result<Override, String> {
    let as_map = crate::record::yaml::parse(typed).ok().filter(|node| node.get("direction").is_some());
    let (direction, reason) = match &as_map {
        Some(map) => {
            (map.text_at("direction").unwrap_or_default(), map.text_at("reason").unwrap_or_default())
        }
        None => typed.split_once([':', ' ', ',']).unwrap_or((typed, "")),
    };
    Override::new(direction, reason)
        .map_err(|message| format!("{message}, as in 'override=boost: the date is agreed'"))
}
