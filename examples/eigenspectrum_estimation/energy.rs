//! Figure 2: the scale c follows the energy of the clean speech.

use clearband::klt::{ClassRule, EigenspectrumModel, EstimatorConfig, Fit, ModelEstimator};
use clearband::{EigenspectrumEstimator, Result};
use clearband_plot::{Figure, Panel, Series};

use crate::corpus::{EXTRACT_LEN, Noise};
use crate::mixture::{Frame, Mixture, ORDER, SNR_DB, decibels, mean, standardized, stft};

pub(crate) fn figure(
    model: &EigenspectrumModel,
    clean: &[f32],
    noises: &[Noise],
) -> Result<Figure> {
    println!("\nFigure 2: c against the true energy at {SNR_DB} dB, in the frames with speech.");
    println!("noise            correlation  mean error, dB  right class, %  by the printed rule");
    let panels = noises.iter().map(|noise| panel(model, clean, noise));
    Ok(Figure::grid(2, panels.collect::<Result<Vec<_>>>()?).with_panel_size(720, 340))
}

fn panel(model: &EigenspectrumModel, clean: &[f32], noise: &Noise) -> Result<Panel> {
    let frames = Mixture::new(clean, noise, SNR_DB)?.frames(model)?;
    let truth: Vec<Fit> = frames.iter().map(|frame| frame.true_fit).collect();
    let ours = fits(model, ClassRule::NoisyLikelihood, &frames)?;
    let printed = fits(model, ClassRule::AsPrinted, &frames)?;

    let spoken = || (0..frames.len()).filter(|&i| frames[i].spoken);
    let scales = |fits: &[Fit]| standardized(&Vec::from_iter(spoken().map(|i| fits[i].scale)));
    let correlation = mean(scales(&ours).iter().zip(scales(&truth)).map(|(a, b)| a * b));
    let error = mean(spoken().map(|i| decibels(ours[i].scale / truth[i].scale).abs()));
    let [right, right_as_printed] = [&ours, &printed]
        .map(|fits| 100.0 * mean(spoken().map(|i| f32::from(fits[i].class == truth[i].class))));
    println!(
        "{:<16}{correlation:>12.3}{error:>16.2}{right:>16.0}{right_as_printed:>21.0}",
        noise.name
    );

    let framing = stft()?.framing();
    let track = |name, fits: &[Fit]| {
        let shown = fits.iter().take(EXTRACT_LEN / framing.hop_len()).enumerate();
        Series::line(
            name,
            shown.map(|(i, fit)| (i as f32 * framing.hop_seconds(), decibels(fit.scale))),
        )
    };
    let series = [track("true energy", &truth), track("estimate c", &ours)];
    let level = decibels(mean(truth.iter().map(|fit| fit.scale)));
    let panel = Panel::chart(&noise.name, "Time (s)", "Energy (dB)", series);
    Ok(panel.with_y_range(level - 35.0..level + 15.0))
}

fn fits(model: &EigenspectrumModel, class_rule: ClassRule, frames: &[Frame]) -> Result<Vec<Fit>> {
    let config = EstimatorConfig { class_rule, ..EstimatorConfig::default() };
    let mut estimator = ModelEstimator::new(model.clone(), &config)?;
    let fit = |frame: &Frame| {
        estimator.estimate(&frame.noisy, &frame.noise, &mut [0.0; ORDER])?;
        Ok(estimator.fit())
    };
    frames.iter().map(fit).collect()
}
