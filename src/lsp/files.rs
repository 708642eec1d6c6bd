//! The files that the editor has open, and the workspaces that they are in.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range as Span;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::Event;
use super::client::Client;
use super::lines::{Lines, Position, Range};
use crate::editing::Buffer;
use crate::record::text::Text;
use crate::store::{SETTINGS_FILE, read_file};
use crate::workspace::upkeep::{HostedWatcher, follow_changes};
use crate::workspace::{Options, Reader};
use crate::{Result, Workspace};

/// All that a request about one file may hold.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub text_document: Item,
    #[serde(default)]
    pub position: Position,
    pub range: Option<Range>,
    #[serde(default)]
    pub new_name: String,
    #[serde(default)]
    pub context: Value,
}

#[derive(Deserialize)]
pub struct Item {
    pub uri: String,
    version: Option<i64>,
    #[serde(default)]
    text: String,
}

#[derive(Deserialize)]
pub struct Change {
    range: Option<Range>,
    text: String,
}

pub struct Document {
    /// As the editor spells it.
    pub uri: String,
    pub version: Option<i64>,
    pub lines: Lines,
    /// The file's text when the editor last had the same. `None` if there was no file.
    pub saved: Option<String>,
    pub needs_diagnostics: bool,
    pub published: Vec<Value>,
}

impl Document {
    pub fn is_unsaved(&self) -> bool {
        self.saved.as_ref().is_none_or(|saved| !is_same(saved, &self.lines.text))
    }
}

/// An editor may add a last line end, or hide it.
pub fn is_same(one: &str, other: &str) -> bool {
    one.trim_end_matches('\n') == other.trim_end_matches('\n')
}

pub fn on_disk(file: &Path) -> Option<String> {
    Some(Lines::new(&Text::decode(&read_file(file).ok()?).content, Default::default()).text)
}

pub fn path_of(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

/// As the editor spells it, symlinks and all, so that the addresses that it gets are those that it has.
pub fn root_of(file: &Path) -> Option<&Path> {
    file.ancestors().find(|folder| folder.join(SETTINGS_FILE).is_file())
}

pub fn relative(root: &Path, file: &Path) -> Option<String> {
    Some(file.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

pub struct Files {
    pub client: Client,
    pub documents: BTreeMap<PathBuf, Document>,
    options: Options,
    events: Sender<Event>,
    workspaces: BTreeMap<PathBuf, HostedWatcher>,
}

impl Files {
    pub fn new(options: Options, events: Sender<Event>) -> Self {
        Self {
            client: Client::default(),
            documents: BTreeMap::new(),
            options,
            events,
            workspaces: BTreeMap::new(),
        }
    }

    pub fn options_in(&self, root: &Path) -> Options {
        Options { folder: root.to_owned(), ..self.options.clone() }
    }

    pub fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.workspaces.keys()
    }

    /// Starts to watch the workspace that holds `uri`, if one does.
    pub fn join_workspace_of(&mut self, uri: &str) {
        let Some(root) = path_of(uri).and_then(|file| root_of(&file).map(Path::to_owned)) else { return };
        let (options, events) = (self.options_in(&root), self.events.clone());
        let join = || {
            let followed = options.clone();
            std::thread::spawn(move || follow_changes(&followed, || _ = events.send(Event::Changed)));
            HostedWatcher::new(options)
        };
        self.workspaces.entry(root).or_insert_with(join).ensure_running();
    }

    pub fn open(&mut self, Item { uri, version, text }: Item) {
        let Some(file) = path_of(&uri) else { return };
        self.join_workspace_of(&uri);
        let (lines, saved) = (Lines::new(&text, self.client.encoding), on_disk(&file));
        self.documents.insert(
            file,
            Document { uri, version, lines, saved, needs_diagnostics: true, published: Vec::new() },
        );
    }

    fn document(&mut self, uri: &str) -> Option<&mut Document> {
        self.documents.get_mut(&path_of(uri)?)
    }

    pub fn change(&mut self, item: Item, changes: Vec<Change>) {
        let Some(document) = self.document(&item.uri) else { return };
        for change in changes {
            document.lines = document.lines.edited(change.range, &change.text);
        }
        (document.version, document.needs_diagnostics) = (item.version, true);
    }

    pub fn saved(&mut self, uri: &str) {
        self.join_workspace_of(uri);
        if let Some(document) = self.document(uri) {
            document.saved = Some(document.lines.text.clone());
        }
        self.doubt_all();
    }

    pub fn close(&mut self, uri: &str) {
        if path_of(uri)
            .and_then(|file| self.documents.remove(&file))
            .is_some_and(|closed| !closed.published.is_empty())
        {
            super::diagnostics::publish(uri, None, &[]);
        }
    }

    pub fn doubt_all(&mut self) {
        self.documents.values_mut().for_each(|document| document.needs_diagnostics = true);
    }

    /// `None` outside a workspace.
    pub fn with_file<T>(&self, uri: &str, work: impl FnOnce(&File<'_>) -> Result<T>) -> Result<Option<T>> {
        let Some(file) = path_of(uri) else { return Ok(None) };
        let Some(root) = root_of(&file) else { return Ok(None) };
        let workspace = Workspace::open(self.options_in(root))?;
        let folder = Folder { files: self, root, reader: &workspace.read() };
        relative(root, &file).map(|path| work(&folder.file(&path))).transpose()
    }
}

/// A workspace, with the editor's text in place of what is saved.
#[derive(Clone, Copy)]
pub struct Folder<'a> {
    pub files: &'a Files,
    pub root: &'a Path,
    pub reader: &'a Reader<'a>,
}

impl<'a> Folder<'a> {
    pub fn document(self, path: &str) -> Option<&'a Document> {
        self.files.documents.get(&self.root.join(path))
    }

    /// The open ones, by their paths from the workspace's folder.
    pub fn documents(self) -> impl Iterator<Item = (String, &'a Document)> {
        self.files
            .documents
            .iter()
            .filter_map(move |(file, document)| Some((relative(self.root, file)?, document)))
    }

    pub fn uri(self, path: &str) -> String {
        self.document(path).map_or_else(|| uri_of(&self.root.join(path)), |document| document.uri.clone())
    }

    pub fn file(self, path: &str) -> File<'a> {
        let saved = || {
            let text = Text::decode(&self.reader.layout.read(path).unwrap_or_default()).content;
            Cow::Owned(Lines::new(&text, self.files.client.encoding))
        };
        File {
            folder: self,
            path: path.to_owned(),
            lines: self.document(path).map_or_else(saved, |document| Cow::Borrowed(&document.lines)),
        }
    }
}

pub fn uri_of(file: &Path) -> String {
    Url::from_file_path(file).map(String::from).unwrap_or_default()
}

pub struct File<'a> {
    pub folder: Folder<'a>,
    pub path: String,
    pub lines: Cow<'a, Lines>,
}

impl File<'_> {
    pub fn buffer(&self) -> Buffer<'_> {
        Buffer { reader: self.folder.reader, path: &self.path, text: &self.lines.text }
    }

    pub fn uri(&self) -> String {
        self.folder.uri(&self.path)
    }

    pub fn location(&self, span: &Span<usize>) -> Value {
        json!({"uri": self.uri(), "range": self.lines.range(span)})
    }

    pub fn edit(&self, span: &Span<usize>, text: &str) -> Value {
        json!({"range": self.lines.range(span), "newText": text})
    }
}
