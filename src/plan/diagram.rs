//! The dependency graph, for Mermaid or Graphviz.

use std::collections::VecDeque;
use std::fmt::Write;

use serde::Serialize;

use super::Board;
use super::readiness::Tie;
use crate::record::Status;
use crate::record::text::{clip, one_line};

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

impl Board {
    /// The tasks within `depth` steps of `centre`, either way, the nearest first.
    pub fn around(&self, centre: usize, depth: usize) -> Vec<usize> {
        let mut neighbours = vec![Vec::new(); self.tasks.len()];
        for (node, on) in (0..self.tasks.len())
            .flat_map(|node| self.graph.waits(node).filter_map(move |(on, _)| Some((node, on?))))
        {
            neighbours[node].push(on);
            neighbours[on].push(node);
        }
        let (mut found, mut queue) = (Vec::new(), VecDeque::from([(centre, 0)]));
        let mut seen: foldhash::HashSet<usize> = [centre].into_iter().collect();
        while let Some((node, steps)) = queue.pop_front() {
            found.push(node);
            neighbours[node].sort_unstable_by_key(|other| self.tasks[*other].id());
            queue.extend(
                neighbours[node]
                    .iter()
                    .filter(|other| steps < depth && seen.insert(**other))
                    .map(|other| (*other, steps + 1)),
            );
        }
        found
    }

    pub fn diagram(&self, nodes: &[usize], total: usize) -> Diagram {
        let places: foldhash::HashMap<usize, usize> = nodes.iter().copied().zip(0..).collect();
        let edges = nodes
            .iter()
            .zip(0..)
            .flat_map(|(node, to)| self.graph.waits(*node).map(move |(on, tie)| (on, to, tie)));
        let mut edges: Vec<DiagramEdge> = edges
            .filter_map(|(on, to, tie)| Some(DiagramEdge { from: *places.get(&on?)?, to, tie }))
            .collect();
        edges.sort_by_key(|edge| (edge.from, edge.to));
        let nodes = nodes.iter().map(|node| &self.tasks[*node]).map(|task| DiagramNode {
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
