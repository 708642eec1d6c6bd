//! What an agent is taught: the section in AGENTS.md, the line that imports it, the skill and the plugin.

use std::ops::Range;

use crate::record::Problem;
use crate::record::text::{line_at, lines_with_offsets};

pub const AGENTS_FILE: &str = "AGENTS.md";
pub const SECTION: &str = include_str!("../../workspace-template/clients/section.md");
pub const SKILL: &str = include_str!("../../workspace-template/clients/skill.md");
pub const PLUGIN: &str = include_str!("../../workspace-template/clients/opencode.js");
pub const IMPORT: &str = "@./AGENTS.md\n";

const BEGIN: &str = "<!-- galpi:begin -->";
const END: &str = "<!-- galpi:end -->";
const OWN_MARK: &str = "galpi setup rewrites this file.";

/// Whether someone else wrote this skill or plugin, or has taken it over.
pub fn is_someone_elses(text: &str) -> bool {
    !text.is_empty() && !text.contains(OWN_MARK)
}

pub fn has_import(text: &str) -> bool {
    text.split_whitespace().any(|word| word == IMPORT.trim_end() || word == "@AGENTS.md")
}

/// From the start of one mark to the end of the other.
fn find_block(text: &str) -> Result<Option<Range<usize>>, Problem> {
    let marks: Vec<(usize, &str)> = lines_with_offsets(text)
        .map(|(offset, line)| (offset, line.trim_end()))
        .filter(|(_, line)| [BEGIN, END].contains(line))
        .collect();
    match marks[..] {
        [] => Ok(None),
        [(start, BEGIN), (end, END)] => Ok(Some(start..end + END.len())),
        [.., (offset, _)] => Err(Problem::new(
            "BROKEN_FILE",
            line_at(text, offset),
            format!("there must be one {BEGIN} and then one {END}"),
            "Delete galpi's section with its marks, then run `galpi setup` again.",
        )),
    }
}

/// `text` with `body` between galpi's marks, which are added at its end if need be.
pub fn with_block(text: &str, body: &str) -> Result<String, Problem> {
    let block = format!("{BEGIN}\n\n{body}\n{END}");
    Ok(match find_block(text)? {
        Some(old) => format!("{}{block}{}", &text[..old.start], &text[old.end..]),
        None if text.is_empty() => block + "\n",
        None => {
            let (head, last_line_end) = text.strip_suffix('\n').map_or((text, ""), |head| (head, "\n"));
            format!("{head}\n\n{block}{last_line_end}")
        }
    })
}

pub fn without_block(text: &str) -> Result<String, Problem> {
    let Some(block) = find_block(text)? else { return Ok(text.to_owned()) };
    let (head, tail) = (&text[..block.start], &text[block.end..]);
    Ok(match head.strip_suffix("\n\n") {
        Some(head) => format!("{head}{tail}"),
        None => format!("{head}{}", tail.trim_start_matches('\n')),
    })
}
