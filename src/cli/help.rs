//! `galpi --help`, with the commands in groups. clap has headings only for options.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

/// Each heading, and the first command under it.
const GROUPS: [(&str, &str); 8] = [
    ("Every day", "resume"),
    ("Change and follow records", "set"),
    ("Plan", "plan"),
    ("Close in steps, and read history", "stage"),
    ("Decide", "propose"),
    ("Pass messages", "send"),
    ("Connect other programs", "setup"),
    ("Upkeep", "doctor"),
];

pub fn with_groups(galpi: Command) -> Command {
    let (header, literal) = (galpi.get_styles().get_header(), galpi.get_styles().get_literal());
    let mut template = StyledStr::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for command in galpi.get_subcommands().filter(|command| !command.is_hide_set()) {
        let name = command.get_name();
        if let Some((heading, _)) = GROUPS.iter().find(|(_, first)| *first == name) {
            let _ = writeln!(template, "\n{header}{heading}:{header:#}");
        }
        let _ = writeln!(
            template,
            "  {literal}{name:11}{literal:#}  {}",
            command.get_about().unwrap_or_default()
        );
    }
    let _ = write!(template, "\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    galpi.help_template(template)
}
