//! `galpi show`

use clap::Args;

use super::context::{Context, Execute};
use super::screen::{self, Screen, Span, bold, dim, good, id, line, warn, zone};
use crate::Result;
use crate::plan::readiness::Tie;
use crate::record::When;

use crate::record::text::count;
use crate::record::time::format_minutes;
use crate::workspace::records::{self, Extent, Shown, ShownTask};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  galpi show T-7k3f\n  galpi show 'Deploy guide#Rollback'\n  galpi show notes/long.md --lines 120:160"
)]
#[group(skip)]
pub struct Show {
    #[command(flatten)]
    request: records::Show,
    /// List the latest N log entries; 0 lifts this limit and all others
    #[arg(long, short = 'n', value_name = "N", default_value_t = Extent::default().log_limit)]
    limit: usize,
}

impl Execute for Show {
    fn execute(self, context: &Context) -> Result<()> {
        let extent = if self.limit == 0 {
            Extent::WHOLE
        } else {
            Extent { log_limit: self.limit, ..Extent::default() }
        };
        let shown = self.request.run(&context.read()?, extent)?;
        let is_agent = context.workspace()?.is_agent();
        context.reply(&shown, |screen, shown| {
            match &shown.task {
                _ if shown.is_part => screen.block("", shown.body.trim_end()),
                Some(task) => {
                    header(screen, shown, is_agent);
                    task_body(screen, task);
                    screen.briefing(shown.briefing.as_ref());
                }
                None => {
                    header(screen, shown, is_agent);
                    screen.gap();
                    screen.block("", shown.body.trim_end());
                }
            }
            if shown.omitted_lines > 0 && (shown.is_part || shown.task.is_none()) {
                let next = shown.line + shown.body.lines().count();
                line!(
                    screen,
                    dim(format!(
                        "… {}: --lines {next}:, or --limit 0 for all",
                        count(shown.omitted_lines, "more line")
                    ))
                );
            }
        })
    }
}

fn brief(written: &str) -> String {
    When::parse(written).map_or_else(|_| written.to_owned(), |when| when.brief(zone()))
}

fn left_out(number: usize, noun: &str) -> Option<Span> {
    (number > 0).then(|| dim(format!("… {}: --limit 0 for all", count(number, noun))))
}

fn plain(value: &Option<impl ToString>) -> Option<Span> {
    value.as_ref().map(|value| value.to_string().into())
}

