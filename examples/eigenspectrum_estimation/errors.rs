//! Figure 4: the error of each estimate against the SNR.

use clearband::klt::{EigenspectrumModel, Form, NoiseSubtraction, normalized_error};
use clearband::{EigenspectrumEstimator, Result};
use clearband_plot::{Figure, Panel, Series};

use crate::corpus::Noise;
use crate::mixture::{Energies, Frame, Mixture, ORDER, estimator, mean};

const SNRS_DB: [f32; 7] = [-15.0, -10.0, -5.0, 0.0, 5.0, 10.0, 15.0];
const ESTIMATES: [&str; 4] = ["subtraction", "model", "equation 16", "equation 17"];

pub(crate) fn figure(
    model: &EigenspectrumModel,
    clean: &[f32],
    noises: &[Noise],
) -> Result<Figure> {
    println!("\nFigure 4: mean error of equation 19, in the frames with speech, by SNR in dB.");
    println!(
        "Against y of equation 3 and, in brackets, against the clean frame's own eigenvalues."
    );
    let panels = noises.iter().map(|noise| panel(model, clean, noise));
    Ok(Figure::grid(2, panels.collect::<Result<Vec<_>>>()?).with_panel_size(640, 420))
}

fn panel(model: &EigenspectrumModel, clean: &[f32], noise: &Noise) -> Result<Panel> {
    println!("{:<16}{}", noise.name, ESTIMATES.map(|name| format!("{name:>16}")).concat());
    let mut rows = Vec::new();
    for snr_db in SNRS_DB {
        let frames = Mixture::new(clean, noise, snr_db)?.frames(model)?;
        let row = [
            mean_errors(NoiseSubtraction, &frames)?,
            mean_errors(estimator(model, Form::ModelOnly)?, &frames)?,
            mean_errors(estimator(model, Form::Full)?, &frames)?,
            mean_errors(estimator(model, Form::Diagonal)?, &frames)?,
        ];
        println!("{snr_db:>16}{}", row.map(|[y, own]| format!("   {y:.3} ({own:.3})")).concat());
        rows.push((snr_db, row));
    }
    let series = ESTIMATES.iter().enumerate().map(|(i, name)| {
        Series::marked(name, rows.iter().map(|&(snr_db, row)| (snr_db, row[i][0])))
    });
    Ok(Panel::chart(&noise.name, "Input SNR (dB)", "Mean normalised error", series))
}

/// Against y, and against the clean eigenvalues, with both sides in order of size.
fn mean_errors(mut estimator: impl EigenspectrumEstimator, frames: &[Frame]) -> Result<[f32; 2]> {
    let (mut estimate, mut errors) = ([0.0; ORDER], [Vec::new(), Vec::new()]);
    for Frame { noisy, noise, speech, clean_eigenvalues, .. } in
        frames.iter().filter(|frame| frame.spoken)
    {
        estimator.estimate(noisy, noise, &mut estimate)?;
        errors[0].push(normalized_error(&estimate, speech, noisy)?);
        errors[1].push(normalized_error(&sorted(estimate), &sorted(*clean_eigenvalues), noisy)?);
    }
    Ok(errors.map(mean))
}

fn sorted(mut energies: Energies) -> Energies {
    energies.sort_unstable_by(f32::total_cmp);
    energies
}
