//! All of a workspace's tasks, with their references resolved into a graph.

use std::cell::OnceCell;

use super::Graph;
use super::readiness::Tie;
use crate::index::{Entry, Role};
use crate::record::name::shell_word;
use crate::record::text::clip;
use crate::record::{Problem, Status};

pub struct Board {
    pub tasks: Vec<Entry>,
    pub graph: Graph,
    /// A task, the key that holds a reference, and that reference, which leads to no single task.
    pub unresolved: Vec<(usize, &'static str, String)>,
    /// For each of [`Role::OF_REFERENCES`], once it is needed. A name that two tasks have leads to neither.
    names: [OnceCell<foldhash::HashMap<String, Option<u32>>>; 3],
}

impl Board {
    pub fn new(tasks: Vec<Entry>) -> Self {
        let mut board =
            Self { tasks, graph: Graph::default(), unresolved: Vec::new(), names: Default::default() };
        let (mut waits, mut unresolved) = (Vec::new(), Vec::new());
        for (task, node) in board.tasks.iter().map(|entry| entry.task()).zip(0_u32..) {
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
        // No command acts on a task whose id is another's too, so it is never ready.
        let ids = board.names_in(0);
        let any_shared = ids.values().any(Option::is_none);
        let is_shared =
            |task: &Entry| any_shared && Role::Id.name_of(task).is_some_and(|id| ids[&id].is_none());
        let statuses = board.tasks.iter().map(|task| {
            if task.task().status.is_open() && is_shared(task) { Status::Broken } else { task.task().status }
        });
        (board.graph, board.unresolved) = (Graph::new(statuses.collect(), waits), unresolved);
        board
    }

    fn names_in(&self, role: usize) -> &foldhash::HashMap<String, Option<u32>> {
        self.names[role].get_or_init(|| {
            let mut names = foldhash::HashMap::with_capacity_and_hasher(self.tasks.len(), Default::default());
            for (name, node) in self
                .tasks
                .iter()
                .zip(0..)
                .filter_map(|(task, node)| Some((Role::OF_REFERENCES[role].name_of(task)?, node)))
            {
                names.entry(name).and_modify(|shared| *shared = None).or_insert(Some(node));
            }
            names
        })
    }

    /// The task that a reference leads to, if it leads to exactly one.
    pub fn resolve(&self, reference: &str) -> Option<usize> {
        let mut roles = Role::OF_REFERENCES.into_iter().enumerate();
        roles
            .find_map(|(at, role)| self.names_in(at).get(&role.key_of_reference(reference)).copied())?
            .map(|node| node as usize)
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
            Problem::new(
                "CYCLE",
                1,
                describe_cycle(&ids),
                "Remove one of these dependencies or parents with `galpi set`.",
            )
            .at(path)
        });
        let unresolved = self.unresolved.iter().map(|(node, key, reference)| {
            let task = &self.tasks[*node];
            let (code, removal) = if *key == "parent" {
                ("UNKNOWN_PARENT", "parent=".to_owned())
            } else {
                ("UNKNOWN_DEPENDENCY", format!("depends_on-={reference}"))
            };
            let hint =
                format!("Correct it, or remove it: galpi set {} {}", task.shell_id(), shell_word(&removal));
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
