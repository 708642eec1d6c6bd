//! The workspace of the person's own notes, which goes with them into every project.

use std::fs;
use std::path::{Path, PathBuf};

use super::Options;
use crate::hint::call;
use crate::policy::require_person;
use crate::record::{Kind, Ref};
use crate::search::lookup::Precision;
use crate::store::{Layout, SETTINGS_FILE, personal, platform};
use crate::{Error, Result, Workspace};

/// The result of a change, which names the records that it was made to.
pub trait Reported {
    fn records(&mut self) -> Vec<&mut Ref>;
}

impl Workspace {
    /// `None` until it has been made.
    pub fn open_personal(options: &Options) -> Result<Option<Self>> {
        let folder =
            personal::folder(&options.environment)?.filter(|folder| folder.join(SETTINGS_FILE).is_file());
        folder.map(|folder| Self::open(Options { folder, ..options.clone() })).transpose()
    }

    /// The same, made if need be.
    pub(crate) fn make_personal(options: &Options) -> Result<Self> {
        let folder = personal::folder(&options.environment)?.ok_or_else(|| {
            Error::failed("NO_HOME", "there is no home folder in which to keep personal notes")
                .hint("Set HOME or XDG_DATA_HOME.")
        })?;
        refuse_within_project(&folder, options)?;
        let settings = folder.join(SETTINGS_FILE);
        let make = || {
            fs::create_dir_all(&folder).and_then(|()| fs::write(&settings, "[notes]\ninclude = [\".\"]\n"))
        };
        if !settings.is_file() {
            make().map_err(|cause| Error::io(format_args!("create {}", settings.display()), &cause))?;
        }
        Self::open(Options { folder, ..options.clone() })
    }

    /// The person's own, unless there is none or it is this one. It is opened when first asked for.
    pub(crate) fn personal(&self) -> Result<Option<&Self>> {
        let open = || {
            let found = Self::open_personal(&self.options)?;
            Ok(found.filter(|personal| personal.layout().root != self.layout().root).map(Box::new))
        };
        self.personal.get_or_init(open).as_ref().map(Option::as_deref).map_err(Error::clone)
    }

    /// For a caller whose words are kept in the project's files.
    pub(crate) fn without_personal_notes(self) -> Self {
        Self { personal: Ok(None).into(), ..self }
    }

    /// Does `change` here, or among the personal notes if only those have `name`.
    pub(crate) fn here_or_personal<T: Reported>(
        &self,
        name: &str,
        change: impl Fn(&Self) -> Result<T>,
    ) -> Result<T> {
        let result = change(self);
        let is_unknown = result.as_ref().is_err_and(|error| error.code == "NOT_FOUND");
        if !is_unknown || self.read().find_any(&Kind::ALL, name, Precision::Loose).is_ok() {
            return result;
        }
        let has_it =
            |personal: &&Self| personal.read().find_any(&[Kind::Note], name, Precision::Exact).is_ok();
        let Some(personal) = self.personal().unwrap_or_default().filter(has_it) else { return result };
        require_person(self.agent(), "change a personal note", call!("edit {}", name))?;
        let mut changed = change(personal)?;
        self.masked.borrow_mut().extend(personal.masked.take());
        changed.records().into_iter().for_each(|record| personal.layout().place(record));
        Ok(changed)
    }
}

/// They would be committed with it. A hidden folder, as the usual one is in a home that is a
/// workspace, is no part of a project.
fn refuse_within_project(folder: &Path, options: &Options) -> Result<()> {
    let Some(existing) = folder.ancestors().skip(1).find(|above| above.is_dir()) else { return Ok(()) };
    let (Ok(project), Ok(resolved)) =
        (Layout::discover(existing, &options.environment), platform::resolve(existing))
    else {
        return Ok(());
    };
    let whole: PathBuf = resolved.join(folder.strip_prefix(existing).unwrap_or(folder));
    if project.relative(&whole).is_none_or(|inner| inner.split('/').any(|part| part.starts_with('.'))) {
        return Ok(());
    }
    let message = format!("the personal notes would lie inside the project in {}", project.root.display());
    Err(Error::refused("PERSONAL_IN_PROJECT", message)
        .hint("Give `personal`, in galpi/config.toml of your config folder, a place outside it."))
}
