//! Secrets that are known by their value: those in the environment, and in ignored `.env` files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::shapes::url_passwords;
use super::{Found, Masker};
use crate::record::text::Text;
use crate::store::{Environment, Layout, Repository, git, read_file};

/// Shorter values, such as `1` or `true`, would mask ordinary words.
pub const MIN_SECRET_BYTES: usize = 6;
const CREDENTIAL_FRAGMENTS: [&str; 9] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "API_KEY", "WEBHOOK"];
const SECRET_WORDS: &str = "KEY KEYS PASS PW PAT AUTH AUTHORIZATION BEARER JWT DSN COOKIE PRIVATE";
/// Everyone's development password, and words that stand for one. Masking them would only cost prose.
const PLACEHOLDERS: &str = "pass pw pwd password passwd secret token changeme example postgres mysql redis \
                            admin root guest test testing localhost development [masked]";
const TEMPLATE_ENDINGS: [&str; 4] = ["example", "sample", "template", "dist"];
const MAX_FOLDERS: usize = 64;
const MAX_ENTRIES: usize = 256;

/// How far to look for `.env` files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The top two levels and the current folder, which is quick enough for every write.
    Near,
    /// Wherever git ignores one too.
    Everywhere,
}

pub struct Value {
    text: String,
    what: String,
    /// The file that holds it, and whether git tracks that, which makes it no secret.
    file: Option<(PathBuf, OnceLock<bool>)>,
}

impl Value {
    /// Line by line, since a key's lines may be printed with other ends or indented.
    pub fn each_line(value: &str, what: &str, file: Option<&Path>) -> impl Iterator<Item = Self> {
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= MIN_SECRET_BYTES);
        lines.map(move |line| Self {
            text: line.to_owned(),
            what: what.to_owned(),
            file: file.map(|file| (file.to_owned(), OnceLock::new())),
        })
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn find(&self, text: &str) -> impl Iterator<Item = Found> {
        let is_public =
            || self.file.as_ref().is_some_and(|(file, known)| *known.get_or_init(|| git::is_tracked(file)));
        let places = text.match_indices(&self.text).filter(move |_| !is_public());
        places.map(|(at, found)| Found { span: at..at + found.len(), what: self.what.clone() })
    }
}

impl Masker {
    /// `here` is the folder in which the caller works.
    pub fn new(environment: &Environment, layout: &Layout, here: &Path, depth: Depth) -> Self {
        Self::with_env_files(environment, env_files(layout, here, depth))
    }

    pub fn with_env_files(environment: &Environment, mut files: Vec<PathBuf>) -> Self {
        files.sort();
        files.dedup();
        let mut values = Vec::new();
        for (name, value) in environment.iter() {
            add_variable(&mut values, name, value, None);
        }
        for file in files {
            let text = Text::decode(&read_file(&file).unwrap_or_default()).content;
            for (name, value) in variables_in(&text) {
                add_variable(&mut values, &name, &value, Some(&file));
            }
        }
        Self { values, knows_shapes: true }
    }
}

/// As the programs that read such files take it. They differ on `$` and on unquoted spaces, so each
/// value counts as it is written too.
fn variables_in(text: &str) -> impl Iterator<Item = (String, String)> {
    let written = text.lines().filter_map(|line| line.split_once('='));
    let unquoted = |value: &str| match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].split(quote).next().unwrap_or_default().to_owned(),
        _ => value.split(" #").next().unwrap_or_default().trim_end().to_owned(),
    };
    let written = written.map(move |(name, value)| (name.trim().to_owned(), unquoted(value.trim())));
    dotenvy::from_read_iter(text.as_bytes()).flatten().chain(written)
}

