//! The encoder's arithmetic. Nearly all of it is products of matrices, which are done in bytes.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::{Isa, SimdOp};
use rten_tensor::NdTensorView;

use rten_vecmath::{MinMax, Normalize, NormalizeOptions, Sum, SumSquareSub};

pub type ByteProducts = GemmExecutor<u8, i8, i32>;

/// Runs `work`, compiled for the widest vector instructions that this processor has.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    struct Work<F>(F);
    impl<T, F: FnOnce() -> T> SimdOp for Work<F> {
        type Output = T;

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            self.0()
        }
    }
    Work(work).dispatch()
}

/// Bytes, and the factor that turns them back into nearly `values`.
pub fn round_to_bytes(values: &[f32]) -> (f32, Vec<i8>) {
    let scale = values.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())) / 127.0;
    (scale, values.iter().map(|value| (value / scale).round() as i8).collect())
}

/// A layer's input in bytes. Each token has a scale and a zero of its own.
#[derive(Default)]
pub struct Rounded {
    bytes: Vec<u8>,
    scales: Vec<f32>,
    zeros: Vec<u8>,
}

impl Rounded {
    pub fn fill(&mut self, products: &ByteProducts, values: &[f32], width: usize) {
        /// Adding it leaves a number's whole part in the lowest bits, which is faster than a cast.
        const SHIFT: f32 = (1 << 23) as f32;
        // Older x86 processors add two products in 16 bits, which whole bytes would overflow.
        let top = if products.may_saturate() { 127.0 } else { 255.0 };
        self.bytes.resize(values.len(), 0);
        self.scales.clear();
        self.zeros.clear();
        for (row, bytes) in values.chunks_exact(width).zip(self.bytes.chunks_exact_mut(width)) {
            let (least, most) = MinMax::new(row).dispatch();
            // One step is spare, since the zero is rounded too.
            let scale = (most.max(0.0) - least.min(0.0)).max(1e-20) / (top - 1.0);
            let zero = (-least.min(0.0) / scale).ceil();
            let (factor, offset) = (scale.recip(), zero + SHIFT);
            vectorized(
                #[inline(always)]
                || {
                    for (byte, value) in bytes.iter_mut().zip(row) {
                        *byte = (value * factor + offset).to_bits() as u8;
                    }
                },
            );
            self.scales.push(scale);
            self.zeros.push(zero as u8);
        }
    }
}

pub struct Linear {
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    biases: Vec<f32>,
}

impl Linear {
    /// `weights` has a row for each input, and a column for each of `scales`.
    pub fn new(products: &ByteProducts, weights: &[i8], scales: Vec<f32>, biases: Vec<f32>) -> Self {
        let matrix = NdTensorView::from_data([weights.len() / scales.len(), scales.len()], weights);
        Self { weights: products.prepack_b(matrix.view()), scales, biases }
    }

    /// `sums` is room to work in.
    pub fn apply(
        &self,
        products: &ByteProducts,
        input: &Rounded,
        sums: &mut Vec<i32>,
        output: &mut Vec<f32>,
    ) {
        let (tokens, width) = (input.scales.len(), self.scales.len());
        if sums.len() < tokens * width {
            sums.resize(tokens * width, 0);
        }
        let sums = &mut sums[..tokens * width];
        output.resize(tokens * width, 0.0);
        let matrix = NdTensorView::from_data([tokens, input.bytes.len() / tokens], &input.bytes[..]);
        let options =
            GemmOptions { a_quant: Some(QuantParams { zero_point: &input.zeros }), ..GemmOptions::default() };
        products
            .gemm(sums, GemmInputA::Unpacked(matrix), GemmInputB::Packed(&self.weights), options)
            .expect("the shapes were checked when the model was loaded");
        vectorized(
            #[inline(always)]
            || {
                let rows = output.chunks_exact_mut(width).zip(sums.chunks_exact(width));
                for ((row, sums), token_scale) in rows.zip(&input.scales) {
                    for (((value, sum), scale), bias) in
                        row.iter_mut().zip(sums).zip(&self.scales).zip(&self.biases)
                    {
                        *value = *sum as f32 * (token_scale * scale) + bias;
                    }
                }
            },
        );
    }
}

/// GELU, within .0003. The library's takes an exponential and a division.
pub fn activate(values: &mut [f32]) {
    /// The normal distribution's integral from 0 to x is x times this polynomial of x², up to x = 4.
    const INTEGRAL: [f32; 8] = [
        -1.573_471_9e-9,
        1.213_917_7e-7,
        -4.095_333_5e-6,
        8.061_637e-5,
        -1.047_914_1e-3,
        9.663_816e-3,
        -6.617_333e-2,
        0.398_846_27,
    ];
    vectorized(
        #[inline(always)]
        || {
            for value in values {
                let x = value.clamp(-4.0, 4.0);
                let mut sum = INTEGRAL[0];
                for coefficient in &INTEGRAL[1..] {
                    sum = sum * (x * x) + coefficient;
                }
                *value *= 0.5 + x * sum;
            }
        },
    );
}

pub struct LayerNorm {
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
    pub epsilon: f32,
}

impl LayerNorm {
    /// Adds `more` to `values`, and normalizes each token's.
    pub fn add_and_apply(&self, values: &mut [f32], more: &[f32]) {
        let width = self.weights.len();
        for (row, more) in values.chunks_exact_mut(width).zip(more.chunks_exact(width)) {
            row.iter_mut().zip(more).for_each(|(value, more)| *value += more);
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.weights),
                element_bias: Some(&self.biases),
                bias: 0.0,
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

#[cfg(test)]
mod tests {
    use rten_simd::SimdUnaryOp;

    #[test]
    fn the_polynomial_is_gelu() {
        let mut ours: Vec<f32> = (-1200..1200).map(|step| step as f32 / 100.0).collect();
        let mut exact = ours.clone();
        super::activate(&mut ours);
        rten_vecmath::Gelu {}.map_mut(&mut exact);
        assert!(ours.iter().zip(exact).all(|(ours, exact)| (ours - exact).abs() < 3e-4));
    }
}
