//! The dependency graph, for Mermaid or Graphviz.

use std::collections::VecDeque;
use std::fmt::Write;

use serde::Serialize;

use super::Board;
use super::readiness::{Tie, waiters, waits};
use crate::Result;
use crate::index::{Entry, Index};
use crate::record::text::{clip, one_line};
use crate::record::{Status, Task};

#[derive(Debug, Clone, Serialize)]
pub struct Diagram {
    pub nodes: Vec<DiagramNode>,
    pub edges: Vec<DiagramEdge>,
    /// How many tasks there were to draw.
    pub total: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct DiagramNode {
    pub id: String,
    pub title: String,
    pub status: Status,
}

/// `to` waits for `from`. Both are places in `nodes`.
#[derive(Debug, Clone, Serialize)]
pub struct DiagramEdge {
    pub from: usize,
    pub to: usize,
    pub tie: Tie,
}

/// The tasks within `depth` steps of `centre`, either way, the nearest first.
pub fn around(index: &Index, centre: Entry<Task>, depth: usize) -> Result<Vec<Entry<Task>>> {
    let mut seen = foldhash::HashSet::from_iter([centre.key]);
    let (mut found, mut queue) = (Vec::new(), VecDeque::from([(centre, 0)]));
    while let Some((task, steps)) = queue.pop_front() {
        if steps < depth {
            let mut neighbours = waiters(index, &task)?;
            neighbours.extend(waits(index, &task)?.into_iter().filter_map(|wait| wait.task));
            neighbours.retain(|other| seen.insert(other.key));
            neighbours.sort_unstable_by(|a, b| a.id().cmp(b.id()));
            queue.extend(neighbours.into_iter().map(|other| (other, steps + 1)));
        }
        found.push(task);
    }
    Ok(found)
}

impl Board {
    /// `total` is the number of tasks that these were taken from.
    pub fn diagram(&self, total: usize) -> Diagram {
        let into = |to: usize| {
            self.graph.waits(to).filter_map(move |(on, tie)| Some(DiagramEdge { from: on?, to, tie }))
        };
        let mut edges: Vec<DiagramEdge> = (0..self.tasks.len()).flat_map(into).collect();
        edges.sort_by_key(|edge| (edge.from, edge.to));
        let nodes = self.tasks.iter().map(|task| DiagramNode {
            id: task.id().to_owned(),
            title: task.title.clone(),
            status: task.detail.status,
        });
        Diagram { nodes: nodes.collect(), edges, total }
    }
}

impl Diagram {
    /// Each node's two lines, made safe by `escape`. Nodes are named by number, never by users' text.
    fn labels(&self, escape: impl Fn(char) -> String) -> impl Iterator<Item = (usize, [String; 2])> {
        let safe = move |text: String| {
            crate::record::text::printable(&one_line(&text)).chars().map(&escape).collect::<String>()
        };
        self.nodes
            .iter()
            .map(move |node| {
                [safe(clip(&node.title, 120).into_owned()), safe(format!("{} · {}", node.id, node.status))]
            })
            .enumerate()
    }

    fn omission(&self) -> Option<String> {
        (self.total > self.nodes.len()).then(|| {
            format!("{} more tasks are left out; --limit 0 draws all", self.total - self.nodes.len())
        })
    }

    pub fn to_mermaid(&self) -> String {
        let mut text = "flowchart LR\n".to_owned();
        let escape = |c: char| {
            if c.is_ascii_punctuation() && !"-.,/".contains(c) {
                format!("#{};", u32::from(c))
            } else {
                c.to_string()
            }
        };
        for (number, [title, facts]) in self.labels(escape) {
            let _ = writeln!(text, "  n{number}[\"{title}<br>{facts}\"]");
        }
        for DiagramEdge { from, to, tie } in &self.edges {
            let _ = writeln!(text, "  n{from} {} n{to}", if *tie == Tie::Child { "-.->" } else { "-->" });
        }
        self.omission().iter().fold(text, |text, note| format!("{text}  %% {note}\n"))
    }

    pub fn to_dot(&self) -> String {
        let mut text = "digraph tasks {\n  rankdir=LR;\n  node [shape=box];\n".to_owned();
        let escape = |c: char| match c {
            '"' | '\\' => format!("\\{c}"),
            '&' => "&amp;".to_owned(),
            _ => c.to_string(),
        };
        for (number, [title, facts]) in self.labels(escape) {
            let _ = writeln!(text, "  n{number} [label=\"{title}\\n{facts}\"];");
        }
        for DiagramEdge { from, to, tie } in &self.edges {
            let _ = writeln!(
                text,
                "  n{from} -> n{to}{};",
                if *tie == Tie::Child { " [style=dashed]" } else { "" }
            );
        }
        self.omission().iter().fold(text, |text, note| format!("{text}  // {note}\n")) + "}\n"
    }
}
