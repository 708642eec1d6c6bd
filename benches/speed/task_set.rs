//! The seeded set of tasks that galpi and every peer are given.

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::{Date, date};

/// Every title starts with this, and nothing else holds it, so listed tasks can be counted.
pub const TITLE_MARK: &str = "Item";
pub const CREATED: Date = date(2025, 1, 1);

const WORDS: &str = "account address alert archive audit backup balance batch billing branch browser budget \
    build cache calendar cart catalog certificate channel chart client cluster column comment config contract \
    cookie coupon cursor customer dashboard database delivery deploy device dialog discount domain download \
    draft editor email encoding endpoint error event export feed field filter folder font footer form gateway \
    header history image import index invoice label language layout ledger library licence limit link locale \
    login margin menu message metric migration mobile monitor network notice order owner package page parser \
    password payment permission picker pipeline plugin policy preview price printer profile proxy query queue \
    quota receipt record refund region release report request retry review role route schedule schema screen \
    search server session setting shipping sidebar signup socket stock storage stream summary supplier survey \
    table template tenant theme ticket timeout token upload user vendor version warehouse webhook widget \
    add check clean compare document fix measure merge move remove rename replace split test update verify \
    the a of to in for and with when after before is not each every should must because so that";

#[derive(Clone)]
pub struct Task {
    /// From 1.
    pub number: usize,
    pub id: String,
    pub title: String,
    pub body: String,
    pub is_done: bool,
    /// The numbers of earlier tasks.
    pub depends_on: Vec<usize>,
    pub deadline: Option<Date>,
    pub importance: Option<u8>,
    pub estimate_minutes: Option<u32>,
}

pub struct TaskSet(pub Vec<Task>);

pub struct Prose {
    random: Rng,
    words: Vec<&'static str>,
}

impl Prose {
    pub fn new() -> Self {
        Self::seeded(1)
    }

    pub fn seeded(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), words: WORDS.split(' ').collect() }
    }

    pub fn words(&mut self, count: usize) -> String {
        Vec::from_iter((0..count).map(|_| self.words[self.random.usize(..self.words.len())])).join(" ")
    }
}

impl TaskSet {
    /// 30% are done, and those depend only on done ones.
    pub fn new(count: usize) -> Self {
        let (mut random, mut prose) = (Rng::with_seed(2), Prose::new());
        let mut done: Vec<usize> = Vec::new();
        let task = |number: usize| {
            let is_done = [2, 5, 8].contains(&(number % 10));
            let mut depends_on = Vec::from_iter((0..random.usize(0..=3)).filter_map(|_| {
                if is_done { random.choice(&done).copied() } else { random.choice(1..number) }
            }));
            depends_on.sort_unstable();
            depends_on.dedup();
            done.extend(is_done.then_some(number));
            // Long past or far off, so that the same tasks are overdue whenever this runs.
            let year = if random.u8(..10) == 0 { CREATED } else { date(2036, 1, 1) };
            Task {
                number,
                id: format!("T-{}", String::from_iter((0..8).map(|_| random.digit(36)))),
                title: format!("{TITLE_MARK} {number} {}", prose.words(4)),
                body: prose.words(60),
                is_done,
                depends_on,
                deadline: (random.u8(..5) == 0).then(|| year + random.i32(1..300).days()),
                importance: (random.u8(..3) == 0).then(|| random.u8(1..=5)),
                estimate_minutes: random.bool().then(|| 15 * random.u32(1..=16)),
            }
        };
        Self((1..=count).map(task).collect())
    }

    /// Open tasks, each of which depends on the one before.
    pub fn chain(count: usize) -> Self {
        let link = |task: Task| {
            let depends_on = Vec::from_iter((task.number > 1).then(|| task.number - 1));
            Task { is_done: false, depends_on, ..task }
        };
        Self(Self::new(count).0.into_iter().map(link).collect())
    }

    pub fn numbered(&self, number: usize) -> &Task {
        &self.0[number - 1]
    }

    pub fn ready(&self) -> Vec<&Task> {
        let is_free = |task: &Task| task.depends_on.iter().all(|number| self.numbered(*number).is_done);
        self.0.iter().filter(|task| !task.is_done && is_free(task)).collect()
    }
}
