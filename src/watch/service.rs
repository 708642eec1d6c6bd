//! The watcher's loop: it gathers events, applies them to the index, and then answers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use super::Notice;
use super::events::{Event, Watches};
use crate::index::Index;
use crate::record::Kind;
use crate::store::socket::{self, Listener, Question};
use crate::store::{Layout, SETTINGS_FILE, platform};
use crate::{Error, Result, model};

/// Events taken in before the index is written, so that an endless stream can't starve it.
const MAX_BATCH: usize = 100_000;

enum Message {
    Event(Event),
    /// A question, and the cookie whose event will show that it can be answered.
    Asked(Question, PathBuf),
}

pub struct Service<'a> {
    layout: &'a Arc<Layout>,
    index: &'a Index,
    /// The folder of the socket and the cookies, inside the generation that is being served.
    socket_folder: PathBuf,
    watches: Watches,
    messages: Receiver<Message>,
    notices: Sender<Notice>,
    /// The inode that each top folder had when it was watched. Nothing above it reports a swap.
    tops: Vec<(String, Option<u64>)>,
    waiting: Vec<(Question, PathBuf)>,
    has_reported_blindness: bool,
    _listener: Option<Listener>,
    _vector_listener: Option<Listener>,
}

/// What a batch of events asks for.
#[derive(Default)]
struct Batch {
    paths: BTreeSet<String>,
    answerable: Vec<Question>,
    is_outdated: bool,
}

impl<'a> Service<'a> {
    pub fn start(layout: &'a Arc<Layout>, index: &'a Index, notices: Sender<Notice>) -> Result<Self> {
        let (sender, messages) = mpsc::channel();
        let events = sender.clone();
        let mut watches = Watches::new(move |event| drop(events.send(Message::Event(event))))?;
        let socket_folder = index.watcher_folder().unwrap_or_default();
        let failed = |cause: std::io::Error| Error::io("open the watcher's socket", &cause);
        let _ = std::fs::remove_dir_all(&socket_folder);
        std::fs::create_dir(&socket_folder).map_err(failed)?;
        watches.add(&layout.root);
        watches.add(&socket_folder);
        let tops = Kind::ALL
            .iter()
            .flat_map(|kind| layout.folders(*kind))
            .map(|folder| (folder.clone(), None))
            .collect();
        let mut service = Self {
            layout,
            index,
            socket_folder,
            watches,
            messages,
            notices,
            tops,
            waiting: Vec::new(),
            has_reported_blindness: false,
            _listener: None,
            _vector_listener: None,
        };
        let changed = service.apply(service.top_folders())?;

        let (socket_folder, mut number) = (service.socket_folder.clone(), 0_u64);
        let ask = move |question: Question| {
            number += 1;
            let cookie = socket_folder.join(format!("cookie-{number}"));
            if sender.send(Message::Asked(question, cookie.clone())).is_ok()
                && std::fs::File::create(&cookie).is_ok()
            {
                let _ = std::fs::remove_file(cookie);
            }
        };
        if let Some(folder) = layout.model_folder.clone() {
            let embed =
                move |question: Question| question.reply_with(|text| model::remote::reply(&folder, text));
            service._vector_listener =
                Listener::start(&service.socket_folder, socket::VECTORS, embed).map_err(failed)?;
        }
        service._listener = Listener::start(&service.socket_folder, socket::NAME, ask).map_err(failed)?;
        let _ = service.notices.send(Notice::Ready { changed });
        Ok(service)
    }

    pub fn run(mut self) -> Result<()> {
        // The settings may have been saved before the first watch was set.
        let mut batch = Batch { is_outdated: self.layout.has_changed(), ..Batch::default() };
        while !batch.is_outdated {
            // A command may have indexed its own write already, and that is a change too.
            let has_events = !batch.paths.is_empty();
            if self.apply(batch.paths)? > 0 || has_events {
                let _ = self.notices.send(Notice::Settled);
            }
            if self.index.watcher_folder().as_ref() != Some(&self.socket_folder) {
                // The index failed and was replaced, so the askers' own has not been updated.
                return Ok(());
            }
            for question in batch.answerable {
                question.answer(self.watches.blindness.is_none());
            }
            batch = self.next_batch();
        }
        Ok(())
    }

