//! What a task asks: its title and its description. Checkpoints and approvals hold its digest.

use pulldown_cmark::{Event, Options, Parser};
use serde::{Deserialize, Serialize};

use super::Head;
use super::digest::digest;
use super::fields::Fields;
use super::markdown::{headings, ready_for_block};
use super::meaning::{Ticks, meaning};
use super::name::{composed, file_stem};
use super::task_body::TaskBody;
use super::text::one_line;
use super::yaml::Node;

pub const REWORDED: &str = "reworded";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Goal {
    pub digest: String,
    /// Other digests under which it was approved or closed.
    former: Vec<String>,
}

impl Goal {
    pub fn new(title: &str, body: &TaskBody<'_>) -> Self {
        let [above, _, below] = body.sections();
        let title = one_line(&title.replace(['*', '_'], " "));
        let title = composed(title.trim_end_matches(|c: char| ".,;:!。".contains(c)));
        // Starting a log closes whatever block is open above it.
        let [above, below] =
            [&ready_for_block(above), below].map(|part| meaning(&super::boxes::emptied(part), Ticks::Ignore));
        Self { digest: digest(format!("{title}\n{above}{below}")), former: Vec::new() }
    }

    pub(super) fn read(head: &Head, fields: &mut Fields<'_>, body: &TaskBody<'_>) -> Self {
        let mut goal = Self::new(&head.title, body);
        if let Some(reworded) = fields.node(REWORDED).filter(|node| node.text_at("now") == Some(&goal.digest))
        {
            goal.former.extend(reworded.get("was").into_iter().flat_map(Node::leaves).map(str::to_owned));
        }
        if ["checkpoint", "approval", "stage_token"].iter().any(|key| fields.node(key).is_some()) {
            let title = fields.node("title").and_then(Node::text).filter(|title| !title.trim().is_empty());
            goal.former.push(format_1_digest(title, &head.path, body));
        }
        goal
    }

    pub fn digests(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.digest).chain(&self.former)
    }

    pub fn is(&self, digest: &str) -> bool {
        self.digests().any(|own| own == digest)
    }

    /// The value of [`REWORDED`] that makes this goal stand for `earlier`, after galpi itself has
    /// changed its words and not what it asks.
    pub fn standing_for(&self, earlier: &Self) -> Node {
        Node::map([("now", Node::from(&self.digest)), ("was", Node::list(earlier.digests()))])
    }
}

/// Format 1 took the text as it was typed, and any first heading for a title.
fn format_1_digest(title: Option<&str>, path: &str, body: &TaskBody<'_>) -> String {
    let first_heading =
        || headings(&body.description()).map(|heading| heading.text()).find(|text| !text.is_empty());
    let title = title.map(str::to_owned).or_else(first_heading).unwrap_or_else(|| file_stem(path).to_owned());
    let [above, _, below] = body.sections();
    let text = ready_for_block(&unticked(above)) + &unticked(below);
    digest(composed(&format!("{}\n{}", one_line(&title), one_line(&text))).as_bytes())
}

fn unticked(text: &str) -> String {
    let mut unticked = text.to_owned();
    if text.contains("[x]") || text.contains("[X]") {
        for (event, span) in
            Parser::new_ext(&format!("{text}\n"), Options::ENABLE_TASKLISTS).into_offset_iter()
        {
            if event == Event::TaskListMarker(true)
                && let Some(bracket) = text[span.start..].find('[')
            {
                unticked.replace_range(span.start + bracket + 1..span.start + bracket + 2, " ");
            }
        }
    }
    unticked
}
