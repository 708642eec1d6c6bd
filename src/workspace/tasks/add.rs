//! Adding a task.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::consequences::{approval_needed, missing_checks};
use super::refuse_cycle;
use crate::hint::{Call, call};
use crate::policy::missing_leverage;
use crate::record::fields::split_commas;
use crate::record::task_body::TaskBody;
use crate::record::yaml::Node;
use crate::record::{Kind, Record, Status, Task};
use crate::workspace::access::{Draft, NewRecord};
use crate::workspace::arguments::require_text;
use crate::workspace::records::{Changed, values};
use crate::workspace::{Number, Reader};
use crate::{Result, Workspace};

/// A longer body isn't repeated in a hint.
const MAX_QUOTED_BODY: usize = 4096;

// Values are as they were typed: `2h`, `tomorrow`, a prefix of an id.
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewTask {
    /// What must be finished
    pub title: String,
    /// Use this id instead of a random one
    #[arg(long)]
    pub id: Option<String>,
    /// The description; `-` reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub body: Option<String>,
    /// An acceptance criterion; repeat for more
    #[arg(long = "criterion", value_name = "TEXT", allow_hyphen_values = true)]
    #[serde(default)]
    pub criteria: Vec<String>,
    /// A task that must be done first; repeat for more
    #[arg(long, value_name = "ID")]
    #[serde(default)]
    pub depends_on: Vec<String>,
    /// The task that this is a part of
    #[arg(long, value_name = "ID")]
    pub parent: Option<String>,
    /// A label; repeat for more
    #[arg(long = "tag", value_name = "TAG")]
    #[serde(default)]
    pub tags: Vec<String>,
    /// Who is to do it
    #[arg(long, value_name = "NAME")]
    pub assignee: Option<String>,
    /// Such as 2027-03-01, '2027-03-01 18:00', tomorrow, 내일, friday or +3d
    #[arg(long, value_name = "DATE")]
    pub deadline: Option<String>,
    /// It isn't ready until then
    #[arg(long, value_name = "DATE")]
    pub not_before: Option<String>,
    /// Once it is done it comes back: daily, weekly, monthly, 2w, 3d or mon,thu
    #[arg(long, value_name = "HOW_OFTEN")]
    pub repeat: Option<String>,
    /// From 1 to 5 [default: 3]
    #[arg(long, value_name = "N")]
    pub importance: Option<Number>,
    /// Such as 90m or 2h
    #[arg(long, value_name = "DURATION")]
    pub estimate: Option<String>,
    /// Who decides: 1 docs and typos, 2 routine work, 3 structure, 4 direction; an agent needs approval from 3
    #[arg(long, value_name = "N")]
    pub tier: Option<Number>,
    /// How many other problems vanish with this one, from 1 to 5; an agent must give it
    #[arg(long, value_name = "N")]
    pub leverage: Option<Number>,
    /// Why that leverage
    #[arg(long = "reason", visible_alias = "because", value_name = "TEXT")]
    pub because: Option<String>,
    /// Another problem that vanishes with this one; repeat for more
    #[arg(long, value_name = "TEXT")]
    #[serde(default)]
    pub resolves: Vec<String>,
    /// A check from galpi.toml that must pass; repeat for more
    #[arg(long = "check", value_name = "NAME")]
    #[serde(default)]
    pub checks: Vec<String>,
    /// A file, folder or glob that the work concerns; repeat for more
    #[arg(long = "file", value_name = "PATTERN")]
    #[serde(default)]
    pub files: Vec<String>,
}

type Alongside<'a> = &'a dyn Fn(&str) -> Result<Option<String>>;

pub(super) fn report_added(reader: &Reader<'_>, task: &Record<Task>) -> Result<Changed> {
    let mut remarks = missing_checks(reader, task);
    remarks.extend(approval_needed(reader, task)?);
    Ok(Changed { remarks, ..Changed::of_task(task, "added") })
}

