//! An enrolled speaker.

use std::borrow::Cow;
use std::sync::OnceLock;

use clearband_core::model_file::{Error, Kind, Reader, Writer};
use clearband_core::{Result, check_len};

use crate::embedding::enrolled::EnrolledEmbedding;
use crate::gmm::background::FRONT_END;
use crate::gmm::supervector::SpeakerSupervector;
use crate::scoring::score::TrialVectors;
use crate::{Channel, Verifier};

/// Version 2 adds the embeddings.
const KIND: Kind = Kind { name: "speaker", front_end: FRONT_END, version: 2 };

/// One voice: its embedding, and how it departs from a [`Background`](crate::Background). It holds no
/// audio, but it is biometric data: store it as such.
#[derive(Clone, Debug)]
pub struct SpeakerModel {
    pub(crate) enrollment: Enrollment,
    /// By channel, from its first trial on, with the checksum of that trial's background. Two
    /// backgrounds of one identity may differ in their cohorts.
    projections: [OnceLock<(u64, TrialVectors)>; 2],
}

/// What a speaker's file holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Enrollment {
    pub(crate) background_identity: u64,
    /// None if there are no embeddings.
    pub(crate) embedding_identity: Option<u64>,
    /// By channel. There is always one for the telephone, which wide-band speech can serve too.
    pub(crate) supervectors: [Option<SpeakerSupervector>; 2],
    pub(crate) embeddings: [Option<EnrolledEmbedding>; 2],
}

impl SpeakerModel {
    pub(crate) fn new(enrollment: Enrollment) -> Self {
        Self { enrollment, projections: Default::default() }
    }

    /// The widest channel that the speaker was enrolled in.
    #[must_use]
    pub fn channel(&self) -> Channel {
        if self.has_channel(Channel::Wideband) { Channel::Wideband } else { Channel::Telephone }
    }

    /// Whether trials in the speaker's widest channel use the embedding. A speaker of format version 1
    /// has none, and is rejected more often.
    #[must_use]
    pub fn has_embedding(&self) -> bool {
        self.enrollment.embeddings[self.channel() as usize].is_some()
    }

    pub(crate) fn has_channel(&self, channel: Channel) -> bool {
        self.enrollment.supervectors[channel as usize].is_some()
    }

    /// For a channel that both the speaker and the verifier's background have.
    pub(crate) fn project(
        &self,
        verifier: &Verifier,
        channel: Channel,
    ) -> Result<Cow<'_, TrialVectors>> {
        let (index, background) = (channel as usize, verifier.background());
        let supervector = self.enrollment.supervectors[index].as_ref();
        let (supervector, model) =
            supervector.zip(background.channel(channel)).expect("the channel is shared");
        check_len("the speaker model", &supervector.direction, model.ubm.size())?;
        let cache = &self.projections[index];
        if let Some((_, cached)) =
            cache.get().filter(|(checksum, _)| *checksum == background.checksum())
        {
            return Ok(Cow::Borrowed(cached));
        }
        let vectors = TrialVectors {
            supervector: model.normalize_speaker(&supervector.direction)?,
            embedding: (self.enrollment.embeddings[index].as_ref())
                .map(|embedding| verifier.embedding().whiten(&embedding.mean, channel)),
        };
        cache.get_or_init(|| (background.checksum(), vectors.clone()));
        Ok(Cow::Owned(vectors))
    }

    /// The model as a [file](clearband_core::model_file), of the oldest version that holds it.
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut identities = vec![("background", self.enrollment.background_identity)];
        identities
            .extend(self.enrollment.embedding_identity.map(|identity| ("embedding", identity)));
        let version = if self.enrollment.embedding_identity.is_some() { KIND.version } else { 1 };
        self.build_writer().finish(&Kind { version, ..KIND }, &identities)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// If `bytes` are not a complete and valid speaker model.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let file = Reader::open(bytes, &KIND)?;
        let mut enrollment =
            Enrollment { background_identity: file.identity("background")?, ..Default::default() };
        let first_index = usize::from(!file.has_more_than(Channel::Telephone.name()));
        for channel in Channel::ALL.into_iter().skip(first_index) {
            let index = channel as usize;
            enrollment.supervectors[index] = Some(SpeakerSupervector::read(&file, channel.name())?);
            enrollment.embeddings[index] = EnrolledEmbedding::read(&file, channel)?;
        }
        if enrollment.embeddings.iter().any(Option::is_some) {
            enrollment.embedding_identity = Some(file.identity("embedding")?);
        }
        Ok(Self::new(enrollment))
    }

    fn build_writer(&self) -> Writer {
        let (Enrollment { supervectors, embeddings, .. }, mut file) =
            (&self.enrollment, Writer::default());
        for channel in Channel::ALL {
            let index = channel as usize;
            supervectors[index].iter().for_each(|vector| vector.write(&mut file, channel.name()));
            embeddings[index].iter().for_each(|embedding| embedding.write(&mut file, channel));
        }
        file
    }
}

impl PartialEq for SpeakerModel {
    fn eq(&self, other: &Self) -> bool {
        self.enrollment == other.enrollment
    }
}
