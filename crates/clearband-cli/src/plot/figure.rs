//! The four panels.

use std::ops::Range;

use clearband::Framing;
use clearband_plot::{Figure, HeatMap, Panel, Series};

use super::analysis::{Analysis, ChosenFrame};
use super::columns::Columns;

const FREQUENCY: &str = "Frequency (kHz)";
const LEVEL: &str = "Level (dB)";
/// Showing more would squeeze the speech into a sliver.
const HIGHEST_HZ: f32 = 24_000.0;
const SILENCE_DB: f32 = -160.0;
/// How far the scales reach under their top.
const SPECTROGRAM_RANGE_DB: f32 = 70.0;
const SPECTRUM_RANGE_DB: f32 = 90.0;
/// The characters of a name that fit in a title.
const LONGEST_NAME: usize = 40;

pub(super) fn draw(name: &str, analysis: &Analysis) -> Figure {
    let framing = analysis.framing();
    let levels = scale(analysis.noisy.means(), SPECTROGRAM_RANGE_DB);
    let spectrogram = |title: &str, columns: &Columns| {
        let values = columns.means().map(decibels).collect();
        map_panel(title, framing, columns, values, levels.clone(), LEVEL)
    };
    let (mask, shares) = (&analysis.present, analysis.present.means().collect());
    let panels = [
        spectrogram(&format!("Noisy: {}", shorten(name)), &analysis.noisy),
        spectrogram("Cleaned", &analysis.cleaned),
        map_panel("Missing-feature mask", framing, mask, shares, 0.0..1.0, "0 missing, 1 present"),
        spectrum_panel(framing, &analysis.chosen),
    ];
    Figure::grid(2, panels).with_panel_size(720, 380)
}

fn map_panel(
    title: &str,
    framing: Framing,
    columns: &Columns,
    values: Vec<f32>,
    range: Range<f32>,
    label: &str,
) -> Panel {
    // Each cell is centred on its frame's time and its bin's frequency.
    let cells = |count: usize, step: f32| -0.5 * step..(count as f32 - 0.5) * step;
    let (frames, bins) = columns.span();
    let (x, y) = (cells(frames, framing.hop_seconds()), cells(bins, framing.bin_hz() / 1e3));
    let map = HeatMap { values, rows: columns.rows(), x, y, range, label: label.into() };
    Panel::heat_map(title, "Time (s)", FREQUENCY, map)
        .with_x_range(0.0..cells(columns.frames(), framing.hop_seconds()).end)
        .with_y_range(frequencies(framing))
}

fn spectrum_panel(framing: Framing, frame: &ChosenFrame) -> Panel {
    let line = |name, powers: &[f32]| {
        let kilohertz = (0..).map(|bin| bin as f32 * framing.bin_hz() / 1e3);
        Series::line(name, kilohertz.zip(powers.iter().copied().map(decibels)))
    };
    let lines = [
        line("noisy spectrum", &frame.power),
        line("noise", &frame.noise),
        line("masking threshold", &frame.threshold),
    ];
    Panel::chart(&format!("The frame at {:.3} s", frame.seconds), FREQUENCY, LEVEL, lines)
        .with_x_range(frequencies(framing))
        .with_y_range(scale(frame.power.iter().chain(&frame.noise).copied(), SPECTRUM_RANGE_DB))
}

fn frequencies(framing: Framing) -> Range<f32> {
    0.0..framing.nyquist_hz().min(HIGHEST_HZ) / 1e3
}

/// The `range_db` under the round level that tops all `powers`.
fn scale(powers: impl Iterator<Item = f32>, range_db: f32) -> Range<f32> {
    let peak = decibels(powers.fold(0.0, f32::max));
    let top = ((peak / 5.0).ceil() * 5.0).max(SILENCE_DB + range_db);
    top - range_db..top
}

fn decibels(power: f32) -> f32 {
    (10.0 * power.log10()).max(SILENCE_DB)
}

/// Leaves out the middle of a long name, as files tend to differ at either end.
fn shorten(name: &str) -> String {
    let mut characters: Vec<char> = name.chars().collect();
    if characters.len() > LONGEST_NAME {
        characters.splice(LONGEST_NAME / 2..=characters.len() - LONGEST_NAME / 2, ['…']);
    }
    characters.into_iter().collect()
}
