//! `galpi projects`

use super::context::{Context, Execute};
use super::screen::{Screen, bold, dim, id, line};
use crate::Result;
use crate::record::text::clip;
use crate::workspace::projects::{Project, ProjectsRequest};

pub const ABOUT: &str = "A workspace joins the list when you run a command in it.

Examples:
  galpi projects
  galpi search --everywhere 'flour supplier'
  galpi log --everywhere --since -7d";

impl Execute for ProjectsRequest {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.run(&context.options)?, |screen, list| {
            if list.total == 0 {
                line!(screen, "No projects to list. A workspace joins them when you run a command in it.");
            }
            list.projects.iter().for_each(|project| describe(screen, project));
            screen.skipped(&list.skipped);
        })
    }
}

fn describe(screen: &mut Screen, project: &Project) {
    screen.gap();
    line!(screen, bold(&project.name), "  ", dim(&project.path));
    let mut rows = Vec::new();
    for (label, tasks, total) in [
        ("waits for you", &project.waiting, project.waiting_total),
        ("due", &project.due, project.due_total),
        ("in progress", &project.in_progress, project.in_progress_total),
    ] {
        for task in tasks {
            let title = clip(&task.record.title, 100).into();
            rows.push(vec![label.into(), id(&task.record.id), title, dim(clip(&task.text, 100))]);
        }
        if total > tasks.len() {
            rows.push(vec![label.into(), "".into(), dim(format!("… and {} more", total - tasks.len()))]);
        }
    }
    if rows.is_empty() {
        line!(screen, dim("  Nothing is in progress, due or waiting."));
    }
    screen.table("  ", rows);
}
