//! The frame tier.

use std::fmt;
use std::ops::Range;

use clearband_core::simd::Aligned;
use clearband_core::{
    Framing, GainDetails, GainRule, NoiseEstimator, Result, check_len, check_range, lanewise,
    vectorized,
};
use clearband_frontend::{Analyzer, Complex32, NoiseSurvey, Stft, Synthesizer, power_spectrum};

use crate::floor::Floor;
use crate::held_voice::is_held_voice;

/// The most frames that a gain rule may ask for at once. Each takes room for four spectra.
const LARGEST_BATCH: usize = 1_024;
/// The survey of a held vowel finds the vowel. The noise is then taken to lie 30 dB under that.
const UNDER_A_VOICE: f32 = 1e-3;

/// Denoises one channel, a hop at a time: transform, follow the noise, apply a gain, transform back.
///
/// Any stage can be swapped for your own. [`Stream`](crate::Stream) and
/// [`Recording`](crate::Recording) are then made from the result, with `into`.
pub struct Frames {
    stft: Stft,
    analyzer: Analyzer,
    synthesizer: Synthesizer,
    estimator: Box<dyn NoiseEstimator + Send>,
    rule: Box<dyn GainRule + Send>,
    /// Whether a gate can go by the rule's speech probability.
    pub(crate) rule_is_network: bool,
    batch: usize,
    floor: Floor,
    /// Where the latest frame lies in the spectra below, which hold a batch.
    latest: Range<usize>,
    spectrum: Vec<Complex32>,
    power: Aligned,
    noise: Aligned,
    gain: Aligned,
}

/// What the latest frame computed. Slices have a value a bin, scaled as [`Framing`] says.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Report<'a> {
    /// The power of the noisy input.
    pub power: &'a [f32],
    /// The estimated power of the noise.
    pub noise: &'a [f32],
    /// The amplitude gain that was applied.
    pub gain: &'a [f32],
    /// The method's steps on the way to that gain.
    pub details: GainDetails<'a>,
}

/// One frame of a batch, between its analysis and its synthesis.
pub(crate) struct Spectra<'a> {
    pub(crate) spectrum: &'a [Complex32],
    pub(crate) power: &'a [f32],
    pub(crate) noise: &'a [f32],
    pub(crate) gain: &'a mut [f32],
}

impl Frames {
    pub(crate) fn new(
        stft: Stft,
        estimator: Box<dyn NoiseEstimator + Send>,
        rule: Box<dyn GainRule + Send>,
        floor: Floor,
    ) -> Result<Self> {
        let (bins, batch) = (stft.framing().bins(), rule.batch());
        check_range("the gain rule's batch", batch, 1..=LARGEST_BATCH)?;
        let spectra = Aligned::zeros(batch * bins);
        Ok(Self {
            analyzer: stft.analyzer(),
            synthesizer: stft.synthesizer()?,
            stft,
            estimator,
            rule,
            rule_is_network: false,
            batch,
            floor,
            latest: 0..bins,
            spectrum: vec![Complex32::ZERO; spectra.len()],
            power: spectra.clone(),
            noise: spectra.clone(),
            gain: spectra,
        })
    }

    /// Follows the noise with your own `estimator`.
    #[must_use]
    pub fn with_noise_estimator(self, estimator: impl NoiseEstimator + Send + 'static) -> Self {
        Self { estimator: Box::new(estimator), ..self }
    }

    /// Works out the gain with your own `rule`, or with one of ours on other settings. It is tried on
    /// one frame, so that a rule of the wrong size fails here and not in an audio callback.
    ///
    /// Its gain is capped at 1. It is raised to the limit, and so that noise stays within 50 dB of
    /// the speech's peaks. The stream and clip tiers give it [batches](GainRule::batch) of frames.
    ///
    /// # Errors
    /// If the rule fails on that frame, or its batch is not from 1 to 1024.
    pub fn with_gain_rule(mut self, mut rule: impl GainRule + Send + 'static) -> Result<Self> {
        let flat = vec![1.0; self.framing().bins()];
        rule.gain(&flat, &flat, &mut flat.clone())?;
        rule.reset();
        self.floor.spares_faint_noise = true;
        let Self { analyzer, synthesizer, .. } = self;
        let resized = Self::new(self.stft, self.estimator, Box::new(rule), self.floor)?;
        Ok(Self { analyzer, synthesizer, ..resized })
    }

    /// The sizes of the frames and spectra.
    #[must_use]
    pub fn framing(&self) -> Framing {
        self.stft.framing()
    }

    /// How many samples late the output is: a hop less than a stream's.
    #[must_use]
    pub fn latency(&self) -> usize {
        self.stft.latency()
    }

    /// Takes one [hop](Framing::hop_len) of `input`, and writes one of `output`.
    ///
    /// # Errors
    /// If a slice is not one hop long, or a stage of your own fails.
    pub fn process(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        let hop_len = self.framing().hop_len();
        check_len("the input", input, hop_len)?;
        check_len("the output", output, hop_len)?;
        self.process_hops(input, output)
    }

