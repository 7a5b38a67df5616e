//! The frames of a clip that tell of its speaker and of the noise that they spoke in.

use std::sync::Arc;

use clearband_core::simd::sum;
use clearband_core::{Bands, LEAST_POWER, Result, lanewise};

use crate::Channel;
use crate::analysis::channel::{BANDS, PerBand, is_narrow, line_response};
use crate::analysis::images::MIN_IMAGE_CORRELATION;
use crate::analysis::listener::{Listener, Plan};
use crate::analysis::segments::{Energies, Frame, FrameLabel};
use crate::embedding::features::{MelFrame, dilate_speech};
use crate::gmm::features::{Features, QUIET_SHARE};

/// Calls come with a typical line's edges, or with none. Wide-band speech meets them halfway, in dB.
const LINE_STRENGTH: f32 = 0.5;
/// A frame is padding if its bands lie this far under the noise, as a mean of natural logs: 22 dB.
const PADDING_DEPTH: f32 = 5.0;
/// A band is explained by the masked speech and this many times the noise.
const NOISE_ALLOWANCE: f32 = 4.0;
/// The mask takes up to about a decibel off speech that nothing covers.
const SPEECH_ALLOWANCE: f32 = 1.3;
/// A sudden noise covers a frame whose bands stand this far over that, as a mean of natural logs.
const COVERED_EXCESS: f32 = 0.7;
/// A frame is a tone if this many neighbouring telephone bands hold all but this share of its energy.
const TONE_BANDS: usize = 4;
const TONE_REMAINDER: f32 = 0.002;
/// What the network takes for speech must also change as speech does. A buzz or a held vowel has an
/// `articulation` under 1 and hold music under 1.6; all but 1 in 200 noisy clips of speech have more.
const LEAST_ARTICULATION: f32 = 1.65;

/// The mel band energies of the speech in one clip of one speaker, and of the pauses near it: all that
/// enrolment, verification and training need of it.
#[derive(Clone, Debug)]
pub struct Utterance {
    /// By channel, then frame, then band. A channel that the clip does not fill is empty.
    energies: [Vec<f32>; 2],
    /// The embedding's band energies, in and just around the speech, with a mean of 1.
    pub(crate) mel_frames: Vec<MelFrame>,
    speech_seconds: f32,
    /// The length of the clip, without digital silence.
    pub(crate) total_seconds: f32,
}

impl Utterance {
    /// Analyses a clip. For many clips, or for one in chunks, use
    /// [`Verifier::listener`](crate::Verifier::listener), which plans only once for each rate.
    ///
    /// # Errors
    /// If the rate is not from 8 to 192 kHz.
    pub fn new(samples: &[f32], sample_rate: u32) -> Result<Self> {
        Self::planned(samples, Arc::new(Plan::new(sample_rate)?))
    }

    pub(crate) fn planned(samples: &[f32], plan: Arc<Plan>) -> Result<Self> {
        let mut listener = Listener::new(plan)?;
        listener.push(samples)?;
        Ok(listener.utterance())
    }

    /// Leaves out of `frames` any padding and tones, and whatever a sudden noise covers. They are in the `wide`
    /// bands, if there are any.
    pub(crate) fn select<'a>(
        frames: impl Iterator<Item = &'a Frame> + Clone,
        seconds_each: f32,
        total_seconds: f32,
        wide: Option<&Bands>,
    ) -> Self {
        let inner = frames.clone().filter(|frame| frame.label != FrameLabel::Context);
        let noise = steady_noise(inner.clone().map(|frame| &frame.widest.heard));
        let line_noise =
            wide.map_or(noise, |_| steady_noise(inner.map(|frame| &frame.telephone.heard)));
        let (mut wideband, mut telephone, mut spoken) = (Vec::new(), Vec::new(), Vec::new());
        let (mut mel_frames, mut is_speech, mut mirror_correlation) = (Vec::new(), Vec::new(), 0.0);
        for frame in frames
            .filter(|frame| is_explained(&frame.widest, &noise) && !is_tone(&frame.telephone.heard))
        {
            if wide.is_some() {
                wideband.extend(without_sudden_noise(&frame.widest, &noise));
            }
            telephone.extend(without_sudden_noise(&frame.telephone, &line_noise));
            mel_frames.push(frame.mel);
            is_speech.push(frame.label == FrameLabel::Speech);
            if frame.label == FrameLabel::Speech {
                spoken.push(&frame.telephone.speech);
                mirror_correlation += frame.mirror_correlation;
            }
        }
        let mut is_near_speech = dilate_speech(&is_speech);
        mel_frames.retain(|_| is_near_speech.next() == Some(true));
        scale_to_unit_mean(mel_frames.as_flattened_mut());
        let is_image = mirror_correlation > MIN_IMAGE_CORRELATION * spoken.len() as f32;
        if is_image || wide.is_some_and(|bands| is_narrow(bands, &wideband)) {
            wideband = Vec::new();
        }
        let count = if articulation(&spoken) > LEAST_ARTICULATION { spoken.len() } else { 0 };
        Self {
            energies: [wideband, telephone],
            mel_frames,
            total_seconds,
            speech_seconds: count as f32 * seconds_each,
        }
    }

    /// The `clips` that have speech as one, at one level, in the channels that they all fill.
    pub(crate) fn concatenate(clips: &[Self]) -> Self {
        let clips = Vec::from_iter(clips.iter().filter(|clip| clip.speech_seconds > 0.0));
        let energies = Channel::ALL.map(|channel| {
            let is_filled = clips.iter().all(|clip| clip.fills(channel));
            let leveled = clips.iter().filter(|_| is_filled).flat_map(|clip| {
                let mut energies = clip.energies[channel as usize].clone();
                scale_to_unit_mean(&mut energies);
                energies
            });
            leveled.collect()
        });
        Self {
            energies,
            mel_frames: clips.iter().flat_map(|clip| clip.mel_frames.iter().copied()).collect(),
            speech_seconds: clips.iter().map(|clip| clip.speech_seconds).sum(),
            total_seconds: clips.iter().map(|clip| clip.total_seconds).sum(),
        }
    }

    /// The widest channel that the sound fills.
    #[must_use]
    pub fn channel(&self) -> Channel {
        if self.fills(Channel::Wideband) { Channel::Wideband } else { Channel::Telephone }
    }

    /// How much of the clip is speech that no sudden noise covers.
    #[must_use]
    pub fn speech_seconds(&self) -> f32 {
        self.speech_seconds
    }

    pub(crate) fn fills(&self, channel: Channel) -> bool {
        !self.energies[channel as usize].is_empty()
    }

    pub(crate) fn features(&self, channel: Channel) -> Features {
        self.features_over_line(channel, LINE_STRENGTH)
    }

    /// The same, with a wide-band clip's telephone bands passed over a line of this `strength`: 0 is
    /// no filter, and 1 a typical line.
    pub(crate) fn features_over_line(&self, channel: Channel, strength: f32) -> Features {
        let mut energies = self.energies[channel as usize].clone();
        if channel != self.channel() {
            let line = line_response().map(|share| share.powf(strength));
            for frame in energies.chunks_mut(BANDS) {
                lanewise!((line) -> (frame) { frame *= line });
            }
        }
        Features::new(energies, channel)
    }
}