    fn top_folders(&self) -> BTreeSet<String> {
        self.tops.iter().map(|(folder, _)| folder.clone()).collect()
    }

    /// Sleeps until something happens that matters, and takes in all that has.
    fn next_batch(&mut self) -> Batch {
        let mut batch = Batch::default();
        let mut is_worth_a_look = false;
        for _ in 0..MAX_BATCH {
            let message =
                if is_worth_a_look { self.messages.try_recv().ok() } else { self.messages.recv().ok() };
            match message {
                // The cookies' folder may have no watch either, and the question would wait for ever.
                Some(Message::Asked(question, _)) if self.watches.blindness.is_some() => {
                    question.answer(false)
                }
                Some(Message::Asked(question, cookie)) => self.waiting.push((question, cookie)),
                Some(Message::Event(Event::Touched(path))) => is_worth_a_look |= self.note(&path, &mut batch),
                Some(Message::Event(Event::Lost)) => {
                    // Their cookies may be among what was lost. Unanswered, they scan.
                    self.waiting.clear();
                    batch.paths.extend(self.top_folders());
                    batch.is_outdated |= self.layout.has_changed() || !self.socket_folder.exists();
                    is_worth_a_look = true;
                }
                None => break,
            }
        }
        batch
    }

    /// Adds one event to the batch. Says whether it matters.
    fn note(&mut self, path: &Path, batch: &mut Batch) -> bool {
        if let Some(at) = self.waiting.iter().position(|(_, cookie)| cookie == path) {
            batch.answerable.push(self.waiting.swap_remove(at).0);
            return true;
        }
        let is_socket = path == self.socket_folder.join(socket::NAME);
        if is_socket || self.socket_folder.starts_with(path) || path == self.layout.root.join(SETTINGS_FILE) {
            batch.is_outdated |= (self._listener.is_some()
                && !self.socket_folder.join(socket::NAME).exists())
                || !self.socket_folder.exists()
                || self.layout.has_changed();
            return batch.is_outdated;
        }
        // A name that isn't UTF-8 is a problem of its folder.
        let path = path.ancestors().find(|path| path.to_str().is_some()).unwrap_or(path);
        // A trusted folder outside the workspace is known by its absolute path.
        let Some(path) = self.layout.relative(path).or_else(|| path.to_str().map(str::to_owned)) else {
            return false;
        };
        let leads_to_top = self.tops.iter().any(|(folder, _)| crate::record::name::is_within(folder, &path));
        let is_record_path = self.layout.kind_at(&path).is_some();
        if is_record_path {
            batch.paths.insert(path);
        }
        is_record_path || leads_to_top
    }

    /// Examines `paths`, and whatever can change without an event. Returns how many records changed.
    fn apply(&mut self, mut paths: BTreeSet<String>) -> Result<usize> {
        for (folder, watched) in &mut self.tops {
            let absolute = self.layout.absolute(folder);
            let inode = walkdir::metadata(&absolute).ok().map(|metadata| platform::identity(&metadata).inode);
            if std::mem::replace(watched, inode) != inode {
                paths.insert(folder.clone());
                if inode.is_some() && !socket::IS_SUPPORTED {
                    self.watches.add_tree(&absolute);
                }
            }
        }
        paths.extend(self.index.changed_links()?);
        let (layout, watches) = (self.layout, std::cell::RefCell::new(&mut self.watches));
        // A folder is watched before it is listed, so that nothing falls between the two.
        let watch = |folder: &str| {
            let (absolute, mut watches) = (layout.absolute(folder), watches.borrow_mut());
            if socket::IS_SUPPORTED {
                watches.add(&absolute);
            }
            if platform::is_remote(&absolute) {
                watches.blindness = Some(format!(
                    "{folder} is on a shared file system, which doesn't report other machines' changes"
                ));
            }
        };
        let changed = self.index.follow(&paths, &watch)?;
        if let Some(why) = self
            .watches
            .blindness
            .clone()
            .filter(|_| !std::mem::replace(&mut self.has_reported_blindness, true))
        {
            let _ = self.notices.send(Notice::Blind(why));
        }
        Ok(changed)
    }
}