impl NewTask {
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        self.require_leverage(workspace)?;
        let session = workspace.write()?;
        let reader = &session.reader;
        let new = NewRecord::new(reader, Kind::Task, self.id.as_deref(), &self.title)?;
        let draft = self.draft(reader, &new, &|_| Ok(None))?;
        // Only a parent, or a task that already names this id, can wait for a new task.
        if self.parent.is_some() || (self.id.is_some() && reader.index.is_mentioned(&draft.before)?) {
            refuse_cycle(reader, &draft.before)?;
        }
        report_added(reader, &*new.create(&session, &draft.document)?)
    }

    pub(super) fn require_leverage(&self, workspace: &Workspace) -> Result<()> {
        if workspace.is_agent() && self.leverage.is_none() {
            return Err(missing_leverage(self.as_routine_work()));
        }
        Ok(())
    }

    /// `alongside` gives the id of a task that is being added with it, by a name of that task.
    pub(super) fn draft(
        &self,
        reader: &Reader<'_>,
        new: &NewRecord,
        alongside: Alongside<'_>,
    ) -> Result<Draft<Task>> {
        let mut entries = vec![("status", Node::from(Status::Todo.as_str()))];
        for (key, _, typed) in self.values() {
            let new_parent = typed.filter(|_| key == "parent").map(alongside).transpose()?.flatten();
            entries.push((
                key,
                new_parent.map_or_else(|| values::optional(reader, key, typed), |id| Ok(id.into()))?,
            ));
        }
        for (key, _, typed) in self.lists() {
            let is_dependencies = key == "depends_on";
            entries.push((
                key,
                if is_dependencies {
                    self.dependencies(reader, alongside)?
                } else {
                    values::list(reader, key, typed)?
                },
            ));
        }
        let mut draft = new.draft::<Task>(reader.workspace, entries, &self.body_with_criteria()?)?;
        if reader.workspace.is_agent() {
            draft.mark_as_agents(&draft.task_body().criteria())?;
        }
        Ok(draft)
    }

    fn dependencies(&self, reader: &Reader<'_>, alongside: Alongside<'_>) -> Result<Node> {
        let (mut ids, mut others) = (Vec::new(), Vec::new());
        for typed in &self.depends_on {
            // A title may hold a comma.
            for name in if alongside(typed)?.is_some() { vec![typed.as_str()] } else { split_commas(typed) } {
                match alongside(name)? {
                    Some(id) if ids.contains(&id) => {}
                    Some(id) => ids.push(id),
                    None => others.push(name.to_owned()),
                }
            }
        }
        let existing = values::list(reader, "depends_on", &others)?;
        Ok(Node::list(existing.leaves().into_iter().map(str::to_owned).chain(ids)))
    }

    /// Each with its key in the file and its option.
    fn values(&self) -> [(&'static str, &'static str, Option<&str>); 10] {
        [
            ("assignee", "--assignee {}", self.assignee.as_deref()),
            ("parent", "--parent {}", self.parent.as_deref()),
            ("deadline", "--deadline {}", self.deadline.as_deref()),
            ("not_before", "--not-before {}", self.not_before.as_deref()),
            ("repeat", "--repeat {}", self.repeat.as_deref()),
            ("importance", "--importance {}", self.importance.as_ref().map(Number::as_str)),
            ("estimate_minutes", "--estimate {}", self.estimate.as_deref()),
            ("tier", "--tier {}", self.tier.as_ref().map(Number::as_str)),
            ("leverage", "--leverage {}", self.leverage.as_ref().map(Number::as_str)),
            ("leverage_reason", "--reason {}", self.because.as_deref()),
        ]
    }

    fn lists(&self) -> [(&'static str, &'static str, &[String]); 5] {
        [
            ("resolves", "--resolves {}", &self.resolves),
            ("depends_on", "--depends-on {}", &self.depends_on),
            ("tags", "--tag {}", &self.tags),
            ("checks", "--check {}", &self.checks),
            ("files", "--file {}", &self.files),
        ]
    }

    fn body_with_criteria(&self) -> Result<String> {
        let mut body = TaskBody::new("").with_description(self.body.as_deref().unwrap_or_default());
        for criterion in &self.criteria {
            require_text(criterion, "a criterion")?;
            body = TaskBody::new(&body).with_criterion(criterion);
        }
        Ok(body)
    }

    /// The call that adds this very task, with a routine tier and leverage.
    fn as_routine_work(&self) -> Call {
        let routine =
            Self { tier: self.tier.clone().or(Some("2".into())), leverage: Some("2".into()), ..self.clone() };
        let body = self.body.as_deref().filter(|body| !body.is_empty());
        let body = body.map(|body| if body.len() > MAX_QUOTED_BODY { "-" } else { body });
        let mut options: Vec<(&str, &str)> =
            self.criteria.iter().map(|text| ("--criterion {}", text.as_str())).collect();
        for (_, option, items) in self.lists() {
            options.extend(items.iter().map(|item| (option, item.as_str())));
        }
        let singles = routine.values().map(|(_, option, value)| (option, value));
        for (option, value) in
            [("--id {}", self.id.as_deref()), ("--body {}", body)].into_iter().chain(singles)
        {
            options.extend(value.map(|value| (option, value)));
        }
        let add = call!("task add {}", self.title);
        options
            .into_iter()
            .fold(add, |call, (option, value)| call.with(Call::new(option, vec![value.to_owned()])))
    }
}
