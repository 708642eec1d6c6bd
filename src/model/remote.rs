//! Getting a text's vector from the watcher, which has the model loaded.

use std::path::Path;

use super::{Model, Vector};
use crate::store::socket;

/// `None` if no watcher with the same model answers in time.
pub fn ask(watcher_folder: &Path, model: &Model, text: &str) -> Option<Vector> {
    let reply = socket::ask(watcher_folder, socket::VECTORS, text.as_bytes())?;
    Vector::from_bytes(reply.strip_prefix(model.id().as_bytes())?, model.dimensions())
}

pub fn reply(model_folder: &Path, request: &[u8]) -> Option<Vec<u8>> {
    let model = Model::open(model_folder).ok()??;
    let vector = model.embed(str::from_utf8(request).ok()?).ok()?;
    Some([model.id().as_bytes(), vector.as_bytes()].concat())
}
