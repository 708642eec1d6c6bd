//! Taking a secret out of every record, checkpoints included.
//!
//! A new checkpoint first says which hash each affected one is about to have. From then on it
//! verifies as it was and as it will be, so a crash at any point leaves history sound.

use serde::Serialize;

use super::{reread_chain, seal};
use crate::hint::call;
use crate::history::Chain;
use crate::inbox::runs;
use crate::index::Entry;
use crate::policy::{ApprovalState, ApprovalStatus, require_person};
use crate::record::checkpoint::{Attachments, FORMAT, Redaction};
use crate::record::goal::REWORDED;
use crate::record::name::{file_name, file_name_from_title, join_path, split_path};
use crate::record::text::{Text, json};
use crate::record::{Checkpoint, CheckpointFile, CheckpointId, Document, Kind};
use crate::secrets::{MASK_IN_RECORDS, MIN_SECRET_BYTES, Masker, replaced};
use crate::store::SETTINGS_FILE;
use crate::workspace::Session;
use crate::workspace::access::Draft;
use crate::workspace::records::Move;
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Redacted {
    /// The files that held it, under the names that they have now.
    pub paths: Vec<String>,
    /// The checkpoint that records the redaction, if any checkpoint held the secret.
    pub checkpoint: Option<CheckpointId>,
    pub remarks: Vec<String>,
}

pub fn redact(workspace: &Workspace, secret: &str) -> Result<Redacted> {
    require_person(workspace.agent(), "redact history", call!("redact -"))?;
    if !secret.lines().any(|line| line.trim().len() >= MIN_SECRET_BYTES) {
        let message = format!(
            "a secret has at least {MIN_SECRET_BYTES} bytes; a shorter text is in ordinary words too"
        );
        return Err(
            Error::invalid(message).hint("Give it on standard input, with some of the text around it.")
        );
    }
    // A file that is named after its title has it in this form.
    let slug = file_name("", secret);
    let masker =
        Masker::of_text(&format!("{secret}\n{}", slug.trim_end_matches(".md").trim_start_matches('-')));
    let mut done = Redacted::default();
    let session = workspace.write()?;
    done.checkpoint = redact_history(&session, &masker, &mut done.paths)?;
    let renames = redact_records(&session, &masker, &[Kind::Task, Kind::Note], &mut done.paths)?;
    drop(session);
    for rename in renames {
        let moved = rename.run(workspace)?;
        note_rename(&mut done.paths, &moved.from, &moved.record.path);
    }
    let mail = workspace.write_mail()?;
    // Messages are known by their ids, so no link has to follow them.
    for Move { id: from, path: to } in redact_records(&mail, &masker, &[Kind::Message], &mut done.paths)? {
        if mail.writer.rename(&from, &to)? {
            note_rename(&mut done.paths, &from, &to);
        }
    }
    redact_runs(&mail, secret, &mut done.paths)?;
    // Deleted rows linger in an index's files, so they are thrown away whole.
    mail.reader.index.discard()?;
    drop(mail);
    workspace.read().index.discard()?;
    crate::workspace::summary::deliveries::forget(&workspace.read());
    let in_trails = workspace.trails().map_or(Ok(0), |trails| trails.redact(&masker));
    let sessions = in_trails.map_err(|cause| Error::io("take it out of the trail", &cause))?;
    if sessions > 0 {
        done.remarks.push(format!(
            "It was taken out of the trail of {}.",
            crate::record::text::count(sessions, "session")
        ));
    }

    if !masker.find(&Text::decode(&workspace.layout().read(SETTINGS_FILE)?).content).is_empty() {
        done.remarks.push(format!("{SETTINGS_FILE} holds it too. Take it out there by hand."));
    }
    done.remarks.push("Git's own history still holds it if it was ever committed, as do other clones and worktrees. Revoke it.".to_owned());
    Ok(done)
}

fn note_rename(paths: &mut [String], from: &str, to: &str) {
    paths.iter_mut().filter(|path| *path == from).for_each(|path| to.clone_into(path));
}

fn redact_history(
    session: &Session<'_>,
    masker: &Masker,
    paths: &mut Vec<String>,
) -> Result<Option<CheckpointId>> {
    let (reader, chain) = (&session.reader, reread_chain(&session.reader)?);
    let (mut rewrites, mut redactions) = (Vec::new(), Vec::new());
    for entry in &chain.checkpoints {
        let old = reader.layout.read(&entry.path)?;
        if !entry.detail.intact {
            redact_file(session, masker, &entry.path, paths)?;
        } else if let Some(new) = masked_checkpoint(entry, &Text::decode(&old).content, masker) {
            let now = CheckpointFile::read(&entry.path, new.as_bytes()).0.hash;
            redactions.push(Redaction { was: entry.detail.hash.clone(), now });
            rewrites.push((&entry.path, old, new));
        }
    }
    if rewrites.is_empty() {
        return Ok(None);
    }
    let content = Checkpoint {
        format: FORMAT,
        message: "A secret was taken out of history".to_owned(),
        author: reader.workspace.caller().name().clone(),
        time: reader.workspace.whole_second(),
        parents: Chain::heads_of(&reader.index)?,
        redactions,
        ..Checkpoint::default()
    };
    let record = seal(session, &content, &Attachments::default())?;
    for (path, old, new) in rewrites {
        replace(session, path, &old, new.as_bytes(), paths)?;
    }
    Ok(Some(record.checkpoint_id()))
}

