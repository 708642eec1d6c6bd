//! Taskwarrior's recurring tasks, as chores.
//!
//! There, a template with the status `recurring` has the period in `recur`. Each round is a copy of
//! it that names it as `parent`, and missed rounds pile up. Here, one open task stands for them all.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;

use super::Tracker;
use super::item::Item;
use crate::record::repeat::Repeat;
use crate::record::{Status, When};

/// Periods that only Taskwarrior is sure about.
const PERIODS: [(&str, &str); 4] =
    [("bimonthly", "2mo"), ("semiannual", "6mo"), ("biannual", "2y"), ("biyearly", "2y")];

/// The places of one recurring task's items.
#[derive(Default)]
struct Series {
    template: Option<usize>,
    rounds: Vec<usize>,
}

fn field<'a>(item: &'a Item, key: &str) -> Option<&'a str> {
    item.rest.iter().find(|(name, _)| name == key)?.1.text()
}

fn is_template(item: &Item) -> bool {
    field(item, "status") == Some("recurring")
}

/// It also writes periods as ISO 8601 does: `P2W`.
fn period(recur: &str) -> Option<Repeat> {
    let recur = recur.trim().to_lowercase();
    let known = PERIODS.iter().find(|(name, _)| *name == recur).map(|(_, period)| *period);
    Repeat::parse(known.unwrap_or(recur.strip_prefix('p').unwrap_or(&recur))).ok()?
}

pub fn gather(tracker: &mut Tracker) {
    let mut all: BTreeMap<String, Series> = BTreeMap::new();
    for (at, item) in tracker.items.iter().enumerate().filter(|(_, item)| field(item, "recur").is_some()) {
        match field(item, "parent") {
            Some(parent) => all.entry(parent.to_lowercase()).or_default().rounds.push(at),
            None => all.entry(item.key.clone()).or_default().template = Some(at),
        }
    }
    // The keys of the rows that a chore stands for, each with the chore's.
    let (mut folded, mut chores) = (foldhash::HashMap::default(), foldhash::HashSet::default());
    for (key, series) in &all {
        if let Some((chore, others)) = series.make_chore(key, &mut tracker.items) {
            chores.insert(chore);
            folded.extend(others.into_iter().map(|at| (at, key.clone())));
        }
    }
    let mut new_keys = foldhash::HashMap::default();
    for (at, item) in std::mem::take(&mut tracker.items).into_iter().enumerate() {
        if let Some(key) = folded.get(&at) {
            new_keys.insert(item.key, key.clone());
            tracker.skip(
                "PART_OF_CHORE",
                item.name,
                "one task that repeats stands for its template and open rounds",
            );
        } else if is_template(&item) && !chores.contains(&at) {
            tracker.skip(
                "NOT_A_TASK",
                item.name,
                "it is the template of a recurring task whose period can't be kept",
            );
        } else {
            new_keys.insert(item.name.clone(), item.key.clone());
            tracker.items.push(item);
        }
    }
    for reference in tracker.items.iter_mut().flat_map(|item| &mut item.references) {
        if let Some(key) = new_keys.get(&reference.key) {
            reference.key.clone_from(key);
        }
    }
}

impl Series {
    /// Gives the place of the item that it has made the chore, and of those that this stands for.
    fn make_chore(&self, key: &str, items: &mut [Item]) -> Option<(usize, Vec<usize>)> {
        // A template that was deleted makes no more rounds. One that wasn't exported may.
        if self.template.is_some_and(|at| !items[at].status.is_open()) {
            return None;
        }
        let mut open = Vec::from_iter(self.rounds.iter().copied().filter(|at| items[*at].status.is_open()));
        open.sort_by_key(|at| (items[*at].status != Status::Active, due(&items[*at])));
        open.extend(self.template);
        let (&chore, others) = open.split_first()?;
        let recur = field(&items[self.template.unwrap_or(chore)], "recur")?.to_owned();
        let Some(repeat) = period(&recur) else {
            let reason =
                format!("it recurs by `{recur}`, which isn't whole days or months, so it won't come back");
            items[chore].problems.push(("INVALID_VALUE", reason));
            return None;
        };
        if Some(chore) == self.template {
            let last = self.rounds.iter().filter_map(|at| due(&items[*at])).max();
            last.into_iter().for_each(|last| move_past(&mut items[chore], repeat, last));
        }
        for &other in others {
            take_over(items, chore, other);
        }
        let item = &mut items[chore];
        // Whichever round is open, a later import must know it for the same chore.
        (item.key, item.fingerprint, item.repeat) = (key.to_owned(), Some(key.to_owned()), Some(repeat));
        item.rest.retain(|(name, _)| name != "recur" && name != "status");
        if let Some(until) = field(item, "until").and_then(|until| When::parse(until).ok()) {
            item.problems.push((
                "ENDING_CHORE",
                format!("it recurred until {until}; here it does until it is dropped"),
            ));
        }
        Some((chore, others.to_vec()))
    }
}

fn due(item: &Item) -> Option<jiff::Timestamp> {
    item.deadline.map(|when| when.start(&TimeZone::UTC))
}

/// Its names and what was noted on it. Each round has a copy of the template's annotations.
fn take_over(items: &mut [Item], chore: usize, other: usize) {
    let (aliases, comments) = (items[other].aliases.clone(), std::mem::take(&mut items[other].comments));
    let chore = &mut items[chore];
    chore.aliases.extend(aliases);
    for comment in comments {
        if !chore.comments.iter().any(|own| (own.time, &own.text) == (comment.time, &comment.text)) {
            chore.comments.push(comment);
        }
    }
}

/// A template has the dates of the first round. With none open, the chore is the one after the last.
fn move_past(template: &mut Item, repeat: Repeat, last: jiff::Timestamp) {
    // Taskwarrior counts days and months on the local calendar, and exports in UTC.
    let zone = TimeZone::system();
    let Some(first) = due(template).map(|time| zone.to_datetime(time).date()) else { return };
    let Some(next) = repeat.next(first, zone.to_datetime(last).date()) else { return };
    for time in [&mut template.deadline, &mut template.not_before].into_iter().flatten() {
        *time = time.moved(next - first, &zone).unwrap_or(*time);
    }
}