fn header(screen: &mut Screen, shown: &Shown, is_agent: bool) {
    if let Some(checkpoint) = &shown.checkpoint {
        super::history::describe(screen, checkpoint);
        return screen.problems(&shown.problems);
    }
    line!(
        screen,
        id(&shown.record.id),
        "  ",
        bold(&shown.record.title),
        screen::marks(shown.personal, shown.archived)
    );
    let mut rows: Vec<Vec<Span>> = Vec::new();
    let mut row = |label: &str, value: Option<Span>| rows.extend(value.map(|value| vec![dim(label), value]));
    let list = |items: &[String]| (!items.is_empty()).then(|| items.join(", ").into());

    if let Some(task) = &shown.task {
        row(
            "status",
            Some(if task.readiness.ready { "todo, ready".into() } else { screen::status(task.status) }),
        );
        row("elsewhere", task.readiness.held_elsewhere.as_ref().map(|claim| warn(format!("it {claim}"))));
        let closed_in =
            task.checkpoint.as_ref().map(|checkpoint| format!(", in {checkpoint}")).filter(|_| {
                task.evidence != crate::history::Level::Unconfirmed
                    && task.evidence_detail.renewed_by.is_none()
            });
        row(
            "evidence",
            (!task.evidence_detail.summary.is_empty()).then(|| {
                screen::evidence(
                    task.evidence,
                    task.evidence_detail.summary.clone() + &closed_in.unwrap_or_default(),
                )
            }),
        );
        let changed = &task.evidence_detail.changed;
        row("changed", (!changed.is_empty()).then(|| crate::record::text::some_of(changed, 8).into()));
        for commit in &task.commits {
            row("commit", Some(format!("{}  {}", &commit.id[..10], commit.subject).into()));
        }
        row("blocked by", plain(&task.blocked_reason));
        row("assignee", plain(&task.assignee));
        row("not before", task.not_before.as_deref().map(|time| brief(time).into()));
        row("deadline", task.deadline.as_deref().map(|deadline| brief(deadline).into()));
        row("repeats", plain(&task.repeat));
        row(
            "importance",
            (task.importance != crate::record::task::DEFAULT_IMPORTANCE)
                .then(|| task.importance.to_string().into()),
        );
        row(
            "override",
            task.r#override.as_ref().map(|found| format!("{:?}: {}", found.direction, found.reason).into()),
        );
        for (label, minutes) in [("estimate", task.estimate_minutes), ("actual", task.actual_minutes)] {
            row(label, minutes.map(|minutes| format_minutes(minutes.into()).into()));
        }
        // Someone who works alone never meets tiers.
        let involves_agent = is_agent
            || task.proposal.is_some()
            || task.approval.is_some()
            || shown.created_by.iter().chain(&task.assignee).any(|name| name.is_agent());
        row(
            "tier",
            (involves_agent || task.tier.is_some())
                .then(|| format!("{}: {}", task.effective_tier, task.tier_reason).into()),
        );
        row(
            "approval",
            (involves_agent && task.approval_state != crate::policy::ApprovalState::NotNeeded)
                .then(|| format!("it {}", task.approval_summary).into()),
        );
        task.proposal
            .iter()
            .flat_map(|proposal| proposal.lines())
            .for_each(|text| row("proposal", Some(text.into())));
        for (label, number, why) in
            [("leverage", task.leverage, &task.leverage_reason), ("impact", task.impact, &task.impact_reason)]
        {
            row(
                label,
                number.map(|number| {
                    format!("{number}{}", why.as_ref().map(|why| format!(": {why}")).unwrap_or_default())
                        .into()
                }),
            );
        }
        task.resolves.iter().for_each(|problem| row("resolves", Some(problem.into())));
        row("provenance", plain(&task.provenance));
        row("parent", plain(&task.parent));
        for wait in &task.waits {
            let text = format!(
                "{}  {} ({})",
                wait.id,
                wait.title.as_deref().unwrap_or_default(),
                wait.status.map_or("unknown", |status| status.as_str())
            );
            row(
                if wait.tie == Tie::Child { "child" } else { "depends on" },
                Some(if wait.holds() { warn(text) } else { text.into() }),
            );
        }
        row("", left_out(task.waits_total - task.waits.len(), "more task"));
        row("checks", list(&task.checks));
    }
    if let Some(note) = &shown.note {
        note.freshness.warnings().into_iter().for_each(|warning| row("warning", Some(warn(warning))));
        row("kind", plain(&note.note_kind));
        row("pinned", note.pinned.then(|| "yes".into()));
        row("origin", plain(&note.origin));
        row("applies to", list(&note.applies_to));
        row("supersedes", list(&note.supersedes));
    }
    if let Some(message) = &shown.message {
        row("from", plain(&message.from));
        row("to", plain(&message.to));
        row(
            "purpose",
            Some(
                format!("{}, {}", message.purpose, if message.handled { "handled" } else { "waiting" })
                    .into(),
            ),
        );
        row("about", plain(&message.task));
        row("reply to", plain(&message.reply_to));
    }
    for (label, items) in [("files", &shown.files), ("tags", &shown.tags), ("aliases", &shown.aliases)] {
        row(label, list(items));
    }
    if let crate::record::yaml::Node::Map(properties) = &shown.properties {
        for (key, value) in properties.iter().take(20) {
            row(
                key,
                Some(
                    crate::record::text::clip(
                        &value.text().map_or_else(|| value.inline(false), str::to_owned),
                        200,
                    )
                    .into(),
                ),
            );
        }
    }
    let by = shown.created_by.as_ref().map(|author| format!(" by {author}")).unwrap_or_default();
    row("created", shown.created.as_deref().map(|created| (brief(created) + &by).into()));
    row("path", (shown.record.path != shown.record.id).then(|| (&shown.record.path).into()));
    screen.table("  ", rows);
    screen.problems(&shown.problems);
}

fn task_body(screen: &mut Screen, task: &ShownTask) {
    if !task.description.trim().is_empty() {
        screen.gap();
        screen.block("", task.description.trim_end());
    }
    screen.table("", left_out(task.omitted_description_lines, "more line").map(|notice| vec![notice]));
    if !task.criteria.is_empty() {
        screen.heading("Criteria");
        screen.table(
            "  ",
            task.criteria.iter().map(|one| {
                vec![
                    dim(format!("{}.", one.number)),
                    match (one.cancelled, one.done) {
                        (true, _) => dim("[-]"),
                        (_, true) => good("[x]"),
                        _ => "[ ]".into(),
                    },
                    (&one.text).into(),
                ]
            }),
        );
    }
    screen.table(
        "  ",
        left_out(task.criteria_total - task.criteria.len(), "more item").map(|notice| vec![notice]),
    );
    if task.log_total > 0 {
        screen.heading("Log");
    }
    screen.table("  ", left_out(task.log_total - task.log.len(), "earlier entry").map(|notice| vec![notice]));
    for entry in &task.log {
        let signature =
            [entry.time.as_deref().map(brief), entry.author.as_ref().map(|author| author.bare().to_owned())];
        let kind = entry.kind.as_ref().map(|kind| format!(" ({kind})")).unwrap_or_default();
        line!(
            screen,
            dim(format!(
                "  {}. {}",
                entry.number,
                signature.into_iter().flatten().collect::<Vec<_>>().join("  ")
            )),
            warn(kind)
        );
        screen.block("     ", &entry.text);
    }
}
