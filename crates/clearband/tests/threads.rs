//! What may cross threads. These tests fail by not compiling.

use clearband::{denoise, frontend, gmm, klt, masking, simd, speaker, subtraction};

macro_rules! assert_bounds {
    ($bound:path: $($checked:ty),+ $(,)?) => {{
        fn check<T: $bound>() {}
        $(check::<$checked>();)+
    }};
}

trait Shared: Send + Sync {}
impl<T: Send + Sync> Shared for T {}

#[test]
fn the_denoisers_settings_plans_and_models_are_send_and_sync() {
    use denoise::*;
    assert_bounds!(Shared: Config, Gate, Method, NoiseTracking, Denoiser, Report<'_>);
    assert_bounds!(Shared: SpeechModel, Prior, PriorClip, PriorConfig);
}

/// They hold boxed stages, which need only be `Send`, and all their work takes `&mut self`.
#[test]
fn the_state_of_a_stream_is_send() {
    assert_bounds!(Send: denoise::Frames, denoise::Stream, denoise::Recording);
    assert_bounds!(Send: subtraction::Subtraction, subtraction::Control, subtraction::MaskingControl);
}

#[test]
fn both_verifiers_are_send_and_sync() {
    use speaker::*;
    assert_bounds!(Shared: Verifier, Probe, Utterance, SpeakerModel, Verdict, Channel);
    assert_bounds!(Shared: Background, BackgroundConfig, Trials, ErrorRates);
    assert_bounds!(Shared: paper::Verifier, paper::Probe, paper::Speaker);
    assert_bounds!(Shared: paper::Design, paper::System, paper::Missing);
}

#[test]
fn the_stages_are_send_and_sync() {
    use {frontend::*, gmm::*, klt::*};
    assert_bounds!(Shared: Framing, Bands, simd::Aligned, simd::Matrix);
    assert_bounds!(Shared: Stft, Analyzer, Synthesizer, Window, CepstralSmoother, UpperBand);
    assert_bounds!(Shared: PresenceTracker, PresenceConfig, PauseAverage, NoiseProfile, NoiseSurvey);
    assert_bounds!(Shared: masking::MaskingThreshold, masking::MaskingConfig);
    assert_bounds!(Shared: subtraction::Factors, subtraction::ControlConfig);
    assert_bounds!(Shared: DiagonalGmm, DiagonalScorer, FullGmm, FullScorer, Accumulator);
    assert_bounds!(Shared: FitConfig, FitReport, Compensated, Separator);
    assert_bounds!(Shared: ToeplitzEigen, Klt, EigenspectrumModel, Shapes, TrainingConfig);
    assert_bounds!(Shared: KltFilter<ModelEstimator>, EstimatorConfig, SubspaceFilter);
}

#[test]
fn errors_are_send_and_sync() {
    assert_bounds!(Shared: clearband::Error, clearband::model_file::Error);
}

#[cfg(feature = "io")]
#[test]
fn audio_and_its_files_cross_threads() {
    use clearband::io::*;
    assert_bounds!(Shared: Audio, Spec, SampleFormat, Error);
    assert_bounds!(Send: Reader<'static>, Writer<'static>);
}
