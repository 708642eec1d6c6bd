//! How fast the installed model embeds, and the vectors that it makes.
//!
//!     cargo bench --bench embedding -- TEXTS.json VECTORS.json
//!
//! It reads a JSON list of texts, and writes their tokens and vectors. `benches/embedding.py` runs
//! it beside PyTorch.

use std::error::Error;
use std::fs;
use std::time::Instant;

use galpi::model::{Model, Priority, Vector};
use galpi::store::Environment;
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [input, output] = &arguments[..] else {
        return Err("name the file of texts and the file to write".into());
    };
    let folder = Environment::of_process().model_folder().ok_or("there is no cache folder")?;
    let model = Model::open(&folder)?.ok_or("run `galpi setup meaning` first")?;
    let texts: Vec<String> = serde_json::from_slice(&fs::read(input)?)?;
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();

    let start = Instant::now();
    let vectors = model.embed_all(&texts, Priority::Normal)?;
    let (seconds, peak) = (start.elapsed().as_secs_f64(), peak_kilobytes());

    let tokens = texts.iter().map(|text| model.tokens(text)).collect::<Result<Vec<_>, _>>()?;
    let vectors: Vec<Vec<f32>> = vectors.iter().map(Vector::values).collect();
    let run = json!({"seconds": seconds, "peak_kilobytes": peak, "tokens": tokens, "vectors": vectors});
    Ok(fs::write(output, run.to_string())?)
}

/// Only Linux tells it so.
fn peak_kilobytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?.parse().ok()
}