    /// The most hops that [`process_hops`](Self::process_hops) takes.
    pub(crate) fn batch(&self) -> usize {
        self.batch
    }

    /// Like [`process`](Self::process) for one hop or more, with one call of the gain rule.
    pub(crate) fn process_hops(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        self.analyze(input, output)?;
        output.chunks_mut(self.framing().hop_len()).enumerate().try_for_each(|(hop, output)| {
            self.bound_gain(hop);
            self.add_change(hop, output)
        })
    }

    /// Works out the rule's gain for each hop of `input`, and writes the delayed input to `output`.
    pub(crate) fn analyze(&mut self, input: &[f32], output: &mut [f32]) -> Result<()> {
        let hop_len = self.framing().hop_len();
        let completed = self.framing().frame_len() - hop_len - self.latency();
        for (hop, (input, output)) in
            input.chunks(hop_len).zip(output.chunks_mut(hop_len)).enumerate()
        {
            let frame = self.bins_of(hop);
            let (spectrum, power) =
                (&mut self.spectrum[frame.clone()], &mut self.power[frame.clone()]);
            self.analyzer.spectrum(input, spectrum)?;
            power_spectrum(spectrum, power)?;
            self.estimator.update(power, &mut self.noise[frame.clone()])?;
            // Only the change goes through the transform, so a gain of 1 returns the very input.
            output.copy_from_slice(&self.analyzer.frame()[completed..][..hop_len]);
            self.latest = frame;
        }
        let all = ..self.latest.end;
        self.rule.gain(&self.power[all], &self.noise[all], &mut self.gain[all])
    }

    /// Where a `hop` of the batch lies in the spectra.
    fn bins_of(&self, hop: usize) -> Range<usize> {
        let bins = self.framing().bins();
        hop * bins..(hop + 1) * bins
    }

    pub(crate) fn spectra(&mut self, hop: usize) -> Spectra<'_> {
        let frame = self.bins_of(hop);
        Spectra {
            spectrum: &self.spectrum[frame.clone()],
            power: &self.power[frame.clone()],
            noise: &self.noise[frame.clone()],
            gain: &mut self.gain[frame],
        }
    }

    /// Holds a hop's gain between the floor and 1.
    pub(crate) fn bound_gain(&mut self, hop: usize) {
        let frame = self.bins_of(hop);
        let floor = self.floor.update(&self.power[frame.clone()], &self.noise[frame.clone()]);
        lanewise!(() -> (gain = self.gain[frame]) { gain = gain.max_precise(floor).min(1.0) });
    }

    /// Adds what a hop's gain changes to its `output`, which uses up its spectrum.
    pub(crate) fn add_change(&mut self, hop: usize, output: &mut [f32]) -> Result<()> {
        let frame = self.bins_of(hop);
        let (spectrum, gain) = (&mut self.spectrum[frame.clone()], &self.gain[frame]);
        vectorized!(_ => {
            for (bin, gain) in spectrum.iter_mut().zip(gain) {
                *bin *= gain - 1.0;
            }
        });
        self.synthesizer.synthesize_onto(spectrum, output)
    }

    /// What the latest frame computed.
    #[must_use]
    pub fn report(&self) -> Report<'_> {
        let [power, noise, gain] =
            [&self.power, &self.noise, &self.gain].map(|batch| &batch[self.latest.clone()]);
        Report { power, noise, gain, details: self.rule.details() }
    }

    /// Changes the [limit](crate::Config::limit_db) from the next frame on. The frames' overlap
    /// makes the change smooth.
    ///
    /// # Errors
    /// If the limit is negative or NaN.
    pub fn set_limit_db(&mut self, limit_db: f32) -> Result<()> {
        self.floor.set_limit_db(limit_db)
    }

    /// Forgets all audio so far, and keeps the settings.
    pub fn reset(&mut self) {
        self.analyzer.reset();
        self.synthesizer.reset();
        self.estimator.reset();
        self.rule.reset();
        self.floor.reset();
    }

    /// Starts the noise estimate from what the `opening` of a clip shows: up to three seconds of
    /// it. This is all that the clip tier adds to a stream. Call it before the first frame.
    ///
    /// # Errors
    /// If a noise estimator of your own refuses the seed.
    pub fn look_ahead(&mut self, opening: &[f32]) -> Result<()> {
        let mut survey = NoiseSurvey::new(self.framing());
        self.stft.for_each_power(opening, |power| survey.add(power))?;
        let Some(noise) = survey.noise() else { return Ok(()) };
        let mut noise = Aligned::from(noise);
        if is_held_voice(opening, self.framing().sample_rate()) {
            lanewise!(() -> (noise) { noise *= UNDER_A_VOICE });
        }
        self.estimator.seed(&noise)
    }
}

impl fmt::Debug for Frames {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Frames").field("framing", &self.framing()).finish_non_exhaustive()
    }
}
