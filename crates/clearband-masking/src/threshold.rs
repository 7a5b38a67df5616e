//! From a speech spectrum to its masking threshold.

use std::f32::consts::LN_10;

use clearband_core::simd::{Aligned, Matrix, sum};
use clearband_core::{
    Bands, LEAST_POWER, MaskingModel, Result, check_len, check_range, lanewise, power_ratio,
};

use crate::hearing::{critical_band, johnston_offset_db, virag_offset_db};
use crate::{spreading_db, threshold_in_quiet_db};

/// The spectral flatness of a sound that counts as a pure tone, in dB.
const TONE_FLATNESS_DB: f32 = -60.0;
/// Spreading is cut off here. Any less would only breed denormals.
const LEAST_SPREADING_DB: f32 = -120.0;

/// How far the threshold lies under the spread spectrum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Offsets {
    /// From 5.5 dB for noise to 14.5 dB plus the band's number for a tone, by the frame's spectral
    /// flatness.
    Johnston,
    /// A fixed table for speech, from 16 to 25 dB. It needs no flatness, and so costs less. We know
    /// the table from a second-hand source only.
    #[default]
    Virag,
}

/// The settings of a [`MaskingThreshold`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MaskingConfig {
    /// How far the threshold lies under the spread spectrum.
    pub offsets: Offsets,
    /// How loud a full-scale sine is played, in dB SPL. If given, the threshold is raised to the
    /// threshold in quiet. If not, the threshold scales with the input.
    pub playback_db_spl: Option<f32>,
}

/// The masking threshold of a frame: figure 1 of Drygajlo and El-Maliki.
///
/// 1. Sum the power in each critical band.
/// 2. Spread it over the neighbouring bands, by [`spreading_db`].
/// 3. Lower it by the [`Offsets`].
/// 4. Divide by what spreading makes of equal bands, to undo the power that step 2 added.
/// 5. Raise it to the [threshold in quiet](threshold_in_quiet_db), if the playback level is known.
#[derive(Clone, Debug)]
pub struct MaskingThreshold {
    bands: Bands,
    /// Steps 2 and 4, and the part of step 3 that does not depend on the frame.
    spreading: Matrix,
    /// Johnston's offsets only: the log of the further factor for a pure tone.
    log_tone_factor: Option<Aligned>,
    in_quiet: Aligned,
    spread: Aligned,
    log_power: Aligned,
}

impl MaskingThreshold {
    /// A model over `bands`, which should be the [critical bands](crate::critical_bands) or a run of them.
    ///
    /// # Errors
    /// If the playback level is not from 0 to 140 dB SPL.
    pub fn new(bands: Bands, config: &MaskingConfig) -> Result<Self> {
        let numbers: Vec<usize> = bands.centres_hz().iter().map(|&hz| critical_band(hz)).collect();
        let count = bands.count();
        let reach = |masker: usize, masked: usize| {
            let db = spreading_db(numbers[masked] as f32 - numbers[masker] as f32);
            if db < LEAST_SPREADING_DB { 0.0 } else { power_ratio(db) }
        };
        let divisors: Vec<f32> = (0..count)
            .map(|masked| {
                let offset_db = match config.offsets {
                    Offsets::Johnston => johnston_offset_db(numbers[masked], 0.0),
                    Offsets::Virag => virag_offset_db(numbers[masked]),
                };
                power_ratio(offset_db) * (0..count).map(|masker| reach(masker, masked)).sum::<f32>()
            })
            .collect();
        let spreading = Matrix::from_fn(count, count, |from, to| reach(from, to) / divisors[to]);
        let log_tone_factor = |&band: &usize| {
            (johnston_offset_db(band, 0.0) - johnston_offset_db(band, 1.0)) * LN_10 / 10.0
        };
        Ok(Self {
            log_tone_factor: (config.offsets == Offsets::Johnston)
                .then(|| numbers.iter().map(log_tone_factor).collect()),
            in_quiet: in_quiet(&bands, config.playback_db_spl)?,
            spread: Aligned::zeros(spreading.stride()),
            log_power: Aligned::zeros(bands.framing().bins()),
            spreading,
            bands,
        })
    }
}

/// Each band's power at the threshold in quiet.
fn in_quiet(bands: &Bands, playback_db_spl: Option<f32>) -> Result<Aligned> {
    let Some(playback) = playback_db_spl else {
        return Ok(Aligned::filled(bands.count(), LEAST_POWER));
    };
    check_range("the playback level in dB SPL", playback, 0.0..=140.0)?;
    let full_scale_sine = bands.framing().fft_len() as f32 / 4.0;
    let relative_db = |hz: f32| (threshold_in_quiet_db(hz) - playback).min(0.0);
    Ok(bands
        .centres_hz()
        .iter()
        .map(|&hz| full_scale_sine * power_ratio(relative_db(hz)))
        .collect())
}

/// 0 for a flat spectrum and 1 for a tone, from the ratio of the geometric to the arithmetic mean.
fn tonality(power: &[f32], log_power: &mut [f32]) -> f32 {
    lanewise!((power) -> (log_power) { log_power = power.max(LEAST_POWER).ln() });
    let bins = power.len() as f32;
    let log_flatness = sum(log_power) / bins - (sum(power) / bins).max(LEAST_POWER).ln();
    (log_flatness * 10.0 / LN_10 / TONE_FLATNESS_DB).clamp(0.0, 1.0)
}

impl MaskingModel for MaskingThreshold {
    fn bands(&self) -> &Bands {
        &self.bands
    }

    fn threshold(&mut self, speech: &[f32], threshold: &mut [f32]) -> Result<()> {
        check_len("the threshold", threshold, self.bands.count())?;
        self.bands.energies(speech, threshold)?;
        self.spreading.multiply(threshold, 0, &mut self.spread);
        if let Some(log_tone_factor) = &self.log_tone_factor {
            let tonality = tonality(speech, &mut self.log_power);
            lanewise!((log_tone_factor) -> (spread = self.spread[..threshold.len()]) {
                spread *= (log_tone_factor * tonality).exp();
            });
        }
        lanewise!((spread = self.spread[..threshold.len()], in_quiet = self.in_quiet) -> (threshold) {
            threshold = spread.max(in_quiet);
        });
        Ok(())
    }
}
