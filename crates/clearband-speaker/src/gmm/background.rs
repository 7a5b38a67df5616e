//! The model of speech in general, which each speaker is a departure from.

use std::sync::{Arc, LazyLock};

use clearband_core::model_file::{self, Kind, Reader, Writer};
use clearband_core::{Result, check_range, parallel};

use crate::gmm::channel_model::ChannelModel;
use crate::{Channel, Utterance};

pub(crate) const FRONT_END: &str =
    "32 ms Hann frames every 16 ms; 32 mel bands, 60-7600 Hz or 250-3800 Hz";
/// Version 2 holds the cohort as statistics.
const KIND: Kind = Kind { name: "background", front_end: FRONT_END, version: 2 };

/// The settings of [`Background::train`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BackgroundConfig {
    /// The number of Gaussians, at most 512. Each needs a second of speech.
    pub components: usize,
    /// One seed gives one model, on one kind of processor.
    pub seed: u64,
}

impl Default for BackgroundConfig {
    fn default() -> Self {
        Self { components: 64, seed: 0 }
    }
}

/// What speech in general is like, for each [`Channel`]. Clones are cheap.
///
/// The default is embedded. This crate's README credits the speech that it was trained on.
#[derive(Clone, Debug)]
pub struct Background {
    channels: Arc<[Option<ChannelModel>; 2]>,
    /// The checksum that it had when its Gaussians were trained.
    identity: u64,
    checksum: u64,
}

impl PartialEq for Background {
    fn eq(&self, other: &Self) -> bool {
        (self.identity, self.checksum) == (other.identity, other.checksum)
    }
}

impl Default for Background {
    fn default() -> Self {
        static EMBEDDED: LazyLock<Background> = LazyLock::new(|| {
            let bytes = include_bytes!("../../models/background.safetensors");
            Background::from_bytes(bytes).expect("the embedded model is sound")
        });
        EMBEDDED.clone()
    }
}

impl Background {
    /// Trains on clean speech from many speakers, one in each of the `clips`: a hundred or more
    /// speakers, for ten seconds each. The result serves wide-band speech only if most clips are.
    ///
    /// Scores are normalized against those clips. `with_offsets`, of the `train` feature, replaces
    /// them by speakers in many rooms and on many lines.
    ///
    /// # Errors
    /// If a setting is out of range, or there are too few clips or too little speech.
    pub fn train(clips: &[Utterance], config: &BackgroundConfig) -> Result<Self> {
        check_range("the number of components", config.components, 1..=512)?;
        let wide = clips.iter().filter(|clip| clip.channel() == Channel::Wideband).count();
        // Side by side, so that one's serial steps fill the other's. The telephone's error comes first.
        let served =
            &[Channel::Telephone, Channel::Wideband][..1 + usize::from(2 * wide > clips.len())];
        let mut trained =
            parallel::map(served, |&channel| Ok(ChannelModel::train(clips, channel, config)))?
                .into_iter();
        let (telephone, wideband) = (trained.next().transpose()?, trained.next().transpose()?);
        Ok(Self::assemble([wideband, telephone], None))
    }

    /// Without an `identity`, it gets a new one.
    pub(crate) fn assemble(channels: [Option<ChannelModel>; 2], identity: Option<u64>) -> Self {
        let unnamed = Self { channels: Arc::new(channels), identity: 0, checksum: 0 };
        let checksum = unnamed.writer().checksum();
        Self { identity: identity.unwrap_or(checksum), checksum, ..unnamed }
    }

    /// The checksum by which speaker models name this background.
    #[must_use]
    pub fn identity(&self) -> u64 {
        self.identity
    }

    pub(crate) fn checksum(&self) -> u64 {
        self.checksum
    }

    pub(crate) fn channel(&self, channel: Channel) -> Option<&ChannelModel> {
        self.channels[channel as usize].as_ref()
    }

    /// The model as a [file](clearband_core::model_file), of the oldest version that holds it.
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        let identity = (self.identity != self.checksum).then_some(("identity", self.identity));
        let version = self.channels.iter().flatten().map(|model| model.cohort.version()).max();
        self.writer().finish(&Kind { version: version.unwrap_or(1), ..KIND }, identity.as_slice())
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// If `bytes` are not a whole and sound background.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, model_file::Error> {
        let file = Reader::open(bytes, &KIND)?;
        let read = |channel: Channel| ChannelModel::read(&file, channel.name());
        let has_wide = file.has_more_than(Channel::Telephone.name());
        let wide = has_wide.then(|| read(Channel::Wideband)).transpose()?;
        let channels = [wide, Some(read(Channel::Telephone)?)];
        let checksum = file.identity("checksum")?;
        let is_as_trained = channels.iter().flatten().all(|model| model.cohort.is_as_trained());
        let identity = if is_as_trained { checksum } else { file.identity("identity")? };
        Ok(Self { channels: Arc::new(channels), identity, checksum })
    }

    fn writer(&self) -> Writer {
        let mut file = Writer::default();
        for channel in Channel::ALL {
            self.channel(channel).inspect(|model| model.write(&mut file, channel.name()));
        }
        file
    }
}
