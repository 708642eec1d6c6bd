//! Moving a record, and rewriting the links that the move would break.

use std::collections::BTreeMap;
use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS};
use pulldown_cmark::{Event, LinkType, Parser, Tag};
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::session::{Draft, Session, immutable};
use crate::index::{Entry, Role};
use crate::record::digest::digest;
use crate::record::markdown::{self, Link};
use crate::record::name::{
    file_stem, fold, join_path, markdown_stem, reference_key, relative_path, split_path,
};
use crate::record::text::Text;
use crate::record::yaml::Node;
use crate::record::{Edge, Kind, Ref, Relation};
use crate::search::links;
use crate::store::{Layout, read_file};
use crate::{Error, Result};

/// What would end or confuse a Markdown link's destination.
const ESCAPED_IN_LINKS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'%').add(b'#');
/// What would end a wikilink's target. A wikilink has no escapes.
const BARRED_IN_WIKILINKS: [char; 4] = ['#', '|', '[', ']'];

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Moved {
    #[serde(flatten)]
    pub record: Ref,
    pub from: String,
    /// The paths of the records whose links were rewritten.
    pub rewritten: Vec<String>,
}

/// For one record, what each of its pointers led to before the move, by relation, form and text.
type Targets = BTreeMap<(Relation, bool, String), String>;

/// A move, as it is noted before it begins.
#[derive(Serialize, Deserialize)]
struct Intent {
    /// Tells it from one that came with another workspace's cache.
    scope: String,
    from: String,
    former_id: String,
    to: String,
    sources: Vec<Source>,
}

/// A record whose pointers a move may have to rewrite. The paths are those after the move.
#[derive(Serialize, Deserialize)]
struct Source {
    path: String,
    digest: String,
    targets: Targets,
}

impl Workspace {
    /// `to` is a path from the workspace's folder, a folder, or a new name in the same folder.
    pub fn move_record(&self, name: &str, to: &str) -> Result<Moved> {
        let session = self.write()?;
        let entry = session.find(&Kind::ALL, name)?;
        let to = session.destination(&entry, to)?;
        let sources = session.pointers_at_risk(&entry, &to)?;
        let has_wikilinks =
            sources.iter().flat_map(|(_, targets)| targets).any(|((relation, is_relative_path, _), path)| {
                *relation == Relation::Link && !is_relative_path && *path == entry.path
            });
        if has_wikilinks
            && file_stem(&to).contains(BARRED_IN_WIKILINKS)
            && file_stem(&to) != file_stem(&entry.path)
        {
            return Err(Error::invalid(format!("the wikilinks to {} could not name {to}", entry.path))
                .hint("Choose a name without # | [ or ]. Nothing was changed."));
        }
        let follow = |path: &str| if path == entry.path { to.clone() } else { path.to_owned() };
        // A file that can't be edited stops the move before anything has changed.
        let to_source = |(source, targets): (Entry, Targets)| {
            Ok(Source {
                path: follow(&source.path),
                digest: digest(self.load(&source)?.0),
                targets: targets.into_iter().map(|(pointer, path)| (pointer, follow(&path))).collect(),
            })
        };
        let intent = Intent {
            scope: self.layout.scope(),
            sources: sources.into_iter().map(to_source).collect::<Result<_>>()?,
            from: entry.path.clone(),
            former_id: entry.id().to_owned(),
            to: to.clone(),
        };
        if !intent.sources.is_empty() {
            session.writer.record_intent(&postcard::to_stdvec(&intent).expect("it is plain data"))?;
        }
        if !session.writer.rename(&entry.path, &to)? {
            session.writer.clear_intent();
            return Err(Error::refused("PATH_TAKEN", format!("{to} exists already"))
                .hint("Choose another path. Nothing was changed."));
        }
        let rewritten = session.repoint_all(&intent)?;
        Ok(Moved { record: self.find(&[entry.kind()], &to)?.to_ref(), from: entry.record.path, rewritten })
    }
}

