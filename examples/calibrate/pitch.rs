//! A rough pitch, by which impostors are matched to speakers.

use clearband::simd::dot;

const FRAME_LEN: usize = 512;
/// From 400 down to 70 Hz, at 16 kHz.
const PERIODS: std::ops::Range<usize> = 40..228;
const MIN_VOICED_CORRELATION: f32 = 0.6;

/// The median period of the loud voiced frames, in samples, for audio with a mean power of 1.
pub(crate) fn estimate_pitch_period(samples: &[f32]) -> usize {
    let mut periods = Vec::from_iter(samples.chunks_exact(3 * FRAME_LEN).filter_map(|chunk| {
        let frame = &chunk[..FRAME_LEN];
        let energy = dot(frame, frame);
        // The overlap shrinks with the period, which favours a period over its multiples.
        let correlate = |period: usize| dot(&frame[period..], &frame[..FRAME_LEN - period]);
        let (correlation, period) =
            PERIODS.map(|period| (correlate(period), period)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        (energy > 0.3 * FRAME_LEN as f32 && correlation > MIN_VOICED_CORRELATION * energy)
            .then_some(period)
    }));
    periods.sort_unstable();
    periods.get(periods.len() / 2).copied().unwrap_or(PERIODS.end)
}
