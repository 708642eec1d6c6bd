//! Making a record that doesn't exist yet: its id, its text and a free path.

use super::{Draft, Reader, Session};
use crate::index::{Entry, Role};
use crate::record::name::{check_id, composed, file_name, file_name_from_title, fold, random_id};
use crate::record::text::one_line;
use crate::record::time::rfc3339;
use crate::record::yaml::Node;
use crate::record::{Document, Editable, Kind, Record};
use crate::{Error, Result, Workspace};

pub struct NewRecord {
    pub kind: Kind,
    pub id: String,
    pub title: String,
}

impl NewRecord {
    /// Checks the title, and the id if the caller chose one.
    pub fn new(reader: &Reader<'_>, kind: Kind, id: Option<&str>, title: &str) -> Result<Self> {
        let title = reader.workspace.mask_text(&one_line(title));
        if title.is_empty() {
            return Err(
                Error::invalid(format!("a {kind} needs a title")).hint("For example: Fix the login redirect")
            );
        }
        let Some(id) = id.map(|id| composed(id).into_owned()) else {
            return Ok(Self { kind, id: random_id(kind), title });
        };
        check_id(&id)?;
        if let Some(holder) = reader.index.with_name(&Kind::ALL, Role::Id, &fold(&id))?.first() {
            return Err(Error::refused(
                "DUPLICATE_ID",
                format!("{} already has the id {}", holder.path, holder.id()),
            )
            .hint("Choose another id, or leave it out to get a random one."));
        }
        Ok(Self { kind, id, title })
    }

    /// Its text, signed by the caller.
    pub fn draft<D: Editable>(
        &self,
        workspace: &Workspace,
        entries: Vec<(&str, Node)>,
        body: &str,
    ) -> Result<Draft<D>> {
        let mut all = vec![("id", Node::from(&self.id)), ("title", Node::from(&self.title))];
        all.extend(entries);
        all.extend([
            ("created", rfc3339(&workspace.now()).into()),
            ("created_by", workspace.caller().name().into()),
        ]);
        let document = Document::compose(self.kind, &all, body.trim_matches('\n'))
            .and_then(|mut document| workspace.mask_new(&mut document, "").map(|()| document))
            .map_err(|problem| {
                Error::invalid(format!("the {} can't be stored: {}", self.kind, problem.message))
                    .hint("Nothing was written. Put such text in a code block.")
            })?;
        Ok(Draft::new(self.kind, "", document))
    }

    /// Writes it, under another name if its own is taken.
    pub fn create<D: Editable>(&self, session: &Session<'_>, document: &Document) -> Result<Entry<D>> {
        let (layout, index, kind) = (session.reader.layout, &session.reader.index, self.kind);
        let by_title = kind == Kind::Note && layout.settings.notes.name_by_title;
        let name =
            if by_title { file_name_from_title(&self.title) } else { file_name(&self.id, &self.title) };
        let stem = format!("{}/{}", layout.home(kind), name.trim_end_matches(".md"));
        let (mut path, mut number) = (format!("{stem}.md"), 1);
        loop {
            if layout.kind_at(&path) != Some(kind) {
                return Err(Error::refused("EXCLUDED_PATH", format!("{path} would not be read as a {kind}"))
                    .hint("Check `notes.exclude` in galpi.toml."));
            }
            // Other file systems ignore case, so a name that differs only in case is taken too.
            let is_taken = by_title && index.has_name(Kind::Note, Role::Path, &fold(&path))?;
            if !is_taken && session.writer.create(&path, &document.to_bytes())? {
                return session.written(Record::from_document(kind, &path, document));
            }
            number += 1;
            path = format!("{stem} {number}.md");
        }
    }
}
