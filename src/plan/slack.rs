//! How much time the remaining deadlines have to spare, taken earliest first.

const NO_DEADLINE: i64 = i64::MAX / 2;

/// A run of tasks in order of deadline: their work, and the latest moment at which to begin it.
#[derive(Clone, Copy)]
struct Run {
    work: i64,
    latest_start: i64,
}

const EMPTY: Run = Run { work: 0, latest_start: NO_DEADLINE };

/// A segment tree, so that each step of a plan costs a logarithm and not a pass over all tasks.
pub struct Slack {
    runs: Vec<Run>,
}

impl Slack {
    /// `tasks` are deadlines with their work, the earliest first. Their places here are their indices.
    pub fn new(tasks: impl ExactSizeIterator<Item = (i64, i64)>) -> Self {
        let leaves = tasks.len().next_power_of_two();
        let mut slack = Self { runs: vec![EMPTY; 2 * leaves] };
        for (run, (deadline, work)) in slack.runs[leaves..].iter_mut().zip(tasks) {
            *run = Run { work, latest_start: deadline - work };
        }
        (1..leaves).rev().for_each(|at| slack.runs[at] = join(slack.runs[2 * at], slack.runs[2 * at + 1]));
        slack
    }

    /// The latest start that meets every deadline, were the task at `place` not there.
    pub fn latest_start_without(&self, place: Option<usize>) -> i64 {
        let Some(place) = place else { return self.runs[1].latest_start };
        let path = std::iter::successors(Some(self.runs.len() / 2 + place), |at| Some(at / 2))
            .take_while(|at| *at > 1);
        path.fold(EMPTY, |run, at| {
            if at % 2 == 0 { join(run, self.runs[at + 1]) } else { join(self.runs[at - 1], run) }
        })
        .latest_start
    }

    pub fn remove(&mut self, place: usize) {
        let mut at = self.runs.len() / 2 + place;
        self.runs[at] = EMPTY;
        while at > 1 {
            at /= 2;
            self.runs[at] = join(self.runs[2 * at], self.runs[2 * at + 1]);
        }
    }
}

fn join(first: Run, second: Run) -> Run {
    Run {
        work: first.work + second.work,
        latest_start: first.latest_start.min(second.latest_start - first.work),
    }
}
