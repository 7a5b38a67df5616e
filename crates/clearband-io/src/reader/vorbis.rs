//! Vorbis packets, decoded by lewton. symphonia 0.6 undoes channel coupling in the wrong order and
//! mixes up the residue classes of uncoupled channels, so it is reliable only for mono.

use lewton::audio::{PreviousWindowRight, get_decoded_sample_count, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};

use super::layout::get_vorbis_indices;
use crate::Spec;

const IDENTIFICATION_HEADER_BYTES: usize = 30;

pub(super) struct Vorbis {
    pub(super) spec: Spec,
    identification: IdentHeader,
    setup: SetupHeader,
    overlap: PreviousWindowRight,
    is_previous_block_short: bool,
    /// Decoded samples that belong to the next packet.
    pending: Vec<Vec<f32>>,
}

impl Vorbis {
    /// `headers` is the identification header, followed by the setup header.
    pub(super) fn new(headers: &[u8], spec: Spec) -> Option<Self> {
        let (identification, setup) = headers.split_at_checked(IDENTIFICATION_HEADER_BYTES)?;
        let identification = read_header_ident(identification).ok()?;
        let block_sizes = (identification.blocksize_0, identification.blocksize_1);
        Some(Self {
            spec,
            setup: read_header_setup(setup, identification.audio_channels, block_sizes).ok()?,
            identification,
            overlap: PreviousWindowRight::new(),
            is_previous_block_short: false,
            pending: vec![Vec::new(); spec.channels],
        })
    }

    pub(super) fn reset(&mut self) {
        self.overlap = PreviousWindowRight::new();
        self.pending.iter_mut().for_each(Vec::clear);
    }

    /// Appends the samples up to the centre of the packet's window, which is what timestamps count
    /// (Vorbis I, 4.3.8). lewton returns more where a long block precedes a short one.
    pub(super) fn append(&mut self, packet: &[u8], block: &mut [Vec<f32>]) -> Option<()> {
        let Self { identification, setup, .. } = self;
        let sample_count = get_decoded_sample_count(identification, setup, packet).ok()?;
        let decoded: Vec<Vec<f32>> =
            read_audio_packet_generic(identification, setup, packet, &mut self.overlap).ok()?;
        let [short_half, long_half] =
            [identification.blocksize_0, identification.blocksize_1].map(|log2| (1 << log2) / 2);
        let left_offset = usize::from(self.is_previous_block_short) * (long_half - short_half) / 2;
        let lookahead = (left_offset + sample_count).saturating_sub(long_half);
        self.is_previous_block_short = sample_count == short_half;
        for (channel, index) in block.iter_mut().zip(get_vorbis_indices(decoded.len())) {
            let pending = &mut self.pending[index];
            pending.extend(&decoded[index]);
            channel.extend(pending.drain(..pending.len().saturating_sub(lookahead)));
        }
        Some(())
    }
}
