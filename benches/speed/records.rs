//! A task set as galpi's files, with or without a history.

use galpi::record::checkpoint::{Attachments, CheckRun, FORMAT, TaskEntry};
use galpi::record::digest::digest;
use galpi::record::{ActorName, Checkpoint, CheckpointFile, CheckpointId, Kind, Record, Status, TaskId};
use jiff::{SignedDuration, Timestamp};

use crate::Result;
use crate::files::Files;
use crate::task_set::{CREATED, Prose, Task, TaskSet};

const CHECK_NAME: &str = "test";
const CHECK_COMMAND: &str = "true";
const AUTHOR: &str = "human:bench";

pub fn path(task: &Task) -> String {
    format!("tasks/{}-{}.md", task.id, task.title.to_lowercase().replace(' ', "-"))
}

/// `state` holds the status line and any further lines of front matter.
fn text(set: &TaskSet, task: &Task, state: &str) -> String {
    let ids = Vec::from_iter(task.depends_on.iter().map(|number| set.numbered(*number).id.as_str()));
    let optional = [
        task.deadline.map(|day| format!("deadline: {day}\n")),
        task.importance.map(|level| format!("importance: {level}\n")),
        task.estimate_minutes.map(|minutes| format!("estimate_minutes: {minutes}\n")),
        (!ids.is_empty()).then(|| format!("depends_on: [{}]\n", ids.join(", "))),
    ];
    format!(
        "---\nid: {}\ntitle: {}\n{state}\n{}created: {CREATED}T00:00:00+00:00\ncreated_by: {AUTHOR}\n---\n\n{}\n",
        task.id,
        task.title,
        String::from_iter(optional.into_iter().flatten()),
        task.body
    )
}

pub fn tasks(set: &TaskSet) -> Files {
    let state = |task: &Task| if task.is_done { "status: done" } else { "status: todo" };
    set.0.iter().map(|task| (path(task), text(set, task, state(task)))).collect()
}

/// An active task with an open criterion and a log.
pub fn active_task(set: &TaskSet, task: &Task, log_entries: usize) -> (String, String) {
    let mut prose = Prose::new();
    let start = text(set, task, &format!("status: active\nassignee: {AUTHOR}"));
    let criterion = prose.words(8);
    let entry = |_| format!("- {CREATED}T12:00:00+00:00 {AUTHOR}: {}\n", prose.words(20));
    (
        path(task),
        format!("{start}\n- [ ] {criterion}\n\n## Log\n\n{}", String::from_iter((0..log_entries).map(entry))),
    )
}

/// A project under way: a chain of checkpoints has closed the done tasks, and the last three ready
/// tasks are active.
pub fn project(set: &TaskSet, checkpoints: usize) -> Result<Files> {
    let mut files = tasks(set);
    files.insert("galpi.toml".to_owned(), format!("[checks]\n{CHECK_NAME} = \"{CHECK_COMMAND}\"\n"));
    files.extend(set.ready().iter().rev().take(3).map(|task| active_task(set, task, 5)));
    let done = Vec::from_iter(set.0.iter().filter(|task| task.is_done));
    let mut time: Timestamp = format!("{CREATED}T00:00:00Z").parse()?;
    let mut parents = Vec::new();
    for at in 0..checkpoints {
        let closed = &done[at * done.len() / checkpoints..(at + 1) * done.len() / checkpoints];
        time += SignedDuration::from_mins(30);
        let (checkpoint, text_of_checkpoint) = close(set, closed, time, parents);
        let hash = CheckpointFile::read("", text_of_checkpoint.as_bytes()).0.hash;
        files.insert(format!("checkpoints/{}", checkpoint.file_name(&hash)), text_of_checkpoint);
        let state =
            format!("status: done\nchecks: [{CHECK_NAME}]\ncheckpoint: {}", CheckpointId::of_hash(&hash));
        files.extend(closed.iter().map(|task| (path(task), text(set, task, &state))));
        parents = vec![hash];
    }
    Ok(files)
}

fn close(set: &TaskSet, tasks: &[&Task], time: Timestamp, parents: Vec<String>) -> (Checkpoint, String) {
    let snapshot = |task: &&Task| {
        text(set, task, &format!("status: staged\nchecks: [{CHECK_NAME}]\nstage_token: {}", token(task)))
    };
    let snapshots = Vec::from_iter(tasks.iter().map(snapshot));
    let entry = |(task, snapshot): (&&Task, &String)| TaskEntry {
        id: TaskId::new(&task.id),
        title: task.title.clone(),
        path: path(task),
        token: token(task),
        outcome: Status::Done,
        goal: Record::read(Kind::Task, &path(task), snapshot.as_bytes())
            .0
            .as_task()
            .expect("it is a task")
            .goal
            .digest
            .clone(),
        checks: vec![CHECK_NAME.to_owned()],
        ..TaskEntry::default()
    };
    let checkpoint = Checkpoint {
        format: FORMAT,
        message: tasks[0].title.clone(),
        author: ActorName::new(AUTHOR),
        time,
        parents,
        tasks: tasks.iter().zip(&snapshots).map(entry).collect(),
        checks: vec![CheckRun {
            name: CHECK_NAME.to_owned(),
            command: CHECK_COMMAND.to_owned(),
            exit_code: 0,
            duration_ms: 1,
            configured: Some(digest(CHECK_COMMAND)),
        }],
        ..Checkpoint::default()
    };
    let text = checkpoint.render(&Attachments { snapshots, outputs: vec![String::new()] });
    (checkpoint, text)
}

fn token(task: &Task) -> String {
    format!("t{:015}", task.number)
}
