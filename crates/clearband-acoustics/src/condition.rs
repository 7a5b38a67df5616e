//! What the recordings of one deployment may have in common: a room, a noise, a microphone, a line.

use std::fmt;

use clearband_core::{Random, Result};

use crate::level::peak;
use crate::stage::{Stage, generate_babble, select_independently};
use crate::{RATE, Simulator, add_at_snr, babble, normalize};

/// The length of the noise from which each recording takes its own excerpt: about 25 s.
const NOISE_LEN: usize = 6 << 16;

/// Changes audio in place, as a denoiser or a codec does.
pub type AudioProcessor<'a> = &'a (dyn Fn(&mut [f32]) -> Result<()> + Sync);

/// Real processing to mix into the simulated conditions. Each processor gets all of a condition's
/// recordings concatenated, with a peak of 0.5.
#[derive(Clone, Copy, Default)]
pub struct AugmentationProcessors<'a> {
    /// Denoisers at 16 kHz. One of them processes 30% of the noisy conditions.
    pub denoisers: &'a [AudioProcessor<'a>],
    /// Round trips through telephone codecs at 8 kHz. One of them processes 30% of the calls.
    pub codecs: &'a [AudioProcessor<'a>],
}

impl fmt::Debug for AugmentationProcessors<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} denoisers and {} codecs", self.denoisers.len(), self.codecs.len())
    }
}

/// The channel at the end of a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bandwidth {
    /// The recordings stay at 16 kHz.
    WideBand,
    /// They pass a telephone line and possibly a codec, and leave at 8 kHz.
    Telephone,
}

/// How a condition's stages are selected, besides a call's line and codec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StageSelection {
    /// None, or one of: a room, an early reflection, a noise, a denoised noise, a microphone,
    /// resonances, a compressor and clipping.
    Single,
    /// Each of those, a band limit and codec noise with its own probability: about three in all.
    Independent,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Apply(Stage),
    AddNoise,
    Denoise,
}

impl StageSelection {
    /// The steps, in the order of the signal path.
    fn draw_steps(self, is_call: bool, random: &mut Random) -> Vec<Step> {
        use Stage::*;
        use Step::*;
        let mut steps = match self {
            Self::Single => {
                let choices: [&[Step]; 10] = [
                    &[],
                    &[Apply(Room)],
                    &[Apply(Reflection)],
                    &[AddNoise],
                    &[AddNoise],
                    &[AddNoise, Denoise],
                    &[Apply(Microphone)],
                    &[Apply(Resonances)],
                    &[Apply(Compressor)],
                    &[Apply(Clipping)],
                ];
                choices[random.below(choices.len())].to_vec()
            }
            Self::Independent => select_independently(
                random,
                &[
                    (Apply(Room), 0.35),
                    (Apply(Reflection), 0.2),
                    (AddNoise, 0.55),
                    (Apply(Microphone), 0.6),
                    (Apply(Resonances), 0.2),
                    (Denoise, 0.3),
                    (Apply(Compressor), 0.15),
                    (Apply(Clipping), 0.13),
                    (Apply(CodecNoise), if is_call { 0.3 } else { 0.12 }),
                    (Apply(WideBandLimit), if is_call { 0.0 } else { 0.2 }),
                ],
            ),
        };
        if !steps.contains(&AddNoise) {
            steps.retain(|&step| step != Denoise);
        }
        steps
    }
}

/// Puts `recordings` at 16 kHz through one random condition: the same settings for all, but each with
/// its own position in the room and its own excerpt of the noise. Any babble is made of the `voices`.
/// Returns their new sample rate, which is 8 kHz for [`Bandwidth::Telephone`].
///
/// # Errors
/// If one of the `processors` fails.
pub fn simulate_condition(
    recordings: &mut [Vec<f32>],
    bandwidth: Bandwidth,
    selection: StageSelection,
    voices: &[impl AsRef<[f32]>],
    processors: AugmentationProcessors<'_>,
    seed: u64,
) -> Result<u32> {
    let (simulator, is_call) =
        (&mut Simulator::new(Random::new(seed)), bandwidth == Bandwidth::Telephone);
    for step in selection.draw_steps(is_call, &mut simulator.random) {
        match step {
            Step::Apply(stage) => stage.apply(recordings, simulator),
            Step::AddNoise => add_noise(recordings, voices, simulator),
            Step::Denoise => run_processor(recordings, processors.denoisers, simulator)?,
        }
    }
    if !is_call {
        return Ok(RATE as u32);
    }
    Stage::TelephoneLine.apply(recordings, simulator);
    // The line has left nothing to alias.
    for samples in recordings.iter_mut() {
        *samples = samples.iter().copied().step_by(2).collect();
    }
    if simulator.random.chance(0.35) {
        Stage::MuLaw.apply(recordings, simulator);
    }
    if simulator.random.chance(0.3) {
        run_processor(recordings, processors.codecs, simulator)?;
    }
    Ok(RATE as u32 / 2)
}

fn add_noise(recordings: &mut [Vec<f32>], voices: &[impl AsRef<[f32]>], simulator: &mut Simulator) {
    let noise = match simulator.random.below(100) {
        0..45 => simulator.coloured_noise(NOISE_LEN),
        45..67 => generate_babble(&mut simulator.random, NOISE_LEN, voices),
        67..82 => simulator.music(NOISE_LEN),
        82..88 => simulator.hum(NOISE_LEN),
        _ => simulator.impacts(NOISE_LEN),
    };
    let snr_db = simulator.random.between(3.0, 25.0);
    for samples in recordings {
        let excerpt = babble(&mut simulator.random, samples.len(), &[&noise], 1);
        add_at_snr(samples, &excerpt, snr_db);
    }
}

/// Runs a random one of the `processors`, if there are any.
fn run_processor(
    recordings: &mut [Vec<f32>],
    processors: &[AudioProcessor<'_>],
    simulator: &mut Simulator,
) -> Result<()> {
    let index = simulator.random.below(processors.len());
    let Some(process) = processors.get(index) else { return Ok(()) };
    recordings.iter_mut().for_each(|samples| normalize(samples));
    let mut joined = recordings.concat();
    let gain = 0.5 / peak(&joined).max(1.0);
    joined.iter_mut().for_each(|sample| *sample *= gain);
    process(&mut joined)?;
    recordings.iter_mut().flatten().zip(joined).for_each(|(sample, processed)| *sample = processed);
    Ok(())
}
