//! Five seconds of a voice and of the interference that a denoiser should remove from it.
//!
//! The probabilities and ranges are meant to cover users' audio. They were not fitted to a test set.

use std::ops::Range;

use clearband_core::{Random, lanewise};

use crate::SourceKind::{self, Babble, Breath, Coloured, Impacts, Recorded, Speech, Tones, Vocal};
use crate::stage::{Stage, select_independently};
use crate::{Response, Simulator, SourceCache, add_scaled, amplitude, gate, samples_in};

const LEN: usize = 80 * 1_024;
const FADE_LEN: usize = 256;

/// A training example for a denoiser. Its input is the sum of the two signals, each through its
/// response, and its expected output is the first.
#[derive(Clone, Debug)]
pub struct TrainingMixture {
    /// The voices, with their early reflections.
    pub target: Vec<f32>,
    /// The noise and the late reverberation.
    pub interference: Vec<f32>,
    /// The microphones of the two. They cost less as gains on spectra than as filters.
    pub responses: [Response; 2],
    /// Whether it stands for audio sampled at 8 kHz, which has not even leakage above 4 kHz.
    pub is_narrowband: bool,
    /// The samples in which the target is breath, and not speech.
    pub breath_span: Range<usize>,
}

impl TrainingMixture {
    /// A mixture with flat responses.
    #[must_use]
    pub fn new(target: Vec<f32>, interference: Vec<f32>) -> Self {
        let responses = [(); 2].map(|()| Response::new(|_| 1.0));
        Self { target, interference, responses, is_narrowband: false, breath_span: 0..0 }
    }

    /// Mixes sources from `cache`. The main noise is [`SourceKind::Recorded`] with
    /// `recorded_probability`.
    pub fn draw(cache: &SourceCache, recorded_probability: f32, simulator: &mut Simulator) -> Self {
        let mut tracks = Tracks::draw(cache, recorded_probability, simulator);
        let random = &mut simulator.random;
        // The level matters only relative to that of the previous mixture in a stream.
        let range_db = if random.chance(0.3) { 30.0 } else { 8.0 };
        let level = amplitude(random.between(-range_db, range_db));
        let mut responses =
            [(); 2].map(|()| Response::draw_microphone(random).then(&Response::new(|_| level)));
        if let Some(late) = &tracks.late_reverberation {
            add_scaled(&mut tracks.noise, late, 1.0);
            responses[1] = responses[0].clone();
        }

        let line = match random.below(100) {
            0..20 => Some(Stage::TelephoneLine),
            20..30 => Some(Stage::NarrowBandLimit),
            30..39 => Some(Stage::WideBandLimit),
            _ => None,
        };
        let is_narrowband = line == Some(Stage::TelephoneLine) && random.chance(0.6);
        let mut signals = [tracks.voice, tracks.noise];
        if let Some(stage) = line {
            stage.apply(&mut signals, simulator);
        }
        let [target, interference] = signals;
        let breath_span = tracks.breath_span;
        let mut mixture = Self { target, interference, responses, is_narrowband, breath_span };
        mixture.apply_edits(simulator);
        mixture
    }

    /// A noise gate, or inserted silence with optional dither.
    fn apply_edits(&mut self, simulator: &mut Simulator) {
        let random = &mut simulator.random;
        match random.below(100) {
            0..5 => {
                let gains =
                    gate(&self.target, random.between(10.0, 40.0), random.log_between(0.02, 0.3));
                lanewise!((gains) -> (target = self.target, interference = self.interference) {
                    (target, interference) = (target * gains, interference * gains);
                });
            }
            5..11 => {
                let silence = draw_span(random, 0.2..1.5);
                let silence = if random.chance(0.6) { 0..silence.len() } else { silence };
                self.target[silence.clone()].fill(0.0);
                self.interference[silence].fill(0.0);
                if random.chance(0.75) {
                    let gain = amplitude(random.between(-85.0, -50.0));
                    add_scaled(&mut self.interference, &simulator.white_noise(LEN), gain);
                }
            }
            _ => {}
        }
    }
}

/// The signals at the microphone, before the channel.
struct Tracks {
    voice: Vec<f32>,
    late_reverberation: Option<Vec<f32>>,
    noise: Vec<f32>,
    breath_span: Range<usize>,
}

