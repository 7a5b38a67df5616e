//! How far a mixture's output is from right. With the clean spectrum S, the noisy one Y and the
//! [output's](super::resynthesis) Z, and the speech scaled to a mean power of 1, it is the sum of five terms:
//!
//! 1. Compressed spectra: ln(0.01 + mean w ((E - A)² + 0.2 E A (1 - cos φ))), for A = |S|^0.3,
//!    E = |Z|^0.3, the angle φ between S and Z, and w ∝ 1 / (1 + f / 1500 Hz).
//! 2. Distortion: ln(0.004 + mean |S - Z|²).
//! 3. 1.5 times the cross entropy of the speech probability.
//! 4. Residue: 0.2 ln(0.0003 + Σ |Z|² / Σ |Y|²) over the pauses, where a click is laid bare.
//! 5. 5.5 times the [loudness](super::loudness) disturbance.
//!
//! The weights were chosen in a few short runs, for PESQ, STOI and SI-SDR together.

use std::ops::Range;

use clearband_core::simd::sum;
use clearband_core::{LEAST_POWER, lanewise, vectorized};

use super::frame::Frame;
use super::loudness::{Disturbance, Loudness};
use super::resynthesis::{Resynthesis, inner_products};
use crate::grid::{BIN_HZ, BINS, Bins};

/// The samples between frames: half of a frame, which has `2 * BINS`.
const HOP_LEN: usize = BINS;
const COMPRESSION: f32 = 0.3;
const PHASE_WEIGHT: f32 = 0.2;
const HALF_WEIGHT_HZ: f32 = 1_500.0;
/// Errors under these no longer matter, so clean mixtures do not rule the gradient.
const COMPRESSED_FLOOR: f32 = 0.01;
const DISTORTION_FLOOR: f32 = 0.004;
const RESIDUE_FLOOR: f32 = 3e-4;
const DISTORTION_WEIGHT: f32 = 1.0;
const SPEECH_WEIGHT: f32 = 1.5;
const RESIDUE_WEIGHT: f32 = 0.2;
const LOUDNESS_WEIGHT: f32 = 5.5;

/// A frame is speech if its clean power is over this, and over this share of its noisy power.
const SPEECH_POWER: f32 = 0.006;
const SPEECH_SHARE: f32 = 0.025;
/// Many clean recordings have a rumble under 80 Hz, which does not make a frame speech.
const RUMBLE_BINS: usize = 3;
/// It is a pause if its clean power is under this share of its noisy power.
const PAUSE_SHARE: f32 = 0.002;
/// Pauses are taken to hold at least this power, so that inaudible ones ask for nothing.
const FAINT_PAUSE: f32 = 1e-4;
/// A mixture without speech is scaled as if it had speech this far over its noise.
const ABSENT_SPEECH: f32 = 3.0;
/// Added to a power before it is compressed: what lies 80 dB under the speech is not heard.
const INAUDIBLE: f32 = 1e-8;
/// Keeps the cross entropy finite.
const LEAST_PROBABILITY: f32 = 1e-7;

/// What one frame of the output should be, and its part in each term.
#[derive(Clone)]
#[repr(C, align(64))]
struct FrameLossTerms {
    /// |S|².
    clean: Bins,
    /// The slope of `compressed` in |Z|² and in Re(S Z*).
    slopes: [Bins; 2],
    compressed: f32,
    distortion: f32,
    /// The mean powers of Y and Z.
    input: f32,
    output: f32,
    is_speech: bool,
    is_pause: bool,
}

impl FrameLossTerms {
    const ZERO: Self = Self {
        clean: [0.0; BINS],
        slopes: [[0.0; BINS]; 2],
        compressed: 0.0,
        distortion: 0.0,
        input: 0.0,
        output: 0.0,
        is_speech: false,
        is_pause: false,
    };
}

#[repr(C, align(64))]
pub(super) struct Loss {
    emphasis: Bins,
    scratch: [Bins; 3],
    loudness: Loudness,
    frame_terms: Vec<FrameLossTerms>,
    disturbances: Vec<Disturbance>,
    /// Takes the speech to a mean power of 1.
    scale: f32,
    /// The slope of the total in a frame's part of the first four terms.
    factors: [f32; 4],
}

