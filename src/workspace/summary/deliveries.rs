//! A record of what hooks have said, so that people can see what it costs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::heard::sessions_folder;
use crate::record::text::json;
use crate::workspace::Reader;

/// Past this size, the older half is dropped.
const MAX_BYTES: usize = 512 << 10;
const MOST_LISTED: usize = 10;

#[derive(Serialize, Deserialize)]
struct Delivery {
    moment: String,
    bytes: usize,
    ids: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Tally {
    pub times: usize,
    pub bytes: usize,
}

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivered {
    pub by_moment: BTreeMap<String, Tally>,
    /// The ids of the records that were given most often, with how often.
    pub records: Vec<(String, usize)>,
}

fn file(reader: &Reader<'_>) -> Option<PathBuf> {
    Some(sessions_folder(reader)?.join("deliveries.jsonl")).filter(|file| !file.is_symlink())
}

/// Not keeping it costs only a figure.
pub fn record(reader: &Reader<'_>, moment: &str, text: &str, ids: Vec<String>) -> Option<()> {
    let (path, delivery) = (file(reader)?, Delivery { moment: moment.to_owned(), bytes: text.len(), ids });
    fs::create_dir_all(path.parent()?).ok()?;
    let mut log = File::options().create(true).append(true).open(&path).ok()?;
    log.write_all((json(&delivery) + "\n").as_bytes()).ok()?;
    if log.metadata().ok()?.len() > MAX_BYTES as u64 {
        let all = fs::read(&path).ok()?;
        fs::write(&path, &all[all.len() / 2..]).ok()?;
    }
    Some(())
}

/// A record's id may be its file's name, which may have held a secret.
pub fn forget(reader: &Reader<'_>) {
    file(reader).iter().for_each(|file| drop(fs::remove_file(file)));
}

impl Delivered {
    pub fn load(reader: &Reader<'_>) -> Self {
        let bytes = file(reader).and_then(|file| fs::read(file).ok()).unwrap_or_default();
        let (mut delivered, mut times) = (Self::default(), BTreeMap::<String, usize>::new());
        for line in bytes.split(|byte| *byte == b'\n') {
            let Ok(Delivery { moment, bytes, ids }) = serde_json::from_slice(line) else { continue };
            let tally = delivered.by_moment.entry(moment).or_default();
            (tally.times, tally.bytes) = (tally.times + 1, tally.bytes + bytes);
            ids.into_iter().for_each(|id| *times.entry(id).or_default() += 1);
        }
        delivered.records = times.into_iter().collect();
        delivered.records.sort_by_key(|(_, times)| std::cmp::Reverse(*times));
        delivered.records.truncate(MOST_LISTED);
        delivered
    }
}
