//! `search` and `log` across all of a person's projects.

use std::path::PathBuf;

use super::visit::{roots, sort_out, visit};
use crate::hint::call;
use crate::search::{Manner, Results};
use crate::workspace::activity::{LogRequest, Timeline};
use crate::workspace::records::{Found, Search};
use crate::workspace::{Options, Page};
use crate::{Error, Result, Workspace};

impl Search {
    /// The personal notes are searched too, once.
    pub fn run_everywhere(&self, options: &Options, page: Page) -> Result<Found> {
        let roots = roots(options, call!("search --everywhere QUERY"))?;
        if self.asks_for_sessions() {
            return Err(Error::invalid("sessions are searched in one project at a time")
                .hint("Leave out --everywhere."));
        }
        let search = |roots: &[PathBuf], manner: Manner| {
            sort_out(visit(options, roots, |workspace| self.within(&workspace.read(), page, manner)))
        };
        let (mut found, mut skipped) = search(&roots, Manner::USUAL)?;
        let personal = Workspace::open_personal(options);
        let personal = personal.as_ref().map(Option::as_ref).map_err(Error::clone);
        let notes =
            self.among_personal(personal, page, found.iter().map(|(_, results)| results), &mut skipped);

        let all: Vec<&Results> = found.iter().map(|(_, results)| results).chain(&notes).collect();
        let misled = found.iter().filter(|(_, results)| results.has_needless_correction(&all));
        let misled: Vec<PathBuf> = misled.map(|(project, _)| project.into()).collect();
        for (project, again) in search(&misled, Manner { may_correct: false, ..Manner::USUAL })?.0 {
            found
                .iter_mut()
                .filter(|(other, _)| *other == project)
                .for_each(|(_, results)| *results = again.clone());
        }
        let placed = found.into_iter().map(|(project, mut results)| {
            for hit in &mut results.hits {
                hit.place_in(project.as_ref());
                hit.project = Some(project.clone());
            }
            results
        });
        Ok(Found::Records(Results {
            skipped,
            ..Results::merged(placed.chain(notes).collect(), page.range())
        }))
    }
}

impl LogRequest {
    pub fn run_everywhere(&self, options: &Options, page: Page) -> Result<Timeline> {
        let roots = roots(options, call!("log --everywhere"))?;
        let (timelines, skipped) =
            sort_out(visit(options, &roots, |workspace| self.run(&workspace.read(), page.with_earlier())))?;
        Ok(Timeline { skipped, ..Timeline::merged(timelines, page, &options.environment.zone()) })
    }
}
