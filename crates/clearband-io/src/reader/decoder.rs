//! Packets of any codec, as samples.

use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};

use symphonia::core::audio::GenericAudioBufferRef;
use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_AAC, CODEC_ID_AC3, CODEC_ID_ALAC, CODEC_ID_DCA, CODEC_ID_EAC3, CODEC_ID_OPUS,
    CODEC_ID_PCM_S16LE, CODEC_ID_TRUEHD, CODEC_ID_VORBIS, CODEC_ID_WAVPACK,
};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as SymphoniaError;
use symphonia::core::packet::Packet;
use symphonia_common::apple::audio::alac::MagicCookie;
use symphonia_common::mpeg::audio::{AudioObjectType, AudioSpecificConfig};

use super::layout::to_channel_mask;
use super::opus::Opus;
use super::pcm::Pcm;
use super::vorbis::Vorbis;
use crate::{Cause, SampleFormat, Spec};

/// ALAC's packets have 4,096 samples. The decoder would allocate whatever the header states.
const MAX_ALAC_PACKET_LEN: u32 = 1 << 16;

pub(super) enum Decoder {
    Opus(Box<Opus>),
    Vorbis(Box<Vorbis>),
    Symphonia(Box<dyn AudioDecoder>),
}

impl Decoder {
    pub(super) fn new(codec: &AudioCodecParameters) -> Result<Self, Cause> {
        let header = codec.extra_data.as_deref().unwrap_or_default();
        if codec.codec == CODEC_ID_OPUS {
            return Ok(Self::Opus(Box::new(Opus::new(header)?)));
        }
        if let Some(name) = lacking_decoder(codec, header) {
            return Err(Cause::Undecodable(name.into()));
        }
        let mut codec = codec.clone();
        // Only the codec's own header has ALAC's depth.
        if codec.codec == CODEC_ID_ALAC {
            let cookie = MagicCookie::read(header).map_err(cause)?;
            if cookie.frame_length > MAX_ALAC_PACKET_LEN {
                return Err(Cause::Damaged("its ALAC header is not valid".into()));
            }
            codec.bits_per_sample = Some(cookie.bit_depth.into());
        }
        // Vorbis's first packet only primes the decoder. All other trimming is the reader's.
        let mut options = AudioDecoderOptions::default();
        options.gapless = codec.codec == CODEC_ID_VORBIS;
        let decoder = catch_decoder_panic(|| {
            symphonia::default::get_codecs().make_audio_decoder(&codec, &options)
        });
        let decoder = decoder.map_err(|error| {
            Cause::Undecodable(format!("this audio ({})", reason(&error.to_string())))
        })?;
        // lewton allocates whatever a header states, so symphonia has checked the sizes first.
        match spec_of(&*decoder) {
            Some(spec) if codec.codec == CODEC_ID_VORBIS && spec.channels > 1 => {
                let invalid = SymphoniaError::DecodeError("its Vorbis header is not valid");
                let vorbis = catch_decoder_panic(|| Vorbis::new(header, spec).ok_or(invalid));
                Ok(Self::Vorbis(Box::new(vorbis.map_err(cause)?)))
            }
            _ => Ok(Self::Symphonia(decoder)),
        }
    }

    /// lewton rejects a packet whose window does not overlap the previous one's.
    pub(super) fn notify_packet_loss(&mut self) {
        if let Self::Vorbis(vorbis) = self {
            vorbis.reset();
        }
    }

    /// The samples of delay that the codec's own header states.
    pub(super) fn delay(&self) -> u64 {
        match self {
            Self::Opus(opus) => opus.pre_skip,
            _ => 0,
        }
    }

    /// `None` if the container does not say, until a packet has been [seen](Self::learn_from).
    pub(super) fn spec(&self) -> Option<Spec> {
        match self {
            Self::Opus(opus) => Some(opus.spec),
            Self::Vorbis(vorbis) => Some(vorbis.spec),
            Self::Symphonia(decoder) => spec_of(&**decoder),
        }
    }

    pub(super) fn learn_from(&mut self, packet: &Packet) -> Result<(), Cause> {
        if let Self::Symphonia(decoder) = self {
            catch_decoder_panic(|| decoder.decode(packet)).map_err(bad_packet)?;
            decoder.reset();
        }
        Ok(())
    }

    /// Appends a packet's samples. [`Cause::Damaged`] leaves the decoder fit for the next one.
    pub(super) fn append(
        &mut self,
        packet: &Packet,
        spec: &Spec,
        block: &mut [Vec<f32>],
    ) -> Result<(), Cause> {
        let decoder = match self {
            Self::Opus(opus) => return opus.append(&packet.data, block),
            Self::Vorbis(vorbis) => {
                let invalid = SymphoniaError::DecodeError("a Vorbis packet is not valid");
                let outcome =
                    catch_decoder_panic(|| vorbis.append(&packet.data, block).ok_or(invalid));
                return outcome.inspect_err(|_| vorbis.reset()).map_err(cause);
            }
            Self::Symphonia(decoder) => decoder,
        };
        let codec = decoder.codec_params().codec;
        if codec == CODEC_ID_PCM_S16LE {
            Pcm::Int16.append(&packet.data, block);
            return Ok(());
        }
        let audio = catch_decoder_panic(|| decoder.decode(packet)).map_err(bad_packet)?;
        if (audio.spec().rate(), audio.num_planes()) != (spec.sample_rate, spec.channels) {
            return Err(changes_midway());
        }
        let start = block[0].len();
        block.iter_mut().for_each(|channel| channel.resize(start + audio.frames(), 0.0));
        let mut ends: Vec<_> = block.iter_mut().map(|channel| &mut channel[start..]).collect();
        // In ALAC's 6.1 and 7.1, symphonia puts the rear pair last, contrary to its own layout.
        if codec == CODEC_ID_ALAC && ends.len() > 6 {
            ends[4..].rotate_left(2);
        }
        audio.copy_to_slice_planar::<f32, _>(&mut ends);
        Ok(())
    }
}