fn add_variable(values: &mut Vec<Value>, name: &str, value: &str, file: Option<&Path>) {
    let name = name.rsplit([' ', '#']).next().unwrap_or(name);
    let is_setting =
        value.parse::<u32>().is_ok() || (Path::new(value).is_absolute() && Path::new(value).exists());
    // What is put in a file that git ignores, and looks random, is a secret under any name.
    let is_named_so = if is_ordinary_word(value) { is_surely_secret(name) } else { looks_secret(name) };
    let is_secret =
        is_named_so || (file.is_some() && is_random(value) && !value.contains([':', ' ', '.', '-']));
    let whole = (is_secret && !is_setting).then_some(value);
    let what = format!("the value of {name}");
    for secret in whole.into_iter().chain(url_passwords(value).map(|(_, password)| password)) {
        if !is_listed_placeholder(secret) {
            values.extend(Value::each_line(secret, &what, file));
        }
    }
}

/// What prose and code are full of, as `session` and `created_at`.
fn is_ordinary_word(value: &str) -> bool {
    value.len() < 16 && value.chars().all(|c| c.is_ascii_lowercase() || "_-".contains(c))
}

/// `DB_PASSWORD` and `SECRET_KEY`, but not `SORT_KEY` or `TOKEN_TYPE`.
fn is_surely_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let endings = CREDENTIAL_FRAGMENTS.iter().chain(&["PASS", "_PW", "_PWD", "SECRET_KEY"]);
    endings.into_iter().any(|ending| name.ends_with(ending))
}

pub fn names_a_credential(name: &str) -> bool {
    let name = name.to_ascii_uppercase().replace("TOKENI", "");
    CREDENTIAL_FRAGMENTS.iter().any(|fragment| name.contains(fragment))
}

fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    names_a_credential(&name)
        || name.split(['_', '-', '.']).any(|word| SECRET_WORDS.split(' ').any(|secret| secret == word))
        || name.ends_with("_PWD")
}

/// Long, and no word or name: digits stand among its letters, or its case keeps changing.
pub fn is_random(text: &str) -> bool {
    let changes =
        |is: fn(&u8) -> bool| text.as_bytes().windows(2).filter(|pair| is(&pair[0]) != is(&pair[1])).count();
    text.len() >= 16
        && (changes(u8::is_ascii_digit) >= 3 || changes(u8::is_ascii_uppercase) * 5 >= text.len() * 2)
}

fn is_listed_placeholder(text: &str) -> bool {
    PLACEHOLDERS.split(' ').any(|word| word.eq_ignore_ascii_case(text))
}

pub fn is_placeholder(text: &str) -> bool {
    text.starts_with(['$', '<', '{'])
        || text.chars().all(|c| "*xX.…".contains(c))
        || is_listed_placeholder(text)
}

fn is_env_file(name: &str) -> bool {
    let is_named_so = name.starts_with(".env") || name.ends_with(".env") || name == ".dev.vars";
    is_named_so && !TEMPLATE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Those in one folder.
pub fn env_files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES);
    entries.filter(|entry| is_env_file(&entry.file_name().to_string_lossy())).map(|entry| entry.path())
}

pub fn env_files(layout: &Layout, here: &Path, depth: Depth) -> Vec<PathBuf> {
    let top = Repository::find(&layout.root).map(|repository| repository.top);
    let mut folders = vec![(layout.root.clone(), 0), (here.to_owned(), 2)];
    folders.extend(top.filter(|top| *top != layout.root).map(|top| (top, 2)));
    let (mut files, mut next) = (Vec::new(), 0);
    while let Some((folder, level)) = folders.get(next).filter(|_| next < MAX_FOLDERS).cloned() {
        next += 1;
        // A large folder isn't listed to its end.
        files.push(folder.join(".env"));
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten().take(MAX_ENTRIES) {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_source = || {
                !name.starts_with('.') && name != "node_modules" && !layout.is_record_folder(&entry.path())
            };
            if is_env_file(&name) {
                files.push(entry.path());
            } else if level < 2 && entry.file_type().is_ok_and(|form| form.is_dir()) && is_source() {
                folders.push((entry.path(), level + 1));
            }
        }
    }
    if depth == Depth::Everywhere {
        let ignored = git::ignored(&layout.root).into_iter().map(|path| layout.absolute(&path));
        files.extend(
            ignored.filter(|path| path.file_name().is_some_and(|name| is_env_file(&name.to_string_lossy()))),
        );
    }
    files.retain(|file| file.exists());
    files
}
