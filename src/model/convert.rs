//! From the publisher's three files to the one that galpi runs, with its weights rounded to bytes.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::file::{ABOUT, About, Shape};
use super::invalid;
use super::math::round_to_bytes;
use crate::store::map_file;

/// How much less likely than the rarest piece SentencePiece makes a character that it doesn't know.
const UNKNOWN_PENALTY: f32 = 10.0;
/// They mark places, and no text spells them.
const MARKS: [&str; 5] = ["<s>", "</s>", "<pad>", "<unk>", "<mask>"];

#[derive(Deserialize)]
struct TokenizerFile {
    #[serde(default)]
    normalizer: Value,
    model: Unigram,
}

#[derive(Deserialize)]
struct Unigram {
    vocab: Vec<(String, f32)>,
}

struct Converter<'a> {
    source: SafeTensors<'a>,
    shape: &'a Shape,
    tensors: Vec<(String, Dtype, Vec<u8>)>,
}

/// Reads the files in `from`, and writes the file `to`.
pub fn convert(from: &Path, id: &str, to: &Path) -> io::Result<()> {
    let shape: Shape = read_json(from, "config.json")?;
    shape.check()?;
    let tokenizer: TokenizerFile = read_json(from, "tokenizer.json")?;
    let vocabulary = &tokenizer.model.vocab;
    let token = |mark: &str| {
        let found = vocabulary.iter().position(|(piece, _)| piece == mark);
        found.map(|at| at as u32).ok_or_else(|| invalid(format!("tokenizer.json has no {mark}")))
    };
    let about = About {
        id: id.to_owned(),
        shape: shape.clone(),
        start_token: token("<s>")?,
        end_token: token("</s>")?,
        unknown_token: token("<unk>")?,
        unknown_score: vocabulary.iter().map(|(_, score)| *score).fold(0.0, f32::min) - UNKNOWN_PENALTY,
    };

    let weights = map_file(&from.join("model.safetensors"))?;
    let source =
        SafeTensors::deserialize(&weights).map_err(|error| invalid(format!("model.safetensors: {error}")))?;
    let mut converter = Converter { source, shape: &shape, tensors: Vec::new() };
    converter.add_tokenizer(&tokenizer)?;
    converter.add_embeddings()?;
    (0..shape.num_hidden_layers).try_for_each(|number| converter.add_layer(number))?;

    let mut views = Vec::new();
    for (name, form, bytes) in &converter.tensors {
        views.push((
            name,
            TensorView::new(*form, vec![bytes.len() * 8 / form.bitsize()], bytes).map_err(invalid)?,
        ));
    }
    let notes = HashMap::from([(ABOUT.to_owned(), serde_json::to_string(&about)?)]);
    safetensors::serialize_to_file(views, Some(notes), to).map_err(io::Error::other)
}

fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> io::Result<T> {
    serde_json::from_slice(&std::fs::read(folder.join(name))?)
        .map_err(|error| invalid(format!("{name}: {error}")))
}

impl<'a> Converter<'a> {
    fn add_tokenizer(&mut self, TokenizerFile { normalizer, model }: &TokenizerFile) -> io::Result<()> {
        if model.vocab.len() != self.shape.vocab_size {
            return Err(invalid("tokenizer.json and config.json differ in the size of the vocabulary"));
        }
        let pieces = model.vocab.iter().map(|(piece, _)| piece.as_str()).zip(0..);
        let sorted: BTreeMap<&str, u64> = pieces.filter(|(piece, _)| !MARKS.contains(piece)).collect();
        let pieces = tantivy_fst::Map::from_iter(sorted).map_err(invalid)?;
        let mut steps = normalizer["normalizers"].as_array().into_iter().flatten().chain([normalizer]);
        let rules = steps.find(|step| step["type"] == "Precompiled");
        self.tensors.push(("normalizer".to_owned(), Dtype::U8, serde_json::to_vec(&rules)?));
        self.tensors.push(("pieces".to_owned(), Dtype::U8, pieces.as_fst().to_vec()));
        self.add_floats("scores", model.vocab.iter().map(|(_, score)| *score));
        Ok(())
    }

