//! The pictures and documents that records link to. No other kind of file is served.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::address::encoded;
use crate::record::name::join_path;
use crate::store::Layout;
use crate::workspace::records::{Attachments, attachment};
use crate::{Error, Result};

pub const PICTURES: &str = "/image/";
pub const DOCUMENTS: &str = "/file/";

const PICTURE_TYPES: [(&str, &str); 8] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("avif", "image/avif"),
    ("bmp", "image/bmp"),
    ("svg", "image/svg+xml"),
];
/// These are downloaded, and never shown in the console's own origin.
const DOCUMENT_EXTENSIONS: &str = "pdf docx xlsx pptx hwp hwpx odt ods odp epub mp3 m4a ogg wav mp4 mov webm";
/// The pictures of one page share one look through the folders.
const LISTING_HOLDS_FOR: Duration = Duration::from_secs(2);

fn extension(path: &str) -> String {
    path.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
}

fn picture_type(path: &str) -> Option<&'static str> {
    PICTURE_TYPES.iter().find(|(known, _)| *known == extension(path)).map(|(_, kind)| *kind)
}

pub fn is_picture(path: &str) -> bool {
    picture_type(path).is_some()
}

pub fn is_served(path: &str) -> bool {
    is_picture(path) || DOCUMENT_EXTENSIONS.split(' ').any(|known| known == extension(path))
}

/// Of the file that a record in `folder` calls `path`. If none is there, one of that name is looked for when it is fetched.
pub fn address(folder: &str, path: &str) -> String {
    let route = if is_picture(path) { PICTURES } else { DOCUMENTS };
    let path = join_path(folder, &path.replace('\\', "/"));
    format!("{route}{}", encoded(path.trim_start_matches("../").trim_start_matches('/')))
}

#[derive(Default)]
pub struct Files(Mutex<Option<(Instant, Arc<Attachments>)>>);

impl Files {
    pub fn serve(&self, layout: &Layout, path: &str) -> Result<Response> {
        if !is_served(path) {
            return Err(Error::failed("NOT_FOUND", "only pictures and documents are served"));
        }
        let bytes = attachment(layout, path)
            .or_else(|error| attachment(layout, self.listing(layout).meant_by(path).ok_or(error)?))?;
        let (kind, disposition) =
            picture_type(path).map_or(("application/octet-stream", "attachment"), |kind| (kind, "inline"));
        let headers = [
            (header::CONTENT_TYPE, kind),
            (header::CONTENT_DISPOSITION, disposition),
            // An SVG that is opened by itself is a document, and could hold a script.
            (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'; style-src 'unsafe-inline'"),
        ];
        Ok((headers, bytes).into_response())
    }

    fn listing(&self, layout: &Layout) -> Arc<Attachments> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|(made, _)| made.elapsed() > LISTING_HOLDS_FOR);
        let list = || {
            let listing = Arc::new(Attachments::list(layout));
            (Instant::now(), listing)
        };
        Arc::clone(&kept.get_or_insert_with(list).1)
    }
}
