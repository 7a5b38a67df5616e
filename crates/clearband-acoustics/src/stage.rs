//! The stages of augmentation. Each draws its settings once, and applies them to a group of
//! recordings. The ranges are meant to be wider than what users' equipment produces.

use clearband_core::Random;

use crate::{Response, Room, Simulator, add_at_snr, babble, clip, compress, mu_law};

/// The duration of the modulator of codec noise, which is looped: about 6 s.
const MODULATOR_LEN: usize = 6 << 14;

/// A change to audio that needs no other audio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// One room, and a new position in it for each recording.
    Room,
    Reflection,
    Microphone,
    Resonances,
    Compressor,
    Clipping,
    CodecNoise,
    WideBandLimit,
    NarrowBandLimit,
    TelephoneLine,
    MuLaw,
}

impl Stage {
    pub(crate) fn apply(self, recordings: &mut [Vec<f32>], simulator: &mut Simulator) {
        let random = &mut simulator.random;
        let response = match self {
            Self::Reflection => Response::draw_reflection(random),
            Self::Microphone => Response::draw_microphone(random),
            Self::Resonances => Response::draw_resonances(random),
            Self::WideBandLimit => Response::draw_wide_band_limit(random),
            Self::NarrowBandLimit => Response::draw_narrow_band_limit(random),
            Self::TelephoneLine => Response::telephone(random),
            Self::Room => {
                let room = Room::draw(random);
                return recordings.iter_mut().for_each(|x| simulator.reverberate(x, room));
            }
            Self::Compressor => {
                let (ratio, seconds) = (random.between(1.5, 6.0), random.log_between(0.02, 0.2));
                return recordings.iter_mut().for_each(|x| compress(x, ratio, seconds));
            }
            Self::Clipping => {
                let db = random.between(4.0, 26.0);
                return recordings.iter_mut().for_each(|x| clip(x, db));
            }
            Self::MuLaw => {
                let headroom_db = random.between(1.0, 18.0);
                return recordings.iter_mut().for_each(|x| mu_law(x, headroom_db));
            }
            Self::CodecNoise => return add_codec_noise(recordings, simulator),
        };
        recordings.iter_mut().for_each(|samples| simulator.filter(samples, &response));
    }
}

/// The modulated noise of ITU-T P.810. It follows the speech's envelope, and where it is narrow its
/// spectrum too.
fn add_codec_noise(recordings: &mut [Vec<f32>], simulator: &mut Simulator) {
    let (width_hz, snr_db) =
        (simulator.random.log_between(150.0, 8_000.0), simulator.random.between(10.0, 32.0));
    let modulator = simulator.steady_noise(MODULATOR_LEN, &Response::band_pass(0.0, width_hz, 1.0));
    for samples in recordings {
        let noise =
            Vec::from_iter(samples.iter().zip(modulator.iter().cycle()).map(|(x, n)| x * n));
        add_at_snr(samples, &noise, snr_db);
    }
}

/// A crowd of `voices`. Up to three talkers are speech to keep, so babble starts well above that.
pub(crate) fn generate_babble(
    random: &mut Random,
    len: usize,
    voices: &[impl AsRef<[f32]>],
) -> Vec<f32> {
    let talker_count = random.log_between(6.0, 40.0) as usize;
    babble(random, len, voices, talker_count)
}

/// The items whose probability came up, in their order.
pub(crate) fn select_independently<T: Copy>(random: &mut Random, items: &[(T, f32)]) -> Vec<T> {
    let selected = items.iter().filter(|(_, probability)| random.chance(*probability));
    selected.map(|&(item, _)| item).collect()
}
