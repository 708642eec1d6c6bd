//! All of a workspace's tasks, with their references resolved into a graph.

use std::cell::OnceCell;

use super::Graph;
use super::readiness::Tie;
use crate::index::{Entry, Role};
use crate::record::Problem;
use crate::record::text::clip;

pub struct Board {
    pub tasks: Vec<Entry>,
    pub graph: Graph,
    /// A task, the key that holds a reference, and that reference, which leads to no single task.
    pub unresolved: Vec<(usize, &'static str, String)>,
}

/// A name that two tasks have leads to neither.
type Names = foldhash::HashMap<String, Option<u32>>;

impl Board {
    pub fn new(tasks: Vec<Entry>) -> Self {
        let names: [OnceCell<Names>; 3] = Default::default();
        let collect_names = |role: Role| {
            let mut names = Names::with_capacity_and_hasher(tasks.len(), Default::default());
            for (name, node) in
                tasks.iter().zip(0..).filter_map(|(task, node)| Some((role.name_of(task)?, node)))
            {
                names.entry(name).and_modify(|shared| *shared = None).or_insert(Some(node));
            }
            names
        };
        let resolve = |reference: &str| {
            let mut roles = Role::OF_REFERENCES.into_iter().zip(&names);
            roles.find_map(|(role, names)| {
                names.get_or_init(|| collect_names(role)).get(&role.key_of_reference(reference)).copied()
            })?
        };
        let (mut waits, mut unresolved) = (Vec::new(), Vec::new());
        for (task, node) in tasks.iter().map(|entry| entry.task()).zip(0_u32..) {
            let mut follow = |key: &'static str, reference: &String| {
                let found = resolve(reference);
                if found.is_none() && task.status.is_open() {
                    unresolved.push((node as usize, key, reference.clone()));
                }
                found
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
        let graph = Graph::new(tasks.iter().map(|entry| entry.task().status).collect(), waits);
        Self { tasks, graph, unresolved }
    }

    /// The ready tasks, the most pressing first.
    pub fn ready(&self, now: &jiff::ZonedDateTime) -> Vec<usize> {
        let mut ready: Vec<usize> = (0..self.tasks.len()).filter(|node| self.graph.is_ready(*node)).collect();
        ready.sort_by_cached_key(|node| {
            let task = self.tasks[*node].task();
            (
                task.deadline.map_or(jiff::Timestamp::MAX, |when| when.end(now.time_zone())),
                std::cmp::Reverse(task.importance()),
                self.tasks[*node].id(),
            )
        });
        ready
    }

    /// Why a task stands where it does among the ready ones.
    pub fn reason(&self, node: usize, now: &jiff::ZonedDateTime) -> String {
        let task = self.tasks[node].task();
        task.deadline.map_or_else(
            || format!("importance {}", task.importance()),
            |when| format!("due {}", when.brief(now.time_zone())),
        )
    }

    /// The ids of what still holds an open task back.
    pub fn waiting_on(&self, node: usize) -> Vec<String> {
        let known = self.graph.holders(node).flatten().map(|on| self.tasks[on].id().to_owned());
        let unknown = self
            .unresolved
            .iter()
            .skip(self.unresolved.partition_point(|(at, ..)| *at < node))
            .take_while(|(at, ..)| *at == node);
        let unknown = unknown.filter(|(_, key, _)| *key != "parent").map(|(.., reference)| reference.clone());
        if self.graph.statuses[node].is_open() { known.chain(unknown).collect() } else { Vec::new() }
    }

    /// The ids around a cycle, starting and ending with the least.
    pub fn cycle_path(&self, cycle: &[usize]) -> Vec<String> {
        let mut ids: Vec<String> = cycle.iter().map(|node| self.tasks[*node].id().to_owned()).collect();
        let least = (0..ids.len()).min_by_key(|at| &ids[*at]).unwrap_or(0);
        ids.rotate_left(least);
        ids.extend(ids.first().cloned());
        ids
    }

    /// The cycles and the references that lead nowhere, among open tasks.
    pub fn problems(&self) -> Vec<Problem> {
        let cycles = self.graph.cycles().into_iter().map(|cycle| {
            let first = cycle
                .iter()
                .map(|node| &self.tasks[*node])
                .min_by_key(|task| task.id())
                .map_or("", |task| &task.path);
            Problem::new(
                "CYCLE",
                1,
                describe_cycle(&self.cycle_path(&cycle)),
                "Remove one of these dependencies or parents with `galpi set`.",
            )
            .at(first)
        });
        let unresolved = self.unresolved.iter().map(|(node, key, reference)| {
            let task = &self.tasks[*node];
            let (code, removal) = if *key == "parent" {
                ("UNKNOWN_PARENT", "parent=".to_owned())
            } else {
                ("UNKNOWN_DEPENDENCY", format!("depends_on-={reference}"))
            };
            let hint = format!(
                "Correct it, or remove it: galpi set {} {}",
                task.shell_id(),
                crate::record::name::shell_word(&removal)
            );
            Problem::new(
                code,
                1,
                format!("{key} of {} names `{reference}`, which isn't one known task", task.id()),
                hint,
            )
            .at(&task.path)
        });
        let mut problems: Vec<Problem> = cycles.chain(unresolved).collect();
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems
    }
}

pub fn describe_cycle(path: &[String]) -> String {
    format!("these tasks wait for each other: {}", clip(&path.join(" → "), 600))
}
