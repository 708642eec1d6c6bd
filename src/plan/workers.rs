//! Sharing an order among workers: whenever one is free, it takes the first task that it may.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::{MAX_WORKERS, Planner};
use crate::record::ActorName;
use crate::record::name::fold;

pub struct Booking {
    /// Its place in the order.
    pub place: usize,
    pub worker: usize,
    /// In seconds of work from now.
    pub start: i64,
}

pub struct Roster {
    /// In order of start.
    pub bookings: Vec<Booking>,
    pub names: Vec<String>,
}

impl Planner<'_> {
    /// `order` must have every task after those that it waits for. An assignee's tasks all go to
    /// one worker, who bears that name unless there are more assignees than workers. By default
    /// there is a worker for each assignee.
    pub fn roster(&self, order: &[usize], workers: Option<usize>) -> Roster {
        let written = |node: usize| self.board.tasks[node].detail.assignee.as_ref().map(ActorName::bare);
        let mut assignees: BTreeMap<String, &str> =
            order.iter().filter_map(|node| written(*node)).map(|name| (fold(name), name)).collect();
        let workers = workers.unwrap_or(assignees.len()).clamp(1, MAX_WORKERS);
        if workers == 1 {
            assignees.clear();
        }
        let assignee = |node: usize| written(node).filter(|_| workers > 1);
        let lanes: BTreeMap<&String, usize> = assignees.keys().zip((0..workers).cycle()).collect();
        let mut names: Vec<String> = assignees
            .values()
            .filter(|_| assignees.len() <= workers)
            .map(|name| (*name).to_owned())
            .collect();
        names.extend((names.len() + 1..=workers).map(|number| number.to_string()));

        let mut places = vec![0; self.jobs.len()];
        order.iter().enumerate().for_each(|(place, node)| places[*node] = place);
        let mut pending = self.pending_counts();
        // One queue for each worker's own tasks, and the last for anyone's.
        let mut queues: Vec<BinaryHeap<Reverse<usize>>> = vec![BinaryHeap::new(); workers + 1];
        let queue_of = |node: usize| assignee(node).map_or(workers, |name| lanes[&fold(name)]);
        // The tasks that wait for no other, by when they may start. One worker keeps to the order.
        let released = |node: usize| Reverse((if workers == 1 { 0 } else { self.release(node) }, node));
        let mut free: BinaryHeap<_> =
            order.iter().filter(|node| pending[**node] == 0).map(|node| released(*node)).collect();
        let mut idle: Vec<usize> = (0..workers).collect();
        let mut running: BinaryHeap<Reverse<(i64, usize, usize)>> = BinaryHeap::new();
        // The work with a deadline that is each worker's own, and isn't begun.
        let mut owed = vec![0; workers + 1];
        let due_work = |node: usize| self.jobs[node].deadline.map_or(0, |_| self.jobs[node].work);
        order.iter().for_each(|node| owed[queue_of(*node)] += due_work(*node));
        let (mut bookings, mut now) = (Vec::with_capacity(order.len()), 0);
        loop {
            while let Some(&Reverse((_, worker, node))) =
                running.peek().filter(|Reverse((end, ..))| *end <= now)
            {
                running.pop();
                idle.push(worker);
                for waiter in self.planned_waiters(node) {
                    pending[waiter] -= 1;
                    if pending[waiter] == 0 {
                        free.push(released(waiter));
                    }
                }
            }
            while let Some(&Reverse((_, node))) = free.peek().filter(|Reverse((release, _))| *release <= now)
            {
                free.pop();
                queues[queue_of(node)].push(Reverse(places[node]));
            }
            let next_end = running.peek().map(|Reverse((end, ..))| *end);
            let next_release = free.peek().map(|Reverse((release, _))| *release);
            let open_queues = idle.iter().copied().chain((!idle.is_empty()).then_some(workers));
            if let Some((Reverse(place), queue)) =
                open_queues.filter_map(|queue| Some((*queues[queue].peek()?, queue))).max()
            {
                // Anyone's task goes to whoever is least needed elsewhere.
                let suits = |at: &usize| {
                    let worker = idle[*at];
                    (
                        worker != queue,
                        owed[worker],
                        !queues[worker].is_empty(),
                        worker < assignees.len(),
                        worker,
                    )
                };
                let worker = idle.swap_remove((0..idle.len()).min_by_key(suits).unwrap_or(0));
                let goes_first = |own: &usize| {
                    queue == workers && self.is_more_pressing(order[*own], order[place], now, next_end)
                };
                let own = queues[worker].peek().map(|Reverse(own)| *own).filter(goes_first);
                let (place, queue) = own.map_or((place, queue), |own| (own, worker));
                queues[queue].pop();
                owed[queue] -= due_work(order[place]);
                let start = now.max(self.release(order[place]));
                bookings.push(Booking { place, worker, start });
                running.push(Reverse((start + self.jobs[order[place]].work, worker, order[place])));
            } else if let Some(next) = next_end.into_iter().chain(next_release).min() {
                now = next;
            } else {
                return Roster { bookings, names };
            }
        }
    }

    /// Whether a worker's `own` task would be late only for waiting behind `anyones`, which the next
    /// worker to be free can do in time.
    fn is_more_pressing(&self, own: usize, anyones: usize, now: i64, next_free: Option<i64>) -> bool {
        let is_in_time = |node: usize, start: i64| self.minutes_late(node, start).is_none();
        is_in_time(own, now)
            && !is_in_time(own, now + self.jobs[anyones].work)
            && next_free.is_some_and(|start| is_in_time(anyones, start))
    }
}
