//! Tasks as numbered nodes, with what each one waits for.

use super::readiness::{Tie, is_unhindered};
use crate::record::Status;

#[derive(Debug, Clone, Default)]
pub struct Graph {
    pub statuses: Vec<Status>,
    /// Sorted by the node that waits. `None` is a reference that leads to no task, or to several.
    waits: Vec<(u32, Option<u32>, Tie)>,
    /// Where each node's waits start.
    starts: Vec<u32>,
}

impl Graph {
    /// Each of `waits` is the node that waits, the node waited for, and why.
    pub fn new(statuses: Vec<Status>, mut waits: Vec<(u32, Option<u32>, Tie)>) -> Self {
        waits.sort_unstable_by_key(|(node, on, tie)| (*node, *on, *tie as u8));
        waits.dedup();
        let mut starts = vec![0; statuses.len() + 1];
        for (node, ..) in &waits {
            starts[*node as usize + 1] += 1;
        }
        for node in 0..statuses.len() {
            starts[node + 1] += starts[node];
        }
        Self { statuses, waits, starts }
    }

    /// The same graph, in which node `n` is the one that `order[n]` is here.
    pub fn renumbered(&self, order: &[usize]) -> Self {
        let mut numbers = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(old, new)| numbers[*old] = new);
        let waits = self
            .waits
            .iter()
            .map(|(node, on, tie)| (numbers[*node as usize], on.map(|on| numbers[on as usize]), *tie));
        Self::new(order.iter().map(|old| self.statuses[*old]).collect(), waits.collect())
    }

    pub fn waits(&self, node: usize) -> impl Iterator<Item = (Option<usize>, Tie)> {
        self.waits[self.starts[node] as usize..self.starts[node + 1] as usize]
            .iter()
            .map(|(_, on, tie)| (on.map(|on| on as usize), *tie))
    }

    /// What still holds `node` back.
    pub fn holders(&self, node: usize) -> impl Iterator<Item = Option<usize>> {
        self.waits(node).filter(|(on, tie)| tie.holds(on.map(|on| self.statuses[on]))).map(|(on, _)| on)
    }

    pub fn is_unhindered(&self, node: usize) -> bool {
        is_unhindered(
            self.statuses[node],
            self.waits(node).map(|(on, tie)| (tie, on.map(|on| self.statuses[on]))),
        )
    }

    /// Cycles among open tasks, none sharing a task with another. In each, a task waits for the
    /// next, and the last for the first. Every tangle has at least one of its cycles here.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        const UNSEEN: usize = usize::MAX;
        const FINISHED: usize = usize::MAX - 1;
        // For a node on the path, its depth there.
        let mut depths = vec![UNSEEN; self.statuses.len()];
        let mut cycles = Vec::new();
        let open_waits = |node: usize| self.holders(node).flatten().filter(|on| self.statuses[*on].is_open());
        let mut path = Vec::new();
        for start in (0..depths.len()).filter(|node| self.statuses[*node].is_open()) {
            if depths[start] == UNSEEN {
                depths[start] = 0;
                path.push((start, open_waits(start)));
            }
            while let Some((node, rest)) = path.last_mut() {
                match rest.next() {
                    Some(on) if depths[on] == UNSEEN => {
                        depths[on] = path.len();
                        path.push((on, open_waits(on)));
                    }
                    Some(on) if depths[on] != FINISHED => {
                        let cycle: Vec<usize> = path.drain(depths[on]..).map(|(node, _)| node).collect();
                        cycle.iter().for_each(|node| depths[*node] = FINISHED);
                        cycles.push(cycle);
                    }
                    Some(_) => {}
                    None => {
                        depths[*node] = FINISHED;
                        path.pop();
                    }
                }
            }
        }
        cycles
    }
}