/// `None` if it doesn't hold the secret.
fn masked_checkpoint(entry: &Entry<CheckpointFile>, text: &str, masker: &Masker) -> Option<String> {
    let (content, mask) = (&entry.detail.content, |text: &str| masker.mask(text));
    let (attachments, mut masked) = (content.attachments(text), content.clone().masked(mask));
    for (task, old) in masked
        .tasks
        .iter_mut()
        .zip(&content.tasks)
        .filter(|(task, old)| task.title != old.title || mask(&old.path) != old.path)
    {
        // The file was named after the title.
        task.path = join_path(split_path(&old.path).0, "***");
    }
    let masked_attachments = attachments.masked(mask);
    (masked != *content || masked_attachments != attachments).then(|| masked.render(&masked_attachments))
}

/// Gives the moves that take the secret out of the files' names.
fn redact_records(
    session: &Session<'_>,
    masker: &Masker,
    kinds: &[Kind],
    paths: &mut Vec<String>,
) -> Result<Vec<Move>> {
    let (reader, mut renames) = (&session.reader, Vec::new());
    for entry in kinds.iter().map(|kind| reader.index.all(*kind)).collect::<Result<Vec<_>>>()?.concat() {
        let Ok((_, Draft { mut document, .. })) = reader.load(&entry) else {
            redact_file(session, masker, &entry.path, paths)?;
            continue;
        };
        // Quoting may hide it from a search of the text, and a comment from one of the values.
        let is_in_values = !masker.mask_new(&mut document, "").is_ok_and(|masked| masked.is_empty());
        let is_in_name = !masker.find(&entry.path).is_empty();
        if !is_in_values && !is_in_name && masker.find(document.content()).is_empty() {
            continue;
        }
        let after = session.rewrite(&entry, |draft| mask_record(session, masker, draft))?;
        let (folder, name) = split_path(&entry.path);
        let is_named_after_title =
            name.starts_with(&format!("{}-", entry.id())) || name == file_name_from_title(&entry.title);
        if is_in_name || (after.title != entry.title && is_named_after_title) {
            let id = after.own_id.clone().unwrap_or_else(|| crate::record::name::random_id(entry.kind));
            let path = join_path(folder, &file_name(&id, &masker.mask(&after.title)));
            if path != entry.path {
                renames.push(Move { id: entry.path.clone(), path });
            }
        }
        paths.push(entry.record.head.path);
    }
    Ok(renames)
}

/// A task asks for the same as before, so its evidence and its approval stand.
fn mask_record(session: &Session<'_>, masker: &Masker, draft: &mut Draft) -> Result<()> {
    let (before, path) = (draft.as_task(), draft.before.path.clone());
    // Where a value can't be edited alone, the text as a whole still can.
    let _ = masker.mask_new(&mut draft.document, "");
    let mut text = Text::decode(&draft.document.to_bytes());
    text.content = replaced(&text.content, &masker.find(&text.content), MASK_IN_RECORDS);
    draft.document = Document::parse(draft.before.kind, text).map_err(|failure| failure.1.at(&path))?;
    let (Some(before), Some(after)) = (before, draft.as_task()) else { return Ok(()) };
    if before.detail.checkpoint.is_some() && before.detail.goal.digest != after.detail.goal.digest {
        draft.set(REWORDED, after.detail.goal.standing_for(&before.detail.goal))?;
    }
    let layout = session.reader.layout;
    if ApprovalStatus::of(layout, &before)?.state == ApprovalState::Approved
        && let Some(mut approval) = after.detail.autonomy().approval.clone()
    {
        approval.binds = Some(ApprovalStatus::of(layout, &after)?.binding);
        draft.set("approval", approval.to_node())?;
    }
    Ok(())
}

/// For a file that can't be parsed, or trusted.
fn redact_file(session: &Session<'_>, masker: &Masker, path: &str, paths: &mut Vec<String>) -> Result<()> {
    let old = session.reader.layout.read(path)?;
    let mut text = Text::decode(&old);
    let found = masker.find(&text.content);
    if found.is_empty() {
        return Ok(());
    } else if let Some(problem) = text.problem() {
        return Err(problem.at(path).into());
    }
    text.content = replaced(&text.content, &found, MASK_IN_RECORDS);
    replace(session, path, &old, &text.encode(), paths)
}

fn redact_runs(session: &Session<'_>, secret: &str, paths: &mut Vec<String>) -> Result<()> {
    let as_in_json: Vec<String> =
        secret.lines().map(|line| json(&line).trim_matches('"').to_owned()).collect();
    let (masker, layout) = (Masker::of_text(&as_in_json.join("\n")), session.reader.layout);
    runs::all(layout).iter().try_for_each(|run| redact_file(session, &masker, &run.path(layout), paths))
}

fn replace(session: &Session<'_>, path: &str, old: &[u8], new: &[u8], paths: &mut Vec<String>) -> Result<()> {
    if !session.writer.replace(path, old, new)? {
        return Err(Error::failed("FILE_BUSY", format!("{path} was saved by another program meanwhile"))
            .hint("Run the command again."));
    }
    paths.push(path.to_owned());
    Ok(())
}