impl Session<'_> {
    /// Rewrites the pointers that an interrupted move didn't reach. A file that has changed since is
    /// left alone, and `doctor` reports a link in it that leads nowhere.
    pub(super) fn finish_move(&self) {
        let Some(bytes) = self.writer.intent() else { return };
        let has_moved = |intent: &Intent| {
            intent.scope == self.layout.scope()
                && !self.layout.absolute(&intent.from).exists()
                && self.layout.absolute(&intent.to).exists()
        };
        let Some(mut intent) = postcard::from_bytes(&bytes).ok().filter(has_moved) else {
            return self.writer.clear_intent();
        };
        intent
            .sources
            .retain(|source| self.layout.read(&source.path).is_ok_and(|now| digest(now) == source.digest));
        // A failure isn't this writer's concern, and the next one tries again.
        let _ = self.repoint_all(&intent);
    }

    /// The second half of a move. Gives the paths that were rewritten.
    fn repoint_all(&self, intent: &Intent) -> Result<Vec<String>> {
        self.index.absorb(&[intent.from.clone(), intent.to.clone()])?;
        let mut rewritten = Vec::new();
        for Source { path, targets, .. } in &intent.sources {
            let Some(source) = self.index.at_path(path)? else { continue };
            let mut is_changed = false;
            self.update(&source, |draft| {
                self.repoint(draft, targets, intent).map(|changed| is_changed = changed)
            })?;
            rewritten.extend(is_changed.then(|| path.clone()));
        }
        self.writer.clear_intent();
        Ok(rewritten)
    }

    fn destination(&self, entry: &Entry, typed: &str) -> Result<String> {
        if entry.kind() == Kind::Checkpoint {
            return Err(immutable(entry));
        }
        let (folder, name) = split_path(&entry.path);
        let is_folder = typed.ends_with('/') || self.layout.absolute(typed).is_dir();
        let path = if typed.contains('/') || is_folder {
            self.project_path(typed)
        } else {
            join_path(folder, typed)
        };
        let path = match markdown_stem(&path) {
            _ if is_folder => join_path(&path, name),
            Some(_) => path,
            None => format!("{path}.md"),
        };
        if self.layout.kind_at(&path) != Some(entry.kind())
            || !Layout::is_record_name(&path)
            || path.contains(char::is_control)
        {
            return Err(Error::invalid(format!("{path} would not be read as a {}", entry.kind()))
                .hint(format!("Choose a path under {}/.", self.layout.home(entry.kind()))));
        } else if self.layout.absolute(&entry.path).is_symlink() && split_path(&path).0 != folder {
            return Err(Error::refused(
                "SYMLINK",
                format!("{} is a symlink, and could break in another folder", entry.path),
            )
            .hint("Move it by hand."));
        }
        Ok(path)
    }

    /// The records with a pointer that may lead elsewhere after the move: those that point at the
    /// record or at one with its new name, and the record itself.
    fn pointers_at_risk(&self, entry: &Entry, to: &str) -> Result<Vec<(Entry, Targets)>> {
        let mut sources: BTreeMap<String, Entry> = BTreeMap::from([(entry.path.clone(), entry.clone())]);
        let mut targets = vec![entry.clone()];
        for role in [Role::FileStem, Role::Title, Role::Alias] {
            targets.extend(self.index.with_name(&Kind::ALL, role, &fold(file_stem(to)))?);
        }
        for target in &targets {
            let pointing = links::incoming(&self.index, target)?.into_iter().filter_map(|link| link.entry);
            sources.extend(
                pointing
                    .filter(|source| source.kind() != Kind::Checkpoint)
                    .map(|source| (source.path.clone(), source)),
            );
        }
        let resolve_all = |source: Entry| {
            let mut targets = Targets::new();
            for edge in self.index.edges_from(&source)? {
                let beside = join_path(split_path(&source.path).0, &edge.target);
                let target = match &links::resolve(&self.index, &source.path, &edge)?[..] {
                    [only] => Some(only.path.clone()),
                    // A file that is no record, such as the README, must stay reachable too.
                    _ => Some(beside)
                        .filter(|beside| edge.is_relative_path && self.layout.absolute(beside).exists()),
                };
                targets
                    .extend(target.map(|path| ((edge.relation, edge.is_relative_path, edge.target), path)));
            }
            if source.path == entry.path && split_path(to).0 != split_path(&entry.path).0 {
                let text = Text::decode(&read_file(&self.layout.absolute(&entry.path)).unwrap_or_default());
                for link in attachments(&text.content) {
                    let path = join_path(split_path(&entry.path).0, &link.target);
                    let exists = self.layout.absolute(&path).exists();
                    targets.extend(exists.then_some(((Relation::Link, true, link.target), path)));
                }
            }
            Ok((source, targets))
        };
        let all: Vec<(Entry, Targets)> = sources.into_values().map(resolve_all).collect::<Result<_>>()?;
        Ok(all.into_iter().filter(|(_, targets)| !targets.is_empty()).collect())
    }

    /// Rewrites each pointer that no longer leads where it did. Says whether there was any.
    fn repoint(&self, draft: &mut Draft, targets: &Targets, intent: &Intent) -> Result<bool> {
        let Intent { from, former_id, to, .. } = intent;
        let source = draft.before.path.clone();
        let leads_to = |edge: &Edge, path: &str| -> Result<bool> {
            Ok(matches!(&links::resolve(&self.index, &source, edge)?[..], [only] if only.path == path))
        };
        let original = draft.document.content().to_owned();
        for edge in draft.before.references() {
            let (Some(path), Some(key)) =
                (targets.get(&(edge.relation, false, edge.target.clone())), edge.relation.key())
            else {
                continue;
            };
            if let (false, Some(target)) = (leads_to(&edge, path)?, self.index.at_path(path)?) {
                let renamed = |item: String| {
                    if reference_key(crate::record::fields::bare_reference(&item))
                        == reference_key(&edge.target)
                    {
                        target.id().to_owned()
                    } else {
                        item
                    }
                };
                let items: Vec<String> = draft.list(key).into_iter().map(renamed).collect();
                let is_single = items.len() == 1
                    && draft.document.front().get(key).is_some_and(|node| node.text().is_some());
                draft.set(key, if is_single { items.concat().into() } else { Node::list(items) })?;
            }
        }
        let mut body = draft.document.body().to_owned();
        let mut found = markdown::links(&body);
        found.extend(attachments(&body));
        // galpi may still find the record by its title, but other tools go by the file's name alone.
        let is_former_name = |written: &str| {
            let name = fold(file_stem(written));
            name == fold(file_stem(from)) && name != fold(file_stem(to)) && name != fold(former_id)
        };
        // All are placed before any is made: a picture inside a link changes that link's length.
        let mut replacements = BTreeMap::new();
        for link in found {
            let Some(path) = targets.get(&(Relation::Link, !link.is_wikilink, link.target.clone())) else {
                continue;
            };
            let edge = |target: &str| Edge {
                is_relative_path: !link.is_wikilink,
                ..Edge::to(Relation::Link, target)
            };
            let target = if !link.is_wikilink {
                // Other tools follow a Markdown link as a plain path, so it must be right as one.
                let followed = join_path(split_path(&source).0, &link.target);
                Some(relative_path(split_path(&source).0, path))
                    .filter(|_| fold(followed.trim_start_matches('/')) != fold(path.trim_start_matches('/')))
            } else if leads_to(&edge(&link.target), path)? && !(path == to && is_former_name(&link.target)) {
                None
            } else {
                Some(
                    if leads_to(&edge(file_stem(path)), path)? {
                        file_stem(path)
                    } else {
                        markdown_stem(path).unwrap_or(path)
                    }
                    .to_owned(),
                )
            };
            if let Some((place, spelt)) = target.and_then(|target| retarget(&body, &link, &target)) {
                replacements.insert(place.start, (place, spelt));
            }
        }
        replacements.into_values().rev().for_each(|(place, spelt)| body.replace_range(place, &spelt));
        draft.set_body(&body)?;
        Ok(draft.document.content() != original)
    }
}

