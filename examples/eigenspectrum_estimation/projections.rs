//! Figure 1: noise along a fixed eigenvector is close to normal.

use std::f32::consts::TAU;

use clearband::Result;
use clearband::klt::Klt;
use clearband::simd::dot;
use clearband_plot::{Figure, Panel, Series};

use crate::corpus::{EXTRACT_LEN, Noise};
use crate::mixture::{ORDER, lags, mean, powers, standardized, stft};

const BARS: usize = 24;
/// The histogram spans this many standard deviations to each side.
const REACH: f32 = 4.0;

pub(crate) fn figure(noises: &[Noise]) -> Result<Figure> {
    println!("\nFigure 1: projections of noise. A normal distribution has 0 for both.");
    println!("{:<16}{:>8}{:>18}", "noise", "skew", "excess kurtosis");
    let panels = noises.iter().map(panel).collect::<Result<Vec<_>>>()?;
    Ok(Figure::grid(2, panels).with_panel_size(600, 340))
}

fn panel(noise: &Noise) -> Result<Panel> {
    let projections = standardized(&projections(&noise.samples[..EXTRACT_LEN])?);
    let moment = |power| mean(projections.iter().map(|p| p.powi(power)));
    println!("{:<16}{:>8.2}{:>18.2}", noise.name, moment(3), moment(4) - 3.0);

    let (width, mut density) = (2.0 * REACH / BARS as f32, [0.0; BARS]);
    for p in projections.iter().filter(|p| p.abs() < REACH) {
        let bar = (((p + REACH) / width) as usize).min(BARS - 1);
        density[bar] += 1.0 / (width * projections.len() as f32);
    }
    let grid = (-50..=50).map(|step| REACH * step as f32 / 50.0);
    let normal = Series::line("normal", grid.map(|p| (p, (-p * p / 2.0).exp() / TAU.sqrt())));
    let series = [Series::steps("measured", -REACH..REACH, &density), normal];
    Ok(Panel::chart(&noise.name, "Projection (standard deviations)", "Density", series))
}

/// p of equation 8, along the strongest eigenvector of the first whole frame.
fn projections(noise: &[f32]) -> Result<Vec<f32>> {
    let stft = stft()?;
    let mut klt = Klt::new(stft.framing(), ORDER)?;
    let first = lags(&mut klt, &powers(&stft, noise)?[1])?;
    let values = klt.decompose(&first)?;
    let strongest = (0..ORDER).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0);
    let directions = klt.directions(0)?;
    let direction = &directions.eigenvectors()[strongest * ORDER..][..ORDER];
    Ok(noise.as_chunks::<ORDER>().0.iter().map(|vector| dot(vector, direction)).collect())
}