    fn add_embeddings(&mut self) -> io::Result<()> {
        let Shape { hidden_size: width, vocab_size, max_position_embeddings, .. } = *self.shape;
        let (mut scales, mut bytes) = (Vec::new(), Vec::with_capacity(vocab_size * width));
        for row in self.rows("embeddings.word_embeddings.weight", Some(vocab_size), width)? {
            let (scale, row) = round_to_bytes(&row);
            scales.push(scale);
            bytes.extend_from_slice(bytemuck::cast_slice(&row));
        }
        self.tensors.push(("words.weight".to_owned(), Dtype::I8, bytes));
        self.add_floats("words.scale", scales);

        // Every token is of the first type, so that goes into the positions.
        let first_type = self.rows("embeddings.token_type_embeddings.weight", None, width)?.next();
        let first_type = first_type.ok_or_else(|| invalid("it has no token types"))?;
        let positions =
            self.rows("embeddings.position_embeddings.weight", Some(max_position_embeddings), width)?;
        let positions = positions.skip(self.shape.first_position()).flatten();
        self.add_floats("positions", positions.zip(first_type.iter().cycle()).map(|(a, b)| a + b));
        self.add_norm("norm", "embeddings.LayerNorm")
    }

    fn add_layer(&mut self, number: usize) -> io::Result<()> {
        let (width, wide) = (self.shape.hidden_size, self.shape.intermediate_size);
        let source = |name: &str| format!("encoder.layer.{number}.{name}");
        let attention = ["query", "key", "value"].map(|part| source(&format!("attention.self.{part}")));
        self.add_linear(&format!("{number}.attention"), &attention, width, width)?;
        self.add_linear(&format!("{number}.mix"), &[source("attention.output.dense")], width, width)?;
        self.add_norm(&format!("{number}.mix_norm"), &source("attention.output.LayerNorm"))?;
        self.add_linear(&format!("{number}.widen"), &[source("intermediate.dense")], width, wide)?;
        self.add_linear(&format!("{number}.narrow"), &[source("output.dense")], wide, width)?;
        self.add_norm(&format!("{number}.output_norm"), &source("output.LayerNorm"))
    }

    /// Joins `sources` side by side, with a row for each input.
    fn add_linear(
        &mut self,
        name: &str,
        sources: &[String],
        inputs: usize,
        outputs: usize,
    ) -> io::Result<()> {
        let (mut columns, mut biases) = (Vec::new(), Vec::new());
        for source in sources {
            let weights = self.rows(&format!("{source}.weight"), Some(outputs), inputs)?;
            columns.extend(weights.map(|row| round_to_bytes(&row)));
            biases.extend(self.rows(&format!("{source}.bias"), Some(1), outputs)?.flatten());
        }
        let bytes = (0..inputs).flat_map(|input| columns.iter().map(move |(_, column)| column[input] as u8));
        self.tensors.push((format!("{name}.weight"), Dtype::I8, bytes.collect()));
        self.add_floats(&format!("{name}.scale"), columns.iter().map(|(scale, _)| *scale));
        self.add_floats(&format!("{name}.bias"), biases);
        Ok(())
    }

    fn add_norm(&mut self, name: &str, source: &str) -> io::Result<()> {
        for part in ["weight", "bias"] {
            let values = self.rows(&format!("{source}.{part}"), Some(1), self.shape.hidden_size)?;
            self.add_floats(&format!("{name}.{part}"), values.flatten());
        }
        Ok(())
    }

    fn add_floats(&mut self, name: &str, values: impl IntoIterator<Item = f32>) {
        self.tensors.push((
            name.to_owned(),
            Dtype::F32,
            values.into_iter().flat_map(f32::to_le_bytes).collect(),
        ));
    }

    /// The rows of one of the publisher's tensors. There must be `count`, if that is given.
    fn rows(
        &self,
        name: &str,
        count: Option<usize>,
        width: usize,
    ) -> io::Result<impl Iterator<Item = Vec<f32>> + use<'a>> {
        let tensor =
            self.source.tensor(name).map_err(|_| invalid(format!("model.safetensors has no {name}")))?;
        let is_as_stated = tensor.shape().split_last().is_some_and(|(last, rest)| {
            *last == width && count.is_none_or(|count| count == rest.iter().product::<usize>())
        });
        if !is_as_stated {
            return Err(invalid(format!("{name} hasn't the size that config.json states")));
        }
        let (size, read): (usize, fn(&[u8]) -> f32) = match tensor.dtype() {
            Dtype::BF16 => (2, |bytes| f32::from_le_bytes([0, 0, bytes[0], bytes[1]])),
            Dtype::F32 => (4, |bytes| f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])),
            other => return Err(invalid(format!("{name} is in {other:?}, and galpi reads BF16 and F32"))),
        };
        Ok(tensor
            .data()
            .chunks_exact(width * size)
            .map(move |row| row.chunks_exact(size).map(read).collect()))
    }
}