/// The Markdown links and pictures that may lead, by a relative path, to a file that is no record.
fn attachments(body: &str) -> Vec<Link> {
    let mut events = Parser::new_ext(body, markdown::OPTIONS).into_offset_iter();
    let mut found = Vec::new();
    while let Some((event, span)) = events.next() {
        if let Event::Start(
            Tag::Link { link_type, dest_url, id, .. } | Tag::Image { link_type, dest_url, id, .. },
        ) = event
            && !matches!(link_type, LinkType::WikiLink { .. })
        {
            let target = percent_encoding::percent_decode_str(dest_url.split('#').next().unwrap_or_default());
            found.push(Link {
                is_wikilink: false,
                target: target.decode_utf8_lossy().into_owned(),
                heading: None,
                written: dest_url.to_string(),
                span: events
                    .reference_definitions()
                    .get(&id)
                    .map_or(span, |definition| definition.span.clone()),
            });
        }
    }
    found.retain(|link| {
        !link.target.is_empty() && !link.target.starts_with('/') && markdown_stem(&link.target).is_none()
    });
    found
}

/// Where a link's own target stands, without its heading, alias and text, and how to spell `target` there.
fn retarget(body: &str, link: &Link, target: &str) -> Option<(Range<usize>, String)> {
    let written = link.written.split('#').next().unwrap_or_default();
    let source = body.get(link.span.clone())?;
    let opening =
        if link.is_wikilink { source.find("[[") } else { source.rfind("](").or_else(|| source.find("]:")) }
            .unwrap_or(0);
    let at = link.span.start + opening + source[opening..].find(written)?;
    let escape = |c: char| {
        if c.is_ascii() {
            percent_encoding::utf8_percent_encode(&c.to_string(), ESCAPED_IN_LINKS).to_string()
        } else {
            c.to_string()
        }
    };
    let spelt = if link.is_wikilink { target.to_owned() } else { target.chars().map(escape).collect() };
    Some((at..at + written.len(), spelt))
}