impl Loss {
    pub(super) fn new() -> Self {
        let emphasis: Bins =
            std::array::from_fn(|bin| (1.0 + bin as f32 * BIN_HZ / HALF_WEIGHT_HZ).recip());
        Self {
            emphasis: emphasis.map(|weight| weight / sum(&emphasis)),
            scratch: [[0.0; BINS]; 3],
            loudness: Loudness::new(),
            frame_terms: Vec::new(),
            disturbances: Vec::new(),
            scale: 1.0,
            factors: [0.0; 4],
        }
    }

    /// Works out the scale of a recorded mixture, and which of its frames are speech and which pauses.
    pub(super) fn start(
        &mut self,
        Resynthesis { clean, noisy, .. }: &Resynthesis,
        breath_span: &Range<usize>,
    ) {
        self.frame_terms.resize(clean.len(), FrameLossTerms::ZERO);
        let ([mut mean_clean, mut mean_noisy], share) =
            ([[0.0; BINS]; 2], (clean.len() as f32).recip());
        for (terms, (clean, noisy)) in self.frame_terms.iter_mut().zip(clean.iter().zip(noisy)) {
            // The slopes are not yet needed, so the first holds |Y|² meanwhile.
            inner_products(clean, clean, 1.0, &mut terms.clean);
            inner_products(noisy, noisy, 1.0, &mut terms.slopes[0]);
            lanewise!((clean = terms.clean, noisy = terms.slopes[0]) -> (mean_clean, mean_noisy) {
                (mean_clean, mean_noisy) = (clean.mul_add(share, mean_clean), noisy.mul_add(share, mean_noisy));
            });
        }
        let has_speech = sum(&mean_clean) > 1e-3 * sum(&mean_noisy);
        let reference =
            if has_speech { mean_clean } else { mean_noisy.map(|power| ABSENT_SPEECH * power) };
        let scale = BINS as f32 / sum(&reference).max(LEAST_POWER);
        for FrameLossTerms { clean, slopes: [noisy, _], input, is_speech, is_pause, .. } in
            &mut self.frame_terms
        {
            lanewise!(() -> (clean, noisy) { (clean, noisy) = (clean * scale, noisy * scale) });
            *input = mean(noisy);
            *is_speech = mean(&clean[RUMBLE_BINS..])
                > SPEECH_POWER.max(SPEECH_SHARE * mean(&noisy[RUMBLE_BINS..]));
            *is_pause = mean(clean) < PAUSE_SHARE * *input;
        }
        // Frame i is centred on sample i * HOP_LEN.
        let breath_frames = breath_span.start / HOP_LEN..breath_span.end / HOP_LEN;
        self.frame_terms[breath_frames].iter_mut().for_each(|terms| terms.is_speech = false);
        self.scale = scale;
        self.loudness.start(&reference.map(|power| power * scale));
    }

    /// Works out each played frame's part in the terms.
    fn measure(&mut self, resynthesis: &Resynthesis) {
        self.disturbances.resize(resynthesis.output.len(), Disturbance::ZERO);
        for (index, disturbance) in self.disturbances.iter_mut().enumerate() {
            let (terms, played) = (&mut self.frame_terms[index], &resynthesis.output[index]);
            let [output, cross, a] = &mut self.scratch;
            inner_products(played, played, self.scale, output);
            inner_products(&resynthesis.clean[index], played, self.scale, cross);
            lanewise!((clean = terms.clean, output, cross) -> (error = a) { error = clean + output - cross * 2.0 });
            (terms.distortion, terms.output) = (mean(a), mean(output));
            self.loudness.measure(&terms.clean, output, disturbance);

            let [e, in_cross] = &mut terms.slopes;
            for (powers, compressed) in [(&terms.clean, &mut *a), (&*output, &mut *e)] {
                lanewise!((powers) -> (compressed) { compressed = ((powers + INAUDIBLE).ln() * (COMPRESSION / 2.0)).exp() });
            }
            // A and E leave as the error and its slope in |Z|².
            lanewise!((clean = terms.clean, output, cross, weight = self.emphasis) -> (a, e, in_cross) {
                let (output, both) = (output + INAUDIBLE, a * e * PHASE_WEIGHT);
                let per_cross = both / ((clean + INAUDIBLE) * output).sqrt();
                let aligned = per_cross * cross;
                let in_log_e = (e - a) * e * 2.0 + both - aligned;
                a = ((e - a) * (e - a) + both - aligned) * weight;
                e = in_log_e.mul_add(COMPRESSION, aligned) * weight * 0.5 / output;
                in_cross = -per_cross * weight;
            });
            terms.compressed = sum(a);
        }
    }

