//! Markdown tables of figures, judged against their targets. A figure of `None` needed a missing tool.

use crate::race::{Times, median};

const MISSING: &str = "missing";

#[derive(Clone, Copy)]
pub enum Target {
    None,
    AtLeast(f64),
    AtMost(f64),
}

struct Verdict {
    subject: String,
    /// The factor by which the figure must still improve. Up to 1, the target is met.
    gap: Option<f64>,
}

#[derive(Default)]
pub struct Row {
    work: String,
    /// Headings and contents.
    cells: Vec<(String, String)>,
    verdicts: Vec<Verdict>,
}

pub fn duration(seconds: Option<f64>) -> String {
    match seconds {
        None => MISSING.to_owned(),
        Some(seconds @ 1.0..) => format!("{seconds:.2} s"),
        Some(seconds) => format!("{:.1} ms", seconds * 1e3),
    }
}

pub fn megabytes(bytes: Option<f64>) -> String {
    bytes.map_or(MISSING.to_owned(), |bytes| format!("{:.1} MB", bytes / 1e6))
}

impl Row {
    pub fn new(work: impl Into<String>) -> Self {
        Self { work: work.into(), ..Self::default() }
    }

    pub fn cell(mut self, heading: &str, content: String) -> Self {
        self.cells.push((heading.to_owned(), content));
        self
    }

    /// A cell for each entrant.
    pub fn times(self, times: &Times) -> Self {
        times.samples.iter().fold(self, |row, (name, samples)| {
            let is_short = (1..times.full_runs).contains(&samples.len());
            let runs = if is_short { format!(" [{}]", samples.len()) } else { String::new() };
            row.cell(name, duration(median(samples)) + &runs)
        })
    }

    /// One entrant's time divided by another's.
    pub fn compare(self, times: &Times, above: &str, below: &str, target: Target) -> Self {
        self.ratio(&format!("{above} ÷ {below}"), times.of(above), times.of(below), target)
    }

    pub fn ratio(self, heading: &str, above: Option<f64>, below: Option<f64>, target: Target) -> Self {
        self.judge(heading, above.zip(below).map(|(above, below)| above / below), "×", target)
    }

    pub fn judge(mut self, heading: &str, figure: Option<f64>, unit: &str, target: Target) -> Self {
        let shown = figure.map_or(MISSING.to_owned(), |figure| {
            format!("{figure:.*}{unit}", if figure < 10.0 { 2 } else { 1 })
        });
        let (wanted, gap) = match target {
            Target::None => return self.cell(heading, shown),
            Target::AtLeast(least) => (format!("≥ {least}{unit}"), figure.map(|figure| least / figure)),
            Target::AtMost(most) => (format!("≤ {most}{unit}"), figure.map(|figure| figure / most)),
        };
        let outcome = gap.map_or("", |gap| if gap <= 1.0 { " met" } else { " **missed**" });
        self.verdicts
            .push(Verdict { subject: format!("{}: {heading} is {shown} ({wanted})", self.work), gap });
        self.cell(heading, format!("{shown} ({wanted}){outcome}"))
    }
}

#[derive(Default)]
pub struct Report {
    verdicts: Vec<Verdict>,
}

impl Report {
    /// Prints the table at once. Its columns are the rows' headings, in order of appearance.
    pub fn table(&mut self, title: &str, remark: &str, rows: Vec<Row>) {
        let mut headings: Vec<&str> = Vec::new();
        for (heading, _) in rows.iter().flat_map(|row| &row.cells) {
            if !headings.contains(&heading.as_str()) {
                headings.push(heading);
            }
        }
        println!("\n## {title}\n\n{remark}\n");
        println!("| Work | {} |\n|---|{}", headings.join(" | "), "--:|".repeat(headings.len()));
        for row in &rows {
            let content = |wanted: &&str| {
                row.cells.iter().find(|(heading, _)| heading == wanted).map_or("", |(_, content)| content)
            };
            println!("| {} | {} |", row.work, Vec::from_iter(headings.iter().map(content)).join(" | "));
        }
        let titled =
            |verdict: Verdict| Verdict { subject: format!("{title}; {}", verdict.subject), ..verdict };
        self.verdicts.extend(rows.into_iter().flat_map(|row| row.verdicts).map(titled));
    }

    /// Counts the verdicts and lists the misses, the worst first.
    pub fn summarise(&self) {
        let judged = Vec::from_iter(self.verdicts.iter().filter_map(|one| Some((one.gap?, &one.subject))));
        let mut missed = Vec::from_iter(judged.iter().filter(|(gap, _)| *gap > 1.0));
        missed.sort_by(|a, b| b.0.total_cmp(&a.0));
        println!(
            "\n## Targets\n\n{} met, {} missed, {} not judged because a tool is missing.\n",
            judged.len() - missed.len(),
            missed.len(),
            self.verdicts.len() - judged.len()
        );
        for (gap, subject) in missed {
            println!("- {gap:.2}× off: {subject}");
        }
    }
}
