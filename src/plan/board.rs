//! All of a workspace's tasks, with their references resolved into a graph.

use std::cell::OnceCell;
use std::convert::Infallible;

use jiff::{Timestamp, ZonedDateTime};

use super::Graph;
use super::readiness::{Tie, put_off_until, usable_status};
use crate::hint::call;
use crate::index::{Entry, Role, references};
use crate::record::text::clip;
use crate::record::{Head, Problem, Task};

/// The first task that has each name, and a second if there is one.
type Names = foldhash::HashMap<String, (u32, Option<u32>)>;

pub struct Board {
    pub tasks: Vec<Entry<Task>>,
    pub graph: Graph,
    /// A task, the key that holds a reference, and that reference, which leads to no single task.
    pub unresolved: Vec<(usize, &'static str, String)>,
    /// For each of [`references::ROLES`], once it is needed.
    names: [OnceCell<Names>; references::ROLES.len()],
}

impl Board {
    pub fn new(tasks: Vec<Entry<Task>>) -> Self {
        let mut board =
            Self { tasks, graph: Graph::default(), unresolved: Vec::new(), names: Default::default() };
        let (mut waits, mut unresolved) = (Vec::new(), Vec::new());
        for (task, node) in board.tasks.iter().map(|entry| &entry.detail).zip(0_u32..) {
            let mut follow = |key: &'static str, reference: &String| {
                let found = board.resolve(reference);
                if found.is_none() && task.status.is_open() {
                    unresolved.push((node as usize, key, reference.clone()));
                }
                found.map(|found| found as u32)
            };
            waits.extend(
                task.depends_on
                    .iter()
                    .map(|reference| (node, follow("depends_on", reference), Tie::Dependency)),
            );
            waits.extend(
                task.parent
                    .iter()
                    .filter_map(|reference| Some((follow("parent", reference)?, Some(node), Tie::Child))),
            );
        }
        let ids = board.names_in(Role::Id);
        let any_shared = ids.values().any(|(_, second)| second.is_some());
        let is_shared =
            |task: &Head| any_shared && Role::Id.name_of(task).is_some_and(|id| ids[&id].1.is_some());
        let statuses = board.tasks.iter().map(|task| usable_status(task, is_shared(task)));
        (board.graph, board.unresolved) = (Graph::new(statuses.collect(), waits), unresolved);
        board
    }

    fn names_in(&self, role: Role) -> &Names {
        self.names[role as usize].get_or_init(|| {
            let mut names = Names::with_capacity_and_hasher(self.tasks.len(), Default::default());
            for (task, node) in self.tasks.iter().zip(0..) {
                if let Some(name) = role.name_of(task) {
                    names.entry(name).and_modify(|(_, second)| *second = Some(node)).or_insert((node, None));
                }
            }
            names
        })
    }

    /// The task that a reference leads to.
    pub fn resolve(&self, reference: &str) -> Option<usize> {
        let named = |role: Role, name: &str| {
            let found = self.names_in(role).get(name).into_iter();
            Ok::<_, Infallible>(found.flat_map(|(first, second)| second.iter().chain([first])).collect())
        };
        let Ok(candidates) = references::candidates(reference, named);
        references::the_one(candidates).map(|node| *node as usize)
    }

    /// Whether the task is ready, the other worktrees aside.
    pub fn is_unhindered(&self, node: usize, now: &ZonedDateTime) -> bool {
        self.graph.is_unhindered(node) && put_off_until(&self.tasks[node].detail, now).is_none()
    }

    /// When the passing of time alone may next make a task ready.
    pub fn next_release(&self, now: &ZonedDateTime) -> Timestamp {
        self.tasks.iter().filter_map(|task| put_off_until(&task.detail, now)).min().unwrap_or(Timestamp::MAX)
    }

    /// The ids of what still holds an open task back.
    pub fn waiting_on(&self, node: usize) -> Vec<String> {
        let known = self.graph.holders(node).flatten().map(|on| self.tasks[on].id().to_owned());
        let unknown = self.unresolved[self.unresolved.partition_point(|(at, ..)| *at < node)..]
            .iter()
            .take_while(|(at, ..)| *at == node);
        let unknown = unknown.filter(|(_, key, _)| *key != "parent").map(|(.., reference)| reference.clone());
        if self.graph.statuses[node].is_open() { known.chain(unknown).collect() } else { Vec::new() }
    }

    /// The ids around each cycle, starting and ending with the least.
    pub fn cycles(&self) -> Vec<Vec<String>> {
        let path = |cycle: Vec<usize>| {
            let mut ids: Vec<String> = cycle.iter().map(|node| self.tasks[*node].id().to_owned()).collect();
            let least = (0..ids.len()).min_by_key(|at| &ids[*at]).unwrap_or(0);
            ids.rotate_left(least);
            ids.extend(ids.first().cloned());
            ids
        };
        if self.graph.cycles().is_empty() {
            return Vec::new();
        }
        // Which cycle of a tangle is found depends on the tasks' order, and the report mustn't.
        let mut nodes: Vec<usize> = (0..self.tasks.len()).collect();
        nodes.sort_unstable_by_key(|node| self.tasks[*node].id());
        let cycles = self.graph.renumbered(&nodes).cycles();
        cycles.into_iter().map(|cycle| path(cycle.into_iter().map(|at| nodes[at]).collect())).collect()
    }

    /// The cycles and the references that lead nowhere, among open tasks.
    pub fn problems(&self) -> Vec<Problem> {
        let cycles = self.cycles().into_iter().map(|ids| {
            let path = self.resolve(&ids[0]).map_or("", |node| &self.tasks[node].path);
            cycle_problem(&ids).at(path)
        });
        let unresolved = self
            .unresolved
            .iter()
            .map(|(node, key, reference)| unresolved_problem(&self.tasks[*node], key, reference));
        let mut problems: Vec<Problem> = cycles.chain(unresolved).collect();
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems
    }
}

pub fn describe_cycle(path: &[String]) -> String {
    format!("these tasks wait for each other: {}", clip(&path.join(" → "), 600))
}

pub fn cycle_problem(ids: &[String]) -> Problem {
    let hint = "Remove one of these dependencies or parents with `galpi set`.";
    Problem::new("CYCLE", 1, describe_cycle(ids), hint).about_key("depends_on")
}

/// `reference`, under the task's `key`, leads to no single task.
pub fn unresolved_problem(task: &Head, key: &str, reference: &str) -> Problem {
    let (code, removal) = if key == "parent" {
        ("UNKNOWN_PARENT", "parent=".to_owned())
    } else {
        ("UNKNOWN_DEPENDENCY", format!("depends_on-={reference}"))
    };
    let message = format!("{key} of {} names `{reference}`, which isn't one known task", task.id());
    let hint = format!("Correct it, or remove it: {}", call!("set {} {}", task.id(), removal));
    Problem::new(code, 1, message, hint).about_key(key).at(&task.path)
}
