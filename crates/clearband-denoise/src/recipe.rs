//! The stages that each method is made of.

use clearband_core::{Error, Framing, GainRule, Result};
use clearband_frontend::{PresenceConfig, Stft, Window, critical_bands};
use clearband_klt::{
    EigenspectrumModel, EstimatorConfig, Klt, KltFilter, ModelEstimator, SubspaceFilter, WienerGain,
};
use clearband_masking::{MaskingConfig, MaskingThreshold};
use clearband_network::Network;
use clearband_subtraction::{ControlConfig, Factors, MaskingControl, Subtraction};

use crate::model::{self, ModelGain};
use crate::{Config, Method, Prior, SpeechModel};

/// The stages of a method, ready for one sample rate.
pub(crate) struct Recipe {
    pub(crate) stft: Stft,
    pub(crate) tracking: PresenceConfig,
    /// Whether the gain is raised where the steady noise is too faint to hear. A rule that also
    /// removes sudden noise must judge that for itself.
    pub(crate) spares_faint_noise: bool,
    pub(crate) is_network: bool,
    /// Makes each stream's gain rule, from tables that are worked out once.
    pub(crate) rule: Box<dyn Fn() -> Result<Box<dyn GainRule + Send>> + Send + Sync>,
}

impl Recipe {
    pub(crate) fn new(sample_rate: u32, config: &Config) -> Result<Self> {
        let method = config.model.as_ref().map_or(config.method, SpeechModel::method);
        if ![method, Method::default()].contains(&config.method) {
            return Err(Error::Unsupported { what: "a speech model that is for another method" });
        }
        let framing = |seconds, hops| {
            Framing::overlapping(sample_rate, config.frame_seconds.unwrap_or(seconds), hops)
        };
        match method {
            Method::Network => {
                let network = match &config.model {
                    Some(SpeechModel::Network(network)) => network.clone(),
                    _ => Network::default(),
                };
                let latency_seconds = config.frame_seconds.unwrap_or(Network::FRAME_SECONDS);
                Ok(Self::network(Network::stft(sample_rate, latency_seconds)?, &network))
            }
            Method::Model => {
                let prior = match &config.model {
                    Some(SpeechModel::Prior(prior)) => prior.clone(),
                    _ => SpeechModel::general_prior(),
                };
                Self::model(framing(model::FRAME_SECONDS, 2)?, prior)
            }
            Method::Subtraction => {
                let framing = framing(0.032, 2)?;
                Ok(Self::plain(framing, move || {
                    Subtraction::per_bin(framing.bins(), Factors::default())
                }))
            }
            Method::Masking => Self::masking(framing(0.032, 2)?),
            Method::Klt => {
                let model = match &config.model {
                    Some(SpeechModel::Eigenspectrum(model)) => model.clone(),
                    _ => SpeechModel::general_eigenspectrum(),
                };
                Self::klt(
                    Klt::stft(sample_rate, config.frame_seconds.unwrap_or(model.frame_seconds()))?,
                    model,
                )
            }
            Method::Subspace => Self::subspace(framing(0.048, 3)?),
        }
    }

    fn plain<R: GainRule + Send + 'static>(
        framing: Framing,
        rule: impl Fn() -> Result<R> + Send + Sync + 'static,
    ) -> Self {
        Self::on(Stft::new(framing, Window::SqrtHann), rule)
    }

    fn on<R: GainRule + Send + 'static>(
        stft: Stft,
        rule: impl Fn() -> Result<R> + Send + Sync + 'static,
    ) -> Self {
        Self {
            stft: stft.ignoring_offset(),
            tracking: PresenceConfig::default(),
            spares_faint_noise: true,
            is_network: false,
            rule: Box::new(move || Ok(Box::new(rule()?))),
        }
    }

    fn network(stft: Stft, network: &Network) -> Self {
        let detector = network.detector(stft.framing());
        Self {
            tracking: Network::TRACKING,
            spares_faint_noise: false,
            is_network: true,
            ..Self::on(stft, move || Ok(detector.clone()))
        }
    }

    fn model(framing: Framing, prior: Prior) -> Result<Self> {
        let rule = ModelGain::new(framing, prior)?;
        let tracking = PresenceConfig { speech_snr_db: 16.0, memory_seconds: 0.7 };
        Ok(Self { tracking, ..Self::plain(framing, move || Ok(rule.clone())) })
    }

    fn masking(framing: Framing) -> Result<Self> {
        let model = MaskingThreshold::new(critical_bands(framing), &MaskingConfig::default())?;
        Ok(Self::plain(framing, move || {
            Subtraction::per_bin(
                framing.bins(),
                MaskingControl::new(model.clone(), &ControlConfig::default())?,
            )
        }))
    }

    fn klt(stft: Stft, model: EigenspectrumModel) -> Result<Self> {
        let order = model.order();
        let estimator = ModelEstimator::new(model, &EstimatorConfig::default())?;
        let filter = KltFilter::new(stft.framing(), order, estimator, WienerGain::default())?;
        let tracking = PresenceConfig { speech_snr_db: 11.0, memory_seconds: 0.4 };
        Ok(Self { tracking, ..Self::on(stft, move || Ok(filter.clone())) })
    }

    fn subspace(framing: Framing) -> Result<Self> {
        let filter = SubspaceFilter::new(framing)?;
        let tracking = PresenceConfig { speech_snr_db: 12.0, memory_seconds: 0.12 };
        Ok(Self { tracking, ..Self::plain(framing, move || Ok(filter.clone())) })
    }
}
