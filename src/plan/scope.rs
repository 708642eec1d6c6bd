//! Which open tasks can be planned, and why each of the others can't.

use super::{Graph, Reason};
use crate::record::Status;

/// Of the tasks that cause an exclusion, this many are named.
const MAX_CAUSES: usize = 16;

#[derive(Debug, Clone, Default)]
pub struct Exclusion {
    pub reasons: Vec<Reason>,
    /// The blocked, dropped or broken tasks at the root of it.
    pub causes: Vec<usize>,
}

pub struct Scope {
    /// The tasks to plan, each after all that it waits for.
    pub planned: Vec<usize>,
    /// The other open tasks, likewise, and then those in a cycle.
    pub left_out: Vec<usize>,
    /// For each task, the open tasks that wait for it.
    pub waiters: Vec<Vec<u32>>,
    pub exclusions: Vec<Option<Box<Exclusion>>>,
}

impl Scope {
    /// `ranks` puts the tasks in a fixed order, so that nothing depends on how they were listed.
    pub fn new(graph: &Graph, ranks: &[u32]) -> Self {
        let is_open = |node: &usize| graph.statuses[*node].is_open();
        let open = || (0..graph.statuses.len()).filter(is_open);
        let mut waiters = vec![Vec::new(); graph.statuses.len()];
        let mut pending = vec![0_u32; graph.statuses.len()];
        for node in open() {
            for on in graph.holders(node).flatten().filter(is_open) {
                waiters[on].push(node as u32);
                pending[node] += 1;
            }
        }
        let mut scope = Self {
            planned: Vec::new(),
            left_out: Vec::new(),
            waiters,
            exclusions: vec![None; graph.statuses.len()],
        };
        let mut free: Vec<usize> = open().filter(|node| pending[*node] == 0).collect();
        while let Some(node) = free.pop() {
            scope.exclusions[node] = scope.exclusion(graph, ranks, node).map(Box::new);
            if scope.exclusions[node].is_none() {
                scope.planned.push(node);
            } else {
                scope.left_out.push(node);
            }
            for waiter in scope.waiters[node].iter().map(|waiter| *waiter as usize) {
                pending[waiter] -= 1;
                if pending[waiter] == 0 {
                    free.push(waiter);
                }
            }
        }
        for node in open().filter(|node| pending[*node] > 0) {
            scope.left_out.push(node);
            scope.exclusions[node] =
                Some(Box::new(Exclusion { reasons: vec![Reason::Cycle], causes: Vec::new() }));
        }
        scope
    }

    fn exclusion(&self, graph: &Graph, ranks: &[u32], node: usize) -> Option<Exclusion> {
        let Exclusion { mut reasons, mut causes } = Exclusion::default();
        match graph.statuses[node] {
            Status::Blocked => reasons.push(Reason::Blocked),
            Status::Broken => reasons.push(Reason::BrokenFile),
            _ => {}
        }
        for holder in graph.holders(node) {
            let Some(on) = holder else {
                reasons.push(Reason::UnknownDependency);
                continue;
            };
            if matches!(graph.statuses[on], Status::Blocked | Status::Dropped | Status::Broken) {
                causes.push(on);
            }
            if graph.statuses[on] == Status::Dropped {
                reasons.push(Reason::DependsOnDropped);
            }
            if let Some(above) = &self.exclusions[on] {
                causes.extend(&above.causes);
                reasons.extend(above.reasons.iter().map(|reason| match reason {
                    Reason::Blocked => Reason::DependsOnBlocked,
                    Reason::BrokenFile => Reason::DependsOnBroken,
                    inherited => *inherited,
                }));
            }
        }
        reasons.sort_unstable();
        reasons.dedup();
        causes.sort_unstable_by_key(|cause| ranks[*cause]);
        causes.dedup();
        causes.truncate(MAX_CAUSES);
        (!reasons.is_empty()).then_some(Exclusion { reasons, causes })
    }
}
