//! Buffers that start on a cache line.

use std::ops::{Deref, DerefMut};

use super::BLOCK;

/// A buffer of `f32` that starts on a cache line. A wide load that crosses lines costs double.
#[derive(Debug, Default)]
pub struct Aligned {
    storage: Vec<f32>,
    start: usize,
}

impl Aligned {
    /// `len` zeros.
    #[must_use]
    pub fn zeros(len: usize) -> Self {
        // Every stage builds its buffers first, so the one-time choice never falls to a frame.
        let _ = super::level();
        let mut storage = vec![0.0; len + BLOCK - 1];
        let start = storage.as_ptr().align_offset(BLOCK * size_of::<f32>()).min(BLOCK - 1);
        storage.truncate(start + len);
        Self { storage, start }
    }

    /// `len` times `value`.
    #[must_use]
    pub fn filled(len: usize, value: f32) -> Self {
        let mut buffer = Self::zeros(len);
        buffer.fill(value);
        buffer
    }
}

impl From<&[f32]> for Aligned {
    fn from(values: &[f32]) -> Self {
        let mut buffer = Self::zeros(values.len());
        buffer.copy_from_slice(values);
        buffer
    }
}

impl FromIterator<f32> for Aligned {
    fn from_iter<I: IntoIterator<Item = f32>>(values: I) -> Self {
        Self::from(&*Vec::from_iter(values))
    }
}

impl Clone for Aligned {
    fn clone(&self) -> Self {
        Self::from(&**self)
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.storage[self.start..]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..]
    }
}
