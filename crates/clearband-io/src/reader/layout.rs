//! Channel layouts, as WAV's channel mask and channel order.

use symphonia::core::audio::Channels;

use crate::spec::FRONT_CENTRE;

pub(super) fn to_channel_mask(layout: &Channels) -> u32 {
    match layout {
        // symphonia labels mono as front left, which players would send to that speaker only.
        _ if layout.count() == 1 => FRONT_CENTRE,
        Channels::Positioned(positions) => u32::try_from(positions.bits()).unwrap_or(0),
        _ => 0,
    }
}

/// The index in Vorbis order (Vorbis I, 4.3.9) of each channel in WAV order.
pub(super) fn get_vorbis_indices(channel_count: usize) -> Vec<usize> {
    match channel_count {
        3 => vec![0, 2, 1],
        5 => vec![0, 2, 1, 3, 4],
        6 => vec![0, 2, 1, 5, 3, 4],
        7 => vec![0, 2, 1, 6, 5, 3, 4],
        8 => vec![0, 2, 1, 7, 5, 6, 3, 4],
        _ => (0..channel_count).collect(),
    }
}
