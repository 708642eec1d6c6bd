//! Installing and removing the model, in the user's cache.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::download::{FILES, NAME, download, sha256_of};
use super::{FILE, Model, convert};
use crate::record::digest::digest;
use crate::store::{Environment, platform};
use crate::{Error, Progress, Result};

pub struct SetUpModel {
    /// A folder with the publisher's files, in place of a download.
    pub from: Option<PathBuf>,
    pub remove: bool,
    pub dry_run: bool,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelSetUp {
    pub folder: PathBuf,
    /// The name of the model, or the folder that it came from.
    pub model: String,
    pub changed: bool,
    pub dry_run: bool,
    pub remarks: Vec<String>,
}

impl SetUpModel {
    pub fn run(&self, environment: &Environment, progress: &dyn Progress) -> Result<ModelSetUp> {
        let folder = environment.model_folder().ok_or_else(|| {
            Error::failed("NO_CACHE", "there is no folder for the model").hint("Set HOME or XDG_CACHE_HOME.")
        })?;
        let published = id_of(FILES.map(|file| file.sha256.to_owned()));
        let id = self.from.as_deref().map_or(Ok(published.clone()), id_of_files)?;
        let changed = if self.remove {
            folder.exists()
        } else {
            !Model::open(&folder)
                .is_ok_and(|model| model.is_some_and(|model| model.id() == id && works(&model).is_ok()))
        };
        if changed && !self.dry_run {
            if self.remove {
                fs::remove_dir_all(&folder)
                    .map_err(|cause| Error::io(format_args!("remove {}", folder.display()), &cause))?;
            } else {
                self.install(&folder, &id, environment, progress)?;
            }
        }
        let mut done = ModelSetUp {
            folder,
            model: NAME.to_owned(),
            changed,
            dry_run: self.dry_run,
            remarks: Vec::new(),
        };
        if let Some(from) = self.from.as_ref().filter(|_| id != published) {
            done.model = from.display().to_string();
            done.remarks.push(format!("This isn't {NAME}, whose scale galpi uses to tell near from far."));
        }
        Ok(done)
    }

    /// The model appears whole or not at all.
    fn install(
        &self,
        folder: &Path,
        id: &str,
        environment: &Environment,
        progress: &dyn Progress,
    ) -> Result<()> {
        let failed = |cause: io::Error| Error::io(format_args!("write to {}", folder.display()), &cause);
        // The vectors that will lie here say something of the user's notes.
        platform::create_private_folder(folder).map_err(failed)?;
        let lock = File::create(folder.join("setup.lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        // It has one name, so that the next try clears away what an interrupted one left.
        let work = folder.join("incoming");
        let _ = fs::remove_dir_all(&work);
        fs::create_dir(&work).map_err(failed)?;
        let draft = work.join("converted");
        let source = match &self.from {
            Some(from) => Ok(from),
            None => download(environment, &work, progress).map(|()| &work),
        };
        let installed = source.and_then(|source| {
            convert::convert(source, id, &draft).and_then(|()| works(&Model::at(&draft)?)).map_err(
                |cause| {
                    if cause.kind() == io::ErrorKind::InvalidData {
                        unusable(source, &cause)
                    } else {
                        failed(cause)
                    }
                },
            )?;
            File::options()
                .write(true)
                .open(&draft)
                .and_then(|file| crate::store::platform::sync_file(&file))
                .map_err(failed)?;
            fs::rename(&draft, folder.join(FILE)).map_err(failed)
        });
        let _ = fs::remove_dir_all(&work);
        installed
    }
}

fn works(model: &Model) -> io::Result<()> {
    model.embed("galpi").map(drop)
}

fn id_of(digests: impl IntoIterator<Item = String>) -> String {
    digest(String::from_iter(digests))
}

fn id_of_files(folder: &Path) -> Result<String> {
    let digests = FILES.iter().map(|file| {
        sha256_of(&folder.join(file.name))
            .map_err(|cause| unusable(folder, &format!("{}: {cause}", file.name)))
    });
    Ok(id_of(digests.collect::<Result<Vec<_>>>()?))
}

fn unusable(folder: &Path, why: &dyn std::fmt::Display) -> Error {
    Error::failed("INVALID_MODEL", format!("{} holds no model that galpi can run: {why}", folder.display()))
        .hint(format!("It needs config.json, tokenizer.json and model.safetensors, as {NAME} has them."))
}