    /// The loss of a played mixture, and of the speech probability in the network's `frames`.
    pub(super) fn total(&mut self, resynthesis: &Resynthesis, frames: &[Frame]) -> f32 {
        self.measure(resynthesis);
        let frame_terms = &self.frame_terms[..resynthesis.output.len()];
        let (count, frame_count) = (frame_terms.len() as f32, frames.len().max(1) as f32);
        let over_time = |part: fn(&FrameLossTerms) -> f32| {
            frame_terms.iter().map(|terms| f64::from(part(terms))).sum::<f64>() as f32 / count
        };
        let compressed = COMPRESSED_FLOOR + over_time(|terms| terms.compressed);
        let distortion = DISTORTION_FLOOR + over_time(|terms| terms.distortion);
        let surprises = frames.iter().map(|frame| {
            -f64::from(1.0 - self.speech_error(frame).abs()).max(LEAST_PROBABILITY.into()).ln()
        });
        let cross_entropy = surprises.sum::<f64>() as f32 / frame_count;
        let in_pauses = FAINT_PAUSE + over_time(|terms| f32::from(terms.is_pause) * terms.input);
        let residue =
            RESIDUE_FLOOR + over_time(|terms| f32::from(terms.is_pause) * terms.output) / in_pauses;
        self.factors = [
            1.0 / compressed / count,
            DISTORTION_WEIGHT / distortion / BINS as f32 / count,
            SPEECH_WEIGHT / frame_count,
            RESIDUE_WEIGHT / residue / in_pauses / BINS as f32 / count,
        ];
        compressed.ln()
            + DISTORTION_WEIGHT * distortion.ln()
            + SPEECH_WEIGHT * cross_entropy
            + RESIDUE_WEIGHT * residue.ln()
            + LOUDNESS_WEIGHT * self.loudness.total(&mut self.disturbances)
    }

    /// Replaces the output by the total's slope in its real and imaginary parts.
    pub(super) fn replace_by_slopes(
        &mut self,
        Resynthesis { clean, output, .. }: &mut Resynthesis,
    ) {
        let ([compressed, distortion, _, residue], scale) = (self.factors, self.scale);
        let [of_output, of_clean, _] = &mut self.scratch;
        for (index, output) in output.iter_mut().enumerate() {
            let (terms, clean) = (&self.frame_terms[index], &clean[index]);
            let in_every_bin = distortion + f32::from(terms.is_pause) * residue;
            self.loudness.slopes(&self.disturbances[index], of_output);
            lanewise!((in_power = terms.slopes[0], in_cross = terms.slopes[1]) -> (of_output, of_clean) {
                of_output = of_output.mul_add(LOUDNESS_WEIGHT, in_power.mul_add(compressed, in_every_bin)) * (2.0 * scale);
                of_clean = in_cross.mul_add(compressed, -2.0 * distortion) * scale;
            });
            vectorized!(_ => {
                for bin in 0..BINS {
                    output[bin] = output[bin] * of_output[bin] + clean[bin] * of_clean[bin];
                }
            });
        }
    }

    /// The total's slope in a `frame`'s log odds of speech.
    pub(super) fn speech_slope(&self, frame: &Frame) -> f32 {
        self.factors[2] * self.speech_error(frame)
    }

    fn speech_error(&self, frame: &Frame) -> f32 {
        frame.activations.speech_probability
            - f32::from(self.frame_terms[frame.loss_index].is_speech)
    }
}

fn mean(powers: &[f32]) -> f32 {
    sum(powers) / BINS as f32
}