impl Tracks {
    fn draw(cache: &SourceCache, recorded_probability: f32, simulator: &mut Simulator) -> Self {
        let random = &mut simulator.random;
        let (kind, talker_count) = match random.below(100) {
            0..11 => (Vocal, 1),
            11..13 => (Breath, 1),
            13..16 => (Speech, 2),
            16..19 => (Speech, 3),
            _ => (Speech, 1),
        };
        let is_single_talker = (kind, talker_count) == (Speech, 1);
        let mut tracks = Self {
            voice: vec![0.0; LEN],
            late_reverberation: None,
            noise: Vec::new(),
            breath_span: if kind == Breath { 0..LEN } else { 0..0 },
        };
        for _ in 0..talker_count {
            let gain = if talker_count == 1 { 1.0 } else { amplitude(random.between(-7.0, 0.0)) };
            tracks.add_voice(cache, kind, 0..LEN, gain, random);
        }
        // The other voices resemble noises, and at a low SNR could not be told from them.
        let snr_db = match kind {
            Breath => random.between(20.0, 55.0),
            _ if !is_single_talker && random.chance(0.55) => random.between(20.0, 60.0),
            _ if !is_single_talker => random.between(5.0, 20.0),
            _ if tracks.late_reverberation.is_some() && random.chance(0.4) => {
                random.between(18.0, 45.0)
            }
            _ if random.chance(0.13) => random.between(22.0, 65.0),
            _ => random.between(-4.0, 22.0),
        };
        tracks.noise = draw_noise(cache, recorded_probability, snr_db, random);
        if is_single_talker {
            tracks.apply_scenario(cache, simulator);
        } else if random.chance(0.3) {
            tracks.scale_voice(draw_span(random, 0.4..2.5), 0.0);
        } else if talker_count == 1 && random.chance(0.3) {
            // The talker also speaks.
            let span = draw_span(random, 1.0..3.0);
            let span = if random.chance(0.5) { 0..span.len() } else { LEN - span.len()..LEN };
            tracks.scale_voice(span.clone(), 0.0);
            if kind == Breath {
                tracks.breath_span = if span.start == 0 { span.end..LEN } else { 0..span.start };
            }
            tracks.add_voice(cache, Speech, span, amplitude(random.between(-6.0, 6.0)), random);
        }
        tracks
    }

    fn apply_scenario(&mut self, cache: &SourceCache, simulator: &mut Simulator) {
        let random = &mut simulator.random;
        match random.below(100) {
            0..14 => self.remove_voice(cache, simulator),
            14..20 => self.insert_held_vowel(simulator),
            20..23 => {
                // An isolated word, mostly with its pauses trimmed.
                let (word, is_trimmed) = (draw_span(random, 0.3..1.5), random.chance(0.7));
                for span in [0..word.start, word.end..LEN] {
                    self.scale_voice(span.clone(), 0.0);
                    scale_span(&mut self.noise, span, if is_trimmed { 0.0 } else { 1.0 });
                }
            }
            23..37 => self.scale_voice(draw_span(random, 0.4..3.0), 0.0),
            37..52 => self.replace_voice_by_noise(cache, simulator),
            52..55 => {
                let (pause, gain) =
                    (draw_span(random, 0.6..2.5), amplitude(random.between(-22.0, -4.0)));
                scale_span(&mut self.noise, 0..LEN, amplitude(random.between(-40.0, -20.0)));
                self.scale_voice(pause.clone(), 0.0);
                self.add_voice(cache, Breath, pause.clone(), gain, random);
                self.breath_span = pause;
            }
            // The talker turns away, or another answers.
            55..61 => {
                self.scale_voice(
                    draw_span(random, 1.0..3.0),
                    amplitude(random.between(-12.0, 6.0)),
                );
            }
            _ => {}
        }
    }

    /// Leaves noise alone, mostly with one of the sounds that most resemble a voice.
    fn remove_voice(&mut self, cache: &SourceCache, simulator: &mut Simulator) {
        self.scale_voice(0..LEN, 0.0);
        let random = &mut simulator.random;
        let gain = random.log_between(1.0, 100.0);
        let sound = match random.below(12) {
            0..5 => cache.draw(Tones, random, LEN).samples,
            5 => cache.draw(Babble, random, LEN).samples,
            6 => simulator.drone(LEN),
            7 => simulator.ensemble(LEN),
            8..10 => cache.draw(Impacts, random, LEN).samples,
            _ => return,
        };
        add_scaled(&mut self.noise, &sound, gain);
    }

    fn insert_held_vowel(&mut self, simulator: &mut Simulator) {
        let random = &mut simulator.random;
        let (span, gain) = (draw_span(random, 1.5..8.0), amplitude(random.between(-6.0, 5.0)));
        // A faint vowel could not be told from music.
        let attenuation_db = if random.chance(0.4) { random.between(15.0, 50.0) } else { 4.0 };
        scale_span(&mut self.noise, 0..LEN, amplitude(-attenuation_db));
        self.scale_voice(span.clone(), 0.0);
        add_scaled(&mut self.voice[span.clone()], &simulator.held_vowel(span.len()), gain);
    }

