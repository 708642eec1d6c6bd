//! A text's meaning as a direction, with one byte for each dimension.

use super::math::{round_to_bytes, vectorized};

const SCALE_BYTES: usize = size_of::<f32>();

/// As it is stored: the factor that gives it length one, then the signed bytes.
#[derive(Debug, Clone, PartialEq)]
pub struct Vector(Vec<u8>);

impl Vector {
    pub(super) fn of(values: &[f32]) -> Self {
        let (_, bytes) = round_to_bytes(values);
        let length = bytes.iter().map(|byte| f32::from(*byte).powi(2)).sum::<f32>().sqrt();
        Self([&length.max(1.0).recip().to_le_bytes(), bytemuck::cast_slice(&bytes)].concat())
    }

    /// How many bytes one takes.
    pub fn size(dimensions: usize) -> usize {
        SCALE_BYTES + dimensions
    }

    pub fn from_bytes(bytes: &[u8], dimensions: usize) -> Option<Self> {
        (bytes.len() == Self::size(dimensions)).then(|| Self(bytes.to_vec()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn values(&self) -> Vec<f32> {
        let (scale, bytes) = parts(&self.0);
        bytes.iter().map(|byte| f32::from(*byte) * scale).collect()
    }

    /// Calls `each` with every `stride` bytes of `rows`, and the cosine with the vector at their start.
    pub fn compare(&self, rows: &[u8], stride: usize, mut each: impl FnMut(&[u8], f32)) {
        let (own_scale, own) = parts(&self.0);
        let own: Vec<i16> = own.iter().copied().map(i16::from).collect();

        vectorized(
            #[inline(always)]
            || {
                for row in rows.chunks_exact(stride) {
                    let (scale, other) = parts(row);
                    let mut sum = 0;
                    for (a, b) in own.iter().zip(other) {
                        sum += i32::from(*a) * i32::from(*b);
                    }
                    each(row, sum as f32 * scale * own_scale);
                }
            },
        );
    }
}

#[inline(always)]
fn parts(stored: &[u8]) -> (f32, &[i8]) {
    let (scale, bytes) = stored.split_first_chunk().expect("a vector starts with its scale");
    (f32::from_le_bytes(*scale), bytemuck::cast_slice(bytes))
}