/// Names audio that symphonia would refuse without a name, or decode only in part.
fn lacking_decoder(codec: &AudioCodecParameters, header: &[u8]) -> Option<&'static str> {
    match codec.codec {
        CODEC_ID_AC3 | CODEC_ID_EAC3 => Some("AC-3"),
        CODEC_ID_DCA => Some("DTS"),
        CODEC_ID_TRUEHD => Some("TrueHD"),
        CODEC_ID_WAVPACK => Some("WavPack"),
        CODEC_ID_AAC => {
            let config = AudioSpecificConfig::read(header).ok()?;
            // HE-AAC can pose as AAC-LC at half its rate, with a flag after the sync word 0x2b7
            // (ISO/IEC 14496-3, 1.6.5) or with none. symphonia would drop its upper octave.
            let is_flagged = matches!(header, [_, _, 0x56, 0xe5, 0x80..=0xff, ..]);
            if config.sbr_present || is_flagged || codec.sample_rate == Some(2 * config.sample_rate)
            {
                Some("HE-AAC")
            } else if config.object_type != AudioObjectType::Lc {
                Some("AAC of another profile than LC")
            } else {
                (config.channels?.count() > 2).then_some("AAC with more than two channels")
            }
        }
        _ => None,
    }
}

fn spec_of(decoder: &dyn AudioDecoder) -> Option<Spec> {
    let codec = decoder.codec_params();
    let buffer = decoder.last_decoded();
    // The decoder has read the codec's own header, which is surer than the container's.
    let (rate, layout) = match buffer.spec() {
        own if own.channels().count() > 0 => (own.rate(), own.channels()),
        _ => (codec.sample_rate?, codec.channels.as_ref()?),
    };
    let is_pcm = decoder.codec_info().short_name.starts_with("pcm");
    let is_lossless = is_pcm || matches!(decoder.codec_info().short_name, "flac" | "alac");
    let format = match (&buffer, codec.bits_per_sample.filter(|_| is_lossless)) {
        (GenericAudioBufferRef::F32(_), _) if is_pcm => SampleFormat::Float32,
        (GenericAudioBufferRef::F64(_), _) if is_pcm => SampleFormat::Float64,
        (GenericAudioBufferRef::S16(_), _) | (_, None | Some(9..=16)) => SampleFormat::Int16,
        (_, Some(..=8)) => SampleFormat::Int8,
        (_, Some(17..=24)) => SampleFormat::Int24,
        (_, Some(25..)) => SampleFormat::Int32,
    };
    let mut spec = Spec::new(rate, layout.count(), format);
    let mask = to_channel_mask(layout);
    // Where PCM names no loudspeakers, symphonia takes the first few: the fourth is the subwoofer.
    let is_made_up = is_pcm && spec.channels > 2 && mask.trailing_ones() == mask.count_ones();
    spec.channel_mask = if is_made_up { 0 } else { mask };
    Some(spec)
}

/// The libraries panic on some bad files, which must not end a run over many.
pub(super) fn catch_decoder_panic<T>(
    call: impl FnOnce() -> Result<T, SymphoniaError>,
) -> Result<T, SymphoniaError> {
    panic::catch_unwind(AssertUnwindSafe(call))
        .unwrap_or(Err(SymphoniaError::DecodeError("the decoder panicked")))
}

pub(super) fn changes_midway() -> Cause {
    Cause::Undecodable("a rate or a number of channels that changes midway".into())
}

fn bad_packet(error: SymphoniaError) -> Cause {
    match error {
        SymphoniaError::DecodeError(what) if what.contains("signal spec") => changes_midway(),
        other => Cause::Damaged(reason(&other.to_string())),
    }
}

pub(super) fn cause(error: SymphoniaError) -> Cause {
    match error {
        _ if is_end_of_bytes(&error) => Cause::Damaged("it ends too soon".into()),
        SymphoniaError::IoError(error) => Cause::System(error),
        // This is its word for a Matroska file that is shorter than it states.
        SymphoniaError::Unsupported("mkv: missing segment element") => {
            Cause::Damaged("it ends too soon".into())
        }
        SymphoniaError::Unsupported(what) => Cause::Unsupported(reason(what)),
        other => Cause::Damaged(reason(&other.to_string())),
    }
}

pub(super) fn is_end_of_bytes(error: &SymphoniaError) -> bool {
    matches!(error, SymphoniaError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof)
}

/// One of symphonia's messages, without the name of its module.
fn reason(message: &str) -> String {
    message.rsplit_once(": ").map_or(message, |(_, reason)| reason).into()
}
