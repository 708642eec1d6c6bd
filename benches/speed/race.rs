//! Timing several commands in turns, so that the machine's drift falls on all of them alike.

use std::time::Instant;

use crate::Result;
use crate::call::Call;

/// The seconds that one run may take, preparation included, before a command gets fewer runs.
const PEER_ALLOWANCE: f64 = 0.07;
const GALPI_ALLOWANCE: f64 = 0.15;
const FEWEST_GALPI_RUNS: u32 = 3;

/// Prepares and makes one run, and returns its seconds. It is told how many runs it has made.
type Step<'a> = Box<dyn FnMut(usize) -> Result<f64> + 'a>;

struct Entrant<'a> {
    name: &'static str,
    /// `None` for a missing peer.
    step: Option<Step<'a>>,
    allowance: f64,
    fewest_runs: u32,
}

pub struct Race<'a> {
    runs: u32,
    entrants: Vec<Entrant<'a>>,
}

pub struct Times {
    pub full_runs: usize,
    /// Each entrant's seconds. A missing peer has none.
    pub samples: Vec<(&'static str, Vec<f64>)>,
}

impl<'a> Race<'a> {
    pub fn new(runs: u32) -> Self {
        Self { runs, entrants: Vec::new() }
    }

    pub fn galpi(mut self, name: &'static str, step: impl FnMut(usize) -> Result<f64> + 'a) -> Self {
        let (step, fewest_runs) = (Some(Box::new(step) as Step<'a>), FEWEST_GALPI_RUNS.min(self.runs));
        self.entrants.push(Entrant { name, step, allowance: GALPI_ALLOWANCE, fewest_runs });
        self
    }

    pub fn peer(self, name: &'static str, call: Option<Call>) -> Self {
        self.varying_peer(name, call.map(|call| move |_| call.clone()))
    }

    /// A peer whose command differs from run to run.
    pub fn varying_peer(self, name: &'static str, call: Option<impl Fn(usize) -> Call + 'a>) -> Self {
        self.timed_peer(name, call.map(|call| move |run| call(run).time()))
    }

    /// A peer whose runs aren't processes.
    pub fn timed_peer(
        mut self,
        name: &'static str,
        step: Option<impl FnMut(usize) -> Result<f64> + 'a>,
    ) -> Self {
        let step = step.map(|step| Box::new(step) as Step<'a>);
        self.entrants.push(Entrant { name, step, allowance: PEER_ALLOWANCE, fewest_runs: 0 });
        self
    }

    /// A first run warms up and shows how many more are affordable. It counts only if none is.
    pub fn run(mut self) -> Result<Times> {
        let mut samples = Vec::from_iter(self.entrants.iter().map(|entrant| (entrant.name, Vec::new())));
        let mut turns = Vec::new();
        let mut random = fastrand::Rng::with_seed(0);
        for (at, entrant) in self.entrants.iter_mut().enumerate() {
            let Some(step) = &mut entrant.step else { continue };
            let started = Instant::now();
            let first = step(0)?;
            let affordable = f64::from(self.runs) * entrant.allowance / started.elapsed().as_secs_f64();
            let runs = (affordable as u32).clamp(entrant.fewest_runs, self.runs);
            samples[at].1.extend((runs == 0).then_some(first));
            // Spread over the whole race, and jittered so that none always follows the same other.
            turns.extend((0..runs).map(|run| ((f64::from(run) + random.f64()) / f64::from(runs), at)));
        }
        turns.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, at) in turns {
            if let (Some(step), (_, seconds)) = (&mut self.entrants[at].step, &mut samples[at]) {
                seconds.push(step(seconds.len() + 1)?);
            }
        }
        Ok(Times { full_runs: self.runs as usize, samples })
    }
}

impl Times {
    /// The median, or `None` for a missing peer.
    pub fn of(&self, name: &str) -> Option<f64> {
        median(&self.samples.iter().find(|(entrant, _)| *entrant == name).expect("it was entered").1)
    }
}

pub fn median(samples: &[f64]) -> Option<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    Some(sorted.get(sorted.len() / 2)?.midpoint(sorted[(sorted.len() - 1) / 2]))
}
