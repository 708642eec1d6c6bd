//! A project with two years of work behind it, made by galpi's own commands and git's.
//!
//! It is the merge of lines of work, each in a clone and on a module of its own. A line is made in
//! seconds, where the same commands in the whole project would take hours at ten times its size.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use serde_json::json;

use crate::Result;
use crate::bench::Bench;
use crate::call::Call;
use crate::files::{self, Files};
use crate::space::Space;
use crate::task_set::Prose;

/// Rises when the project is to be made otherwise.
const RECIPE: u32 = 1;
pub const LINES: usize = 10;
/// Each commit of a line has ten checkpoints, which close these numbers of tasks: 500 in 30 commits.
const COMMITS: usize = 30;
const CLOSED_TOGETHER: [[usize; 10]; 3] =
    [[1, 2, 1, 3, 1, 2, 1, 2, 1, 3], [1, 2, 1, 3, 1, 2, 1, 2, 1, 3], [1, 2, 1, 2, 1, 2, 1, 2, 1, 3]];
const FOLDERS: usize = 20;
const FILES_IN_A_FOLDER: usize = 100;
const LEFT_OPEN: usize = 20;
const SPAN: SignedDuration = SignedDuration::from_hours(730 * 24);
const SETTINGS: &str = "[checks]\ntest = \"true\"\n";

pub fn task_id(line: usize, number: usize) -> String {
    format!("T-m{line}n{number}")
}

pub fn source_file(line: usize, folder: usize, file: usize) -> String {
    format!("src/m{line}/d{folder}/f{file}.rs")
}

/// With `factor` times [`LINES`] lines, as it was committed, and without an index. Later runs reuse it.
pub fn project(bench: &Bench, factor: usize) -> Result<Space> {
    let root = bench.work.join(format!("two-years-{factor}"));
    let git = |folder: &Path| bench.tool("git", folder).ok_or("git is missing");
    files::keep(&root, &format!("{RECIPE}"), &Files::new(), || {
        let make = |line| make_line(bench, line).map_err(|error| error.to_string());
        let lines: Vec<PathBuf> =
            (0..factor * LINES).into_par_iter().map(make).collect::<std::result::Result<_, _>>()?;
        let git = git(&root)?;
        git.with(["init", "-q", "-b", "main"]).run()?;
        files::write(&root.join(".git/info/exclude"), ".prepared\n")?;
        for line in &lines {
            git.with(["pull", "-q", "--no-rebase", "--no-edit", "--allow-unrelated-histories"])
                .with([line])
                .with(["main"])
                .run()?;
        }
        // This checkpoint joins the lines.
        let galpi = bench.call(&bench.galpi, &root);
        galpi.with(["task", "add", "Merge the modules", "--id", "T-merge"]).run()?;
        galpi.with(["done", "T-merge"]).run()?;
        galpi.with(["task", "start", &task_id(0, 500)]).run()?;
        commit(&git)?;
        git.with(["gc", "-q"]).run()
    })?;
    git(&root)?.with(["reset", "-q", "--hard"]).run()?;
    git(&root)?.with(["clean", "-qfdx", "-e", ".prepared"]).run()?;
    Ok(Space::at(bench, root))
}

fn commit(git: &Call) -> Result<()> {
    git.with(["add", "-A"]).run()?;
    git.with(["-c", "gc.auto=0", "commit", "-q", "-m", "Work"]).run()
}

struct Line {
    number: usize,
    root: PathBuf,
    galpi: Call,
    git: Call,
    random: Rng,
    prose: Prose,
    now: Timestamp,
    added: usize,
}

fn make_line(bench: &Bench, number: usize) -> Result<PathBuf> {
    let root = bench.work.join(format!("two-years-lines/{number}"));
    files::keep(&root, &format!("{RECIPE}"), &Files::new(), || {
        let (galpi, git) =
            (bench.call(&bench.galpi, &root), bench.tool("git", &root).ok_or("git is missing")?);
        let (random, prose) = (Rng::with_seed(number as u64), Prose::seeded(number as u64));
        Line { number, root: root.clone(), galpi, git, random, prose, now: Timestamp::now() - SPAN, added: 0 }
            .work()
    })?;
    Ok(root)
}

impl Line {
    fn work(&mut self) -> Result<()> {
        self.git.with(["init", "-q", "-b", "main"]).run()?;
        files::write(&self.root.join("galpi.toml"), SETTINGS)?;
        for (folder, file) in
            (0..FOLDERS).flat_map(|folder| (0..FILES_IN_A_FOLDER).map(move |file| (folder, file)))
        {
            files::write(
                &self.root.join(source_file(self.number, folder, file)),
                &format!("// {}\n", self.prose.words(30)),
            )?;
        }
        commit(&self.git)?;
        for sizes in CLOSED_TOGETHER.iter().cycle().take(COMMITS) {
            let mut tasks = self.add(sizes.iter().sum())?;
            for size in sizes {
                self.now += SPAN / (10 * COMMITS as i32 + 1);
                self.finish(&Vec::from_iter(tasks.drain(..size)))?;
            }
            let (title, body, file) = (self.prose.words(6), self.prose.words(60), self.any_file());
            self.galpi().with(["note", "add", &title, "--body", &body, "--file", &file]).run()?;
            commit(&self.git.clone().given("GIT_COMMITTER_DATE", &self.now.strftime("%FT%TZ").to_string()))?;
        }
        self.add(LEFT_OPEN)?;
        commit(&self.git)
    }

    fn galpi(&self) -> Call {
        self.galpi.clone().given("GALPI_NOW", &self.now.to_string())
    }

    fn any_file(&mut self) -> String {
        source_file(self.number, self.random.usize(..FOLDERS), self.random.usize(..FILES_IN_A_FOLDER))
    }

    /// Gives each task's id and the file that it will change. Half of them name its whole folder.
    fn add(&mut self, count: usize) -> Result<Vec<(String, String)>> {
        let (mut plan, mut added) = (Vec::new(), Vec::new());
        for number in self.added..self.added + count {
            let (id, file) = (task_id(self.number, number), self.any_file());
            let pattern = if self.random.bool() {
                &file
            } else {
                file.rsplit_once('/').map_or("", |(folder, _)| folder)
            };
            let checks = if self.random.usize(..3) > 0 { vec!["test"] } else { Vec::new() };
            let earlier = Vec::from_iter(
                (number > 0 && self.random.bool())
                    .then(|| task_id(self.number, self.random.usize(..number.min(500)))),
            );
            plan.push(json!({"id": id, "title": self.prose.words(6), "body": self.prose.words(60), "files": [pattern], "checks": checks, "depends_on": earlier}));
            added.push((id, file));
        }
        self.added += count;
        let file = self.root.join(".git/plan.json");
        files::write(&file, &json!(plan).to_string())?;
        self.galpi().with(["task", "add", "--from", "-"]).reading(file).run()?;
        Ok(added)
    }

    fn finish(&mut self, tasks: &[(String, String)]) -> Result<()> {
        let ids = || tasks.iter().map(|(id, _)| id);
        if self.random.usize(..4) == 0 {
            self.galpi().with(["task", "start"]).with(ids()).run()?;
            self.galpi().with(["task", "log"]).with(ids()).with([self.prose.words(20)]).run()?;
        }
        for file in tasks.iter().map(|(_, file)| self.root.join(file)) {
            files::write(&file, &format!("{}// {}\n", std::fs::read_to_string(&file)?, self.prose.words(8)))?;
        }
        self.galpi().with(["done"]).with(ids()).run()
    }
}
