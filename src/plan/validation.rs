//! Judging an order that someone else has proposed.

use super::reason::explain;
use super::{Plan, Planner, Reason, Violation};
use crate::Result;

impl Planner<'_> {
    /// The verdict, and whether the order can be carried out. If it can, it is given times, and an
    /// overrun is reported as in any plan.
    pub fn validate(&self, proposed: &[String], workers: Option<usize>) -> Result<(Plan, bool)> {
        self.require_sound()?;
        self.require_working_time()?;
        let (board, graph) = (self.board, &self.board.graph);
        let mut places: Vec<Option<usize>> = vec![None; board.tasks.len()];
        let (mut order, mut violations) = (Vec::new(), Vec::new());
        for written in proposed {
            let found = board.resolve(written);
            let Some(node) = found.filter(|node| graph.statuses[*node].is_open()) else {
                let why = found.map_or("isn't one of the tasks".to_owned(), |node| {
                    format!("is {} already", graph.statuses[node])
                });
                violations.push(Violation::new("UNKNOWN_TASK", written, format!("`{written}` {why}")));
                continue;
            };
            let id = board.tasks[node].id();
            if places[node].is_some() {
                violations.push(Violation::new("DUPLICATE_TASK", id, format!("{id} is listed again")));
                continue;
            }
            places[node] = Some(order.len());
            order.push(node);
            violations.extend(self.scope.exclusions[node].as_ref().map(|exclusion| {
                Violation::new(
                    "BLOCKED_INCLUDED",
                    id,
                    format!("{id} can't be planned: {}", explain(exclusion.reasons.iter().copied(), None)),
                )
            }));
        }
        for &node in &order {
            let mut later: Vec<usize> =
                graph.holders(node).flatten().filter(|on| places[*on] > places[node]).collect();
            later.sort_unstable_by_key(|on| places[*on]);
            later.dedup();
            violations.extend(later.into_iter().map(|on| {
                let (id, other) = (board.tasks[node].id(), board.tasks[on].id());
                Violation {
                    dependency_id: Some(other.to_owned()),
                    ..Violation::new(
                        "DEPENDENCY_ORDER",
                        id,
                        format!("{id} comes before {other}, which it waits for"),
                    )
                }
            }));
        }
        let mut missing: Vec<usize> =
            self.scope.planned.iter().copied().filter(|node| places[*node].is_none()).collect();
        missing.sort_unstable_by_key(|node| self.ranks[*node]);
        violations.extend(
            missing
                .into_iter()
                .map(|node| board.tasks[node].id())
                .map(|id| Violation::new("MISSING_TASK", id, format!("{id} is left out"))),
        );

        let is_valid = violations.is_empty();
        let order = if is_valid { &order[..] } else { &[] };
        Ok((
            self.lay_out(order, vec![vec![Reason::ProposedOrder]; order.len()], workers, violations),
            is_valid,
        ))
    }
}
