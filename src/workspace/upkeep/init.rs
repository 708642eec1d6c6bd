//! Laying out a new workspace. Nothing that exists is overwritten.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;

use super::ignored::{ignored_homes, rules_letting_through};
use crate::record::Kind;
use crate::record::name::{join_path, leaves_top};
use crate::record::text::Text;
use crate::store::{DRAFT_NAME, Layout, SETTINGS_FILE, Settings, Writer, platform};
use crate::workspace::Options;
use crate::{Error, Result};

const SETTINGS_TEMPLATE: &str = include_str!("../../../workspace-template/galpi.toml");
/// Git keeps no empty folder.
const KEEP_FILE: &str = ".gitkeep";
const GITIGNORE: &str = ".gitignore";

#[derive(Debug, Clone, Default, Args)]
pub struct Init {
    /// Keep the record folders under this one
    #[arg(long, value_name = "FOLDER")]
    pub store: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Initialized {
    pub root: PathBuf,
    /// The files that were made or added to.
    pub created: Vec<String>,

    pub remarks: Vec<String>,
}

impl Init {
    /// Makes `options.folder` a workspace, or adds to one what it lacks.
    pub fn run(&self, options: &Options) -> Result<Initialized> {
        options.fixed_time()?;
        let store = self.store.as_deref().map(|typed| join_path("", &typed.replace('\\', "/")));
        if store.as_deref().is_some_and(leaves_top) {
            return Err(Error::invalid("--store must be a folder inside the workspace")
                .hint("For example: --store memory"));
        }
        let folder = &options.folder;
        let root = fs::create_dir_all(folder)
            .and_then(|()| platform::resolve(folder))
            .map_err(|cause| Error::io(format_args!("create {}", folder.display()), &cause))?;
        let existed = root.join(SETTINGS_FILE).exists();
        let in_vault = root.ancestors().any(|folder| folder.join(".obsidian").is_dir());
        let text = settings_text(store.as_deref(), in_vault);
        let layout = if existed {
            Layout::discover(&root, &options.environment)?
        } else {
            Layout::new(root.clone(), Settings::parse(text.as_bytes())?, &options.environment)?
        };
        if store.is_some_and(|store| join_path(&store, Kind::Task.folder()) != layout.home(Kind::Task)) {
            return Err(Error::refused(
                "ALREADY_INITIALIZED",
                "this workspace keeps its records elsewhere already",
            )
            .hint("Change `store` in galpi.toml, and move the record folders to match."));
        }
        let mut done = Initialized { root, created: Vec::new(), remarks: Vec::new() };
        let occupied: Vec<&str> = Kind::ALL
            .iter()
            .map(|kind| layout.home(*kind))
            .filter(|home| has_content(&layout.absolute(home)))
            .collect();
        if existed {
            done.remarks.push("This is a workspace already; its settings are unchanged.".to_owned());
        } else if !occupied.is_empty() {
            done.remarks.push(format!(
                "{}/ had files already, and the Markdown there is now read as records. If it means something else, delete galpi.toml and run `galpi init --store memory`.",
                occupied.join("/, ")
            ));
        }
        if in_vault && !existed {
            let remark = "This is in an Obsidian vault: its pages are read as notes, new notes are named by title, \
                          and the cache stays outside it.";
            done.remarks.push(remark.to_owned());
        }
        let writer = Writer::lock(&layout, None, options.step_hook.clone())?;
        let keep_files = Kind::ALL
            .iter()
            .map(|kind| layout.home(*kind))
            .filter(|home| !occupied.contains(home))
            .map(|home| (format!("{home}/{KEEP_FILE}"), ""));
        for (path, content) in keep_files.chain([(SETTINGS_FILE.to_owned(), text.as_str())]) {
            if writer.create(&path, content.as_bytes())? {
                done.created.push(path);
            }
        }
        let ignored = ignored_homes(&layout);
        let mut rules: Vec<String> = Vec::new();
        for rule in ignored.iter().flat_map(|(kind, _)| rules_letting_through(&layout, *kind)) {
            if !rules.contains(&rule) {
                rules.push(rule);
            }
        }
        if !rules.is_empty() {
            append(&layout, &writer, GITIGNORE, &format!("# galpi's records\n{}\n", rules.join("\n")))?;
            let folders = Vec::from_iter(ignored.iter().map(|(kind, _)| layout.home(*kind))).join("/, ");
            done.created.push(GITIGNORE.to_owned());
            done.remarks.push(format!(
                "Git ignored {folders}/. {GITIGNORE} now lets the records there through, and nothing else."
            ));
        }
        Ok(done)
    }
}

fn settings_text(store: Option<&str>, in_vault: bool) -> String {
    let mut text = SETTINGS_TEMPLATE.to_owned();
    if let Some(store) = store.filter(|store| !store.is_empty()) {
        text = text.replacen("# store = \"memory\"", &format!("store = {}", toml::Value::from(store)), 1);
    }
    if in_vault {
        text = text
            .replacen("# cache =", "cache =", 1)
            .replacen("# include = [\"docs\"]", "include = [\".\"]", 1)
            .replacen("# name_by_title", "name_by_title", 1);
    }
    text
}

fn has_content(folder: &Path) -> bool {
    let is_ours = |entry: fs::DirEntry| entry.file_name() == KEEP_FILE || entry.file_name() == DRAFT_NAME;
    fs::read_dir(folder).is_ok_and(|entries| !entries.flatten().all(is_ours))
}

/// Adds `lines` to the end of a file, keeping the rest as it is.
fn append(layout: &Layout, writer: &Writer<'_>, path: &str, lines: &str) -> Result<()> {
    while !writer.create(path, lines.as_bytes())? {
        let old = layout.read(path)?;
        let mut text = Text::decode(&old);
        if let Some(problem) = text.problem() {
            return Err(problem.at(path).into());
        }
        let gap = if text.content.is_empty() || text.content.ends_with('\n') { "" } else { "\n" };
        text.content += &format!("{gap}{lines}");
        if writer.replace(path, &old, &text.encode())? {
            break;
        }
    }
    Ok(())
}
