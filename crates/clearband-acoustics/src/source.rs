//! The voices and noises that training mixtures are made of.

use std::ops::Range;

use crate::corpus::ClipSet;
use crate::stage::{Stage, generate_babble, select_independently};
use crate::{
    Corpus, ImpulseResponse, Response, Room, Simulator, Split, add_at_snr, add_scaled, amplitude,
    samples_in,
};

/// About six seconds, and a fast FFT size.
pub(crate) const SOURCE_LEN: usize = 96 * 1_024;

/// What a [`Source`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    /// One talker.
    Speech,
    /// Whispering, singing or laughter.
    Vocal,
    /// Breaths or sighs.
    Breath,
    /// Broadband noise.
    Coloured,
    /// Clicks, knocks and other short events.
    Impacts,
    /// Music, machines and alarms.
    Tones,
    /// Six or more talkers.
    Babble,
    /// The corpus's noise, or `Coloured` if it has none.
    Recorded,
}

/// About six seconds of one voice or noise.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) kind: SourceKind,
    /// For a voice in a room, the direct sound and the early reflections.
    pub(crate) samples: Vec<f32>,
    pub(crate) late_reverberation: Option<Vec<f32>>,
}

impl Source {
    /// Draws a source of this `kind` from `corpus`, or synthesizes one.
    pub fn generate(
        kind: SourceKind,
        corpus: &Corpus,
        split: Split,
        simulator: &mut Simulator,
    ) -> Self {
        let speech = corpus.speech(split);
        let (mut samples, room_probability) = match kind {
            SourceKind::Speech => (generate_speech(speech, simulator), 0.24),
            SourceKind::Vocal => (generate_vocal(corpus, speech, simulator), 0.12),
            SourceKind::Breath if should_use(&corpus.breathing, 0.5, simulator) => {
                (draw_at_speed(&corpus.breathing, 0.75..1.3, simulator), 0.1)
            }
            SourceKind::Breath => (simulator.sighs(SOURCE_LEN), 0.1),
            SourceKind::Recorded if !corpus.noise.is_empty() => {
                (draw_at_speed(&corpus.noise, 0.7..1.4, simulator), 0.2)
            }
            SourceKind::Coloured | SourceKind::Recorded => {
                (simulator.coloured_noise(SOURCE_LEN), 0.0)
            }
            SourceKind::Impacts if should_use(&corpus.noise, 0.3, simulator) => {
                (scatter_events(&corpus.noise, simulator), 0.45)
            }
            SourceKind::Impacts => (simulator.impacts(SOURCE_LEN), 0.45),
            SourceKind::Tones if should_use(&corpus.music, 0.3, simulator) => {
                (draw_at_speed(&corpus.music, 0.7..1.4, simulator), 0.35)
            }
            SourceKind::Tones => (simulator.tones(SOURCE_LEN), 0.35),
            SourceKind::Babble => {
                (generate_babble(&mut simulator.random, SOURCE_LEN, &speech.clips), 0.5)
            }
        };
        let is_voice = matches!(kind, SourceKind::Speech | SourceKind::Vocal | SourceKind::Breath);
        if is_voice {
            apply_voice_stages(&mut samples, simulator);
        } else if kind != SourceKind::Tones && simulator.random.chance(0.15) {
            add_rumble(&mut samples, simulator);
        }
        let mut late_reverberation = None;
        if simulator.random.chance(room_probability) {
            let response = draw_impulse_response(corpus, simulator);
            let dry = is_voice.then(|| samples.clone());
            simulator.convolve(&mut samples, response.samples());
            if let Some(mut early) = dry {
                simulator.convolve(&mut early, response.remove_late_reverberation().samples());
                add_scaled(&mut samples, &early, -1.0);
                late_reverberation = Some(std::mem::replace(&mut samples, early));
            }
        }
        Self { kind, samples, late_reverberation }
    }
}

fn should_use(clips: &ClipSet, probability: f32, simulator: &mut Simulator) -> bool {
    !clips.is_empty() && simulator.random.chance(probability)
}

/// An excerpt at one of the `speeds`, or with a probability of 0.3 at its own.
fn draw_at_speed(clips: &ClipSet, speeds: Range<f32>, simulator: &mut Simulator) -> Vec<f32> {
    if simulator.random.chance(0.3) {
        return clips.draw_excerpt(&mut simulator.random, SOURCE_LEN);
    }
    let speed = simulator.random.log_between(speeds.start, speeds.end);
    simulator.perturb_speed(SOURCE_LEN, speed, |random, len| clips.draw_excerpt(random, len))
}

