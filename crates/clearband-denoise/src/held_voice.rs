//! Tells a held vowel from a noise. Both are steady, and a buzz even has harmonics; but only a voice
//! repeats itself after one period and not after many, as its pitch wavers.

use std::ops::Range;

use clearband_core::simd::dot;

/// A piece this long is correlated with what follows it, once in each step.
const PIECE_SECONDS: f32 = 0.03;
const STEP_SECONDS: f32 = 0.1;
/// The period of the lowest voice.
const LONGEST_PERIOD_SECONDS: f32 = 0.014;
/// Half a cycle of a vibrato, when the pitch has moved furthest.
const LATER_SECONDS: Range<f32> = 0.085..0.1;
/// A piece is voiced if it correlates this well after one period.
const VOICED: f32 = 0.7;
/// It wavers if it correlates this much less later on. Whole lags cost a buzz up to 0.04.
const WAVERING: f32 = 0.06;

/// Whether nine tenths of the `clip`, digital silence aside, are voiced, and half of that wavers.
pub(crate) fn is_held_voice(clip: &[f32], sample_rate: u32) -> bool {
    let samples = |seconds: f32| (seconds * sample_rate as f32) as usize;
    let (len, later) =
        (samples(PIECE_SECONDS), samples(LATER_SECONDS.start)..samples(LATER_SECONDS.end));
    let spans = clip.windows(len + later.end).step_by(samples(STEP_SECONDS));
    let spans = spans.filter(|span| span[..len].iter().any(|&sample| sample != 0.0));
    let count = spans.clone().count();
    let (mut unvoiced, mut wavering) = (0, 0);
    for span in spans {
        let energy = dot(&span[..len], &span[..len]);
        let correlation = |lag: usize| {
            let lagged = &span[lag..][..len];
            2.0 * dot(&span[..len], lagged) / (energy + dot(lagged, lagged))
        };
        // A period's peak comes after the first dip. A rumble correlates well before it.
        let periods = (1..samples(LONGEST_PERIOD_SECONDS)).map(correlation);
        let voicing = periods.skip_while(|&value| value > 0.0).fold(0.0, f32::max);
        if voicing > VOICED {
            let lasting = later.clone().map(correlation).fold(0.0, f32::max);
            wavering += usize::from(lasting < voicing - WAVERING);
        } else {
            unvoiced += 1;
            if 10 * unvoiced > count {
                return false;
            }
        }
    }
    2 * wavering > count
}