    /// A pause with a ring tone, music on hold, typing or a dog.
    fn replace_voice_by_noise(&mut self, cache: &SourceCache, simulator: &mut Simulator) {
        let random = &mut simulator.random;
        let (pause, gain) = (draw_span(random, 0.5..3.5), amplitude(random.between(-14.0, 8.0)));
        let mut sound = match [Tones, Impacts, Impacts, Impacts, Recorded].get(random.below(6)) {
            Some(&kind) => cache.draw(kind, random, pause.len()).samples,
            None => simulator.call_tones(pause.len()),
        };
        let random = &mut simulator.random;
        if random.chance(0.3) {
            // Another microphone is unmuted, with its own noise floor.
            let floor = cache.draw(Coloured, random, pause.len()).samples;
            add_scaled(&mut sound, &floor, amplitude(random.between(-25.0, 0.0)));
        }
        if random.chance(0.6) {
            // In a quiet room no earlier noise predicts it.
            scale_span(&mut self.noise, 0..LEN, amplitude(random.between(-45.0, -20.0)));
        }
        self.scale_voice(pause.clone(), 0.0);
        add_scaled(&mut self.noise[pause], &sound, gain);
    }

    fn add_voice(
        &mut self,
        cache: &SourceCache,
        kind: SourceKind,
        span: Range<usize>,
        gain: f32,
        random: &mut Random,
    ) {
        let source = cache.draw(kind, random, span.len());
        add_scaled(&mut self.voice[span.clone()], &source.samples, gain);
        if let Some(late) = source.late_reverberation {
            let track = self.late_reverberation.get_or_insert_with(|| vec![0.0; LEN]);
            add_scaled(&mut track[span], &late, gain);
        }
    }

    fn scale_voice(&mut self, span: Range<usize>, gain: f32) {
        for track in [&mut self.voice].into_iter().chain(&mut self.late_reverberation) {
            scale_span(track, span.clone(), gain);
        }
    }
}

/// A main noise at `snr_db` under a power of 1, and possibly fainter ones.
fn draw_noise(
    cache: &SourceCache,
    recorded_probability: f32,
    snr_db: f32,
    random: &mut Random,
) -> Vec<f32> {
    let main_kind = match random.below(100) {
        _ if random.chance(recorded_probability) => Recorded,
        0..48 => Coloured,
        48..65 => Impacts,
        65..82 => Tones,
        _ => Babble,
    };
    let mut layers = vec![(main_kind, 0.0)];
    let probabilities =
        [(Coloured, 0.3), (Impacts, 0.1), (Tones, 0.06), (Babble, 0.06), (Recorded, 0.06)];
    for kind in select_independently(random, &probabilities) {
        layers.push((kind, random.between(0.0, 15.0)));
    }
    layers.extend(random.chance(0.8).then(|| (Coloured, random.between(15.0, 45.0))));

    let mut noise = vec![0.0; LEN];
    for (kind, attenuation_db) in layers {
        let mut layer = cache.draw(kind, random, LEN).samples;
        if random.chance(0.1) {
            // The noise is switched on or off.
            let span = draw_span(random, 0.5..3.5);
            scale_span(&mut layer, span, amplitude(random.between(-50.0, -6.0)));
        }
        // Babble that is louder than the talker has no defined target.
        let min_snr_db = if kind == Babble { 0.0 } else { f32::MIN };
        add_scaled(&mut noise, &layer, amplitude(-(snr_db + attenuation_db).max(min_snr_db)));
    }
    noise
}

/// A random range of samples, which touches the start or the end with a probability of 1/3.
fn draw_span(random: &mut Random, seconds: Range<f32>) -> Range<usize> {
    let len = samples_in(random.between(seconds.start, seconds.end)).min(LEN);
    let start = (random.between(-0.3, 1.2).clamp(0.0, 1.0) * (LEN - len) as f32) as usize;
    start..start + len
}

/// Multiplies a `span` of `samples` by `gain`, with fades at the ends that lie inside the mixture.
fn scale_span(samples: &mut [f32], span: Range<usize>, gain: f32) {
    for index in span.clone() {
        let from_start = if span.start == 0 { FADE_LEN } else { index - span.start };
        let to_end = if span.end == LEN { FADE_LEN } else { span.end - index };
        let depth = from_start.min(to_end).min(FADE_LEN) as f32 / FADE_LEN as f32;
        samples[index] *= 1.0 + depth * (gain - 1.0);
    }
}