fn generate_speech(speech: &ClipSet, simulator: &mut Simulator) -> Vec<f32> {
    if !simulator.random.chance(0.1) {
        return draw_at_speed(speech, 0.86..1.2, simulator);
    }
    // Children and shouts have a higher pitch, and vocal effort flattens the spectrum.
    let mut samples = draw_at_speed(speech, 1.2..1.7, simulator);
    if simulator.random.chance(0.5) {
        let (low_hz, order) =
            (simulator.random.log_between(400.0, 1_500.0), simulator.random.between(1.0, 2.0));
        simulator.filter(&mut samples, &Response::band_pass(low_hz, f32::MAX, order));
    }
    samples
}

fn generate_vocal(corpus: &Corpus, speech: &ClipSet, simulator: &mut Simulator) -> Vec<f32> {
    match simulator.random.below(100) {
        0..30 if !corpus.singing.is_empty() => draw_at_speed(&corpus.singing, 0.8..1.5, simulator),
        0..30 => simulator.held_vowel(SOURCE_LEN),
        30..75 if should_use(&corpus.laughter, 0.7, simulator) => {
            draw_at_speed(&corpus.laughter, 0.65..1.35, simulator)
        }
        30..75 => simulator.laughter(SOURCE_LEN),
        _ => {
            // A whisper's formants are higher than those of the same voice's speech.
            let voiced = draw_at_speed(speech, 0.9..1.25, simulator);
            simulator.whisper(&voiced)
        }
    }
}

/// These stages stay in the target: the denoiser is not trained to undo them.
fn apply_voice_stages(samples: &mut Vec<f32>, simulator: &mut Simulator) {
    let probabilities = [
        (Stage::Compressor, 0.04),
        (Stage::Clipping, 0.03),
        (Stage::CodecNoise, 0.015),
        // A loudspeaker, heard in wide-band noise.
        (Stage::NarrowBandLimit, 0.04),
        (Stage::Reflection, 0.04),
        (Stage::Resonances, 0.04),
    ];
    for stage in select_independently(&mut simulator.random, &probabilities) {
        stage.apply(std::slice::from_mut(samples), simulator);
    }
}

fn draw_impulse_response(corpus: &Corpus, simulator: &mut Simulator) -> ImpulseResponse {
    let (measured, random) = (&corpus.impulse_responses, &mut simulator.random);
    let mut room = Room::draw(random);
    // Distant talkers are the ones whose reverberation matters.
    room.direct_db -= random.between(0.0, 6.0);
    match measured.get(random.below(measured.len())) {
        Some(response) if random.chance(0.4) => response.fit_to(room),
        _ => ImpulseResponse::generate(random, room),
    }
}

/// Short excerpts with pauses between them, like paper, chairs and cups in a meeting.
fn scatter_events(noise: &ClipSet, simulator: &mut Simulator) -> Vec<f32> {
    const FADE_LEN: usize = 800;
    let (mut samples, random) = (vec![0.0; SOURCE_LEN], &mut simulator.random);
    let (mut start, mean_pause_seconds) = (random.below(SOURCE_LEN / 8), random.between(0.1, 1.0));
    while start < SOURCE_LEN {
        // Each clip is equally likely, which favours the short ones.
        let clip = &noise.clips[random.below(noise.clips.len())];
        let len = samples_in(random.log_between(0.2, 1.5)).min(clip.len());
        let offset = if random.chance(0.6) { 0 } else { random.below(clip.len() - len) };
        let gain = amplitude(random.between(-15.0, 0.0));
        let event = samples[start..].iter_mut().zip(&clip[offset..][..len]);
        for (index, (sample, value)) in event.enumerate() {
            *sample = gain * value * (len - index).min(FADE_LEN) as f32 / FADE_LEN as f32;
        }
        start += len + samples_in(mean_pause_seconds * random.between(0.1, 1.9));
    }
    samples
}

fn add_rumble(samples: &mut [f32], simulator: &mut Simulator) {
    let (mut rumble, random) = (simulator.coloured_noise(samples.len()), &mut simulator.random);
    let band = Response::band_pass(8.0, random.log_between(25.0, 120.0), 2.5);
    let snr_db = random.between(-6.0, 12.0);
    simulator.filter(&mut rumble, &band);
    add_at_snr(samples, &rumble, snr_db);
}