fn scale_to_unit_mean(energies: &mut [f32]) {
    let scale = (sum(energies) / energies.len() as f32).max(LEAST_POWER).recip();
    lanewise!(() -> (energies) { energies *= scale });
}

fn mean_log(mut energies: PerBand) -> f32 {
    lanewise!(() -> (energies) { energies = energies.max(LEAST_POWER).ln() });
    sum(&energies) / BANDS as f32
}

/// Each band's median over the quiet ones of the `frames`, which a few odd ones do not move.
fn steady_noise<'a>(frames: impl Iterator<Item = &'a PerBand>) -> PerBand {
    let mut levels = Vec::from_iter(frames.map(|frame| (mean_log(*frame), frame)));
    let quiet = (QUIET_SHARE * levels.len() as f32) as usize;
    if quiet == 0 {
        return [LEAST_POWER; BANDS];
    }
    let (quiet, ..) = levels.select_nth_unstable_by(quiet, |a, b| a.0.total_cmp(&b.0));
    let mut energies = vec![0.0; quiet.len()];
    std::array::from_fn(|band| {
        energies.iter_mut().zip(&*quiet).for_each(|(energy, (_, frame))| *energy = frame[band]);
        energies.select_nth_unstable_by(quiet.len() / 2, f32::total_cmp).1.max(LEAST_POWER)
    })
}

/// Whether speech in the steady `noise` accounts for a frame.
fn is_explained(frame: &Energies, noise: &PerBand) -> bool {
    let (mut excess, mut over_noise) = (frame.heard, frame.heard);
    lanewise!((speech = frame.speech, noise) -> (excess, over_noise) {
        excess = (excess / noise.mul_add(NOISE_ALLOWANCE, speech)).max(1.0);
        over_noise = (over_noise / noise).min(1e30);
    });
    mean_log(excess) < COVERED_EXCESS && mean_log(over_noise) > -PADDING_DEPTH
}

/// Holds each band to what speech in the steady `noise` accounts for. A note or a ring in a few bands
/// would look alike in everyone.
fn without_sudden_noise(frame: &Energies, noise: &PerBand) -> PerBand {
    let mut heard = frame.heard;
    lanewise!((speech = frame.speech, noise) -> (heard) {
        heard = heard.min(speech.mul_add(SPEECH_ALLOWANCE, noise * NOISE_ALLOWANCE));
    });
    heard
}

/// How much the `frames` change: the standard deviation of a band's log energy, in the median band.
fn articulation(frames: &[&PerBand]) -> f32 {
    let (mut mean, mut square, share) = ([0.0; BANDS], [0.0; BANDS], (frames.len() as f32).recip());
    for &frame in frames {
        lanewise!((frame) -> (mean, square) {
            let log = frame.max(LEAST_POWER).ln();
            (mean, square) = (log.mul_add(share, mean), (log * log).mul_add(share, square));
        });
    }
    lanewise!((mean) -> (variance = square) { variance = (variance - mean * mean).max(0.0) });
    square.select_nth_unstable_by(BANDS / 2, f32::total_cmp).1.sqrt()
}

/// The network takes a tenth of a second to tell a ring that follows a word from that word's end.
fn is_tone(telephone: &PerBand) -> bool {
    let strongest =
        telephone.windows(TONE_BANDS).map(|bands| bands.iter().sum::<f32>()).fold(0.0, f32::max);
    strongest > (1.0 - TONE_REMAINDER) * sum(telephone)
}
