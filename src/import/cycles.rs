//! Choosing the waits to give up so that no task waits for itself.

/// How much is lost with a wait, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Worth {
    Implied,
    ClosedDependency,
    ClosedChild,
    Dependency,
    Child,
    /// It is in the workspace already.
    Existing,
}

const WORTHS: usize = Worth::Existing as usize + 1;

#[derive(Debug, Clone, Copy)]
pub struct Wait {
    pub task: usize,
    pub on: usize,
    pub worth: Worth,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Due,
    AtDepth(usize),
    Finished,
}

/// For each of `waits`, whether it is given up: in each cycle, one of those worth least.
pub fn cuts(tasks: usize, waits: &[Wait]) -> Vec<bool> {
    let mut untried = vec![Vec::new(); tasks];
    waits.iter().enumerate().rev().for_each(|(at, wait)| untried[wait.task].push(at));
    let (mut visits, mut cuts) = (vec![Visit::Due; tasks], vec![false; waits.len()]);
    for start in 0..tasks {
        // Each task on the path, with the depth of the last wait of each worth that led to it.
        let mut path = vec![(start, [None; WORTHS])];
        while let Some(&(task, mut last)) = path.last() {
            let depth = path.len() - 1;
            visits[task] = Visit::AtDepth(depth);
            let Some(wait) = untried[task].last().map(|at| waits[*at]) else {
                visits[task] = Visit::Finished;
                path.pop();
                continue;
            };
            last[wait.worth as usize] = Some(depth);
            match visits[wait.on] {
                Visit::Due => path.push((wait.on, last)),
                Visit::Finished => drop(untried[task].pop()),
                Visit::AtDepth(first) => {
                    let weakest = last.into_iter().flatten().find(|at| *at >= first).unwrap_or(depth);
                    path.drain(weakest + 1..).for_each(|(task, _)| visits[task] = Visit::Due);
                    untried[path[weakest].0].pop().into_iter().for_each(|at| cuts[at] = true);
                }
            }
        }
    }
    cuts
}
