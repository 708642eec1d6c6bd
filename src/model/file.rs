//! The installed model: one safetensors file that is ready to use where it lies.

use std::io;
use std::path::Path;

use safetensors::SafeTensors;
use safetensors::tensor::Metadata;
use serde::{Deserialize, Serialize};

use super::invalid;
use crate::store::{Mapped, map_file};

/// The key of [`About`] in the file's header. Its number rises when the file's layout changes.
pub const ABOUT: &str = "galpi-1";

#[derive(Serialize, Deserialize)]
pub struct About {
    pub id: String,
    pub shape: Shape,
    pub start_token: u32,
    pub end_token: u32,
    pub unknown_token: u32,
    pub unknown_score: f32,
}

/// As in the publisher's `config.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shape {
    pub model_type: String,
    pub hidden_act: String,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub max_position_embeddings: usize,
    pub pad_token_id: usize,
    pub vocab_size: usize,
    pub layer_norm_eps: f32,
}

impl Shape {
    /// RoBERTa counts positions from after the padding's.
    pub fn first_position(&self) -> usize {
        self.pad_token_id.saturating_add(1)
    }

    pub fn max_tokens(&self) -> usize {
        self.max_position_embeddings.saturating_sub(self.first_position())
    }

    pub fn check(&self) -> io::Result<()> {
        if self.model_type != "xlm-roberta" || self.hidden_act != "gelu" {
            let (kind, activation) = (&self.model_type, &self.hidden_act);
            return Err(invalid(format!(
                "it is {kind} with {activation}, and galpi runs xlm-roberta with gelu"
            )));
        }
        let sizes = [self.hidden_size, self.intermediate_size, self.num_hidden_layers, self.vocab_size];
        let are_sound = sizes.iter().all(|size| (1..1 << 24).contains(size))
            && self.hidden_size.is_multiple_of(self.num_attention_heads)
            && (3..1 << 24).contains(&self.max_tokens());
        if are_sound { Ok(()) } else { Err(invalid("its sizes don't fit together")) }
    }
}

pub struct ModelFile {
    pub about: About,
    tensors: Metadata,
    data: Mapped,
}

impl ModelFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = map_file(path)?;
        let (header, tensors) = SafeTensors::read_metadata(&bytes).map_err(invalid)?;
        let about = tensors.metadata().as_ref().and_then(|notes| notes.get(ABOUT));
        let about: About =
            serde_json::from_str(about.ok_or_else(|| invalid("another version of galpi installed it"))?)?;
        about.shape.check()?;
        Ok(Self { about, tensors, data: bytes.slice(size_of::<u64>() + header..bytes.len()) })
    }

    pub fn bytes(&self, name: &str) -> io::Result<Mapped> {
        let (start, end) =
            self.tensors.info(name).ok_or_else(|| invalid(format!("it has no {name}")))?.data_offsets;
        Ok(self.data.slice(start..end))
    }

    pub fn sized(&self, name: &str, length: usize) -> io::Result<Mapped> {
        let bytes = self.bytes(name)?;
        if bytes.len() == length { Ok(bytes) } else { Err(invalid(format!("{name} has the wrong size"))) }
    }

    pub fn floats(&self, name: &str, count: usize) -> io::Result<Vec<f32>> {
        let bytes = self.sized(name, count * size_of::<f32>())?;
        Ok(bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect())
    }
}
