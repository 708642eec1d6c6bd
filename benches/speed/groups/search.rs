//! `search` beside ripgrep and qmd, on unchanged notes and after an edit.

use crate::bench::Bench;
use crate::call::Call;
use crate::report::Target::{self, AtLeast};
use crate::report::{Report, Row};
use crate::space::Effect::Reads;
use crate::space::{ALONE, Space, Twins, WATCHED};
use crate::{Result, files, qmd};

pub struct Query {
    pub kind: &'static str,
    pub text: &'static str,
    /// What ripgrep, which can't take a question, looks for.
    pub word: &'static str,
}

pub const ENGLISH: [Query; 3] = [
    Query { kind: "rare word", text: "deadlock", word: "deadlock" },
    Query { kind: "common word", text: "element", word: "element" },
    Query { kind: "question", text: "how do I cancel a fetch request that takes too long?", word: "cancel" },
];

const KOREAN: [Query; 3] = [
    Query { kind: "rare word", text: "클로저", word: "클로저" },
    Query { kind: "common word", text: "요소", word: "요소" },
    Query {
        kind: "question", text: "배열에서 중복된 값을 어떻게 제거하나요?", word: "중복"
    },
];

impl Query {
    pub fn in_galpi(&self, space: &Space) -> Call {
        space.galpi.with(["search", self.text]).printing("notes/")
    }
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    corpus(bench, report, "mdn-en", &ENGLISH, AtLeast)?;
    corpus(bench, report, "mdn-ko", &KOREAN, |_| Target::None)
}

fn corpus(
    bench: &Bench,
    report: &mut Report,
    name: &str,
    queries: &[Query],
    target: fn(f64) -> Target,
) -> Result<()> {
    let notes = bench.corpus(name)?;
    let twins = Twins::new(bench, name, &notes)?;
    let qmd = qmd::indexed(bench, &twins.alone, name, &notes)?;
    let ripgrep = |query: &Query| bench.ripgrep(&twins.alone.root, query.word);
    let mut rows = Vec::new();
    for query in queries {
        let times = twins
            .race(Reads, |space, _| query.in_galpi(space).time())
            .peer("rg", ripgrep(query))
            .peer("qmd", qmd.as_ref().map(|qmd| qmd.with(["search", query.text, "-n", "10"])))
            .run()?;
        rows.push(
            Row::new(query.kind)
                .times(&times)
                .compare(&times, "rg", ALONE, target(2.0))
                .compare(&times, "rg", WATCHED, target(15.0))
                .compare(&times, "qmd", WATCHED, target(40.0)),
        );
    }

    let (path, text) = notes.iter().nth(notes.len() / 2).ok_or("the corpus is empty")?;
    let edit = |space: &Space, line: &str| {
        files::write(&space.root.join(path), &format!("{text}\n{line}\n"))?;
        space.await_idle()
    };
    for query in queries {
        let after_edit = |space: &Space, run: usize| {
            edit(space, &format!("Edit {run} before a {}.", query.kind))?;
            query.in_galpi(space).time()
        };
        let times = twins.race(Reads, after_edit).peer("rg", ripgrep(query)).run()?;
        rows.push(
            Row::new(format!("{}, after an edit", query.kind))
                .times(&times)
                .compare(&times, "rg", ALONE, target(1.0))
                .compare(&times, "rg", WATCHED, target(10.0)),
        );
    }
    // A stale answer would be quick too.
    for space in [&twins.alone, &twins.watched] {
        edit(space, "Quokkaberry.")?;
        space.galpi.with(["search", "quokkaberry"]).printing(path).run()?;
    }

    let asked = Vec::from_iter(queries.iter().map(|query| format!("`{}`", query.text))).join(", ");
    let remark = format!(
        "{} notes. The queries are {asked}. `rg -il` gets one word of the question. After an edit the \
         watcher is given time to go idle, and qmd, which would be stale, is left out.",
        notes.len()
    );
    report.table(&format!("Search {name}"), &remark, rows);
    Ok(())
}
