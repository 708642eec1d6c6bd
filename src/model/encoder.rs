//! XLM-RoBERTa's encoder, from tokens to the vector of the first.

use std::cell::RefCell;
use std::io;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::Softmax;

use super::file::{ModelFile, Shape};
use super::math::{ByteProducts, LayerNorm, Linear, Rounded, activate};
use crate::store::Mapped;

pub struct Encoder {
    shape: Shape,
    /// These three are large, and stay on disk but for the rows that are used.
    words: Mapped,
    word_scales: Mapped,
    positions: Mapped,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

struct Layer {
    /// The queries, keys and values, side by side.
    attention: Linear,
    mix: Linear,
    mix_norm: LayerNorm,
    widen: Linear,
    narrow: Linear,
    output_norm: LayerNorm,
}

/// Room to work in. It is kept from text to text, since fresh memory costs page faults.
#[derive(Default)]
struct Scratch {
    byte_products: ByteProducts,
    products: GemmExecutor,
    rounded: Rounded,
    sums: Vec<i32>,
    projected: Vec<f32>,
    scores: Vec<f32>,
    head: Vec<f32>,
    attended: Vec<f32>,
    wide: Vec<f32>,
    change: Vec<f32>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl Encoder {
    pub fn load(file: &ModelFile) -> io::Result<Self> {
        let shape = file.about.shape.clone();
        let (width, wide) = (shape.hidden_size, shape.intermediate_size);
        let byte_products = ByteProducts::new();
        let norm = |name: &str| -> io::Result<LayerNorm> {
            Ok(LayerNorm {
                weights: file.floats(&format!("{name}.weight"), width)?,
                biases: file.floats(&format!("{name}.bias"), width)?,
                epsilon: shape.layer_norm_eps,
            })
        };
        let linear = |name: &str, inputs: usize, outputs: usize| -> io::Result<Linear> {
            Ok(Linear::new(
                &byte_products,
                bytemuck::cast_slice(&file.sized(&format!("{name}.weight"), inputs * outputs)?),
                file.floats(&format!("{name}.scale"), outputs)?,
                file.floats(&format!("{name}.bias"), outputs)?,
            ))
        };
        let layer = |number: usize| -> io::Result<Layer> {
            Ok(Layer {
                attention: linear(&format!("{number}.attention"), width, 3 * width)?,
                mix: linear(&format!("{number}.mix"), width, width)?,
                mix_norm: norm(&format!("{number}.mix_norm"))?,
                widen: linear(&format!("{number}.widen"), width, wide)?,
                narrow: linear(&format!("{number}.narrow"), wide, width)?,
                output_norm: norm(&format!("{number}.output_norm"))?,
            })
        };
        Ok(Self {
            words: file.sized("words.weight", shape.vocab_size * width)?,
            word_scales: file.sized("words.scale", shape.vocab_size * size_of::<f32>())?,
            positions: file.sized("positions", shape.max_tokens() * width * size_of::<f32>())?,
            norm: norm("norm")?,
            layers: (0..shape.num_hidden_layers).map(layer).collect::<io::Result<_>>()?,

            shape,
        })
    }

    pub fn encode(&self, tokens: &[u32]) -> Vec<f32> {
        let mut state = self.look_up(tokens);
        let mut scratch = SCRATCH.take();
        for (layer, number) in self.layers.iter().zip(1..) {
            // Of the last layer's output, only the first token's is used.
            let wanted = if number == self.layers.len() { 1 } else { tokens.len() };
            self.apply(layer, &mut state, wanted, &mut scratch);
        }
        SCRATCH.set(scratch);
        state
    }

    fn look_up(&self, tokens: &[u32]) -> Vec<f32> {
        let width = self.shape.hidden_size;
        let mut state = Vec::with_capacity(tokens.len() * width);
        for token in tokens.iter().map(|token| *token as usize) {
            let scale = f32::from_le_bytes(self.word_scales.as_chunks().0[token]);
            state.extend(
                self.words[token * width..][..width].iter().map(|byte| f32::from(*byte as i8) * scale),
            );
        }
        let positions = self.positions.as_chunks().0[..state.len()].iter();
        let positions: Vec<f32> = positions.map(|bytes| f32::from_le_bytes(*bytes)).collect();
        self.norm.add_and_apply(&mut state, &positions);
        state
    }

    /// Leaves in `state` the layer's output for the first `wanted` tokens.
    fn apply(&self, layer: &Layer, state: &mut Vec<f32>, wanted: usize, scratch: &mut Scratch) {
        let (products, width) = (&scratch.byte_products, self.shape.hidden_size);
        scratch.rounded.fill(products, state, width);
        layer.attention.apply(products, &scratch.rounded, &mut scratch.sums, &mut scratch.projected);
        self.attend(wanted, scratch);

        let Scratch { byte_products: products, rounded, sums, attended, wide, change, .. } = scratch;
        state.truncate(wanted * width);
        rounded.fill(products, attended, width);
        layer.mix.apply(products, rounded, sums, change);
        layer.mix_norm.add_and_apply(state, change);

        rounded.fill(products, state, width);
        layer.widen.apply(products, rounded, sums, wide);
        activate(wide);
        rounded.fill(products, wide, self.shape.intermediate_size);
        layer.narrow.apply(products, rounded, sums, change);
        layer.output_norm.add_and_apply(state, change);
    }

    fn attend(&self, wanted: usize, scratch: &mut Scratch) {
        const SHAPES: &str = "the parts lie within the projection";
        let Scratch { products, projected, scores, head, attended, .. } = scratch;
        let width = self.shape.hidden_size;
        let (size, stride) = (width / self.shape.num_attention_heads, 3 * width);
        let tokens = projected.len() / stride;
        scores.resize(wanted * tokens, 0.0);
        head.resize(wanted * size, 0.0);
        attended.resize(wanted * width, 0.0);
        let part = |start: usize, shape: [usize; 2], strides: [usize; 2]| {
            NdTensorView::from_slice_with_strides(shape, &projected[start..], strides).expect(SHAPES)
        };
        for start in (0..width).step_by(size) {
            let queries = GemmInputA::Unpacked(part(start, [wanted, size], [stride, 1]));
            let keys = GemmInputB::Unpacked(part(width + start, [size, tokens], [1, stride]));
            let values = GemmInputB::Unpacked(part(2 * width + start, [tokens, size], [stride, 1]));
            let scaled = GemmOptions { alpha: (size as f32).sqrt().recip(), ..GemmOptions::default() };
            products.gemm(scores, queries, keys, scaled).expect(SHAPES);
            for row in scores.chunks_exact_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            let weights = GemmInputA::Unpacked(NdTensorView::from_data([wanted, tokens], &scores[..]));
            products.gemm(head, weights, values, GemmOptions::default()).expect(SHAPES);
            for (row, result) in attended.chunks_exact_mut(width).zip(head.chunks_exact(size)) {
                row[start..start + size].copy_from_slice(result);
            }
        }
    }
}
