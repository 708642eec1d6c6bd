//! Record folders that git ignores, as `checkpoints/` is in many machine-learning projects.

use crate::record::name::{leaves_top, split_path};
use crate::record::{Kind, Problem};
use crate::store::{Layout, SETTINGS_FILE, git};

/// Each with the rule that ignores it. A workspace that is ignored as a whole is meant to stay local.
pub fn ignored_homes(layout: &Layout) -> Vec<(Kind, String)> {
    let sample = |kind: Kind| format!("{}/20270301T000000Z-3f9a2b7c1d4e.md", layout.home(kind));
    let kinds: Vec<Kind> = Kind::ALL.into_iter().filter(|kind| !leaves_top(layout.home(*kind))).collect();
    let paths: Vec<String> =
        kinds.iter().map(|kind| sample(*kind)).chain([SETTINGS_FILE.to_owned()]).collect();
    let rules = git::ignore_rules(&layout.root, &paths);
    let rule_for =
        |path: &str| rules.iter().find(|(ignored, _)| ignored == path).map(|(_, rule)| rule.clone());
    if rule_for(SETTINGS_FILE).is_some() {
        return Vec::new();
    }
    kinds.into_iter().filter_map(|kind| Some((kind, rule_for(&sample(kind))?))).collect()
}

pub fn ignored_folders(layout: &Layout) -> Vec<Problem> {
    let problem = |(kind, rule): (Kind, String)| {
        let message =
            format!("git ignores {}/ ({rule}), so its records never reach a clone", layout.home(kind));
        let hint = "`galpi init` adds rules to .gitignore that let the records through, and nothing else.";
        Problem::new("IGNORED_BY_GIT", 1, message, hint).at(layout.home(kind))
    };
    ignored_homes(layout).into_iter().map(problem).collect()
}

/// The lines of a `.gitignore` that let the records of `kind` through. Whatever else was ignored in
/// their folder, such as a model's weights, stays so.
pub fn rules_letting_through(layout: &Layout, kind: Kind) -> Vec<String> {
    let mut folders: Vec<&str> =
        std::iter::successors(Some(layout.home(kind)), |path| Some(split_path(path).0))
            .take_while(|path| !path.is_empty())
            .collect();
    folders.reverse();
    let others = git::ignore_rules(
        &layout.root,
        &Vec::from_iter(folders.iter().map(|folder| format!("{folder}/other"))),
    );
    let mut lines = Vec::new();
    for folder in
        folders.iter().filter(|folder| others.iter().any(|(path, _)| split_path(path).0 == **folder))
    {
        lines.extend([format!("!/{folder}/"), format!("/{folder}/**")]);
    }
    let home = layout.home(kind);
    if kind == Kind::Checkpoint {
        lines.push(format!("!/{home}/*Z-*.md"));
    } else {
        lines.extend([format!("!/{home}/**/"), format!("!/{home}/**/*.md")]);
    }
    lines
}
