//! `galpi log`

use super::context::{Context, Everywhere, Execute, Paged};
use super::screen::{Screen, Span, dim, id, line, zone};
use crate::Result;
use crate::record::text::clip;
use crate::record::{ActorName, Ref, When};
use crate::workspace::activity::{Event, LogRequest, Standup, StandupTask, Timeline};

pub const ABOUT: &str =
    "With no date and no task it opens with a stand-up, and starts on the last working day.

Examples:
  galpi log
  galpi log --since tuesday --by claude
  galpi log --since -7d --standup
  galpi log T-7k3f";

impl Execute for Everywhere<Paged<LogRequest, 50>> {
    fn execute(self, context: &Context) -> Result<()> {
        let Paged { request, paging } = self.command;
        let timeline = if self.everywhere {
            request.run_everywhere(&context.options, paging.page())?
        } else {
            request.run(&context.read()?, paging.page())?
        };
        context.reply(&timeline, |screen, timeline| {
            let shown = describe(screen, timeline);
            paging.footer(screen, shown, timeline.total);
            screen.skipped(&timeline.skipped);
        })
    }
}

/// Gives how many events it has shown.
fn describe(screen: &mut Screen, timeline: &Timeline) -> usize {
    let since = match timeline.since.as_deref().map(When::parse) {
        Some(Ok(When::Day(day))) => day.strftime(" since %A %F").to_string(),
        Some(Ok(time)) => format!(" since {}", time.brief(zone())),
        _ => String::new(),
    };
    if let Some(standup) = &timeline.standup {
        describe_standup(screen, standup, &since);
    } else if timeline.total == 0 {
        line!(screen, format!("Nothing is recorded{since}."));
    }
    for day in &timeline.days {
        screen.heading(&day.date.strftime("%A %F").to_string());
        screen.table("  ", day.events.iter().map(event_row));
    }
    timeline.days.iter().map(|day| day.events.len()).sum()
}

fn describe_standup(screen: &mut Screen, standup: &Standup, since: &str) {
    let row = |task: &StandupTask| {
        [vec![project(&task.project), name(&task.by)], about(&task.record, &task.text)].concat()
    };
    for (heading, tasks, total) in [
        (format!("Done{since}").as_str(), &standup.done, standup.done_total),
        ("In progress", &standup.in_progress, standup.in_progress_total),
        ("Blocked", &standup.blocked, standup.blocked_total),
    ] {
        screen.heading(heading);
        screen.table("  ", tasks.iter().map(row));
        if total == 0 {
            line!(screen, dim("  Nothing."));
        } else if total > tasks.len() {
            line!(screen, dim(format!("  … and {} more", total - tasks.len())));
        }
    }
}

fn event_row(event: &Event) -> Vec<Span> {
    let clock = zone().to_datetime(event.time).strftime("%R").to_string();
    let what = format!("{:?}", event.event).to_lowercase();
    let start = vec![
        dim(if event.all_day { "" } else { &clock }),
        project(&event.project),
        name(&event.by),
        what.into(),
    ];
    [start, about(&event.record, &event.text)].concat()
}

fn project(folder: &Option<String>) -> Span {
    dim(folder.as_deref().map(crate::workspace::projects::name_of).unwrap_or_default())
}

fn name(actor: &Option<ActorName>) -> Span {
    actor.as_ref().map_or("", ActorName::bare).into()
}

fn about(record: &Ref, text: &Option<String>) -> Vec<Span> {
    vec![id(&record.id), clip(&record.title, 100).into(), dim(clip(text.as_deref().unwrap_or_default(), 160))]
}
