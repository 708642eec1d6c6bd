//! Masking secrets in what the caller typed, and telling them.

use serde_json::Value;

use crate::Workspace;
use crate::record::text::some_of;
use crate::record::{Document, Problem};
use crate::secrets::{Depth, Found, MASK_IN_RECORDS, Masker, replaced};

impl Workspace {
    pub(crate) fn new_masker(&self, depth: Depth) -> Masker {
        Masker::new(&self.options.environment, self.work_layout(), &self.options.folder, depth)
    }

    pub(crate) fn masker(&self) -> &Masker {
        self.masker.get_or_init(|| self.new_masker(Depth::Near))
    }

    pub(crate) fn mask_text(&self, text: &str) -> String {
        let found = self.masker().find(text);
        let masked = replaced(text, &found, MASK_IN_RECORDS);
        self.note_masked(found);
        masked
    }

    /// Masks what `document` holds and its `earlier` text didn't.
    pub(crate) fn mask_new(&self, document: &mut Document, earlier: &str) -> Result<(), Problem> {
        if document.content() != earlier {
            self.masked.borrow_mut().extend(self.masker().mask_new(document, earlier)?);
        }
        Ok(())
    }

    pub(crate) fn note_masked(&self, found: Vec<Found>) {
        self.masked.borrow_mut().extend(found.into_iter().map(|one| one.what));
    }

    pub fn has_masked(&self) -> bool {
        !self.masked.borrow().is_empty()
    }

    /// Any operation may mask something, so the front ends ask for this and not each operation.
    pub fn masking_remark(&self) -> Option<String> {
        let masked = Vec::from_iter(self.masked.take());
        (!masked.is_empty()).then(|| format!("Masked, since records are committed: {}.", some_of(&masked, 4)))
    }

    /// An operation's result, with that among its `remarks`.
    pub fn with_masking_reported(&self, mut result: Value) -> Value {
        if let (Some(remark), Some(fields)) = (self.masking_remark(), result.as_object_mut()) {
            let remarks = fields.entry("remarks").or_insert(Value::Array(Vec::new()));
            remarks.as_array_mut().into_iter().for_each(|remarks| remarks.push(remark.as_str().into()));
        }
        result
    }
}
