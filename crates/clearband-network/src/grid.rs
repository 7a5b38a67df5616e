//! The bins that the network sees, whatever the sample rate: 256 of 31.25 Hz.

use std::sync::Arc;

use clearband_core::Framing;

pub(crate) const BINS: usize = 256;
pub(crate) const BIN_HZ: f32 = 31.25;
pub(crate) type Bins = [f32; BINS];

/// Maps a framing's bins onto the network's and back.
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    /// How many of the framing's bins lie under 8 kHz.
    pub(crate) covered: usize,
    /// None if the spacings agree, as at 8, 16, 24, 32 and 48 kHz.
    nearest: Option<Arc<Nearest>>,
}

/// Interpolating would smooth the fine structure, which the network listens for.
#[derive(Debug)]
struct Nearest {
    to_ours: Vec<u16>,
    to_theirs: Vec<u8>,
}

impl Grid {
    pub(crate) fn new(framing: Framing) -> Self {
        let ratio = framing.bin_hz() / BIN_HZ;
        let theirs = (0..framing.bins()).map(|bin| (bin as f32 * ratio).round() as usize);
        let to_theirs: Vec<u8> = theirs.map_while(|bin| bin.try_into().ok()).collect();
        let ours = (0..BINS).map(|bin| (bin as f32 / ratio).round() as u16);
        let to_ours = ours.take_while(|&bin| usize::from(bin) < framing.bins()).collect();
        let covered = to_theirs.len();
        Self { covered, nearest: (ratio != 1.0).then(|| Arc::new(Nearest { to_ours, to_theirs })) }
    }

    /// Bins over half the sample rate are left as they are: at 0, as if the audio were upsampled.
    pub(crate) fn gather(&self, theirs: &[f32], ours: &mut Bins) {
        let Some(nearest) = &self.nearest else {
            return ours[..self.covered].copy_from_slice(&theirs[..self.covered]);
        };
        for (ours, &bin) in ours.iter_mut().zip(&nearest.to_ours) {
            *ours = theirs[usize::from(bin)];
        }
    }

    /// Writes the covered bins.
    pub(crate) fn scatter(&self, ours: &Bins, theirs: &mut [f32]) {
        let Some(nearest) = &self.nearest else {
            return theirs[..self.covered].copy_from_slice(&ours[..self.covered]);
        };
        for (theirs, &bin) in theirs.iter_mut().zip(&nearest.to_theirs) {
            *theirs = ours[usize::from(bin)];
        }
    }
}
