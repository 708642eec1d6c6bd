//! Ids, file names and paths: how records are named and how names are compared.

use sha2::{Digest, Sha256};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::Kind;
use crate::{Error, Result};

/// Crockford's base 32, which has no letters that are misread.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const ID_LENGTH: usize = 8;
const MAX_OWN_ID_BYTES: usize = 80;

/// The form in which names are compared: composed, and in lower case.
pub fn fold(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { composed(name).to_lowercase() }
}

pub fn composed(text: &str) -> std::borrow::Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect::<String>().into() }
}

fn spell(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect()
}

/// `length` random letters and digits from the system's generator.
pub fn random(length: usize) -> String {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).expect("the system has a random number generator");
    spell(&bytes)
}

pub fn random_id(kind: Kind) -> String {
    format!("{}-{}", kind.letter(), random(ID_LENGTH))
}

/// The id that every clone gives to the hand-written task at `path`.
pub fn id_from_path(path: &str) -> String {
    format!("T-{}", spell(&Sha256::digest(composed(path).as_bytes())[..ID_LENGTH]))
}

/// Checks an id that the caller chose. It becomes part of a file name and of command lines.
pub fn check_id(id: &str) -> Result<()> {
    let fits = id.len() <= MAX_OWN_ID_BYTES
        && id.starts_with(char::is_alphanumeric)
        && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    if fits {
        return Ok(());
    }
    Err(Error::invalid(format!("`{id}` can't be an id")).hint(format!("Use letters, digits, `-`, `_` and `.`, starting with a letter or digit, in at most {MAX_OWN_ID_BYTES} bytes.")))
}

/// `<id>-<slug>.md`, short enough for every file system even when decomposed.
pub fn file_name(id: &str, title: &str) -> String {
    let folded = fold(title);
    let words: Vec<&str> =
        folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug = words.join("-");
    let slug = slug[..slug.floor_char_boundary(48)].trim_end_matches('-');
    portable(&if slug.is_empty() { id.to_owned() } else { format!("{id}-{slug}") })
}

/// The title itself as a file name, as Obsidian names notes.
pub fn file_name_from_title(title: &str) -> String {
    let plain = composed(title).replace(|c: char| c.is_control() || r#"/\:*?"<>|#^[]"#.contains(c), " ");
    let plain = super::text::one_line(&plain);
    let stem = plain[..plain.floor_char_boundary(80)].trim_matches(['.', ' ']);
    portable(if stem.is_empty() { "Untitled" } else { stem })
}

/// Windows reserves device names, whatever follows their first dot.
fn portable(stem: &str) -> String {
    let head = stem.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let numbered = head.strip_suffix(|c: char| c.is_ascii_digit());
    let reserved =
        ["con", "prn", "aux", "nul"].contains(&head.as_str()) || matches!(numbered, Some("com" | "lpt"));
    format!("{}{stem}.md", if reserved { "_" } else { "" })
}

/// `path` without its Markdown extension, if it has one.
pub fn markdown_stem(path: &str) -> Option<&str> {
    let (stem, extension) = path.rsplit_once('.')?;
    (extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")).then_some(stem)
}

/// A path's folder (empty at the top) and its last part.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// A path's last part without its Markdown extension.
pub fn file_stem(path: &str) -> &str {
    let name = split_path(path).1;
    markdown_stem(name).unwrap_or(name)
}

pub fn is_in_archive_folder(path: &str) -> bool {
    split_path(path).0.split('/').any(|folder| folder.eq_ignore_ascii_case("archive"))
}

/// `relative` seen from `folder`, without `.` and needless `..`. The top is the empty path.
pub fn join_path(folder: &str, relative: &str) -> String {
    let absolute = relative.starts_with('/') || folder.starts_with('/');
    let folder = if relative.starts_with('/') { "" } else { folder };
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if absolute { "/" } else { "" }, parts.join("/"))
}

/// The way from `folder` to `path`.
pub fn relative_path(folder: &str, path: &str) -> String {
    let from: Vec<&str> = folder.split('/').filter(|part| !part.is_empty()).collect();
    let to: Vec<&str> = path.split('/').collect();
    let shared = from.iter().zip(&to[..to.len() - 1]).take_while(|(a, b)| a == b).count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    if folder.is_empty() {
        return !leaves_top(path);
    }
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether a path made by [`join_path`] points above where it starts.
pub fn leaves_top(path: &str) -> bool {
    path == ".." || path.starts_with("../") || std::path::Path::new(path).has_root()
}

/// The form in which a reference from front matter is looked up: an id or a path, folded.
pub fn reference_key(reference: &str) -> String {
    if reference.contains(['/', '\\']) {
        fold(&join_path("", &reference.replace('\\', "/")))
    } else {
        fold(reference)
    }
}
