//! Floors: the benchmark runs itself as a process that does only what galpi can't avoid.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::{env, thread};

use crate::Result;
use crate::bench::Bench;
use crate::call::Call;
use crate::files;

const FLAG: &str = "--floor";

/// A process that stats these files, and their folders, on all cores, then makes `writes` durable writes.
pub fn call<'a>(
    bench: &Bench,
    name: &str,
    root: &Path,
    paths: impl IntoIterator<Item = &'a String>,
    writes: usize,
) -> Result<Call> {
    let with_folders = |path: &'a String| path.match_indices('/').map(|(at, _)| &path[..at]).chain([&**path]);
    let paths: BTreeSet<&str> = paths.into_iter().flat_map(with_folders).collect();
    let list = bench.work.join("floors").join(name).join("list");
    files::write(&list, &Vec::from_iter(paths).join("\n"))?;
    Ok(bench.call(&env::current_exe()?, root).with([FLAG, &writes.to_string()]).with([list]))
}

/// `None` unless this process is a floor.
pub fn act_if_asked() -> Option<Result<()>> {
    match &Vec::from_iter(env::args_os())[..] {
        [_, flag, writes, list] if flag == FLAG => Some(act(&writes.to_string_lossy(), Path::new(list))),
        _ => None,
    }
}

fn act(writes: &str, list: &Path) -> Result<()> {
    let text = fs::read_to_string(list)?;
    if !text.is_empty() {
        stat_all(&Vec::from_iter(text.lines()))?;
    }
    for number in 0..writes.parse::<usize>()? {
        let draft = list.with_file_name("draft");
        let mut file = File::create(&draft)?;
        file.write_all(&[b'x'; 1000])?;
        file.sync_all()?;
        fs::rename(&draft, list.with_file_name(number.to_string()))?;
        File::open(list.with_file_name("."))?.sync_all()?;
    }
    Ok(())
}

fn stat_all(paths: &[&str]) -> io::Result<()> {
    let cores = thread::available_parallelism()?.get();
    // In alternating blocks, since paths in one part of the list are deeper than in another.
    let stat_share = |core: usize| {
        paths
            .chunks(128)
            .skip(core)
            .step_by(cores)
            .flatten()
            .try_for_each(|path| fs::metadata(path).map(drop))
    };
    thread::scope(|scope| {
        let others = Vec::from_iter((1..cores).map(|core| scope.spawn(move || stat_share(core))));
        stat_share(0)?;
        others.into_iter().try_for_each(|other| other.join().expect("a stat doesn't panic"))
    })
}
